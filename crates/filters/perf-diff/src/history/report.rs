//! A history in each output format.

use std::io::{self, Write};

use records::{Record, field};

use super::{Case, History, Step};
use crate::Args;
use crate::args::Format;
use crate::report::sheet::{Line, Sheet};
use crate::report::{counts, note_warnings, percent, rounded, sheet_page};
use crate::row::{Verdict, change, title};
use page::plot::{Axis, dot, line, svg, text};

/// A line of the report: one step, or a case that failed or never shifted.
struct Finding<'a> {
    case: &'a Case,
    step: Option<&'a Step>,
    verdict: Verdict,
    commit: Option<&'a str>,
}

impl Finding<'_> {
    fn reason(&self) -> Option<&str> {
        self.case.failure.as_ref().filter(|_| self.step.is_none()).map(|(_, reason)| reason.as_str())
    }

    fn change(&self) -> Option<f64> {
        self.step.and_then(|step| change(step.levels[0], step.levels[1]))
    }
}

pub fn write(history: &History<'_>, args: &Args, out: &mut impl Write) -> io::Result<()> {
    note_warnings(&history.warnings);
    let all = findings(history);
    let shown = if args.all || args.format == Format::Html {
        all.len()
    } else {
        all.partition_point(|finding| finding.verdict != Verdict::Same)
    };
    let sheet = sheet(history, &all, shown);
    match args.format {
        Format::Jsonl => all[..shown]
            .iter()
            .try_for_each(|finding| records::write_json(out, record(history, finding).iter())),
        Format::Markdown => sheet.write_markdown(out),
        Format::Html => sheet_page::write(out, &sheet, "", "by commit", |index| plot(history, &all[index])),
        _ => sheet.write_table(out, args.output.is_none()),
    }
}

/// Worst first.
fn findings<'a>(history: &'a History<'_>) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    for case in &history.cases {
        for step in &case.steps {
            findings.push(Finding {
                case,
                step: Some(step),
                verdict: step.verdict,
                commit: Some(&history.commits[case.points[step.at].0]),
            });
        }
        if let Some((verdict, _)) = case.failure {
            findings.push(Finding {
                case,
                step: None,
                verdict,
                commit: history.commits.last().map(String::as_str),
            });
        } else if case.steps.is_empty() {
            findings.push(Finding { case, step: None, verdict: Verdict::Same, commit: None });
        }
    }
    let badness = |finding: &Finding<'_>| history.metric.sign() * finding.change().unwrap_or(f64::MAX);
    findings.sort_by(|a, b| a.verdict.cmp(&b.verdict).then_with(|| badness(b).total_cmp(&badness(a))));
    findings
}

fn sheet(history: &History<'_>, findings: &[Finding<'_>], shown: usize) -> Sheet {
    let line = |finding: &Finding<'_>| {
        let Finding { case, step, verdict, commit } = *finding;
        let [old, new] =
            [0, 1].map(|side| step.map_or_else(|| "-".into(), |step| history.metric.show(step.levels[side])));
        let notes = [
            finding.reason(),
            (verdict == Verdict::Undecided).then_some("only the newest commit shows it"),
            step.filter(|step| verdict == Verdict::Regressed && step.is_undone).map(|_| "undone later"),
            case.is_retired.then_some("retired"),
            case.is_waived.then_some("waived"),
        ];
        Line {
            verdict,
            cells: vec![commit.unwrap_or("-").into(), old, new, percent(finding.change())],
            title: title(&case.case, case.part.as_deref()),
            notes: notes.into_iter().flatten().map(str::to_owned).collect(),
        }
    };
    let commits = &history.commits;
    Sheet {
        title: format!("{} to {}", commits[0], commits[commits.len() - 1]),
        fails: history.fails(),
        counts: counts(findings.iter().map(|finding| (finding.verdict, finding.case.is_waived))),
        details: vec![
            format!("{}, tolerance {} %", history.metric.describe(), history.policy.tolerance),
            format!("{} commits", commits.len()),
        ],
        warnings: history.warnings.clone(),
        columns: ["commit", "before", "after", "change"].map(str::to_owned).into(),
        lines: findings[..shown].iter().map(line).collect(),
    }
}

fn record(history: &History<'_>, finding: &Finding<'_>) -> Record {
    let Finding { case, step, verdict, commit } = *finding;
    let previous = step.map(|step| history.commits[case.points[step.at - 1].0].as_str());
    let mut record = Record::default();
    let texts = [
        (field::CASE, Some(case.case.as_str())),
        (field::PART, case.part.as_deref()),
        ("verdict", Some(verdict.name())),
        ("commit", commit),
        ("previous_commit", previous),
        ("metric", Some(history.metric.name.as_str())),
        (field::ERROR, finding.reason()),
    ];
    texts
        .into_iter()
        .filter_map(|(name, text)| Some((name, text?)))
        .for_each(|(name, text)| record.set_text(name, text));
    if let Some(step) = step {
        record.set_number("old", rounded(step.levels[0]));
        record.set_number("new", rounded(step.levels[1]));
        finding.change().into_iter().for_each(|change| record.set_number("change_pct", rounded(change)));
    }
    let flags = [
        ("undone", verdict == Verdict::Regressed && step.is_some_and(|step| step.is_undone)),
        ("retired", case.is_retired),
        ("waived", case.is_waived),
    ];
    flags.into_iter().filter(|(_, is_set)| *is_set).for_each(|(name, _)| record.set_flag(name, true));
    record
}

/// The case's values over the commits, with this finding's step marked.
fn plot(history: &History<'_>, finding: &Finding<'_>) -> String {
    let points = &finding.case.points;
    let across = Axis::over([0.0, (history.commits.len() - 1) as f64], [70.0, 514.0]);
    let up = Axis::over(points.iter().map(|&(_, value)| value), [84.0, 8.0]);
    let mut body = String::new();
    for value in [up.low, up.high].into_iter().filter(|_| !points.is_empty()) {
        body += &(line("grid", [66.0, up.at(value)], [518.0, up.at(value)])
            + &text("end", [62.0, up.at(value) + 4.0], &history.metric.show(value)));
    }
    for &(commit, value) in points {
        let hint = format!("{}: {}", history.commits[commit], history.metric.show(value));
        body += &dot("new", [across.at(commit as f64), up.at(value)], 2.0, &hint);
    }
    if let Some(step) = finding.step {
        let (x, class) = (across.at(points[step.at].0 as f64 - 0.5), finding.verdict.name());
        let [before, after] = step.levels.map(|level| up.at(level));
        body += &line(class, [x, 2.0], [x, 90.0]);
        body += &(line(class, [(x - 30.0).max(66.0), before], [x, before])
            + &line(class, [x, after], [x + 30.0, after]));
    }
    svg("", [520.0, 92.0], "values by commit", &body)
}
