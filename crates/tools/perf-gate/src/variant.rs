//! What one side runs: a build, and settings of its own.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use builds::{Build, Builder, Outcome};
use compare::Side;
use git::Commit;

use crate::folder::WithLog;

/// What one side runs.
#[derive(Default)]
pub struct Variant {
    /// The folder or revision, as the user named it.
    pub(crate) name: Option<String>,
    pub(crate) folder: Option<PathBuf>,
    /// The commit, and its build, which is kept for as long as it is held here.
    pub(crate) built: Option<(Commit, Build)>,
    pub(crate) env: Vec<String>,
    pub(crate) wrap: Vec<String>,
    pub(crate) append: Vec<String>,
}

impl Variant {
    /// Makes this side run the build of `commit`, which the user knows as `name`. It is an error if there is none.
    pub fn build(
        &mut self,
        name: &str,
        commit: &Commit,
        builder: &Builder,
        measured: &[PathBuf],
    ) -> Result<()> {
        match builder.build(commit, measured)? {
            Outcome::Built(build) => self.set_build(name, commit, build),
            Outcome::Failed(failure) => {
                let reason = format!("{name} does not build: {}", failure.cause);
                return Err(anyhow!(WithLog { reason, log: failure.log }));
            }
        }
        Ok(())
    }

    /// Makes this side run `build`, which is of `commit`.
    pub fn set_build(&mut self, name: &str, commit: &Commit, build: Build) {
        self.name = Some(name.into());
        self.folder = Some(build.folder.clone());
        self.built = Some((commit.clone(), build));
    }

    /// How reports name this side, unless `--label` does.
    pub fn label(&self) -> String {
        // A value of `env` is one word, whatever it holds, and is shown without quotes.
        let variables = self
            .env
            .iter()
            .flat_map(|variable| shell_words::split(&shell::hide_secrets(&shell::join([variable]))));
        let words = self.wrap.iter().chain(&self.append).map(|words| shell::hide_secrets(words));
        let settings = variables.flatten().chain(words).collect::<Vec<_>>().join(" ");
        match (&self.name, settings.as_str()) {
            (Some(name), "") => name.clone(),
            (Some(name), settings) => format!("{name} with {settings}"),
            (None, "") => "the command as it is".into(),
            (None, settings) => format!("with {settings}"),
        }
    }

    /// drv-run's options for this variant as `side`.
    pub(crate) fn driver_words(&self, side: Side) -> Vec<OsString> {
        let side = side.name();
        let mut words: Vec<OsString> = match &self.folder {
            Some(folder) => vec!["--prefix".into(), [side.as_ref(), folder.as_os_str()].join("=".as_ref())],
            None => vec!["--side".into(), side.into()],
        };
        for (option, values) in [("env", &self.env), ("wrap", &self.wrap), ("append", &self.append)] {
            words.extend(values.iter().map(|value| format!("--{option}-for={side}={value}").into()));
        }
        words
    }

    /// The variables from which drv-run takes the commit of `side`.
    pub(crate) fn driver_variables(&self, side: Side) -> Vec<(String, String)> {
        let Some((commit, _)) = &self.built else { return Vec::new() };
        let side = side.name().to_uppercase();
        vec![
            (format!("DRV_RUN_COMMIT_{side}"), commit.hash.clone()),
            (format!("DRV_RUN_COMMIT_DATE_{side}"), commit.date.clone()),
        ]
    }
}
