//! The state of a search: the commits, and all that has been measured of them.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use bisect::Evidence;
use cli::Exit;
use compare::load::{CaseId, Loader};
use compare::model::{Breakdown, Outcome, Row, Verdict};
use compare::{Comparison, Judge, Options, Sides};

use super::answer;
use super::range::Range;
use super::rounds::{self, Round};
use super::track::Track;

/// A search for the commits that made the regressed cases slower.
pub struct Search {
    range: Range,
    loader: Loader,
    ends: Comparison,
    /// It compares a culprit with the commit before it. Any step deserves its cause, so it has no tolerance.
    explainer: Judge,
    /// The index among the rows of `ends`, and the case, of each row that is followed.
    tracked: Vec<(usize, CaseId)>,
    /// The first round holds all samples of the ends.
    rounds: Vec<Round>,
    max_rounds: usize,
}

/// What to measure next, and how far the search has come.
pub struct NextRound {
    /// The hashes of the two commits to compare.
    pub commits: Sides<String>,
    /// The lines of input for drv-run.
    pub cases: Vec<String>,
    /// The number of followed cases whose search is over.
    pub cases_done: usize,
    /// The number of cases that are followed.
    pub cases_in_all: usize,
    /// The number of commits that are still under suspicion.
    pub suspects: usize,
}

impl Search {
    /// Starts from the samples of the two `ends`. `rev_list` holds the
    /// lines of `git rev-list --topo-order --reverse --parents --boundary`. No case gets more than `max_rounds`.
    pub fn new(
        options: &Options,
        ends: Sides<&Path>,
        good: &str,
        rev_list: &[String],
        max_rounds: usize,
    ) -> Result<Self> {
        let range = Range::new(good, rev_list)?;
        let judge = Judge::new(options)?;
        let mut loader = judge.loader();
        let results = loader.read_sides(ends)?;
        let commits = [range.graph.good(), range.graph.bad()];
        let rounds = vec![Round { commits, sides: results.as_ref().map(|end| end.sides.clone()) }];
        let ends = judge.compare_loaded(results, &loader)?;
        let tracked = ends.rows.iter().enumerate().filter(|(_, row)| is_tracked(row));
        let tracked = tracked.map(|(index, row)| (index, loader.cases.named(&row.case).0)).collect();
        let explainer = Judge::new(&Options {
            tolerance: 0.into(),
            tolerance_for: Vec::new(),
            waive: Vec::new(),
            ..options.clone()
        })?;
        Ok(Self { range, loader, ends, explainer, tracked, rounds, max_rounds })
    }

    /// Adds a file of records, each with its `round`, `old_commit`, `new_commit` and `build`. It may hold several
    /// rounds, but must hold each of them whole.
    pub fn add_round(&mut self, path: &Path) -> Result<()> {
        self.rounds.extend(rounds::read(path, &self.range, &mut self.loader)?);
        Ok(())
    }

    /// Leaves out a commit that does not build. A hash outside the range changes nothing.
    pub fn mark_unbuildable(&mut self, hash: &str) {
        let commit = self.range.find(hash);
        self.range.unbuildable.extend(commit);
    }

    /// The round to measure next, or `None` if the search is over.
    pub fn next(&self) -> Option<NextRound> {
        let tracks = self.tracks();
        let next = self.advance(&tracks);
        let round = next.round?;
        let suspects: BTreeSet<&usize> = next.progress.iter().flat_map(|case| &case.suspects).collect();
        let cases: HashSet<&str> = round.cases.iter().map(|&index| &*tracks[index].row.case).collect();
        Some(NextRound {
            commits: round.commits.map(|commit| self.range.hash(commit).to_owned()).into(),
            // Every regressed part is asked for, so that a part which a round lacks is one that gave no result.
            cases: self.ends.cases_with(|row| is_tracked(row) && cases.contains(&*row.case)),
            cases_done: next.progress.iter().filter(|case| case.is_complete).count(),
            cases_in_all: tracks.len(),
            suspects: suspects.len(),
        })
    }

    /// Writes a record for each slowdown that was found, and says on stderr what was found and what is open. It is
    /// an error if nothing was found while something is open.
    pub fn answer(&self, out: &mut impl Write) -> Result<Exit> {
        let tracks = self.tracks();
        let explain = |track: &Track<'_>, commits| self.explain(track, commits);
        answer::write(&self.ends, &tracks, &self.advance(&tracks).progress, explain, &self.range, out)
    }

    /// What differs between two commits, if `track` follows a total of a trace and both have been measured.
    fn explain(&self, track: &Track<'_>, commits: [usize; 2]) -> Option<Breakdown> {
        if track.row.traced.is_none() || track.row.work().is_some() {
            return None;
        }
        let results = Sides::from(commits).map(|commit| track.samples_at(commit, &self.rounds));
        let comparison = self.explainer.compare_loaded(results, &self.loader).ok()?;
        let title = comparison.breakdown_of(track.row)?.title.clone();
        comparison.breakdowns.into_iter().find(|breakdown| breakdown.title == title)
    }

    fn tracks(&self) -> Vec<Track<'_>> {
        self.tracked.iter().map(|&(row, case)| Track::new(&self.ends.rows[row], case, &self.ends)).collect()
    }

    fn advance(&self, tracks: &[Track<'_>]) -> bisect::Next {
        let evidence: Vec<Evidence> = tracks
            .iter()
            .map(|track| track.evidence(&self.rounds, &self.range, &self.loader.places, self.max_rounds))
            .collect();
        let built: BTreeSet<usize> = self.rounds.iter().flat_map(|round| round.commits).collect();
        bisect::advance(&self.range.graph, &evidence, &built)
    }
}

fn is_tracked(row: &Row) -> bool {
    row.verdict == Verdict::Regressed && matches!(row.outcome, Outcome::Fails | Outcome::ExplainsTotal)
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;

    /// The stored search has one case that is 20 % slower from commit `c2`, but only on one of two models of device.
    #[test]
    fn disturbed_rounds_and_those_on_other_models_do_not_count() {
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/bisect");
        let defaults = Options::augment_args(clap::Command::new("test")).get_matches_from(["test"]);
        let options = Options::from_arg_matches(&defaults).unwrap();
        let (old, new) = (stored.join("ends-old.jsonl"), stored.join("ends-new.jsonl"));
        let commits = ["-c0", "c1 c0", "c2 c1", "c3 c2", "c4 c3", "c5 c4"].map(str::to_owned);
        let ends = Sides { old: old.as_path(), new: new.as_path() };
        let mut search = Search::new(&options, ends, "c0", &commits, 150).unwrap();
        search.mark_unbuildable("c4");
        search.add_round(&stored.join("samples.jsonl")).unwrap();
        let mut answer = Vec::new();
        assert_eq!(search.answer(&mut answer).unwrap(), Exit::Bad);
        let answer = String::from_utf8(answer).unwrap();
        assert!(answer.contains(r#""commit":"c2","previous_commit":"c1","change_pct":20.00"#), "{answer}");
    }
}
