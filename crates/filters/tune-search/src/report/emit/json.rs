//! `--emit json`: each group with its winner, for any language.

use std::io::{self, Write};

use cli::Output;
use search::Goal;
use serde::Serialize;

use super::settings::{self, Settings};
use crate::report::format::{Purpose, Report, Results};
use crate::report::gains::loss_pct;

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    objective: &'a str,
    better: &'a str,
    constants: Settings<'a>,
    winners: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    group: Settings<'a>,
    configuration: Settings<'a>,
    value: f64,
    /// What the group loses by `--pick`.
    #[serde(skip_serializing_if = "Option::is_none")]
    loss_pct: Option<f64>,
}

pub struct Json;

impl Report for Json {
    fn purpose(&self) -> Purpose {
        Purpose::Code
    }

    fn write(&self, results: Results<'_>, out: &mut Output) -> io::Result<()> {
        let Results { problem, objective, winners, .. } = results;
        let entries = winners.of_groups.iter().map(|winner| Entry {
            group: settings::of(&problem.separate, &problem.groups[winner.group].values),
            configuration: settings::of(problem.chosen(), &winner.point),
            value: winner.value,
            loss_pct: loss_pct(results, winner).filter(|_| winners.are_picked),
        });
        let document = Document {
            version: VERSION,
            objective: &objective.field,
            better: if objective.goal == Goal::Minimize { "lower" } else { "higher" },
            constants: settings::of(problem.declared_constants(), &vec![0; problem.constants]),
            winners: entries.collect(),
        };
        writeln!(out, "{}", serde_json::to_string_pretty(&document)?)
    }
}
