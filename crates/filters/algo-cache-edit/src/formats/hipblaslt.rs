//! hipBLASLt's tuning and override files, in which every entry has a header line of its own.

use records::{Record, dialect, number};

use crate::cache::{Cache, Role};
use crate::consumer::{Consumer, Headers};
use crate::fault::{Effect, Fault, Mark, first_line_fault};
use crate::format::{Format, Measured, has_columns, replace_present};
use crate::header::Header;
use crate::row::Row;
use crate::rule::{Rule, Shape};

const STAMP: &str = "Git Version";
/// The reader needs these columns in this order, and the solution's index after them.
const KEY: [&str; 10] =
    ["transA", "transB", "batch_count", "m", "n", "k", "a_type", "b_type", "c_type", "compute_type"];
const INDEX: [&str; 2] = ["solution_index", "soulution_index"];
/// The columns that are hipblaslt-bench options of the same name.
const OPTIONS: [&str; 21] = [
    "alpha",
    "beta",
    "lda",
    "ldb",
    "ldc",
    "ldd",
    "stride_a",
    "stride_b",
    "stride_c",
    "stride_d",
    "d_type",
    "scaleA",
    "scaleB",
    "scaleC",
    "scaleD",
    "activation_type",
    "bias_type",
    "bias_stride",
    "aux_type",
    "swizzle_a",
    "swizzle_b",
];
/// A solution supports only some values of these columns.
const FEATURES: [&str; 9] = [
    "d_type",
    "scaleA",
    "scaleB",
    "amaxD",
    "swizzle_a",
    "swizzle_b",
    "activation_type",
    "bias_vector",
    "grouped_gemm",
];
const SWITCHES: [&str; 5] = ["bias_vector", "amaxD", "grouped_gemm", "flush", "use_gpu_timer"];

static TYPE: Shape = Shape("a type such as f16_r, bf16_r or f8_r", |name| {
    const PARTS: [&str; 16] = [
        "f4", "f6", "bf6", "f8", "bf8", "f16", "bf16", "f32", "xf32", "f64", "i8", "i32", "fnuz", "fast",
        "c", "pedantic",
    ];
    let base = name.strip_suffix("_r").or_else(|| name.strip_suffix("_c"));
    base.is_some_and(|base| base.split('_').all(|part| PARTS.contains(&part)))
});

static CONSUMER: Consumer = Consumer {
    headers: Headers::BeforeEachEntry,
    indent: "    ",
    ..Consumer::plain("hipBLASLt", "hipBLASLt override")
};

pub struct Override;

impl Format for Override {
    fn consumer(&self) -> &'static Consumer {
        &CONSUMER
    }

    fn is_header(&self, line: &str) -> bool {
        has_columns(line, &KEY[..2])
    }

    fn lay_out(&self, header: &mut Header) -> Result<(), String> {
        header.key = KEY.iter().map(|name| header.key_part(name, "")).collect();
        header.features = FEATURES.iter().filter_map(|name| header.find(name)).collect();
        header.algorithm.extend(INDEX.iter().find_map(|name| header.find(name)));
        header.time = header.find("us");
        Ok(())
    }

    fn rule(&self, column: &str) -> Rule {
        match column {
            "transa" | "transb" => Rule::OneOf(&["N", "T", "C"]),
            "batch_count" | "m" | "n" | "k" => Rule::Integer(0, i64::MAX.into()),
            "a_type" | "b_type" | "c_type" | "compute_type" => Rule::Like(&TYPE),
            "us" => Rule::Float,
            _ if INDEX.contains(&column) => Rule::Integer(1, i32::MAX.into()),
            _ => Rule::Any,
        }
    }

    fn duplicate_exception(&self) -> &'static str {
        "; this entry counts only where that solution is not valid"
    }

    fn is_entry(&self, line: &str, delimiter: u8) -> bool {
        line.as_bytes().contains(&delimiter)
    }

    fn stamp_in(&self, line: &str) -> Option<(String, String)> {
        let (label, rest) =
            input::without_mark(line).trim_start_matches([' ', '"']).split_at_checked(STAMP.len())?;
        let version = rest.strip_prefix(':').filter(|_| label.eq_ignore_ascii_case(STAMP))?;
        let is_padding = |c: char| c == ' ' || c == '"' || dialect::DELIMITERS.map(char::from).contains(&c);
        Some((STAMP.into(), version.trim_matches(is_padding).into()))
    }

    fn line_fault(&self, cache: &Cache, index: usize) -> Option<Fault> {
        if let Some(fault) = first_line_fault(cache, index, Role::Stamp, "Git Version line", Mark::Harmless) {
            return Some(fault);
        }
        let role = |index: Option<usize>| cache.lines.get(index?).map(|line| line.role);
        let (effect, cause) = match cache.lines[index].role {
            Role::Stamp
                if index == 0
                    && cache.text(0)
                        != self
                            .stamp_in(cache.text(0)?)
                            .map(|(name, value)| self.stamp_line(&name, &value))
                            .as_deref() =>
            {
                (Effect::DropsFile, "the Git Version line has quotes, spaces or delimiters around it")
            }
            Role::Header if index + 1 == cache.lines.len() => {
                (Effect::SkipsRow, "torn: the file ends after this header")
            }
            Role::Entry if role(index.checked_sub(1)) != Some(Role::Header) => {
                (Effect::SkipsRow, "only the line right after a header is read")
            }
            _ => return None,
        };
        Some((effect, cause.into()))
    }

    fn row_fault(&self, row: &Row<'_>) -> Option<Fault> {
        let exact = |name: &&str| row.header.names.iter().position(|own| own == name);
        let columns: Option<Vec<usize>> =
            KEY.iter().map(exact).chain([row.header.algorithm.first().copied()]).collect();
        let Some(columns) = columns.filter(|columns| columns.is_sorted()) else {
            return Some((
                Effect::SkipsRow,
                format!("its header must have, in this order: {} {}", KEY.join(" "), INDEX[0]),
            ));
        };
        match (row.shape_error(), row.bad_value()) {
            _ if row.text.contains('"') || row.header.delimiter != b',' => {
                Some((Effect::SkipsRow, "it has quotes, or no commas".into()))
            }
            (Some(cause), None) if row.cells.len() > columns[KEY.len()] => Some((Effect::Torn, cause)),
            (Some(cause), _) => Some((Effect::SkipsRow, format!("torn: {cause}"))),
            (None, Some((Rule::Float | Rule::OneOf(_), cause))) => Some((Effect::Torn, cause)),
            (None, bad) => bad.map(|(_, cause)| (Effect::SkipsRow, cause)),
        }
    }

    fn problem_flags(&self, row: &Row<'_>) -> Result<String, String> {
        let mut flags = Vec::new();
        for name in KEY.into_iter().chain(OPTIONS) {
            let value = row.get(name);
            match name {
                "m" | "n" | "k" => flags.push(format!("-{name} {value}")),
                _ if value.is_empty() || value.contains(' ') => {}
                "swizzle_a" | "swizzle_b" if value == "0" => {}
                "swizzle_a" => flags.push("--swizzleA".into()),
                "swizzle_b" => flags.push("--swizzleB".into()),
                "scaleA" | "scaleB" | "scaleC" | "scaleD" | "bias_stride" if value == "0" => {}
                "aux_type" if row.get("activation_type") == "none" => {}
                _ => flags.push(format!("--{name} {}", shell_words::quote(value))),
            }
        }
        for name in SWITCHES {
            if !["", "0"].contains(&row.get(name)) {
                flags.push(format!("--{name}"));
            }
        }
        if let Ok(size) = row.get("rotating_buffer").parse::<u64>() {
            flags.push(format!("--rotating {size}"));
        }
        Ok(flags.join(" "))
    }

    fn solution<'a>(&self, entry: &'a Record) -> Option<&'a str> {
        INDEX.iter().find_map(|name| entry.text(name))
    }

    fn apply(&self, measured: &Measured<'_>, entry: &mut Record, _: &Cache) {
        let figure = |name: &str| measured.record.text(name).map(str::to_owned);
        let gibibytes = figure("bytes_per_second")
            .and_then(|rate| Some(format!("{:.2}", number::to_f64(&rate)? / f64::from(1 << 30))));
        let changes = INDEX.map(|name| (name, measured.solution.map(str::to_owned))).into_iter().chain([
            ("us", number::shift(measured.time_ms, 3)),
            ("hipblaslt-Gflops", figure("gflops")),
            ("hipblaslt-GB/s", gibibytes),
            ("solution_name", figure("solver_name")),
            ("kernel_name", figure("kernel_name")),
        ]);
        replace_present(entry, changes);
    }
}
