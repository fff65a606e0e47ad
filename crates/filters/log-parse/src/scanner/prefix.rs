//! What launchers and CI systems put before each line of a log.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// These prefixes name the process that printed the line. They are those of `kubectl logs --prefix`, torchrun, and
/// mpirun, whose newer releases add a space.
const SOURCE: &str =
    r"\[pod/[!-~]+\] |\[[A-Za-z_]+[0-9]+\]:|\[[!-~]*[0-9]+,[0-9]+\](?:\[[!-~]+\])?<std(?:out|err)>:";
/// These say nothing of it: the `> ` of a quotation, and a time stamp.
const OTHER: &str = r"> |\[?[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(?:Z|[+-][0-9]{2}:?[0-9]{2})\]?(?: |$)";
/// srun pads a rank to the width of the largest. Numbers that stand further right are a program's own.
const WIDEST_RANK: usize = 5;

/// `line` without its prefixes. Those that name its process are put into `source`.
pub fn strip<'a>(mut line: &'a str, source: &mut String) -> &'a str {
    static PREFIXES: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [SOURCE, OTHER].map(|prefix| pattern(&format!("^(?:{prefix})"))));
    source.clear();
    loop {
        // Compiling the patterns takes longer than reading a short log, and most logs need neither.
        let could_match = line.starts_with(['[', '>']) || line.as_bytes().get(10) == Some(&b'T');
        let length_of = |index: usize| Some(could_match.then(|| PREFIXES[index].find(line))??.end());
        let rank = if source.is_empty() { rank_label(line) } else { None };
        if let Some(length) = rank.or_else(|| length_of(0)) {
            source
                .push_str(line[..length].trim().trim_end_matches("<stdout>:").trim_end_matches("<stderr>:"));
            line = &line[length..];
        } else if let Some(length) = length_of(1) {
            line = &line[length..];
        } else {
            return line;
        }
    }
}

/// The length of the label that `srun --label` puts before `line`, as in ` 3: `.
fn rank_label(line: &str) -> Option<usize> {
    let colon = line.bytes().take(WIDEST_RANK + 1).position(|byte| byte == b':')?;
    line[..colon].trim_start().parse::<u32>().ok()?;
    match line.as_bytes().get(colon + 1) {
        None => Some(colon + 1),
        Some(next) => (*next == b' ').then_some(colon + 2),
    }
}
