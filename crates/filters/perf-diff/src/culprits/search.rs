//! Takes a search through one step.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use bisect::Evidence;
use cli::{Exit, Output, note};

use super::answer;
use super::range::Range;
use super::rounds::{self, Round};
use super::track::Track;
use crate::args::Args;
use crate::judge;
use crate::load::Loader;
use crate::model::{Comparison, Row, Verdict};
use crate::policy::Policy;
use crate::report::{Report, Undecided};

pub fn run(args: &Args, folder: &Path, mut loader: Loader, policy: &Policy, mut out: Output) -> Result<Exit> {
    let [good, bad] = args.inputs.as_slice() else { bail!("--bisect takes the samples of the two ends") };
    let range = Range::read(folder)?;
    let (good, bad) = (loader.results(good)?, loader.results(bad)?);
    let commits = [range.graph.good(), range.graph.bad()];
    let mut rounds = vec![Round { commits, sides: [good.sides.clone(), bad.sides.clone()] }];
    let mut ends = judge::compare(good, bad, &loader, policy)?;
    rounds.extend(rounds::read(&folder.join("samples.jsonl"), &range, &mut loader)?);

    let regressed = ends.rows.iter().filter(|row| is_tracked(row));
    let tracks: Vec<Track<'_>> =
        regressed.map(|row| Track::new(row, loader.cases.id(&row.case), &ends)).collect();
    let evidence: Vec<Evidence> = tracks
        .iter()
        .map(|track| track.evidence(&rounds, &range, &loader.places, args.search.max_rounds))
        .collect();
    let built: BTreeSet<usize> = rounds.iter().flat_map(|round| round.commits).collect();
    let next = bisect::advance(&range.graph, &evidence, &built);
    if !args.search.next_round {
        return answer::write(&ends, &tracks, &next.progress, &rounds, &range, out);
    }

    if let Some(round) = next.round {
        let suspects: BTreeSet<&usize> = next.progress.iter().flat_map(|case| &case.suspects).collect();
        let done = next.progress.iter().filter(|case| case.is_complete).count();
        let [old, new] = round.commits.map(|commit| range.hash(commit));
        note!(
            "{old:.10} against {new:.10}; cases done: {done} of {}; commits under suspicion: {}",
            tracks.len(),
            suspects.len()
        );
        writeln!(out, "{old} {new}")?;
        let cases = round.cases.iter().map(|&index| tracks[index].row.case.clone()).collect();
        write_cases(&mut ends, &cases, &mut out)?;
    }
    out.finish()?;
    Ok(Exit::Good)
}

fn is_tracked(row: &Row) -> bool {
    row.verdict == Verdict::Regressed && (row.fails || row.explains_total)
}

/// Asks for every regressed part of `cases`, so that a part which a round lacks is one that gave no result.
fn write_cases(ends: &mut Comparison, cases: &HashSet<String>, out: &mut Output) -> std::io::Result<()> {
    for row in &mut ends.rows {
        row.needs_samples = is_tracked(row) && cases.contains(&row.case);
    }
    Undecided { names_parts: true }.write_comparison(ends, out)
}
