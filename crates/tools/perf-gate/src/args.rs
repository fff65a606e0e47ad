//! The command line, and the two sides that it names.

use std::path::PathBuf;

use clap::{ArgGroup, value_parser};
use compare::{Side, Sides};

use crate::options::Options;
use crate::revisions::Revisions;
use crate::variant::Variant;

const SETTINGS: &str = "To compare two settings, which need no folders";

const EXAMPLES: &str = "\
Exit status: 0 passed, 1 failed, 2 it cannot tell or could not do the job.

Examples:
  perf-gate 'gzip -9 -c big.tar' 'zstd -c big.tar'
  perf-gate --git main --trace --tolerance 1 -- python train.py
  perf-gate --git main..HEAD --build 'make -j' < cases.txt
  perf-gate --old /opt/rocm-6.3 --new ~/miopen/install --tolerance 3 < resnet50.txt";

/// Compare two commands, commits or builds, and fail if the new one is worse.
///
/// The two sides of a case run back to back on one device. Only undecided cases are measured again. A key of
/// gpupipe.toml, at the top of the repository, gives the default of the option of that name.
#[derive(clap::Parser)]
#[command(name = "perf-gate", version, after_help = EXAMPLES, args_override_self = true)]
#[command(override_usage = "perf-gate [OPTIONS] OLD_COMMAND NEW_COMMAND\n       \
    perf-gate --git REV [OPTIONS] (-- COMMAND... | < CASES)\n       \
    perf-gate --old DIR --new DIR [OPTIONS] (-- COMMAND... | < CASES)")]
#[command(group = ArgGroup::new("settings").multiple(true))]
pub struct Args {
    /// The old shell command; if it prints no result that log-parse knows, wall times are compared
    #[arg(requires = "new_command", conflicts_with_all = ["git", "old", "new", "build", "command", "cases"])]
    pub old_command: Option<String>,

    /// The new shell command
    new_command: Option<String>,

    /// The old build, with its programs in DIR or DIR/bin
    #[arg(long, value_name = "DIR", required_unless_present_any = ["git", "settings", "old_command"])]
    old: Option<PathBuf>,

    /// The new build
    #[arg(long, value_name = "DIR", required_unless_present_any = ["git", "settings", "old_command"])]
    new: Option<PathBuf>,

    /// Compare REV with the working tree, or OLD..NEW; OLD...NEW starts from where the branches parted
    #[arg(long, value_name = "REV", value_parser = Revisions::parse, conflicts_with_all = ["old", "new"])]
    pub git: Option<Revisions>,

    /// Build each side with this shell command, in its own tree; it may install into $PREFIX
    #[arg(long, value_name = "COMMAND", requires = "git", conflicts_with_all = ["old", "new"], value_parser = cli::values::with_paths(cli::values::text))]
    pub build: Option<String>,

    /// Where samples and reports go
    #[arg(long, value_name = "DIR", default_value = "perf-gate-out", allow_hyphen_values = true)]
    pub out: PathBuf,

    /// Samples a side in each round
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..1_000_000))]
    pub samples: u32,

    /// Name a side in reports: old=TEXT or new=TEXT
    #[arg(long, value_name = "SIDE=TEXT", value_parser = cli::values::with_paths(compare::side_and_label))]
    label: Vec<(Side, String)>,

    #[command(flatten)]
    pub options: Options,

    /// Like --env, for the old side
    #[arg(long, value_name = "K=V", group = "settings", help_heading = SETTINGS)]
    old_env: Vec<String>,

    /// Like --env, for the new side
    #[arg(long, value_name = "K=V", group = "settings", help_heading = SETTINGS)]
    new_env: Vec<String>,

    /// Like --wrap, for the old side
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true, group = "settings", help_heading = SETTINGS)]
    old_wrap: Vec<String>,

    /// Like --wrap, for the new side
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true, group = "settings", help_heading = SETTINGS)]
    new_wrap: Vec<String>,

    /// Like --append, for the old side
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, group = "settings", help_heading = SETTINGS)]
    old_append: Vec<String>,

    /// Like --append, for the new side
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true, group = "settings", help_heading = SETTINGS)]
    new_append: Vec<String>,
}

impl Args {
    /// The two sides, before any commit is built. One folder serves both if only one is given.
    pub fn variants(&self) -> Sides<Variant> {
        let variant =
            |folder: Option<&PathBuf>, env: &[String], wrap: &[String], append: &[String]| Variant {
                name: folder.map(cli::paths::to_text),
                folder: folder.cloned(),
                env: env.into(),
                wrap: wrap.into(),
                append: append.into(),
                ..Variant::default()
            };
        let (old, new) = (self.old.as_ref(), self.new.as_ref());
        let mut variants = Sides {
            old: variant(old.or(new), &self.old_env, &self.old_wrap, &self.old_append),
            new: variant(new.or(old), &self.new_env, &self.new_wrap, &self.new_append),
        };
        for (side, command) in Side::BOTH.into_iter().zip([&self.old_command, &self.new_command]) {
            if let Some(command) = command {
                variants[side].name = Some(shell::hide_secrets(command));
                variants[side].command = Some(command.clone());
            }
        }
        variants
    }

    pub fn label_of(&self, side: Side, variant: &Variant) -> String {
        let given = self.label.iter().rfind(|(labelled, _)| *labelled == side);
        given.map_or_else(|| variant.label(), |(_, label)| label.clone())
    }
}
