//! Puts into words why a traced job changed.

use super::{numbers, words};
use crate::model::{Cause, Detail, Side, Sides, Subject};

/// A clause names at most this many kernels or libraries of a side.
const MOST_NAMED: usize = 2;
/// A time or a share that is less than this part of the other side's counts as none.
const NEGLIGIBLE: f64 = 0.05;

/// Marks a text that comes from the records as code, and escapes it. All other words need no escaping.
pub type Code<'a> = &'a dyn Fn(&str) -> String;

/// The [`Code`] of a format without markup.
pub fn in_backticks(name: &str) -> String {
    format!("`{name}`")
}

/// Like [`in_words`], for a format without markup.
pub fn plain(causes: &[Cause]) -> Option<String> {
    in_words(causes, &in_backticks)
}

/// A clause for each of `causes`, if there are any.
pub fn in_words(causes: &[Cause], code: Code<'_>) -> Option<String> {
    (!causes.is_empty()).then(|| Vec::from_iter(causes.iter().map(|cause| clause(cause, code))).join("; "))
}

fn clause(cause: &Cause, code: Code<'_>) -> String {
    let name = |subject| name(subject, code);
    match cause {
        Cause::Graph(shares) => match lacking_side(*shares) {
            Some(Side::New) => "launches are no longer in a graph".into(),
            Some(Side::Old) => "launches are now in a graph".into(),
            None => {
                let Sides { old, new } = shares.map(|share| 100.0 * share);
                format!("the share of launches that are in a graph went from {old:.0} to {new:.0} %")
            }
        },
        Cause::Waits(Sides { old, new }) => {
            format!("the host waits for the GPU {} often ({old} to {new} times)", more_or_less(*old, *new))
        }
        Cause::Idle { times, before, after } => {
            let Sides { old, new } = times.map(numbers::rough_time);
            let place = before.as_ref().map_or("in all".into(), |next| format!("before each {}", name(next)));
            let was = if lacking_side(*times) == Some(Side::Old) {
                String::new()
            } else {
                format!(" (it was {old})")
            };
            let after =
                after.as_ref().map(|last| format!(", after a new {}", name(last))).unwrap_or_default();
            format!("the GPU now idles {new} {place}{was}{after}")
        }
        Cause::Overlap { pair: [one, other], times } => {
            let pair = if one == other {
                format!("launches of {}", definite(one, code))
            } else {
                format!("{} and {}", definite(one, code), definite(other, code))
            };
            match lacking_side(*times) {
                Some(Side::New) => format!("{pair} no longer overlap"),
                Some(Side::Old) => format!("{pair} now overlap"),
                None => format!("{pair} overlap {}", more_or_less(times.old, times.new)),
            }
        }
        Cause::Pageable { side, copy } => {
            let memory = Sides { old: "pinned", new: "pageable" }[*side];
            if matches!(copy, Subject::Copy(part) if part.starts_with("copy from pageable")) {
                format!("the input is now copied from {memory} memory")
            } else {
                format!("the output is now copied to {memory} memory")
            }
        }
        Cause::Replaced(subjects) => {
            let list =
                |all: &Vec<Subject>| cli::first_few(all.iter().map(|one| definite(one, code)), MOST_NAMED);
            let verb = if subjects.new.len() == 1 { "runs" } else { "run" };
            format!("{} now {verb} in place of {}", list(&subjects.new), list(&subjects.old))
        }
        Cause::Launches { subject, times: Sides { old, new } } => {
            let subject = definite(subject, code);
            match (old, new) {
                (0.0, 1.0) => format!("{subject} is new"),
                (0.0, _) => format!("{subject} is new, and runs {new} times"),
                (_, 0.0) => format!("{subject} is gone"),
                _ => format!("{subject} runs {} often ({old} to {new} times)", more_or_less(*old, *new)),
            }
        }
        Cause::Speed { subject, ratio, details } => {
            let change = match ratio {
                2.0.. => format!("{ratio:.1} times as long"),
                _ => numbers::longer_or_shorter(100.0 * (ratio - 1.0)),
            };
            let mut clauses = vec![format!("{} takes {change}", definite(subject, code))];
            clauses.extend(details.iter().map(|one| detail(one, code)));
            match clauses.split_last() {
                Some((last, others @ [_, ..])) => format!("{}, and {last}", others.join(", ")),
                _ => clauses.concat(),
            }
        }
        Cause::CountsOnlyIn { side, subject } => {
            let when = Sides { old: "no longer", new: "now" }[*side];
            format!("{} is {when} part of the steady work of the slowest GPU", definite(subject, code))
        }
        Cause::StartUp { subject, times } => {
            let Sides { old, new } = times.map(numbers::rough_time);
            format!("{} went from {old} to {new}, but was left out as start-up", definite(subject, code))
        }
        Cause::Spread(count) => format!("no one of its {count} kernels and copies stands out"),
        Cause::PeakMemory(peaks) => {
            let Sides { old, new } = peaks.map(|mebibytes| size(mebibytes * f64::from(1 << 20)));
            format!("the peak of device memory went from {old} to {new}")
        }
        Cause::Driver(Sides { old, new }) => format!("the driver went from {} to {}", code(old), code(new)),
        Cause::Libraries(own) => {
            let Sides { old, new } =
                own.as_ref().map(|all| Vec::from_iter(all.iter().map(|one| code(one))).join(", "));
            match (old.is_empty(), new.is_empty()) {
                (true, _) => format!("the job now loads {new}"),
                (_, true) => format!("the job no longer loads {old}"),
                _ => format!("the libraries went from {old} to {new}"),
            }
        }
    }
}

fn detail(detail: &Detail, code: Code<'_>) -> String {
    match detail {
        Detail::Registers(Sides { old, new }) => format!("it went from {old} to {new} registers"),
        Detail::Spills(bytes) => format!("it spills {bytes} bytes"),
        Detail::Stack(Sides { old, new }) => format!("its stack went from {old} to {new} bytes"),
        Detail::SharedMemory(Sides { old, new }) => {
            format!("its shared memory went from {old} to {new} bytes")
        }
        Detail::SmallGrid { blocks: Sides { old, new }, multiprocessors } => {
            let share = match 100.0 * *new as f64 / *multiprocessors as f64 {
                50.0 => "half".to_owned(),
                percent => format!("{percent:.0} %"),
            };
            format!("its grid fills {share} of the {multiprocessors} multiprocessors ({old} to {new} blocks)")
        }
        Detail::Geometries(own) => {
            let Sides { old, new } = own.as_ref().map(|geometries| code(&words::geometries(geometries)));
            format!("its geometry went from {old} to {new}")
        }
        Detail::Bytes(Sides { old, new }) => {
            format!("its mean size went from {} to {}", size(*old), size(*new))
        }
        Detail::SameCode => "its machine code is unchanged".into(),
        Detail::OtherCode => "its machine code has changed".into(),
    }
}

/// The side that has next to nothing of what the other has.
fn lacking_side(amounts: Sides<f64>) -> Option<Side> {
    Side::BOTH.into_iter().find(|&side| amounts[side] < NEGLIGIBLE * amounts[side.other()])
}

fn more_or_less(old: f64, new: f64) -> &'static str {
    if new > old { "more" } else { "less" }
}

/// The subject without an article, as in `copy to the host`.
fn name(subject: &Subject, code: Code<'_>) -> String {
    match subject {
        Subject::Kernel(name) => code(name),
        Subject::Copy(part) => match part.split(' ').collect::<Vec<_>>()[..] {
            ["copy", "from", "device", "to", "device"] => "copy on the device".into(),
            ["copy", "from", "device", "to", "pinned" | "pageable" | "host"] => "copy to the host".into(),
            ["copy", "from", "pinned" | "pageable" | "host", "to", "device"] => "copy to the device".into(),
            _ => code(part),
        },
    }
}

/// The subject as a sentence starts with it.
fn definite(subject: &Subject, code: Code<'_>) -> String {
    let article = if let Subject::Copy(_) = subject { "the " } else { "" };
    format!("{article}{}", name(subject, code))
}

fn size(bytes: f64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let (scale, unit) =
        units.into_iter().find(|&(scale, _)| bytes >= f64::from(scale)).unwrap_or((1, "bytes"));
    format!("{} {unit}", (1000.0 * bytes / f64::from(scale)).round() / 1000.0)
}
