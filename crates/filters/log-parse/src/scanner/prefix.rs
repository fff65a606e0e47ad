//! What launchers and CI systems put before each line of a log.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// These prefixes name the process that printed the line. They are those of `kubectl logs --prefix`, torchrun, and
/// mpirun.
const SOURCE: &str =
    r"\[pod/[!-~]+\](?: |$)|\[[A-Za-z_]+[0-9]+\]:|\[[!-~]*[0-9]+,[0-9]+\](?:\[[!-~]+\])?<std(?:out|err)>:";
/// These say nothing of it: the `> ` of a quotation, a time stamp, and mpirun's time stamp.
const OTHER: &str = concat!(
    r"> |\[?[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(?:Z|[+-][0-9]{2}:?[0-9]{2})\]?(?: |$)",
    r"|\[[A-Z][a-z]{2} [A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} [0-9]{4}\]"
);
/// srun pads a rank to the width of the largest. Numbers that stand further right are a program's own.
const WIDEST_RANK: usize = 5;

/// The prefixes of one log.
#[derive(Default)]
pub struct Prefixes {
    /// Some launchers put a space behind their colon and others do not. These are the processes with a line that had
    /// none, so that a space at the start of their lines is the program's own.
    unspaced: HashSet<String>,
}

impl Prefixes {
    /// `line` without its prefixes. Those that name its process are put into `source`.
    pub fn strip<'a>(&mut self, mut line: &'a str, source: &mut String) -> &'a str {
        static PREFIXES: LazyLock<[Regex; 2]> =
            LazyLock::new(|| [SOURCE, OTHER].map(|prefix| pattern(&format!("^(?:{prefix})"))));
        source.clear();
        loop {
            // Compiling the patterns takes longer than reading a short log, and most logs need neither.
            let could_match = line.starts_with(['[', '>']) || line.as_bytes().get(10) == Some(&b'T');
            let length_of = |index: usize| Some(could_match.then(|| PREFIXES[index].find(line))??.end());
            let rank = if source.is_empty() { rank_label(line) } else { None };
            if let Some(length) = rank.or_else(|| length_of(0)) {
                let (prefix, rest) = line.split_at(length);
                source.push_str(prefix.trim().trim_end_matches("<stdout>:").trim_end_matches("<stderr>:"));
                line = if prefix.ends_with(':') { self.without_space(rest, source) } else { rest };
            } else if let Some(length) = length_of(1) {
                line = &line[length..];
            } else {
                return line;
            }
        }
    }

    fn without_space<'a>(&mut self, text: &'a str, source: &str) -> &'a str {
        if text.is_empty() || self.unspaced.contains(source) {
            return text;
        }
        text.strip_prefix(' ').unwrap_or_else(|| {
            self.unspaced.insert(source.into());
            text
        })
    }
}

/// The length of the label that `srun --label` puts before `line`: ` 3: `, or `P1  3: ` in a job of several parts.
fn rank_label(line: &str) -> Option<usize> {
    let start = match line.as_bytes() {
        [b'P', b'0'..=b'9', b' ', ..] => 3,
        [b'P', b'0'..=b'9', b'0'..=b'9', b' ', ..] => 4,
        _ => 0,
    };
    let colon = start + line[start..].bytes().take(WIDEST_RANK + 1).position(|byte| byte == b':')?;
    line[start..colon].trim_start().parse::<u32>().ok()?;
    match line.as_bytes().get(colon + 1) {
        None => Some(colon + 1),
        Some(next) => (*next == b' ').then_some(colon + 2),
    }
}
