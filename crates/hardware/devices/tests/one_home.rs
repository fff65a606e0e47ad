//! Adding a vendor must touch the hardware crates alone, so no other crate names one or takes a label apart.

use std::fs;
use std::path::{Path, PathBuf};

use gpupipe_devices::Kind;

/// Words that give a vendor away, besides the names of the kinds.
const VENDOR_WORDS: [&str; 14] = [
    "nvidia", "amd", "huawei", "hip", "rocr", "nvcc", "nvrtc", "hipcc", "hiprtc", "ptx", "cubin", "hsaco",
    "aicore", "npu",
];
/// These paths below `crates` may name vendors. Log, trace and cache formats are named after the programs that write them,
/// and akg-cases has the flags and variables of AKG's script.
const EXEMPT: [&str; 6] = [
    "tools/akg-cases",
    "hardware",
    "formats/miopen",
    "formats/trace",
    "filters/log-parse/src/formats",
    "filters/algo-cache-edit/src/formats",
];

#[test]
fn only_the_hardware_crates_name_vendors_or_parse_labels() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let mut files = Vec::new();
    add_sources(crates, &mut files);
    files.retain(|file| !EXEMPT.iter().any(|exempt| file.starts_with(crates.join(exempt))));
    assert!(
        files.iter().any(|file| file.ends_with("kernel-run/src/target.rs")),
        "the sources were not found"
    );
    let mut found = Vec::new();
    for file in files {
        for (number, line) in offending_lines(&fs::read_to_string(&file).unwrap()) {
            found.push(format!("{}:{number}: {line}", file.display()));
        }
    }
    assert!(found.is_empty(), "ask the devices or compile crate instead:\n{}", found.join("\n"));
}

#[test]
fn the_check_finds_code_but_not_comments_examples_or_tests() {
    for line in [
        "Kind::Cuda => 1,",
        "let is_rocm = true;",
        "struct AscendDevice;",
        "Compiler::Hiprtc",
        r#"name.ends_with("_VISIBLE_DEVICES")"#,
        r#"device.starts_with("cpu:")"#,
        "label.split_once(':')",
        r#"format!("{}:{place}", kind.name())"#,
    ] {
        assert_eq!(offending_lines(line), [(1, line)]);
    }
    for text in [
        "/// Such as `cuda:0`.",
        "let ascending = Kind::Cpu;",
        "Examples:\n  gpu-pool --devices cuda:0\";",
        "#[cfg(test)]\nmod tests {\n    const LABEL: &str = \"cuda:0\";\n}",
    ] {
        assert_eq!(offending_lines(text), []);
    }
    assert_eq!(offending_lines("Examples: cuda\";\nKind::Rocm"), [(2, "Kind::Rocm")]);
}

/// Adds the Rust files below `folder`, except those of tests.
fn add_sources(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        }
        if path.is_dir() {
            add_sources(&path, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
}

/// The lines of code in `source` that name a vendor or parse a label, each with its number.
fn offending_lines(source: &str) -> Vec<(usize, &str)> {
    let before_tests = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut is_in_examples = false;
    let mut found = Vec::new();
    for (number, line) in (1..).zip(before_tests.lines().map(str::trim)) {
        // The examples of a help text may name a real device.
        is_in_examples |= line.contains("Examples:");
        if is_in_examples {
            is_in_examples = !line.ends_with(';');
        } else if !line.starts_with("//") && (names_vendor(line) || handles_label_as_text(line)) {
            found.push((number, line));
        }
    }
    found
}

fn names_vendor(line: &str) -> bool {
    let is_vendor =
        |word: &str| VENDOR_WORDS.contains(&word) || Kind::accelerators().any(|kind| kind.name() == word);
    // hipBLASLt is a library, after which a log format and a cache format are named.
    let line = &line.replace("hipBLASLt", "");
    line.contains("VISIBLE_DEVICES") || lower_case_words(line).split(' ').any(is_vendor)
}

fn handles_label_as_text(line: &str) -> bool {
    let has_colon = ["':'", "\":\"", "}:{"].iter().any(|colon| line.contains(colon));
    let is_about_device =
        lower_case_words(line).split(' ').any(|word| ["label", "device", "kind"].contains(&word));
    line.contains("\"cpu:") || (has_colon && is_about_device)
}

/// The words of `line` in lower case with blanks between them. A name such as `CudaDevice` is two words.
fn lower_case_words(line: &str) -> String {
    let mut words = String::new();
    let mut previous = ' ';
    for letter in line.chars() {
        if previous.is_ascii_lowercase() && letter.is_ascii_uppercase() {
            words.push(' ');
        }
        words.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        previous = letter;
    }
    words
}
