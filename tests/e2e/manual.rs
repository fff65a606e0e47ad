//! The commands in the README and the manual, run among stand-ins for the files and programs that they name.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{ROOT, Sandbox};
use crate::tune_search::rocprim;

/// Commands that contain these need a GPU or another project's checkout, or are tested where a cluster is.
const NOT_RUN: &[&str] = &[
    "--device cuda",
    "kernel-trace",
    "--trace",
    "-e gpu",
    "--prepare=sm_90",
    "build/cuda",
    ".ptx",
    "te_gemm.py",
    "triton/worker.py",
    "pip install",
    "create_optimization.py",
    "--slurm",
    "sbatch",
];
/// What makes a command fit the sandbox, and quick.
const CHANGES: [(&str, &str); 6] = [
    ("/opt/", "$HOME/"),
    ("--budget 60", "--budget 2"),
    ("-n 100", "-n 1"),
    (
        "-tr 100 --records new.jsonl && perf-diff old.jsonl",
        "--prebuilt -tr 3 --records new.jsonl && perf-diff new.jsonl",
    ),
    ("-t 8 -ci 1", "-t 8 -ci 1 --prebuilt"),
    // The project's own targets build in release, so it is enough that they exist.
    ("\nmake ", "\nmake -n -C $ROOT "),
];

pub fn pages() -> Vec<PathBuf> {
    let listing = Sandbox::new().sh("ls \"$ROOT\"/docs/*.md \"$ROOT\"/README.md").ok().stdout;
    listing.lines().map(PathBuf::from).collect()
}

fn commands(text: &str) -> Vec<String> {
    let blocks = text
        .split("```sh\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().replace("\\\n", "").replace("|\n", "|"));
    blocks
        .flat_map(|block| {
            block.lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect::<Vec<_>>()
        })
        .collect()
}

#[test]
fn the_manuals_commands_succeed() {
    let mut count = 0;
    for page in pages() {
        let sandbox = Sandbox::new();
        let mut commands = commands(&fs::read_to_string(&page).unwrap());
        commands.retain(|command| {
            let has_compiler =
                |name: &&str| !command.contains(&format!("--compiler {name}")) || sandbox.has_compiler(name);
            let has_akg = || {
                !command.contains("akg-compile-classic")
                    || sandbox.has("classic AKG (make akg)", "test -d $ROOT/build/akg")
            };
            !NOT_RUN.iter().any(|word| command.contains(word))
                && ["nvrtc", "hiprtc"].iter().all(has_compiler)
                && has_akg()
        });
        if commands.is_empty() {
            continue;
        }
        sandbox
            .script("bin/cmake", rocprim::CMAKE)
            .script("bin/benchmark", rocprim::BENCHMARK)
            .sh("source $FIXTURES/manual/world")
            .ok();
        sandbox.sh("cp results.jsonl old.jsonl; cp results.jsonl new.jsonl").ok();
        for command in commands {
            let command =
                CHANGES.iter().fold(format!("\n{command}"), |command, (from, to)| command.replace(from, to));
            sandbox.sh(&format!("export HOME=$PWD LOG=/dev/null; {command}")).ok();
            count += 1;
        }
    }
    assert!(count > 25, "{count}");
}

#[test]
fn the_description_and_the_space_in_the_manual_work() {
    let sandbox = Sandbox::new();
    for page in ["kernel-run", "tune-search"] {
        let text = fs::read_to_string(format!("{ROOT}/docs/{page}.md")).unwrap();
        sandbox.write(
            &format!("{page}.toml"),
            text.split("```toml\n").nth(1).unwrap().split("```").next().unwrap(),
        );
    }
    sandbox.write(
        "saxpy.c",
        "void saxpy(float a, float *x, float *y) { for (int i = 0; i < COUNT; i++) y[i] += a * x[i]; }",
    );
    sandbox
        .sh("kernel-run --samples 1 --kernel saxpy.c kernel-run.toml && tune-search --count tune-search.toml")
        .ok()
        .shows("\n928\n");
}

/// The names that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let name = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
    };
    fs::read_to_string(page).unwrap().lines().filter(|line| line.starts_with('#')).map(name).collect()
}

#[test]
fn links_lead_somewhere_and_to_every_page() {
    let indexes = ["README.md", "docs/development.md"]
        .map(|page| fs::read_to_string(format!("{ROOT}/{page}")).unwrap());
    for page in pages() {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || indexes.iter().any(|index| index.contains(name)), "{name}");
        for rest in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            if link.contains("://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{link} in {page:?}");
            assert!(anchor.is_empty() || anchors(&target).contains(&anchor.to_owned()), "{link} in {page:?}");
        }
    }
}

#[test]
fn the_manual_stays_short() {
    let words: usize =
        pages().iter().map(|page| fs::read_to_string(page).unwrap().split_whitespace().count()).sum();
    assert!(pages().len() <= 30 && words <= 25_000, "{} pages, {words} words", pages().len());
}

#[test]
fn help_wraps_no_example_in_the_middle_of_a_command() {
    let sandbox = Sandbox::new();
    let filters = sandbox.sh("ls $ROOT/crates/bin | sed 's/[.]rs$//'").ok().stdout;
    for filter in filters.lines() {
        let help = sandbox.sh(&format!("{filter} -h")).ok().stdout;
        let examples = help.split_once("Examples:\n").unwrap().1.replace("\\\n", "").replace("|\n", "|");
        for example in examples.trim_end().lines() {
            assert!(example.contains(filter), "{filter}: {example}");
        }
    }
}
