//! Tries configurations under a lease, in a process that is replaced whenever one of them may have damaged it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use devices::{Device, Label, Selection, ThisMachine};
use records::Status;
use serde::{Deserialize, Serialize};
use serde_json::json;
use watch::{Monitor, Own};

use crate::folder::Folder;
use crate::launch::{Interpreter, Launch};
use crate::python::{PATIENCE, Python};
use crate::stop::Stop;

/// How often a configuration is tried at most, while something else disturbs the device.
const ATTEMPTS: usize = 3;

/// What is asked of one trial.
#[derive(Serialize)]
pub struct Attempt {
    pub index: usize,
    /// The configurations to compare its output with, of which the first that agrees is named.
    pub rivals: Vec<usize>,
    pub samples: usize,
    /// A configuration that is clearly slower than this gets fewer samples.
    pub best_ms: Option<f64>,
    /// The seconds after which a launch has hung.
    pub limit: f64,
}

pub enum Outcome {
    Ran(Measured),
    Failed(Status, String),
    /// The trial could not be done, which says nothing of the configuration.
    Trouble(String),
}

pub struct Measured {
    pub time_ms: f64,
    pub agrees_with: Option<usize>,
    /// How its output differs from that of each rival before that one.
    pub differences: BTreeMap<usize, String>,
    /// What disturbed every attempt at timing it.
    pub disturbed: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    status: Option<String>,
    error: Option<String>,
    trouble: Option<String>,
    time_ms: Option<f64>,
    agrees_with: Option<usize>,
    #[serde(default)]
    differences: BTreeMap<usize, String>,
    #[serde(default)]
    mask: BTreeMap<String, String>,
    #[serde(default)]
    is_last: bool,
}

/// A device of the model that a launch ran on. It is ours for as long as `_holder` lives.
struct Lease {
    _holder: Python,
    model: String,
    mask: BTreeMap<String, String>,
    monitor: Monitor,
}

pub struct Trials<'a> {
    folder: &'a Folder,
    stop: &'a Stop,
    absolute_tolerance: f64,
    worker: Option<Python>,
    /// The launch whose tensors the worker holds.
    loaded: Option<PathBuf>,
    /// This is dropped after the worker, which uses its device.
    lease: Option<Lease>,
}

impl<'a> Trials<'a> {
    pub fn new(folder: &'a Folder, stop: &'a Stop, absolute_tolerance: f64) -> Self {
        Self { folder, stop, absolute_tolerance, worker: None, loaded: None, lease: None }
    }

    /// Starts the worker if there is none. It opens no device yet.
    pub fn get_ready(&mut self, interpreter: &Interpreter) -> Result<&mut Python> {
        let worker = match self.worker.take() {
            Some(worker) => worker,
            None => Python::start(self.folder.path(), interpreter, &[], self.stop)?.prepared()?,
        };
        Ok(self.worker.insert(worker))
    }

    fn dismiss(&mut self) {
        (self.worker, self.loaded) = (None, None);
    }

    pub fn attempt(&mut self, launch: &Launch, attempt: &Attempt) -> Result<Outcome> {
        let mut outcome = self.attempt_once(launch, attempt)?;
        for _ in 1..ATTEMPTS {
            if matches!(outcome, Outcome::Ran(Measured { disturbed: Some(_), .. })) {
                outcome = self.attempt_once(launch, attempt)?;
            }
        }
        Ok(outcome)
    }

    fn attempt_once(&mut self, launch: &Launch, attempt: &Attempt) -> Result<Outcome> {
        if let Some(trouble) = self.load(launch)? {
            self.dismiss();
            return Ok(Outcome::Trouble(trouble));
        }
        let mut request = json!(attempt);
        request["do"] = "attempt".into();
        let launches = (1 + attempt.samples + attempt.rivals.len()) as f64;
        let limit = PATIENCE + Duration::from_secs_f64(launches * attempt.limit);
        let watch = self.lease.as_ref().map(|lease| lease.monitor.start(Own::Below(std::process::id())));
        let answer = self.get_ready(&launch.python)?.ask::<Answer>(&request, Some(limit))?;
        let disturbed =
            watch.and_then(|watch| watch.finish().whole().disturbed).map(|cause| cause.to_string());
        if answer.as_ref().map_or(true, |answer| answer.is_last) {
            self.dismiss();
        }
        Ok(match answer {
            Err(death) if death.end.is_cut_short() => Outcome::Trouble(death.reason),
            Err(death) if death.end.status() == Status::Timeout => {
                Outcome::Failed(Status::Timeout, death.reason)
            }
            Err(death) => Outcome::Failed(Status::Crashed, death.reason),
            Ok(Answer { trouble: Some(trouble), .. }) => Outcome::Trouble(trouble),
            Ok(Answer { time_ms: Some(time_ms), agrees_with, differences, .. }) => {
                Outcome::Ran(Measured { time_ms, agrees_with, differences, disturbed })
            }
            Ok(answer) => {
                Outcome::Failed(Status::parse(answer.status.as_deref()), answer.error.unwrap_or_default())
            }
        })
    }

    /// Has a worker hold the tensors of `launch`, or says why none can.
    fn load(&mut self, launch: &Launch) -> Result<Option<String>> {
        if self.loaded.as_ref() == Some(&launch.folder) {
            return Ok(None);
        }
        let is_other_model = self.lease.as_ref().is_some_and(|lease| lease.model != launch.identity.device);
        if is_other_model || self.worker.as_ref().is_some_and(|worker| !worker.is_like(&launch.python)) {
            self.dismiss();
        }
        let lease = match self.lease.take().filter(|_| !is_other_model) {
            Some(lease) => lease,
            None => self.take_lease(launch)?,
        };
        let request = json!({
            "do": "load", "folder": launch.folder, "mask": lease.mask, "device": lease.model,
            "path": launch.python.path, "absolute": self.absolute_tolerance,
        });
        self.lease = Some(lease);
        self.loaded = Some(launch.folder.clone());
        Ok(match self.get_ready(&launch.python)?.ask::<Answer>(&request, Some(PATIENCE))? {
            Ok(answer) => answer.trouble,
            Err(death) => Some(death.reason),
        })
    }

    fn take_lease(&self, launch: &Launch) -> Result<Lease> {
        let (kind, model) = (launch.kind(), launch.identity.device.clone());
        let visible =
            if kind.is_gpu() { Selection::from(kind).resolve(&ThisMachine, false)? } else { Vec::new() };
        let alike: Vec<&Device> =
            visible.iter().filter(|device| device.name.as_ref() == Some(&model)).collect();
        let mut wrapper: Vec<OsString> = vec![pipeline::path_of("gpu-pool")?.into(), "--lease".into()];
        let selection = if alike.is_empty() || alike.len() == visible.len() {
            kind.name().to_owned()
        } else {
            Label::new(kind, alike.iter().map(|device| device.place.clone())).to_string()
        };
        // The user's own choice of devices holds, unless the trials run in Triton's interpreter.
        if !kind.is_gpu() || std::env::var_os("GPU_POOL_DEVICES").is_none() {
            wrapper.extend(["--devices".into(), selection.into()]);
        }
        wrapper.push("--".into());
        let mut holder = Python::start(self.folder.path(), &launch.python, &wrapper, self.stop)?;
        let request = json!({"do": "mask"});
        let answer = holder.ask::<Answer>(&request, None)?;
        let mask = answer.map_err(|death| anyhow!("cannot lease a device: {}", death.reason))?.mask;
        let is_leased = |device: &&Device| {
            device.mask().iter().all(|(name, value)| value.is_none() || mask.get(*name) == value.as_ref())
        };
        let monitor = visible.iter().find(is_leased).map(Monitor::of).unwrap_or_default().without_energy();
        Ok(Lease { _holder: holder, model, mask, monitor })
    }
}
