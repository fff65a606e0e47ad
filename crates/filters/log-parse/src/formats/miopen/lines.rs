//! What one line of MIOpenDriver's output means. Pasted logs gain prefixes, so nothing is anchored.

use miopen::{Command, Direction, PROGRAM};
use records::Status;
use serde_json::Value;

use super::fact::{Clock, Fact, Mention, Pass};
use super::library;
use crate::formats::hyperfine;
use crate::text::is_crash;

/// The words with which the driver gives up on a command.
const REFUSALS: [&str; 8] = [
    "Incorrect BaseArg",
    "should not be used with enabled verification",
    " Not Found !",
    "Illegal input flag",
    "MIOpen Driver Input Flags:",
    "Invalid Base Input Argument",
    "Invalid group number",
    "() FAILED, rc",
];

pub fn read(line: &str) -> Option<Fact<'_>> {
    if library::is_log(line) {
        return Some(library::key_in(line).unwrap_or(Fact::Noise));
    }
    let has = |text: &str| line.contains(text);
    let from = |start: &str| line.find(start).map(|at| line[at..].trim_end());
    if has("Elapsed: ") {
        return time_in(line);
    }
    if let Some((command, mention)) = command_in(line) {
        return Some(Fact::Command(command, mention));
    }
    if let Some((head, solution)) = line.split_once(", Solution: ").filter(|_| has("Conv. Algorithm: ")) {
        return Some(Fact::Solver { pass: pass_of(head), solution: solution.trim() });
    }
    if let Some(row) = from("stats: ") {
        return gflops_in(row);
    }
    if let Some(json) = from("{\"performance\"") {
        let report = serde_json::from_str::<Value>(json).ok()?.get_mut("performance")?.take();
        let direction = report["name"].as_str().and_then(stats_direction);
        return Some(Fact::Performance { pass: Pass { direction, is_bias: false }, report });
    }
    if has(" time results:") {
        return pass_of(line).direction.map(Fact::Heading);
    }
    if has("; MIOpen Driver: ") {
        return Some(Fact::Machine(line));
    }
    if let Some(message) = from("what():") {
        return Some(Fact::Exception(message["what():".len()..].trim_start()));
    }
    let says_verified = has(" Verifies ") || has(" verifies on ") || has("verification passed");
    failure_in(line.trim()).or_else(|| says_verified.then(|| Fact::Verified(pass_of(line))))
}

/// Reads a line such as `GPU Kernel Min Time LABEL Elapsed: 0.125 ms`. It uses no regular expression, since
/// compiling one takes longer than reading a short log.
fn time_in(line: &str) -> Option<Fact<'_>> {
    let (clock, rest) = line
        .match_indices("Time ")
        .find_map(|(at, word)| Some((clock_of(&line[..at])?, &line[at + word.len()..])))?;
    let (label, milliseconds) = rest.match_indices("Elapsed: ").find_map(|(at, word)| {
        let (figure, unit) = rest[at + word.len()..].trim_start_matches(' ').split_once(' ')?;
        unit.starts_with("ms").then_some((&rest[..at], figure))
    })?;
    let label = label.strip_suffix(' ').unwrap_or(label);
    Some(Fact::Time { pass: pass_of(label), clock, label, milliseconds })
}

/// The clock that the last words of `head` name.
fn clock_of(head: &str) -> Option<Clock> {
    let source = head.strip_suffix("Min ").or_else(|| head.strip_suffix("Avg ")).unwrap_or(head);
    if source.ends_with("GPU Kernel ") || source.ends_with("GPU Fused Kernel ") {
        return Some(if head.ends_with("Min ") { Clock::KernelMinimum } else { Clock::Kernel });
    }
    source.ends_with("Wall-clock ").then_some(Clock::Wall)
}

/// Only the last six fields of a stats row can be trusted: the others change order and lack commas.
/// Other operations than convolutions count only bytes.
fn gflops_in(row: &str) -> Option<Fact<'_>> {
    let direction = stats_direction(row.strip_prefix("stats: ").filter(|name| name.contains("-conv"))?)?;
    Some(Fact::Gflops {
        pass: Pass { direction: Some(direction), is_bias: false },
        gflops: row.rsplit(',').nth(2)?.trim(),
    })
}

fn stats_direction(name: &str) -> Option<Direction> {
    ["fwd-", "bwdd-", "bwdw-"]
        .iter()
        .position(|start| name.starts_with(start))
        .map(|index| Direction::ALL[index])
}

fn failure_in(line: &str) -> Option<Fact<'_>> {
    let has = |text: &str| line.contains(text);
    let pass = pass_of(line);
    if has("RunForwardGPU() FAILED") || has("RunBackwardGPU() FAILED") {
        Some(Fact::CallFailed { is_forward: has("RunForward"), line })
    } else if let Some(at) = line.find("MIOpen Error:") {
        Some(Fact::LibraryError(&line[at..]))
    } else if REFUSALS.iter().any(|text| has(text)) || is_caught_exception(line) {
        Some(Fact::Fatal(Status::Failed, line))
    } else if is_crash(line) {
        Some(Fact::Fatal(Status::Crashed, line))
    } else {
        let says_wrong = has(" FAILED: ")
            || has("erification FAILED")
            || has("() FAILED with")
            || has("RMS too big: ")
            || (pass.direction.is_some() && (has(" Failed") || has(" FAILED")))
            || (has("Difference ") && has(" too large"));
        says_wrong.then_some(Fact::Wrong { pass, line })
    }
}

/// Whether `line` is how newer drivers report an exception: `Error: FILE:LINE: MESSAGE`.
fn is_caught_exception(line: &str) -> bool {
    line.starts_with("Error: ") && (line.contains(".hpp:") || line.contains(".cpp:"))
}

fn pass_of(text: &str) -> Pass {
    let has = |word: &str| text.contains(word);
    let direction = match (has("Backward") || has("Bwd"), has("Forward") || has("Fwd")) {
        (true, _) if has("Weights") => Some(Direction::BackwardWeights),
        (true, _) => Some(Direction::BackwardData),
        (_, true) => Some(Direction::Forward),
        _ => None,
    };
    Pass { direction, is_bias: has("Conv") && has("Bias") }
}

/// The driver command in `line`. The program's name alone proves nothing: the driver logs under it too.
pub fn command_in(line: &str) -> Option<(Command, Mention)> {
    let at = line.rfind(PROGRAM).filter(|_| !hyperfine::names_a_command(line))?;
    let words: Vec<String> = line[at..].split_whitespace().map(str::to_owned).collect();
    let command = Command::from_words(&words)?;
    let has_flags = command.arguments().first().is_some_and(|word| word.starts_with('-'));
    if !has_flags && !command.has_known_op() {
        return None;
    }
    let before = &line[..at];
    let mention = match before.trim_end().chars().last() {
        _ if before.contains("[LogCmd") || before.contains("miopenConvolution") => Mention::Logged,
        Some('/' | '\\' | '$' | '#' | '+' | '%' | '\'' | '"') => Mention::Typed,
        _ => Mention::Echoed,
    };
    Some((command, mention))
}
