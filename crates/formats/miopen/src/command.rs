//! One driver command.

use std::collections::BTreeMap;

use crate::direction::Direction;
use crate::flags::{self, MEASURING_FLAGS, Role};

/// The driver's name.
pub const PROGRAM: &str = "MIOpenDriver";

/// Whether `word` is the driver: behind any path, for Windows, or as old versions echo it.
pub fn is_program(word: &str) -> bool {
    word.trim_end_matches(':').trim_end_matches(".exe").ends_with(PROGRAM)
}

/// A parsed command line.
#[derive(Clone, Debug)]
pub struct Command {
    /// The `NAME=value` words before the program, which can change what is measured.
    assignments: Vec<String>,
    op: String,
    arguments: Vec<String>,
}

impl Command {
    /// The command in `line`, if it calls the driver with an operation.
    pub fn parse(line: &str) -> Option<Self> {
        if !line.contains(PROGRAM) {
            return None;
        }
        let words =
            shell_words::split(line).unwrap_or_else(|_| line.split_whitespace().map(str::to_owned).collect());
        Self::from_words(&words)
    }

    /// Like [`Command::parse`], for a line that is already split.
    pub fn from_words(words: &[String]) -> Option<Self> {
        let program = words.iter().position(|word| is_program(word) && shell::assignment(word).is_none())?;
        let (op, arguments) = words[program + 1..].split_first()?;
        let is_op = op.starts_with(|first: char| first.is_ascii_alphabetic())
            && op.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let assignments =
            words[..program].iter().filter(|word| shell::assignment(word).is_some()).cloned().collect();
        is_op.then(|| Self { assignments, op: op.clone(), arguments: arguments.to_vec() })
    }

    /// The operation, such as `convfp16`.
    pub fn op(&self) -> &str {
        &self.op
    }

    /// Whether the driver is known to have this operation.
    pub fn has_known_op(&self) -> bool {
        flags::of_known(&self.op).is_some()
    }

    /// The words after the operation.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// The value of the flag with this long name, if it is given under either name. The last one wins.
    pub fn value(&self, long: &str) -> Option<&str> {
        self.pairs(&self.arguments).filter(|(name, _)| *name == long).last().map(|(_, value)| value)
    }

    /// Whether the flag with this long name is given with a number other than 0.
    pub fn is_on(&self, long: &str) -> bool {
        self.value(long).is_some_and(|value| integer(value) != 0)
    }

    /// The directions that the command runs, in order; empty for an operation whose rule we do not know.
    pub fn directions(&self) -> Vec<Direction> {
        let forward = self.value("forw").map_or(0, integer);
        let is = |family: &str| self.op.starts_with(family);
        // As in the driver's `--forw`, bit 0 is forward, bit 1 backward data and bit 2 backward weights.
        let mask = match forward {
            // Asked for both, bnorm runs only forward.
            0 if is("bnorm") && self.is_on("back") => 2,
            _ if is("bnorm") => 1,
            _ if is("convint8") => 1,
            0 if is("conv") || is("rnn") => 7,
            _ if is("conv") || is("rnn") => forward,
            _ => 0,
        };
        Direction::ALL.into_iter().filter(|&direction| mask >> direction as u8 & 1 == 1).collect()
    }

    /// The direction of the convolution that the library computes for `direction`, as its find-db key names it.
    /// A transposed convolution's forward pass is an ordinary one's backward pass, and the reverse.
    pub fn computed_as(&self, direction: Direction) -> Direction {
        match direction {
            Direction::Forward if self.is_transposed() => Direction::BackwardData,
            Direction::BackwardData if self.is_transposed() => Direction::Forward,
            _ => direction,
        }
    }

    fn is_transposed(&self) -> bool {
        self.value("mode") == Some("trans")
    }

    /// Whether `--pad_mode` replaces a convolution's pads. It does not if that is transposed or dilated.
    fn replaces_pads(&self, is_3d: bool) -> bool {
        let all_are_one = |names: [&str; 3], default: i64| {
            names[..2 + usize::from(is_3d)].iter().all(|name| self.value(name).map_or(default, integer) == 1)
        };
        self.op.starts_with("conv")
            && matches!(self.value("pad_mode"), Some("same" | "valid"))
            && !self.is_transposed()
            && (all_are_one(["dilation_h", "dilation_w", "dilation_d"], 1)
                || all_are_one(["fil_h", "fil_w", "fil_d"], 3))
    }

    /// Text that is equal for two commands exactly when they measure the same thing.
    pub fn key(&self) -> String {
        // test_perf.py's flags are dropped by their position, since `-G` describes the problem in some operations.
        let own = self.pairs(self.without_measuring_flags());
        let mut values: BTreeMap<&str, String> = own.map(|(name, value)| (name, value.to_owned())).collect();
        let is_3d = self.value("spatial_dim").is_some_and(|value| integer(value) == 3)
            || (self.op.starts_with("bnorm") && self.is_on("in_d"));
        let replaces_pads = self.replaces_pads(is_3d);
        for flag in flags::of(&self.op) {
            let Some(given) = values.remove(flag.long) else { continue };
            let value = match (flag.long, given.parse::<i64>()) {
                ("group_count", Ok(count)) => count.max(1).to_string(),
                // Both values ask for every direction.
                ("forw", Ok(7)) => "0".into(),
                (_, Ok(number)) => number.to_string(),
                _ if flag.role == Role::Layout => given.to_uppercase(),
                _ => given,
            };
            let is_replaced_pad = replaces_pads && matches!(flag.long, "pad_h" | "pad_w" | "pad_d");
            let counts = match flag.role {
                Role::Problem => !is_replaced_pad,
                Role::Depth => is_3d && !is_replaced_pad,
                Role::Transposed => self.is_transposed() && (is_3d || !flag.long.ends_with("_d")),
                Role::Layout => value != if is_3d { "NCDHW" } else { "NCHW" },
                Role::Method => false,
            };
            let is_default = value == flag.default
                || value.parse::<f64>().is_ok_and(|number| flag.default.parse() == Ok(number));
            if counts && !is_default {
                values.insert(flag.long, value);
            }
        }
        if self.op.starts_with("bnorm") && !self.is_on("back") {
            values.retain(|&name, value| name != "forw" || integer(value) != 1);
        }
        let mut assignments = self.assignments.clone();
        assignments.sort();
        let op = if self.op == "convfp32" { "conv" } else { &self.op };
        format!("{assignments:?} {PROGRAM} {op} {values:?}")
    }

    /// The command as test_perf.py stores it: the driver's echo, which ends in the measuring flags.
    pub fn as_stored(&self) -> String {
        let own = self.without_measuring_flags().iter().map(String::as_str);
        let measuring = MEASURING_FLAGS.into_iter().flat_map(|(flag, value)| [flag, value]);
        let words = self
            .assignments
            .iter()
            .map(String::as_str)
            .chain([PROGRAM, &self.op])
            .chain(own)
            .chain(measuring);
        words.collect::<Vec<_>>().join(" ")
    }

    fn without_measuring_flags(&self) -> &[String] {
        let start = self.arguments.len().saturating_sub(2 * MEASURING_FLAGS.len());
        let measuring = MEASURING_FLAGS.into_iter().flat_map(|(flag, value)| [flag, value]);
        if self.arguments[start..].iter().eq(measuring) { &self.arguments[..start] } else { &self.arguments }
    }

    /// Each flag with its value, under its long name if we know it. A stray word has an empty value.
    fn pairs<'a>(&'a self, words: &'a [String]) -> impl Iterator<Item = (&'a str, &'a str)> {
        let (mut words, flags) = (words.iter().map(String::as_str), flags::of(&self.op));
        std::iter::from_fn(move || {
            let word = words.next()?;
            let name = match (word.strip_prefix("--"), word.strip_prefix('-')) {
                (Some(long), _) => long,
                // Only the first letter of a short flag counts.
                (_, Some(short)) => {
                    flags.iter().find(|flag| short.starts_with(flag.short)).map_or(word, |flag| flag.long)
                }
                _ => return Some((word, "")),
            };
            Some((name, words.next().unwrap_or("")))
        })
    }
}

/// Reads an integer as the driver does: its leading digits, else 0.
fn integer(text: &str) -> i64 {
    let end = text.char_indices().find(|&(at, c)| !(c.is_ascii_digit() || (at == 0 && "+-".contains(c))));
    text[..end.map_or(text.len(), |(at, _)| at)].parse().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(arguments: &str) -> Command {
        Command::parse(&format!("./bin/MIOpenDriver {arguments}")).unwrap()
    }

    #[test]
    fn spellings_of_one_case_share_a_key() {
        for (a, b) in [
            (
                "conv -n 8 -k 64 -F 1",
                "convfp32 --forw 1 --out_channels 64 --batchsize 08 -c 3 -V 0 -i 10 -w 1 -t 1 -G 1",
            ),
            ("conv -n 1 -n 8", "conv -n 8 --conv_stride_d 0 --in_d 1 -Y 1 -g 0 --out_layout nchw -F 7"),
            ("conv -z same -p 1", "conv -z same -p 2"),
            ("conv -_ 3 -! 4", "conv --spatial_dim 3 --in_d 4 --in_layout NCDHW"),
            ("bnorm -n 8 -F 1 -b 0", "bnorm --batchsize 8 -V 0 -i 10 -w 1 -t 1 -G 1"),
            ("pool -n 2 -c 3", "pool -c 3 -n 2 -t 1"),
            ("gemm", "gemm -F 1 --a_h 256 -A 1"),
            ("groupnormfp16 -n 32", "groupnormfp16"),
            ("conv -b 0 -M 1 -& 0 -N 1 --use_hip_graph 0", "conv"),
        ] {
            assert_eq!(command(a).key(), command(b).key(), "{a} / {b}");
        }
    }

    #[test]
    fn different_cases_do_not() {
        let cases = [
            "conv",
            "convfp16",
            "conv -F 1",
            "conv -F 2",
            "conv -S 0",
            "conv -s 1",
            "conv -O NHWC",
            "conv -I NHWC",
            "conv -m trans",
            "conv -m trans -Y 1",
            "conv -_ 3",
            "conv -_ 3 -! 4",
            "conv --gpubuffer_check 1",
            "bnorm",
            "bnorm -F 2",
            "bnorm -b 1",
            "bnorm -F 1 -b 1",
            "activ -G 1",
            "activ -G 2",
            "layernorm",
            "layernorm -F 0",
            "groupnorm",
            "groupnorm -n 100",
            "conv -m trans -z same -p 1",
            "conv -m trans -z same -p 2",
            "conv -l 2 -z same -p 1",
            "conv -l 2 -z same -p 2",
            "conv -M 0",
            "conv --use_hip_graph 1",
        ];
        let mut keys: Vec<String> = cases.iter().map(|case| command(case).key()).collect();
        keys.push(Command::parse("MIOPEN_FIND_MODE=1 MIOpenDriver conv").unwrap().key());
        assert_eq!(keys.iter().collect::<std::collections::BTreeSet<_>>().len(), keys.len());
    }

    #[test]
    fn directions_follow_each_family() {
        for (arguments, parts) in [
            ("conv", "fwd bwd wrw"),
            ("conv --forw 6", "bwd wrw"),
            ("convint8 -F 0", "fwd"),
            ("bnorm -F 0 -b 1", "bwd"),
            ("bnorm -F 2", "fwd"),
            ("bnorm -F 1 -b 1", "fwd"),
            ("bnorm", "fwd"),
            ("gemm", ""),
        ] {
            let found: Vec<&str> = command(arguments).directions().into_iter().map(Direction::part).collect();
            assert_eq!(found.join(" "), parts, "{arguments}");
        }
    }

    #[test]
    fn the_stored_spelling_has_the_measuring_flags_once() {
        let stored = command("conv  -n 8").as_stored();
        assert_eq!(stored, "MIOpenDriver conv -n 8 -V 0 -i 10 -w 1 -t 1 -G 1");
        assert_eq!(Command::parse(&stored).unwrap().as_stored(), stored);
    }
}
