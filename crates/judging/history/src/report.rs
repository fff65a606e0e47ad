//! Writes a history, in the layouts that a comparison has.

use std::io;

use cli::Output;
use compare::model::Outcome;
use compare::report::heading::{Fact, short_commit, where_and_when};
use compare::report::jsonl::Fields;
use compare::report::numbers::{self, ABSENT, nine_digits, percent};
use compare::report::sheet::{self, Line, Sheet};
use compare::report::{html, markdown, table};
use compare::{Answer, Format, Style};
use records::field;

use crate::model::{Finding, History, Reason, Shape};
use crate::plot;

/// The heading names at most this many changes of machine, which are the newest.
const MOST_MACHINES: usize = 5;

type Writer = fn(&History, Style, &mut Output) -> io::Result<()>;

/// The function that writes a history in `format`, if there is one.
pub fn writer(format: Format) -> Option<Writer> {
    match format {
        Format::Table => Some(|history, style, out| {
            table::write(&sheet_of(history, style.lists_all), style.is_for_terminal, out)
        }),
        Format::Markdown => {
            Some(|history, style, out| markdown::write(&sheet_of(history, style.lists_all), out))
        }
        Format::Jsonl => Some(write_jsonl),
        Format::Html => Some(write_html),
        Format::Junit | Format::TestPerf => None,
    }
}

fn write_html(history: &History, _: Style, out: &mut Output) -> io::Result<()> {
    let sheet = sheet_of(history, true);
    let plot = |index: usize| plot::by_commit(&history.findings[index], history);
    let content = maud::html! {
        (html::summary(&sheet))
        (html::cases(&sheet, maud::html! { "by commit" }, plot))
    };
    html::write_page(&sheet.headline, content, out)
}

fn write_jsonl(history: &History, style: Style, out: &mut Output) -> io::Result<()> {
    let mut fields = Fields::default();
    for finding in if style.lists_all { &history.findings } else { history.changes() } {
        set_finding(&mut fields, finding, history);
        fields.write_and_clear(out)?;
    }
    Ok(())
}

fn set_finding(fields: &mut Fields, finding: &Finding, history: &History) {
    let step = finding.step;
    fields.text(field::CASE, Some(&finding.case));
    fields.text(field::PART, finding.part.text().as_deref());
    fields.text("verdict", Some(finding.verdict.name()));
    fields.text("commit", history.commit_of(finding));
    fields.text("previous_commit", step.map(|step| history.commits[step.previous_commit].as_str()));
    fields.text("shape", step.map(|step| step.shape.name()));
    fields.number("commits_in_range", step.map(|step| step.commits_in_range));
    fields.text(field::DEVICE_NAME, finding.device_model.as_deref());
    let notes = sample_notes(finding).join("; ");
    fields.text("notes", (!notes.is_empty()).then_some(&notes));
    fields.flag("cannot_tell", finding.outcome == Outcome::CannotTell);
    fields.text("metric", Some(&history.metric.name));
    fields.text(field::ERROR, finding.reason.as_ref().map(in_words));
    fields.number("old", step.map(|step| nine_digits(step.before)));
    fields.number("new", step.map(|step| nine_digits(step.after)));
    fields.number("change_pct", finding.change().map(nine_digits));
    fields.flag("fails", finding.outcome == Outcome::Fails);
    fields.text("accepted", finding.accepted_for());
    fields.text("machine_change", finding.machine_change());
    fields.flag("undone", finding.is_undone());
    fields.flag("retired", finding.is_retired);
    fields.flag("waived", finding.is_waived);
}

/// With `lists_all`, the cases that never shifted have a line too.
fn sheet_of(history: &History, lists_all: bool) -> Sheet {
    let findings = &history.findings;
    let listed = if lists_all { findings.len() } else { history.changes().len() };
    let answer = history.answer();
    Sheet {
        heading: heading(history),
        passes: answer == Answer::Passed,
        headline: headline(&answer, findings),
        details: vec![sheet::criterion(&history.metric, history.tolerance)],
        warnings: history.warnings.clone(),
        columns: ["commit", "before", "after", "change"].map(str::to_owned).into(),
        lines: (0..listed).map(|index| finding_line(index, history)).collect(),
        sections: Vec::new(),
    }
}

/// The answer and the number of each verdict, with the accepted steps counted apart.
fn headline(answer: &Answer, findings: &[Finding]) -> String {
    let (accepted, others): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| finding.accepted_for().is_some());
    let line = sheet::headline(answer, others.iter().map(|finding| (finding.verdict, finding.is_waived)));
    match (accepted.len(), others.len()) {
        (0, _) => line,
        (count, 0) => format!("{line}{count} accepted"),
        (count, _) => format!("{line}, {count} accepted"),
    }
}

fn heading(history: &History) -> Vec<Fact> {
    let History { commits, order, provenance, new_machines, .. } = history;
    let [first, last] = [0, commits.len() - 1].map(|index| short_commit(&commits[index]));
    let mut parts =
        vec![format!("{} commits from {first} to {last}", commits.len()), format!("ordered by {order}")];
    parts.extend(where_and_when(provenance));
    let mut facts = vec![Fact { name: "history", text: parts.join(", ") }];
    for (commit, words) in &new_machines[new_machines.len().saturating_sub(MOST_MACHINES)..] {
        facts.push(Fact { name: "machine", text: format!("at {} {words}", short_commit(&commits[*commit])) });
    }
    facts
}

fn finding_line(index: usize, history: &History) -> Line {
    let finding = &history.findings[index];
    let commit = history.commit_of(finding).map_or(ABSENT, short_commit);
    let commits = match finding.step.filter(|step| step.commits_in_range > 1) {
        Some(step) => format!("{}..{commit}", short_commit(&history.commits[step.previous_commit])),
        None => commit.to_owned(),
    };
    let cells = vec![
        commits,
        numbers::value(&history.metric, finding.step.map(|step| step.before)),
        numbers::value(&history.metric, finding.step.map(|step| step.after)),
        percent(finding.change()),
    ];
    Line {
        source: Some(index),
        verdict: finding.verdict,
        cells,
        title: finding.title(),
        notes: finding_notes(finding),
    }
}

fn finding_notes(finding: &Finding) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(reason) = &finding.reason {
        notes.push(in_words(reason).into());
    }
    if let Some(step) = finding.step.filter(|step| step.commits_in_range > 1) {
        let count = step.commits_in_range;
        notes.push(match step.shape {
            Shape::Step => format!("in one of {count} commits, of which only the last was measured"),
            shape => format!("a {} over {count} commits", shape.name()),
        });
    }
    notes.extend(finding.accepted_for().map(|reason| format!("accepted: {reason}")));
    notes.extend(finding.machine_change().map(|words| format!("{words}, so no commit is blamed")));
    notes.extend(sample_notes(finding));
    if finding.is_undone() {
        notes.push("undone later".into());
    }
    if finding.is_retired {
        notes.push("retired".into());
    }
    if finding.is_waived {
        notes.push("waived".into());
    }
    notes
}

/// The notes that have no field of their own in a record.
fn sample_notes(finding: &Finding) -> Vec<String> {
    let mut notes = Vec::new();
    if finding.is_part_of_total && finding.verdict.is_failure() {
        notes.push("only the job's total can fail".into());
    }
    if finding.set_aside > 0 {
        notes.push(format!("samples set aside as disturbed or for a time of 0: {}", finding.set_aside));
    }
    notes
}

fn in_words(reason: &Reason) -> &str {
    match reason {
        Reason::Failed(words) | Reason::UnknownIdentity(words) => words,
        Reason::NoTime => "the time is 0, so nothing was measured",
        Reason::Missing => "the newest commit has no result",
        Reason::AllDisturbed => {
            "cannot tell: every sample of the newest commit was disturbed; measure it again"
        }
        Reason::MixedModels => "cannot tell: no device model has enough commits; measure more on one",
        Reason::MayBeMachine => "most cases drifted alike, so the machine may be the cause",
        Reason::UsualSpike => "only the newest commit shows it, and earlier commits had such spikes",
        Reason::ClearAtOnce => "only the newest commit shows it, but far beyond the noise",
        Reason::OnlyNewest => "only the newest commit shows it; measure it again",
    }
}
