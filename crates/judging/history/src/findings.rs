//! Finds each case's steps, ramps and drifts, and decides which of them fail the gate.

use anyhow::{Result, ensure};
use stats::{Change, Decision, Timeline};

use super::accept::Table;
use super::causes::{self, Explained};
use super::commits::Commits;
use super::machines;
use super::spikes::{self, Spikes};
use super::traced;
use super::tracks::{self, FEWEST_COMMITS, Track};
use crate::model::{Cause, Finding, History, Reason, Shape, Step};
use compare::Scale;
use compare::load::Loader;
use compare::metric::Metric;
use compare::model::{Outcome, Verdict};
use compare::policy::Policy;

/// Judges the `commits` that `loader` has read. It is an error if they are too few to show a step.
pub fn analyse(commits: Commits, loader: &Loader, policy: &Policy, table: &Table) -> Result<History> {
    let Commits { results, order, git_positions, machines, provenance } = commits;
    ensure!(
        results.len() >= FEWEST_COMMITS,
        "a history needs {FEWEST_COMMITS} commits or more, and this has {}; \
         --commit-column reads several from one file",
        results.len()
    );
    let metric = loader.metric();
    let names: Vec<String> = results.keys().cloned().collect();
    let positions = git_positions.unwrap_or_else(|| (0..names.len()).collect());
    let mut tracks = tracks::by_case(results, loader);
    let too_short = tracks.iter().filter(|track| track.points.len() < FEWEST_COMMITS).count();
    let has_mixed_models = tracks.iter().any(|track| matches!(track.failure, Some(Reason::MixedModels)));
    ensure!(
        too_short < tracks.len() || has_mixed_models,
        "no case has a {} in {FEWEST_COMMITS} commits or more",
        metric.name
    );

    tracks
        .extend(Vec::from_iter(tracks.iter().filter_map(|track| machines::extract_newest(track, &machines))));
    let mut findings: Vec<Finding> = Vec::new();
    let (timelines, scales): (Vec<_>, Vec<_>) =
        tracks.iter().map(|track| timeline(track, &metric, policy)).unzip();
    let commits: Vec<Vec<usize>> =
        tracks.iter().map(|track| track.points.iter().map(|point| point.commit).collect()).collect();
    let ran_on: Vec<_> = tracks.iter().map(|track| machines::of_points(&track.points, &machines)).collect();
    let moves: Vec<_> = ran_on.iter().map(|ran_on| machines::moves(ran_on)).collect();
    let accepted: Vec<_> = tracks.iter().map(|track| table.steps_of(track)).collect();
    let heights_of = |index: usize| {
        let explained =
            moves[index].iter().map(|one| one.at).chain(accepted[index].iter().map(|(at, _)| *at));
        spikes::heights(&timelines[index], explained)
    };
    let heights: Vec<Vec<f64>> = (0..tracks.len()).map(heights_of).collect();
    let highest_spike = spikes::highest(&heights);
    let mut changes = Vec::new();
    for (index, found) in stats::find_changes(&timelines, &commits, policy.alpha).into_iter().enumerate() {
        changes.push(causes::explain(
            &timelines[index],
            found,
            &accepted[index],
            &moves[index],
            highest_spike,
        ));
    }
    let spikes = Spikes::new(&tracks, &timelines, &heights, &changes, policy.alpha);
    for (index, (track, scale)) in tracks.iter().zip(scales).enumerate() {
        let (timeline, heights) = (&timelines[index], &heights[index][..]);
        let case = Case { track, timeline, heights, scale, positions: &positions, spikes: &spikes, policy };
        let mut own = case.findings(&changes[index]);
        if track.is_extract {
            // An extract only adds a failure that the whole track hides.
            let fails = |one: &Finding| one.outcome == Outcome::Fails;
            let is_known = |one: &Finding| fails(one) && (&one.case, &one.part) == (&track.case, &track.part);
            own.retain(|one| fails(one) && !findings.iter().any(is_known));
            if !own.is_empty() {
                findings.retain(|one| {
                    one.verdict != Verdict::Same || (&one.case, &one.part) != (&track.case, &track.part)
                });
            }
        }
        findings.extend(own);
    }
    traced::count_once(&mut findings);
    findings
        .sort_by(|a, b| a.verdict.cmp(&b.verdict).then_with(|| metric.worst_first(a.change(), b.change())));

    let mut warnings: Vec<String> =
        loader.warnings.iter().cloned().chain(policy.unused_patterns()?).chain(table.unused_rows()).collect();
    if let [first, second, ..] = loader.places.device_names()[..] {
        warnings.push(format!(
            "the commits ran on different devices, such as {first} and {second}; each model that has \
             {FEWEST_COMMITS} commits is judged alone, so a shift that came with a new model does not show"
        ));
    }
    if too_short > 0 {
        warnings.push(format!(
            "cases with results in fewer than {FEWEST_COMMITS} commits, and so not tested: {too_short}"
        ));
    }
    let new_machines = machines::arrivals(&machines);
    Ok(History {
        metric,
        new_machines,
        tolerance: policy.tolerance,
        commits: names,
        order,
        provenance,
        findings,
        warnings,
    })
}

/// The values of a track as logarithms, and their scale.
fn timeline(track: &Track, metric: &Metric, policy: &Policy) -> (Timeline, Scale) {
    let values: Vec<f64> = track.points.iter().map(|point| point.value).collect();
    let scale = Scale::new(metric, values.iter());
    let percent = policy.tolerance_of(&track.case, &track.part).as_f64();
    (Timeline { values: scale.to_logs(&values), tolerance: scale.tolerance(percent, &values) }, scale)
}

/// A track, and what its findings need.
struct Case<'a> {
    track: &'a Track,
    timeline: &'a Timeline,
    /// The spikes of its own noise.
    heights: &'a [f64],
    scale: Scale,
    /// The position of each measured commit among all commits.
    positions: &'a [usize],
    spikes: &'a Spikes,
    policy: &'a Policy,
}

impl Case<'_> {
    /// A finding for each change and for a failure at the newest commit. A case with neither has one too.
    fn findings(&self, changes: &[Explained]) -> Vec<Finding> {
        let mut findings: Vec<Finding> =
            changes.iter().map(|(change, cause)| self.of_change(change, cause.as_ref())).collect();
        if let Some(reason) = &self.track.failure {
            let finding = self.finding(reason.verdict(), Some(self.positions.len() - 1), None);
            findings.push(Finding { reason: Some(reason.clone()), ..finding });
        }
        if findings.is_empty() {
            let points = &self.track.points;
            let verdict = if points.last().is_none_or(|point| point.commit + 1 < self.positions.len()) {
                Verdict::Gone
            } else if points.len() < FEWEST_COMMITS {
                Verdict::New
            } else {
                Verdict::Same
            };
            findings.push(self.finding(verdict, None, None));
        }
        findings
    }

    fn of_change(&self, change: &Change, cause: Option<&Cause>) -> Finding {
        let [previous_commit, commit] = [change.from, change.to].map(|index| self.track.points[index].commit);
        let step = Step {
            previous_commit,
            shape: Shape::over(change.to - change.from),
            commits_in_range: self.positions[commit] - self.positions[previous_commit],
            before: self.scale.to_value(change.levels[0]),
            after: self.scale.to_value(change.levels[1]),
            is_undone: change.is_undone,
        };
        if let Some(cause) = cause {
            let verdict = match cause {
                Cause::Accepted(_) => Verdict::Regressed,
                Cause::Machine(_) => Verdict::Undecided,
            };
            let finding = self.finding(verdict, Some(commit), Some(step));
            return Finding { cause: Some(cause.clone()), outcome: Outcome::Excused, ..finding };
        }
        let reason = match change.decision {
            Decision::Undecided if change.may_be_machine => Some(Reason::MayBeMachine),
            Decision::Undecided => Some(self.spikes.judge(
                change,
                &self.track.points[change.to],
                self.timeline,
                self.heights,
                &self.scale,
            )),
            _ => None,
        };
        let verdict = reason.as_ref().map_or(change.decision.into(), Reason::verdict);
        Finding { reason, ..self.finding(verdict, Some(commit), Some(step)) }
    }

    fn finding(&self, verdict: Verdict, commit: Option<usize>, step: Option<Step>) -> Finding {
        let Self { track, policy, .. } = self;
        let is_waived = policy.is_waived(&track.case, &track.part);
        let still_stands = !track.is_retired && !step.is_some_and(|step| step.is_undone);
        let outcome = match policy.outcome_of(verdict, is_waived) {
            outcome if verdict == Verdict::Untrusted => outcome,
            outcome if outcome.blocks() && (!still_stands || track.is_part_of_total()) => Outcome::Excused,
            outcome => outcome,
        };
        Finding {
            case: track.case.clone(),
            part: track.part.clone(),
            device_model: track.device_model.clone(),
            verdict,
            commit,
            step,
            reason: None,
            cause: None,
            set_aside: track.set_aside,
            is_part_of_total: track.is_part_of_total(),
            points: track.points.clone(),
            is_waived,
            is_retired: track.is_retired,
            outcome,
            tolerance: policy.tolerance_of(&track.case, &track.part),
        }
    }
}
