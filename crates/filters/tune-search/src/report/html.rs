//! A page with each group's progress, its best configurations, and which parameters matter.

use std::io::{self, Write};

use page::escape;
use page::plot::{Axis, dot, line, svg, text};
use search::Goal;

use crate::group::Group;
use crate::objective::{Objective, rank};
use crate::space::{Parameter, Problem};

/// More dots than this in a plot only hide each other.
const DOTS: usize = 1500;
const LEFT: f64 = 62.0;

pub fn write(
    out: &mut impl Write,
    problem: &Problem,
    objective: &Objective,
    groups: &[Group],
) -> io::Result<()> {
    let title = format!("Tuning {}", problem.name);
    page::write(out, &title, |out| {
        let way = if objective.goal == Goal::Minimize { "lower" } else { "higher" };
        writeln!(
            out,
            "<h1>{}</h1>\n<p class=\"faint\">{}: {way} is better</p>",
            escape(&title),
            escape(&objective.field)
        )?;
        if groups.len() > 1 {
            writeln!(out, "<p class=\"faint\">Open a group for its progress and its parameters.</p>")?;
        }
        for (index, group) in groups.iter().enumerate() {
            let summary = escape(&super::summary(problem, objective, index, group));
            writeln!(
                out,
                "<details{}><summary>{summary}</summary>",
                if groups.len() == 1 { " open" } else { "" }
            )?;
            if group.best.is_some() {
                Section { problem, objective, index, group }.write(out)?;
            }
            writeln!(out, "</details>")?;
        }
        Ok(())
    })
}

struct Section<'a> {
    problem: &'a Problem,
    objective: &'a Objective,
    index: usize,
    group: &'a Group,
}

/// The objective's axis, logarithmic where it can be.
struct Scale {
    axis: Axis,
    is_log: bool,
}

impl Scale {
    fn at(&self, value: f64) -> f64 {
        self.axis.at(if self.is_log { value.ln() } else { value })
    }

    fn grid(&self, lines: u8, right: f64) -> String {
        let mark = |step: u8| {
            let place =
                self.axis.low + (self.axis.high - self.axis.low) * f64::from(step) / f64::from(lines - 1);
            let (value, y) = (if self.is_log { place.exp() } else { place }, self.axis.at(place));
            line("grid", [LEFT, y], [right, y]) + &text("end", [LEFT - 6.0, y + 4.0], &super::rounded(value))
        };
        (0..lines).map(mark).collect()
    }
}

impl Section<'_> {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "<h2>Progress</h2>\n<p class=\"faint\">Each evaluation, and the best so far. Failures are red, below the plot.</p>\n{}",
            self.progress()
        )?;
        let results: Vec<_> = self
            .group
            .runs
            .iter()
            .filter(|run| !run.task.is_repeat)
            .map(|run| (run.task.point.clone(), run.value))
            .collect();
        let shares =
            search::importance(&self.problem.groups[self.index].space, self.objective.goal, &results);
        let mut axes: Vec<(usize, f64)> =
            shares.into_iter().enumerate().filter(|(axis, _)| self.problem.tuned[*axis].len() > 1).collect();
        axes.sort_by(|a, b| b.1.total_cmp(&a.1));
        writeln!(
            out,
            "<h2>Which parameters matter</h2>\n<p class=\"faint\">Each one's estimated share of the variation, and the results at each of its values.</p>\n<div class=\"panels\">"
        )?;
        for &(axis, share) in &axes {
            let (name, percent) = (escape(&self.problem.tuned[axis].name), share * 100.0);
            let caption = format!(r#"<code>{name}</code> <meter value="{share:.3}"></meter> {percent:.0} %"#);
            writeln!(
                out,
                "<figure><figcaption>{caption}</figcaption>{}</figure>",
                self.strip(axis, &self.problem.tuned[axis])
            )?;
        }
        writeln!(
            out,
            "</div>\n<h2>The best configurations, as first measured</h2>\n<div class=\"scroll\"><table>"
        )?;
        let cells = |tag: &str, first: &str, cell: &dyn Fn(usize) -> String| -> String {
            [first.to_owned()]
                .into_iter()
                .chain(axes.iter().map(|(axis, _)| cell(*axis)))
                .map(|cell| format!("<{tag}>{}</{tag}>", escape(&cell)))
                .collect()
        };
        writeln!(
            out,
            "<tr>{}</tr>",
            cells("th", &self.objective.field, &|axis| self.problem.tuned[axis].name.clone())
        )?;
        for (run, value) in self.group.ranking().into_iter().take(10) {
            let setting = |axis: usize| self.problem.tuned[axis].field(run.task.point[axis]).text.to_owned();
            writeln!(out, "<tr>{}</tr>", cells("td", &value.to_string(), &setting))?;
        }
        writeln!(out, "</table></div>")
    }

    fn scale(&self, bottom: f64) -> Scale {
        let values = self.group.runs.iter().filter_map(|run| run.value);
        let is_log = values.clone().all(|value| value > 0.0);
        Scale {
            axis: Axis::over(values.map(|value| if is_log { value.ln() } else { value }), [bottom, 10.0]),
            is_log,
        }
    }

    fn progress(&self) -> String {
        let (runs, scale) = (&self.group.runs, self.scale(220.0));
        let across = Axis::over([1.0, runs.len() as f64], [LEFT + 8.0, 980.0]);
        let (mut body, mut best) = (scale.grid(5, 990.0), None::<(f64, f64)>);
        for (turn, run) in runs.iter().enumerate() {
            let x = across.at(turn as f64 + 1.0);
            let better = run
                .value
                .filter(|&value| best.is_none_or(|(_, best)| rank(self.objective.goal, value, best).is_lt()));
            if let Some(value) = better {
                body.extend(best.map(|(from, old)| {
                    line("best", [from, scale.at(old)], [x, scale.at(old)])
                        + &line("best", [x, scale.at(old)], [x, scale.at(value)])
                }));
                best = Some((x, value));
            }
            if better.is_some() || turn % runs.len().div_ceil(DOTS) == 0 {
                let outcome =
                    run.value.map_or_else(|| run.record.status().name().into(), |value| value.to_string());
                let (class, y) = run.value.map_or(("failed", 236.0), |value| {
                    (if better.is_some() { "improved" } else { "same" }, scale.at(value))
                });
                body += &dot(
                    class,
                    [x, y],
                    3.0,
                    &format!("{}: {outcome}", self.problem.point_name(&run.task.point)),
                );
            }
        }
        body.extend(
            best.map(|(from, value)| line("best", [from, scale.at(value)], [990.0, scale.at(value)])),
        );
        body += &(text("start", [LEFT, 258.0], "evaluation 1")
            + &text("end", [990.0, 258.0], &runs.len().to_string()));
        svg("wide", [1000.0, 265.0], "the result of each evaluation", &body)
    }

    fn strip(&self, axis: usize, parameter: &Parameter) -> String {
        let (ranking, scale) = (self.group.ranking(), self.scale(130.0));
        let mut tried: Vec<u32> = ranking.iter().map(|(run, _)| run.task.point[axis]).collect();
        let number = |index: &u32| parameter.value(*index).number().unwrap_or_default();
        tried.sort_by(|a, b| number(a).total_cmp(&number(b)).then(a.cmp(b)));
        tried.dedup();
        let across = Axis::over([-0.5, tried.len() as f64 - 0.5], [LEFT, 280.0]);
        let mut body = scale.grid(3, 280.0);
        for (place, (run, value)) in
            ranking.iter().enumerate().step_by(ranking.len().div_ceil(DOTS).max(1)).rev()
        {
            let column = tried.iter().position(|&index| index == run.task.point[axis]).unwrap_or_default();
            body += &dot(
                if place == 0 { "improved" } else { "same" },
                [across.at(column as f64), scale.at(*value)],
                if place == 0 { 4.0 } else { 2.0 },
                &value.to_string(),
            );
        }
        for (column, &index) in tried.iter().enumerate().step_by(tried.len().div_ceil(6).max(1)) {
            body += &text(
                "middle",
                [across.at(column as f64), 148.0],
                &cli::excerpt(parameter.field(index).text, 30 / tried.len().clamp(1, 6)),
            );
        }
        svg("", [290.0, 155.0], &format!("the results by {}", parameter.name), &body)
    }
}
