//! The flags of each operation. One letter means different things in different operations.

use std::sync::LazyLock;

/// A line for each operation of MIOpen 6.4's driver: its name, and each flag as `LETTER:NAME=DEFAULT`.
/// `tests/rocm/miopen_flags.py` prints it from the real program.
const TABLE: &str = include_str!("flags.txt");
/// The flags that MIOpen 7's source adds to convolutions. `--use_hip_graph` has changed its letter, so it has none.
const NEWER_CONV: &str =
    "M:math_type=1 &:tuning_policy=0 N:init_output_nan=0 ~:gpubuffer_check=0 \0:use_hip_graph=0";
/// What any other operation is taken to have.
const COMMON: &str = "F:forw=0 V:verify=1 i:iter=10 t:time=0 w:wall=0";

/// What a flag means for a case's identity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The flag describes the problem or the algorithm.
    Problem,
    /// The flag describes the problem in three dimensions; in two the driver ignores it.
    Depth,
    /// The flag describes the problem of a transposed convolution only.
    Transposed,
    /// A tensor layout, whose default depends on the number of dimensions.
    Layout,
    /// The flag says how to measure or what to print.
    Method,
}

pub struct Flag {
    pub short: char,
    pub long: &'static str,
    pub default: &'static str,
    pub role: Role,
}

fn role_of(family: &str, long: &str) -> Role {
    match long {
        "verify" | "verify_path" | "verification_cache" | "iter" | "time" | "wall" | "gpualloc" => {
            Role::Method
        }
        "print" | "printconv" | "dump_output" | "dump_root" | "init_output_nan" => Role::Method,
        "layout" | "in_layout" | "fil_layout" | "out_layout" => Role::Layout,
        _ if long.starts_with("trans_output_pad") => Role::Transposed,
        _ if family == "conv" && long.ends_with("_d") => Role::Depth,
        _ => Role::Problem,
    }
}

/// The flags in `cells`, and those of [`COMMON`] that are not among them.
fn parse(family: &str, cells: &[&'static str]) -> Vec<Flag> {
    let mut flags: Vec<Flag> = Vec::new();
    for cell in cells.iter().chain([&COMMON]).flat_map(|cells| cells.split(' ')) {
        let (Some(short), Some((long, default))) =
            (cell.chars().next(), cell.get(2..).and_then(|rest| rest.split_once('=')))
        else {
            continue;
        };
        if flags.iter().all(|known| known.long != long) {
            // The driver reads an empty number as 0.
            let default = if long == "bias" { "0" } else { default };
            flags.push(Flag { short, long, default, role: role_of(family, long) });
        }
    }
    flags
}

/// The flags of `op`, such as `convfp16`, if it is an operation that we know.
pub fn of_known(op: &str) -> Option<&'static [Flag]> {
    static FAMILIES: LazyLock<Vec<(&str, Vec<Flag>)>> = LazyLock::new(|| {
        let family =
            |(name, cells)| (name, parse(name, &[cells, if name == "conv" { NEWER_CONV } else { "" }]));
        TABLE.lines().filter_map(|line| line.split_once(' ')).map(family).collect()
    });
    let is_type = |ending: &str| ending.is_empty() || ending.ends_with(|last: char| last.is_ascii_digit());
    let fitting = FAMILIES.iter().filter(|(name, _)| op.strip_prefix(name).is_some_and(is_type));
    fitting.max_by_key(|(name, _)| name.len()).map(|(_, flags)| flags.as_slice())
}

/// The flags that we know for `op`. Others are kept as they are spelt.
pub fn of(op: &str) -> &'static [Flag] {
    static UNKNOWN: LazyLock<Vec<Flag>> = LazyLock::new(|| parse("", &[]));
    of_known(op).unwrap_or(&UNKNOWN)
}

/// The flags that test_perf.py appends to every command.
pub const MEASURING_FLAGS: [(&str, &str); 5] =
    [("-V", "0"), ("-i", "10"), ("-w", "1"), ("-t", "1"), ("-G", "1")];
