//! Autotuning: variants of one kernel are tried in bursts, one after another, and one of them is used afterwards.

use std::io;
use std::ops::RangeInclusive;

use super::Timeline;
use super::spans::{Span, walk};

/// Triton launches a variant at least eight times, and other tuners hardly less often.
const LEAST_BURST: u64 = 5;
/// Between two launches of a burst, a tuner may flush the cache and reset the outputs, but does no other work.
const MOST_PLACES_PER_LAUNCH: u64 = 4;
/// A variant that goes on for fewer places than this was checked once more, and not put to use.
const LEAST_USE: u64 = 3;

/// The first launches of a kind, until another variant of its kernel ran.
#[derive(Clone, Copy)]
struct Trial {
    kind: usize,
    burst: Span,
    /// How often the kernel had changed its variant when the trial began.
    turn: u64,
}

impl Trial {
    fn is_burst(&self) -> bool {
        self.burst.launches >= LEAST_BURST
            && self.burst.length() <= self.burst.launches * MOST_PLACES_PER_LAUNCH
    }
}

/// The variants of one kernel, in the order of their first launches.
#[derive(Clone, Default)]
struct Variants {
    trials: Vec<Trial>,
    latest_kind: Option<usize>,
    turn: u64,
}

/// For each track, the places at which a tuner was at work.
pub fn find(timeline: &Timeline) -> io::Result<Vec<Vec<RangeInclusive<u64>>>> {
    let mut spans = vec![Span::default(); timeline.kinds.len()];
    let mut families = vec![Variants::default(); timeline.kinds.family_count()];
    walk(timeline, &[], |event, place| {
        let variants = &mut families[timeline.kinds[event.kind].family];
        variants.turn += u64::from(variants.latest_kind.replace(event.kind) != Some(event.kind));
        if spans[event.kind].launches == 0 {
            variants.trials.push(Trial { kind: event.kind, burst: Span::default(), turn: variants.turn });
        }
        if let Some(trial) = variants.trials.last_mut().filter(|trial| trial.turn == variants.turn) {
            trial.burst.add(Span::of(event, place));
        }
        spans[event.kind].add(Span::of(event, place));
    })?;

    let mut tunings = vec![Vec::new(); timeline.tracks.len()];
    for variants in &families {
        for trials in variants.trials.chunk_by(|one, next| one.is_burst() && next.turn == one.turn + 1) {
            if let Some(end) = end_of_tuning(timeline, trials, &spans) {
                tunings[timeline.kinds[trials[0].kind].track].push(trials[0].burst.first..=end);
            }
        }
    }
    for ranges in &mut tunings {
        ranges.sort_by_key(|range| *range.start());
    }
    Ok(tunings)
}

/// The last place of `trials`, if they were a tuner's. A suite of benchmarks chooses no winner.
fn end_of_tuning(timeline: &Timeline, trials: &[Trial], spans: &[Span]) -> Option<u64> {
    let [first, .., last] = trials else { return None };
    let later_launches = |trial: &Trial| spans[trial.kind].launches - trial.burst.launches;
    let losers = trials.iter().filter(|trial| later_launches(trial) == 0).count();
    if 2 * losers < trials.len() || last.burst.launches < LEAST_BURST {
        return None;
    }
    // Variants that differ in their grids alone may be one program's sizes, and need more evidence.
    let is_rebuilt =
        trials.iter().any(|trial| !timeline.kinds[trial.kind].is_built_like(&timeline.kinds[first.kind]));
    let winner_launches = trials.iter().map(later_launches).max()?;
    if winner_launches == 0 {
        return if is_rebuilt || trials.len() > 2 {
            change_of_company(timeline, *first, *last, spans)
        } else {
            None
        };
    }
    let is_tuning = is_rebuilt || (trials.len() > 2 && winner_launches >= LEAST_USE);
    (is_tuning && last.is_burst()).then_some(last.burst.last)
}

/// If the last variant wins, its trial runs on into its use. The trial then ends where the tuner's flushes of the
/// cache end, or where other work joins the kernel.
fn change_of_company(timeline: &Timeline, first: Trial, last: Trial, spans: &[Span]) -> Option<u64> {
    let track = timeline.kinds[last.kind].track;
    let company = timeline
        .kinds
        .iter()
        .zip(spans)
        .filter(|(kind, span)| kind.track == track && span.launches >= LEAST_USE);
    let changes = company.filter_map(|(_, span)| {
        if span.first > last.burst.first {
            Some(span.first - 1)
        } else {
            (span.first < first.burst.last).then_some(span.last + 1)
        }
    });
    changes
        .filter(|&place| place >= last.burst.first + LEAST_BURST - 1 && place + LEAST_USE <= last.burst.last)
        .min()
}
