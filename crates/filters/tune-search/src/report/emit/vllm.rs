//! `--emit vllm`: the table of vLLM's fused MoE kernel. Its loader takes every key for a number of tokens, so
//! the file can hold nothing else.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cli::Output;
use records::field;

use super::settings::{self, MOE_KEYS};
use crate::report::format::{Purpose, Report, Results};
use crate::space::Problem;

const NAME_FORM: &str = "E=EXPERTS,N=SIZE,device_name=DEVICE.json";

pub struct Vllm {
    is_for_folder: bool,
}

impl Vllm {
    pub fn going_to(path: &Path) -> Self {
        Self { is_for_folder: path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") }
    }
}

/// The value of a constant, or of a column that all groups share.
fn fixed_value<'a>(problem: &'a Problem, name: &str) -> Option<&'a str> {
    let mut all = problem.separate.iter().chain(&problem.tuned);
    all.find(|parameter| parameter.name == name && parameter.len() == 1)?.texts().next()
}

/// The only name under which vLLM looks for this table.
fn file_name(results: Results<'_>) -> Option<String> {
    let value = |name: &str| fixed_value(results.problem, name);
    let measured_on =
        results.winners.of_groups.iter().find_map(|winner| winner.record.text(field::DEVICE_NAME));
    let device = value(field::DEVICE_NAME).or(measured_on)?;
    let mut name =
        format!("E={},N={},device_name={}", value("E")?, value("N")?, devices::name_in_vllm(device));
    for optional in ["dtype", "block_shape"] {
        if let Some(value) = value(optional) {
            name += &format!(",{optional}={}", value.replace(' ', ""));
        }
    }
    Some(name.replace('/', "_") + ".json")
}

impl Report for Vllm {
    fn check(&self, problem: &Problem) -> Result<(), String> {
        problem.token_column()?;
        let is_missing = |key: &&str| problem.tuned.iter().all(|parameter| parameter.name != *key);
        let missing: Vec<&str> = MOE_KEYS.into_iter().filter(is_missing).collect();
        if !missing.is_empty() {
            return Err(format!("vLLM's kernel needs {}, as parameters or constants", missing.join(", ")));
        }
        if self.is_for_folder && fixed_value(problem, "E").and(fixed_value(problem, "N")).is_none() {
            return Err(format!(
                "the file must be called {NAME_FORM}, so the space needs the constants E and N"
            ));
        }
        Ok(())
    }

    fn is_for_folder(&self) -> bool {
        self.is_for_folder
    }

    fn file(&self, path: &Path, results: Results<'_>) -> io::Result<PathBuf> {
        let name = file_name(results);
        if self.is_for_folder {
            let cause = "the name of vLLM's table needs a device_name, in the records or as a constant";
            return name.map(|name| path.join(name)).ok_or_else(|| io::Error::other(cause));
        }
        let given = path.file_name().unwrap_or_default().to_string_lossy();
        if name.as_ref().map_or(!given.starts_with("E="), |name| *name != given) {
            let name = name.as_deref().unwrap_or(NAME_FORM);
            cli::note!("vLLM will read {} only as $VLLM_TUNED_CONFIG_FOLDER/{name}", path.display());
        }
        Ok(path.into())
    }

    fn purpose(&self) -> Purpose {
        Purpose::Code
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
            let entry = settings::with_constants(problem, point, settings::is_for_triton);
            table.insert(tokens.whole().unwrap_or_default(), entry);
        }
        writeln!(out, "{}", serde_json::to_string_pretty(&table)?)
    }
}
