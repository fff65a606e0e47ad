//! The first launch of a kernel for one key, as the hook has saved it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::pins::Pin;

/// Values by their names.
pub type Settings = IndexMap<String, Value>;

/// All that a winner depends on. Pins are sorted by it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    pub kernel: String,
    pub key: String,
    pub device: String,
    pub triton: String,
    /// A hash of the kernel's text and that of the functions which it calls.
    pub source: String,
}

#[derive(Clone, Deserialize)]
pub struct Configuration {
    /// A short hash of the settings.
    pub id: String,
    pub settings: Settings,
    /// Why it cannot be launched, if the hook already knows.
    pub error: Option<String>,
}

/// How to start a Python like the program's.
#[derive(Clone, Deserialize)]
pub struct Interpreter {
    pub program: PathBuf,
    pub path: Vec<String>,
    pub environment: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub struct Launch {
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(flatten)]
    pub identity: Identity,
    /// The name of the device's kind. Triton's interpreter runs on the CPU.
    kind: String,
    pub key_values: Settings,
    /// The kernel's list after pruning.
    pub configurations: Vec<Configuration>,
    /// A hash of that list.
    pub offered: String,
    /// The pin that holds so far.
    pub earlier: Option<Pin>,
    pub python: Interpreter,
}

/// What became of the program's own launch.
#[derive(Deserialize)]
pub struct Ran {
    /// The place of the configuration that it used.
    pub index: usize,
    /// How long that took, if it ended.
    pub seconds: Option<f64>,
}

impl Launch {
    /// The launch in `folder`, or `None` while the hook is still writing it.
    pub fn read(folder: PathBuf) -> Result<Option<Self>> {
        let Ok(bytes) = fs::read(folder.join("launch.json")) else { return Ok(None) };
        let launch = serde_json::from_slice(&bytes).context("cannot read a launch that the program saved")?;
        Ok(Some(Self { folder, ..launch }))
    }

    /// The place of the configuration that is pinned so far.
    pub fn pinned(&self) -> Option<usize> {
        let pin = self.earlier.as_ref()?;
        self.configurations.iter().position(|configuration| configuration.settings == pin.configuration)
    }

    /// The ids of the configurations that earlier runs have tried.
    pub fn tried_earlier(&self) -> impl Iterator<Item = &str> {
        self.earlier.iter().flat_map(|pin| pin.tried.split(' '))
    }

    pub fn ran(&self) -> Option<Ran> {
        serde_json::from_slice(&fs::read(self.folder.join("ran.json")).ok()?).ok()
    }

    /// Removes the copies of the tensors, which can fill a disk.
    pub fn discard_tensors(&self) {
        for number in 0.. {
            if fs::remove_file(self.folder.join(format!("storage-{number}"))).is_err() {
                return;
            }
        }
    }

    pub fn kind(&self) -> devices::Kind {
        devices::Kind::parse(&self.kind).unwrap_or(devices::Kind::Cpu)
    }

    /// The kernel and its key, for a message.
    pub fn name(&self) -> String {
        cli::printable(&format!("{} ({})", self.identity.kernel, self.identity.key))
    }

    /// A configuration's name, without the settings that the whole list shares.
    pub fn name_of(&self, index: usize) -> String {
        let differs = |name: &String, value: &Value| {
            self.configurations.len() == 1
                || self.configurations.iter().any(|other| other.settings.get(name) != Some(value))
        };
        let settings =
            self.configurations[index].settings.iter().filter(|(name, value)| differs(name, value));
        let words: Vec<String> = settings
            .map(|(name, value)| {
                format!("{name}={}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            })
            .collect();
        cli::printable(&words.join(" "))
    }
}
