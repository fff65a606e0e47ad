//! Runs the cases: a pool for each kind of device, and before a GPU's pool one that prepares its cases.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use child::End;
use cli::paths::from_text;
use devices::Kind;
use pipeline::Pipeline;
use records::{Record, Value, field};

use crate::args::Args;
use crate::folder::Scratch;
use crate::kernels::Kernels;
use crate::variable;
use crate::verdicts::Verdicts;

/// The journal of the cases that could not be read, and so have no device. They run again, for their verdicts.
pub const UNREAD: &str = "unread";
/// The CPU has one lease, since a kernel uses all its cores.
const CPU: &str = "cpu:0";

/// Has kernel-run give a record for each case, which names its kind of device.
pub fn list(cases: &[String], kernels: &Kernels, scratch: &Scratch) -> Result<Vec<Record>> {
    // Stored runs know these cases by a name that cannot pass for a comment or a record.
    let names: Vec<String> = cases
        .iter()
        .map(|case| if case.starts_with(['#', '{', ' ']) { format!("./{case}") } else { case.clone() })
        .collect();
    let input = scratch.path().join("cases");
    fs::write(&input, job_lines(names.iter().map(String::as_str))?)
        .with_context(|| format!("cannot write {}", input.display()))?;
    let mut command = pipeline::filter("kernel-run")?;
    command.arg("--list").args(kernels.options.iter().map(|word| from_text(word)));
    let output =
        command.env("KERNEL_META_DIR", from_text(&kernels.meta_folder)).stdin(File::open(input)?).output()?;
    let listed = records_in(&output.stdout[..]).collect::<Result<Vec<_>>>()?;
    // Messages about single cases are left to their runs.
    if listed.len() < cases.len() {
        cli::write_stderr(&output.stderr);
        bail!("kernel-run could not list the cases");
    }
    Ok(listed)
}

fn job_lines<'a>(cases: impl Iterator<Item = &'a str>) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for case in cases {
        records::write_json(&mut lines, [(field::CASE, Value::text(case))])?;
    }
    Ok(lines)
}

fn records_in(output: impl BufRead) -> impl Iterator<Item = Result<Record>> {
    output.split(b'\n').map(|line| {
        let mut record = Record::default();
        records::parse_json(&line?, &mut record)
            .map_err(anyhow::Error::msg)
            .context("a filter printed no record")?;
        Ok(record)
    })
}

pub struct Pools<'a> {
    pub args: &'a Args,
    pub kernels: &'a Kernels,
    pub journals: &'a Path,
    pub scratch: &'a Path,
}

impl Pools<'_> {
    /// Runs the `listed` cases, and fails unless each gets a verdict. Only `-ci` may leave some out, after a failure.
    pub fn run_all(&self, listed: &[Record], verdicts: &mut Verdicts<'_>) -> Result<()> {
        let mut is_whole = true;
        let kinds = [Kind::Cpu].into_iter().chain(Kind::accelerators()).map(Some);
        for kind in [None].into_iter().chain(kinds) {
            let own = listed.iter().filter(|case| case.text(field::DEVICE) == kind.map(Kind::name));
            let jobs = job_lines(own.filter_map(|case| case.text(field::CASE)))?;
            if jobs.is_empty() {
                continue;
            }
            let commands = self.commands(kind.unwrap_or(Kind::Cpu), kind.map_or(UNREAD, Kind::name))?;
            let (pipeline, output) = Pipeline::start(commands, jobs)?;
            for record in records_in(BufReader::new(output)) {
                verdicts.add(&record?)?;
            }
            // A job that fails without a record has found no fault in its case.
            is_whole &= match pipeline.wait()?.last() {
                Some(End::Exited(0)) => true,
                Some(End::Exited(1)) => verdicts.failed > 0,
                _ => false,
            };
            if self.args.stops_at_failure() && (verdicts.failed > 0 || !is_whole) {
                break;
            }
        }
        let is_cut_short = self.args.stops_at_failure() && verdicts.failed > 0;
        ensure!(is_whole && (is_cut_short || verdicts.done >= listed.len()), "the run did not finish");
        Ok(())
    }

    /// The pipeline that runs cases on devices of this kind, with the journal of this name.
    fn commands(&self, kind: Kind, journal: &str) -> Result<Vec<Command>> {
        let mut pool = self.pool(journal)?;
        let mut commands = Vec::new();
        if let Some(gpus) = self.args.slurm.filter(|_| kind != Kind::Cpu) {
            pool.arg(format!("--slurm={gpus}"));
        } else {
            let (devices, architectures) = self.devices(kind)?;
            // Timed cases never share a device.
            let slots = if self.args.samples == 0 { self.args.threads } else { 1 };
            pool.args(["--devices", &devices, "--slots", &slots.to_string()]);
            if !devices.starts_with(Kind::Cpu.name()) {
                // The folder is no option, since a journal keeps its pool's words and the folder changes.
                let references = [("KERNEL_RUN_PREPARED", self.scratch.join("references"))];
                let mut preparing = self.preparing_pool(journal, architectures)?;
                preparing.envs(references.clone());
                pool.envs(references);
                commands.push(preparing);
            }
        }
        if self.args.stops_at_failure() {
            pool.arg("--fail-fast");
        }
        pool.args(["--", "kernel-run"]).args(self.kernels.options.iter().map(|word| from_text(word)));
        commands.push(pool);
        Ok(commands)
    }

    /// The pool that passes each case on once its kernel is compiled and its references are computed.
    fn preparing_pool(&self, journal: &str, mut architectures: Vec<String>) -> Result<Command> {
        // Without the cache, each kernel would be compiled again under the lease.
        if variable("KERNEL_CACHE_BYPASS").is_some() {
            architectures.clear();
        }
        let list = architectures.join(",");
        let option = if list.is_empty() { "--prepare".into() } else { format!("--prepare={list}") };
        // The journal is named by its words, since a resumed run may find other devices.
        let mut pool = self.pool(&format!("{journal}{option}"))?;
        // Its locks are its own, since a GPU must not stand idle while somebody else has a lease on the CPU.
        pool.env("GPU_POOL_LOCK_DIR", self.scratch.join("locks"));
        pool.args(["--devices", CPU, "--keep-order", "--slots", &self.args.threads.to_string()]);
        pool.args(["--", "kernel-run", &option])
            .args(self.kernels.options.iter().map(|word| from_text(word)));
        Ok(pool)
    }

    fn pool(&self, journal: &str) -> Result<Command> {
        let mut pool = pipeline::pool()?;
        pool.arg("--journal").arg(self.journals.join(journal));
        pool.env("KERNEL_META_DIR", from_text(&self.kernels.meta_folder));
        // Whatever the compiler, a kernel that was prepared in this run is not compiled again under the lease.
        pool.env("KERNEL_CACHE_RUN", self.scratch);
        if let Some(id) = self.args.device_id {
            pool.env("DEVICE_ID", id.to_string());
        }
        Ok(pool)
    }

    /// gpu-pool's `--devices` for cases of this kind, and the architectures of those devices.
    fn devices(&self, kind: Kind) -> Result<(String, Vec<String>)> {
        let chosen = variable("GPU_POOL_DEVICES").filter(|devices| devices.starts_with(kind.name()));
        let id = self.args.device_id.map(|id| id.to_string()).or(variable("DEVICE_ID"));
        let devices = match (chosen, id) {
            (Some(chosen), _) => chosen,
            (None, Some(id)) if kind == Kind::Ascend => format!("{}:{id}", kind.name()),
            _ => kind.name().into(),
        };
        let found = pipeline::filter("gpu-pool")?.args(["--list", "--devices", &devices]).output()?;
        // Where the pool finds no such device, kernel-run gives each case the reason.
        if devices == Kind::Cpu.name() || !found.status.success() {
            return Ok((CPU.into(), Vec::new()));
        }
        let mut architectures = BTreeSet::new();
        for device in records_in(&found.stdout[..]) {
            architectures.extend(device?.text("arch").map(str::to_owned));
        }
        Ok((devices, architectures.into_iter().collect()))
    }
}
