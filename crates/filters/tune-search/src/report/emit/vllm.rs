//! `--emit vllm`: the table of vLLM's fused MoE kernel. Its loader takes every key for a number of tokens, so
//! the file can hold nothing else.

use std::collections::BTreeMap;
use std::io::{self, Write};

use cli::Output;

use super::settings;
use crate::report::format::{Report, Results};
use crate::space::Problem;

pub struct Vllm;

impl Report for Vllm {
    fn check(&self, problem: &Problem) -> Result<(), String> {
        problem.token_column().map(drop)
    }

    fn needs_a_winner(&self) -> bool {
        true
    }

    fn write(
        &self,
        Results { problem, winners, groups, .. }: Results<'_>,
        out: &mut Output,
    ) -> io::Result<()> {
        let column = problem.token_column().map_err(io::Error::other)?;
        // The keys ascend, since the loader gives a tie to the first.
        let mut table = BTreeMap::new();
        for (index, group) in problem.groups.iter().enumerate() {
            // The loader cannot be told that a size has no entry, so one that no pick serves gets its own best.
            let own = || groups[index].winner().map(|(run, _)| &run.task.point);
            let Some(point) = winners.of_group(index).map(|winner| &winner.point).or_else(own) else {
                let name = problem.group_name(index);
                cli::note!("{name} has no winner, so vLLM will use the nearest entry, which may fail there");
                continue;
            };
            let tokens = problem.separate[column].value(group.values[column]);
            table.insert(tokens.whole().unwrap_or_default(), settings::for_triton(problem, point));
        }
        writeln!(out, "{}", serde_json::to_string_pretty(&table)?)
    }
}
