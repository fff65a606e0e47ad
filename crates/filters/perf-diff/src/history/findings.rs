//! Finds each case's steps, and decides which of them fail the gate.

use anyhow::{Result, ensure};
use stats::{Shift, Timeline};

use super::commits::Commits;
use super::tracks::{self, Track};
use crate::judge::Scale;
use crate::load::Loader;
use crate::metric::Metric;
use crate::model::{Finding, History, Step, Verdict};
use crate::policy::Policy;

/// A step needs two commits before it and two after.
const FEWEST_COMMITS: usize = 4;

/// Judges the `commits` that `loader` has read. It is an error if they are too few to show a step.
pub fn analyse(commits: Commits, loader: &Loader, policy: &Policy) -> Result<History> {
    ensure!(
        commits.len() >= FEWEST_COMMITS,
        "a history needs {FEWEST_COMMITS} commits or more, and this has {}; \
         --commit-column reads several from one file",
        commits.len()
    );
    let metric = loader.metric();
    let names: Vec<String> = commits.keys().cloned().collect();
    let tracks = tracks::by_case(commits, &loader.cases);
    let too_short = tracks.iter().filter(|track| track.points.len() < FEWEST_COMMITS).count();
    ensure!(too_short < tracks.len(), "no case has a {} in {FEWEST_COMMITS} commits or more", metric.name);

    let mut findings = Vec::new();
    for (track, steps) in tracks.iter().zip(find_steps(&tracks, &metric, policy)) {
        findings.extend(findings_of(track, &steps, names.len() - 1, policy));
    }
    findings
        .sort_by(|a, b| a.verdict.cmp(&b.verdict).then_with(|| metric.worst_first(a.change(), b.change())));

    let mut warnings: Vec<String> = loader.warnings.iter().cloned().chain(policy.unused_patterns()).collect();
    if let [first, second, ..] = loader.places.device_names()[..] {
        warnings.push(format!(
            "the commits ran on different devices, such as {first} and {second}, which can look like a shift"
        ));
    }
    if too_short > 0 {
        warnings.push(format!(
            "cases with results in fewer than {FEWEST_COMMITS} commits, and so not tested: {too_short}"
        ));
    }
    Ok(History { metric, tolerance: policy.tolerance, commits: names, findings, warnings })
}

struct JudgedStep {
    verdict: Verdict,
    /// The first commit at the new level.
    commit: usize,
    step: Step,
}

/// The steps of each track, oldest first.
fn find_steps(tracks: &[Track], metric: &Metric, policy: &Policy) -> Vec<Vec<JudgedStep>> {
    let (mut scales, mut timelines) = (Vec::new(), Vec::new());
    for track in tracks {
        let values: Vec<f64> = track.points.iter().map(|point| point.value).collect();
        let scale = Scale::new(metric, values.iter());
        let percent = policy.tolerance_of(&track.case, track.part.as_deref()).as_f64();
        timelines
            .push(Timeline { values: scale.to_logs(&values), tolerance: scale.tolerance(percent, &values) });
        scales.push(scale);
    }
    let shifts = stats::find_shifts(&timelines, policy.alpha);
    let steps = |index: usize| to_steps(&shifts[index], &tracks[index], &timelines[index], &scales[index]);
    (0..tracks.len()).map(steps).collect()
}

fn to_steps(shifts: &[Shift], track: &Track, timeline: &Timeline, scale: &Scale) -> Vec<JudgedStep> {
    let mut steps = Vec::new();
    for (index, shift) in shifts.iter().enumerate() {
        let verdict = Verdict::from(shift.decision);
        let is_back = |later: &Shift| later.levels[1] - shift.levels[0] <= timeline.tolerance.worse;
        let step = Step {
            previous_commit: track.points[shift.at - 1].commit,
            before: scale.to_value(shift.levels[0]),
            after: scale.to_value(shift.levels[1]),
            is_undone: verdict == Verdict::Regressed && shifts[index + 1..].iter().any(is_back),
        };
        steps.push(JudgedStep { verdict, commit: track.points[shift.at].commit, step });
    }
    steps
}

/// A finding for each step and for a failure at the `newest` commit. A case with neither is `same`.
fn findings_of(track: &Track, steps: &[JudgedStep], newest: usize, policy: &Policy) -> Vec<Finding> {
    let is_waived = policy.is_waived(&track.case, track.part.as_deref());
    let finding = |verdict: Verdict, commit: Option<usize>, step: Option<Step>| {
        let still_stands = !track.is_retired && !step.is_some_and(|step| step.is_undone);
        Finding {
            case: track.case.clone(),
            part: track.part.clone(),
            verdict,
            commit,
            step,
            reason: None,
            points: track.points.clone(),
            is_waived,
            is_retired: track.is_retired,
            fails: policy.fails_on(verdict) && still_stands && !is_waived,
        }
    };
    let mut findings: Vec<Finding> =
        steps.iter().map(|judged| finding(judged.verdict, Some(judged.commit), Some(judged.step))).collect();
    if let Some((verdict, reason)) = &track.failure {
        findings.push(Finding { reason: Some(reason.clone()), ..finding(*verdict, Some(newest), None) });
    }
    if findings.is_empty() {
        findings.push(finding(Verdict::Same, None, None));
    }
    findings
}
