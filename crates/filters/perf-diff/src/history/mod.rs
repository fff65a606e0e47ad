//! `--history`: the commit at which each case shifted.

mod report;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use cli::{Exit, Output, ignore_closed_pipe};
use indexmap::{IndexMap, IndexSet};
use records::field;
use stats::Timeline;

use crate::args::Format;
use crate::judge::Scale;
use crate::load::{CaseId, Cases, Loader, Side};
use crate::metric::Metric;
use crate::policy::Policy;
use crate::row::Verdict;
use crate::{Args, files, pairing};

const DEFAULT_COMMIT_COLUMN: &str = "commit";
/// Two before a shift and two after.
const FEWEST_COMMITS: usize = 4;

struct History<'a> {
    metric: &'a Metric,
    policy: &'a Policy,
    commits: Vec<String>,
    cases: Vec<Case>,
    warnings: Vec<String>,
}

#[derive(Default)]
struct Case {
    case: String,
    part: Option<String>,
    is_waived: bool,
    /// The newest commit has no result for it, and none is due.
    is_retired: bool,
    /// Each commit that has a result, by index, with the median there.
    points: Vec<(usize, f64)>,
    steps: Vec<Step>,
    /// Why the newest commit has no result, if it should have one.
    failure: Option<(Verdict, String)>,
}

struct Step {
    /// The first of `points` at the new level.
    at: usize,
    verdict: Verdict,
    levels: [f64; 2],
    /// A later improvement has made up for it.
    is_undone: bool,
}

pub fn run(args: &Args, metric: &Metric, policy: &Policy, mut out: Output) -> Result<Exit> {
    if matches!(args.format, Format::Junit | Format::TestPerf) {
        bail!("--history reports as table, jsonl, markdown or html");
    }
    let mut loader = Loader::new(metric);
    let commits = load(args, metric, &mut loader)?;
    let metric = &metric.directed(loader.declared);
    ensure!(
        commits.len() >= FEWEST_COMMITS,
        "a history needs {FEWEST_COMMITS} commits or more, and this has {}; --commit-column reads several from one file",
        commits.len()
    );
    let names: Vec<String> = commits.keys().cloned().collect();
    let missing = missing(&commits, &loader.cases);
    let mut cases = transpose(commits, &missing);
    find_steps(&mut cases, metric, policy);
    let mut warnings: Vec<String> = loader.warnings.into_iter().chain(policy.unused_patterns()).collect();
    let models: IndexSet<&str> = loader.places.iter().filter_map(|[.., name]| name.as_deref()).collect();
    if let [first, second, ..] = Vec::from_iter(models)[..] {
        warnings.push(format!(
            "the commits ran on different devices, such as {first} and {second}, which can look like a shift"
        ));
    }
    let short = cases.iter().filter(|case| case.points.len() < FEWEST_COMMITS).count();
    ensure!(short < cases.len(), "no case has a {} in {FEWEST_COMMITS} commits or more", metric.name);
    warnings.extend((short > 0).then(|| {
        format!("cases with results in fewer than {FEWEST_COMMITS} commits, and so not tested: {short}")
    }));
    let history = History { metric, policy, commits: names, cases, warnings };
    ignore_closed_pipe(report::write(&history, args, &mut out).and_then(|()| out.finish()))?;
    Ok(Exit::bad_if(history.fails()))
}

impl History<'_> {
    /// Whether a regression still stands at the newest commit.
    fn fails(&self) -> bool {
        let stands = |step: &Step| match step.verdict {
            Verdict::Regressed => !step.is_undone,
            verdict => verdict == Verdict::Undecided && self.policy.fails_on_undecided,
        };
        self.cases
            .iter()
            .filter(|case| !case.is_waived && !case.is_retired)
            .any(|case| case.failure.is_some() || case.steps.iter().any(stands))
    }
}

/// The results of each commit, oldest first.
fn load(args: &Args, metric: &Metric, loader: &mut Loader<'_>) -> Result<IndexMap<String, Side>> {
    // One folder alone holds the commits; among several, each folder is one.
    let paths: Vec<PathBuf> =
        if let [only] = args.inputs.as_slice() { files::entries(only)? } else { args.inputs.clone() };
    let stem = |path: &Path| {
        if path.is_dir() { path.file_name() } else { path.file_stem() }
            .map(|name| name.to_string_lossy().into_owned())
    };
    let are_stems_distinct = paths.iter().map(|path| stem(path)).collect::<HashSet<_>>().len() == paths.len();
    let column = args.commit_column.as_deref().unwrap_or(DEFAULT_COMMIT_COLUMN);
    let mut commits: IndexMap<String, Side> = IndexMap::new();
    for path in &paths {
        let mut is_empty = true;
        let own_name =
            stem(path).filter(|_| are_stems_distinct).unwrap_or_else(|| path.display().to_string());
        loader.read(&files::at(path)?, |loader, record| {
            is_empty = false;
            // A table of one series needs no case column.
            let is_nameless = record.get(field::CASE).is_none();
            if is_nameless {
                record.set_text(field::CASE, &metric.name);
            }
            let named =
                record.iter().find(|(name, _)| field::same_name(name, column)).map(|(_, value)| value.text);
            if named.is_none() && args.commit_column.is_some() {
                return Err(format!("the record has no \"{column}\" to name its commit"));
            }
            let commit = commits.entry(named.unwrap_or(&own_name).to_owned()).or_default();
            if is_nameless && !commit.series.is_empty() {
                return Err("a commit has several rows, but no column \"case\" to tell them apart".into());
            }
            loader.add(record, commit)
        })?;
        if is_empty {
            // The commit before it must not pass for the newest.
            ensure!(Some(path) != paths.last(), "{}: the newest commit has no record", path.display());
            loader.warnings.insert(format!("{} has no record, and is left out", path.display()));
        }
    }
    Ok(commits)
}

/// The cases and parts that the newest commit lacks and the one before it has. One that went earlier is retired.
fn missing(commits: &IndexMap<String, Side>, cases: &Cases) -> HashSet<(String, Option<String>)> {
    let [mut old, new] = [2, 1].map(|back| commits[commits.len() - back].clone());
    pairing::follow_renames(&mut old, &new);
    pairing::pair(old, new, cases, &mut IndexSet::new())
        .into_iter()
        .filter(|pair| {
            !pair.old.values.is_empty() && pair.new.values.is_empty() && pair.new.failure.is_none()
        })
        .map(|pair| (pair.old.spelling, pair.part))
        .collect()
}

fn transpose(commits: IndexMap<String, Side>, missing: &HashSet<(String, Option<String>)>) -> Vec<Case> {
    let newest = commits.len() - 1;
    let mut cases: IndexMap<(CaseId, Option<String>), Case> = IndexMap::new();
    for (index, side) in commits.into_values().enumerate() {
        for ((id, part), series) in side.series {
            let case = cases.entry((id, part.clone())).or_default();
            (case.case, case.part) = (series.spelling, part);
            if index == newest {
                case.failure = series.failure.map(|reason| (Verdict::Failed, reason)).or(case.failure.take());
            } else if index + 1 == newest && missing.contains(&(case.case.clone(), case.part.clone())) {
                case.failure = Some((Verdict::Missing, "the newest commit has no result".into()));
            }
            if !series.values.is_empty() {
                case.points.push((index, stats::median(series.values)));
            }
            case.is_retired = case.failure.is_none() && case.points.last().is_none_or(|&(at, _)| at < newest);
        }
    }
    cases.into_values().filter(|case| !case.points.is_empty() || case.failure.is_some()).collect()
}

fn find_steps(cases: &mut [Case], metric: &Metric, policy: &Policy) {
    let scales: Vec<Scale> =
        cases.iter().map(|case| Scale::new(metric, case.points.iter().map(|(_, value)| value))).collect();
    let timeline = |(case, scale): (&Case, &Scale)| {
        let values: Vec<f64> = case.points.iter().map(|&(_, value)| value).collect();
        let percent = policy.tolerance_of(&case.case, case.part.as_deref()).as_f64();
        Timeline {
            tolerance: scale.tolerance(percent, &values),
            values: values.into_iter().map(|value| scale.to_log(value)).collect(),
        }
    };
    let timelines: Vec<Timeline> = cases.iter().zip(&scales).map(timeline).collect();
    for (index, shifts) in stats::find_shifts(&timelines, policy.alpha).into_iter().enumerate() {
        let step = |(position, shift): (usize, &stats::Shift)| Step {
            at: shift.at,
            verdict: shift.decision.into(),
            levels: shift.levels.map(|level| scales[index].to_value(level)),
            is_undone: shifts[position + 1..]
                .iter()
                .any(|later| later.levels[1] - shift.levels[0] <= timelines[index].tolerance.worse),
        };
        let case = &mut cases[index];
        case.steps = shifts.iter().enumerate().map(step).collect();
        case.is_waived = policy.is_waived(&case.case, case.part.as_deref());
    }
}
