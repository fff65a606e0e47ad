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

    fn write(&self, Results { problem, winners, .. }: Results<'_>, out: &mut Output) -> io::Result<()> {
        let column = problem.token_column().map_err(io::Error::other)?;
        // The keys ascend, since the loader gives a tie to the first.
        let mut table = BTreeMap::new();
        for winner in &winners.of_groups {
            let tokens = problem.separate[column].value(problem.groups[winner.group].values[column]);
            table.insert(tokens.whole().unwrap_or_default(), settings::for_triton(problem, &winner.point));
        }
        writeln!(out, "{}", serde_json::to_string_pretty(&table)?)
    }
}
