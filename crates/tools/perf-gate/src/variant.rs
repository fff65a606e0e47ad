//! What one side runs: a build, and settings of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use builds::Build;
use compare::Side;
use git::Commit;

/// What one side runs.
#[derive(Default)]
pub struct Variant {
    /// The folder or revision, as the user named it.
    pub(crate) name: Option<String>,
    /// The folder of a build that the user has made.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) built: Option<Built>,
    /// The shell command that it runs in place of the cases.
    pub(crate) command: Option<String>,
    pub(crate) env: Vec<String>,
    pub(crate) wrap: Vec<String>,
    pub(crate) append: Vec<String>,
}

/// A build from git, which is kept for as long as it is held here.
pub struct Built {
    pub commit: Commit,
    pub build: Build,
    /// The top of the user's checkout.
    pub checkout: PathBuf,
    /// The folder below the top in which commands run.
    pub subfolder: PathBuf,
}

impl Variant {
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
        let of_side = |option: &str, value: &Path| {
            [format!("{option}={side}").as_ref(), value.as_os_str()].join("=".as_ref())
        };
        let mut words: Vec<OsString> = Vec::new();
        match (&self.built, &self.folder) {
            (Some(Built { build, .. }), _) => {
                words.extend((build.folder != build.tree).then(|| of_side("--prefix", &build.folder)));
                words.push(of_side("--tree", &build.tree));
            }
            (None, Some(folder)) => words.push(of_side("--prefix", folder)),
            (None, None) => words.push(format!("--side={side}").into()),
        }
        words.extend(self.command.iter().map(|command| format!("--command-for={side}={command}").into()));
        for (option, values) in [("env", &self.env), ("wrap", &self.wrap), ("append", &self.append)] {
            words.extend(values.iter().map(|value| format!("--{option}-for={side}={value}").into()));
        }
        words
    }

    /// The variables from which drv-run takes the commit of `side`.
    pub(crate) fn driver_variables(&self, side: Side) -> Vec<(String, String)> {
        let Some(Built { commit, .. }) = &self.built else { return Vec::new() };
        let side = side.name().to_uppercase();
        vec![
            (format!("DRV_RUN_COMMIT_{side}"), commit.hash.clone()),
            (format!("DRV_RUN_COMMIT_DATE_{side}"), commit.date.clone()),
            (format!("DRV_RUN_COMMIT_SUBJECT_{side}"), commit.short_subject()),
        ]
    }
}
