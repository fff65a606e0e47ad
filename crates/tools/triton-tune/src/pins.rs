//! The file of winners.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use cli::Output;
use config::Source;
use serde::{Deserialize, Serialize};

use crate::launch::{Identity, Settings};

const VERSION: u32 = 1;
const MODULE: &str = include_str!("../python/gpupipe_triton/pins.py");

#[derive(Clone, Serialize, Deserialize)]
pub struct Pin {
    #[serde(flatten)]
    pub identity: Identity,
    pub configuration: Settings,
    pub time_ms: f64,
    /// The ids of the configurations that have been tried, with a space between two.
    pub tried: String,
    /// How many of them agreed on the output.
    pub votes: usize,
    /// The hash of the list that they were taken from.
    pub offered: String,
}

#[derive(Serialize, Deserialize)]
pub struct Pins {
    version: u32,
    pins: Vec<Pin>,
}

/// What every version of the file has.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Pins {
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::read(path)?;
        let complain = |error: serde_json::Error| {
            anyhow!("{}:{}: this is no file of pins: {error}", source.name, error.line())
        };
        let Versioned { version } = serde_json::from_str(&source.text).map_err(complain)?;
        ensure!(
            version <= VERSION,
            "{}: the pins have version {version}; this release reads up to {VERSION}",
            source.name
        );
        serde_json::from_str(&source.text).map_err(complain)
    }

    /// Like [`Pins::read`], but a file that is missing or empty holds no pins.
    pub fn read_if_there(path: &Path) -> Result<Self> {
        let has_content = path.metadata().is_ok_and(|file| file.len() > 0);
        if has_content { Self::read(path) } else { Ok(Self { version: VERSION, pins: Vec::new() }) }
    }

    /// Replaces the pins of `identity` in the file by `pin`, but keeps those of the lists that are `still_offered`, and
    /// all that other runs have written meanwhile.
    pub fn update(
        path: &Path,
        identity: &Identity,
        pin: Option<Pin>,
        still_offered: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let _lock = journal::lock::for_replacing(path)?;
        let mut all = Self::read_if_there(path)?;
        all.pins.retain(|other| other.identity != *identity || still_offered(&other.offered));
        all.pins.extend(pin);
        all.pins.sort_by(|a, b| (&a.identity, &a.offered).cmp(&(&b.identity, &b.offered)));
        let mut out = Output::create(Some(path))?;
        writeln!(out, "{}", all.to_json()?)?;
        Ok(out.finish()?)
    }

    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)?)
    }

    /// Writes the Python that applies pins, followed by these.
    pub fn write_module(&self, path: &Path) -> Result<()> {
        // In JSON an apostrophe stands only within a string, where its escape keeps it from ending Python's.
        let json = self.to_json()?.replace('\'', "\\u0027");
        let mut out = Output::create(Some(path))?;
        writeln!(
            out,
            "# Written by triton-tune. Import this module before the first launch of a kernel.\n{MODULE}"
        )?;
        writeln!(out, "\nPINS = r'''{json}'''\n\napply(json.loads(PINS)[\"pins\"])")?;
        Ok(out.finish()?)
    }
}
