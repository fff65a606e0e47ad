//! The command line, and the two sides that it names.

use std::path::PathBuf;

use anyhow::{Context, Result};
use builds::Builder;
use clap::{ArgGroup, value_parser};
use compare::{Side, Sides};
use git::Repository;

use crate::folder::Folder;
use crate::options::Options;
use crate::variant::Variant;

const SETTINGS: &str = "To compare two settings, which need no folders";

const EXAMPLES: &str = "\
Exit status: 0 passed, 1 failed, 2 it cannot tell or could not do the job.

Examples:
  perf-gate --old /opt/rocm-6.3 --new ~/miopen/install --tolerance 3 < resnet50.txt
  echo 'python train.py' | perf-gate --git main..HEAD --build true --trace --tolerance 1
  echo 'xz -kf big.tar' | perf-gate --format wall --new-append=-T4";

/// Run each input line from two builds, and fail if the new one is worse.
///
/// The two sides of a case run back to back on one device. Only undecided cases are measured again.
#[derive(clap::Parser)]
#[command(name = "perf-gate", version, after_help = EXAMPLES, args_override_self = true)]
#[command(override_usage = "perf-gate --old DIR --new DIR [OPTIONS] < CASES\n       \
    perf-gate --git OLD..NEW --build COMMAND [OPTIONS] < CASES")]
#[command(group = ArgGroup::new("settings").multiple(true))]
pub struct Args {
    /// The old build, with its programs in DIR or DIR/bin
    #[arg(long, value_name = "DIR", required_unless_present_any = ["git", "settings"])]
    old: Option<PathBuf>,

    /// The new build
    #[arg(long, value_name = "DIR", required_unless_present_any = ["git", "settings"])]
    new: Option<PathBuf>,

    /// Compare two commits; OLD...NEW starts from where the branches parted
    #[arg(long, value_name = "OLD..NEW", value_parser = Revisions::parse, requires = "build", conflicts_with_all = ["old", "new"])]
    git: Option<Revisions>,

    /// Build a commit with this shell command, in its own tree; it may install into $PREFIX
    #[arg(long, value_name = "COMMAND", requires = "git", value_parser = cli::values::with_paths(cli::values::text))]
    build: Option<String>,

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

/// The value of `--git`.
#[derive(Clone)]
struct Revisions {
    old: String,
    new: String,
    starts_at_fork: bool,
}

impl Revisions {
    /// As in git, an end that is left out is HEAD.
    fn parse(text: &str) -> Result<Self, &'static str> {
        let (old, rest) =
            text.split_once("..").filter(|(old, _)| !old.is_empty()).ok_or("expected OLD..NEW")?;
        let new = Some(rest.trim_start_matches('.')).filter(|new| !new.is_empty()).unwrap_or("HEAD");
        Ok(Self { old: old.into(), new: new.into(), starts_at_fork: rest.starts_with('.') })
    }

    fn names(&self, repository: &Repository) -> Result<Sides<String>> {
        let mut names = Sides { old: self.old.clone(), new: self.new.clone() };
        if self.starts_at_fork {
            let (old, new) = (repository.commit(&self.old)?, repository.commit(&self.new)?);
            let fork = repository.ask(&["merge-base", &old.hash, &new.hash]).ok();
            names.old = fork.with_context(|| {
                format!(
                    "{} and {} have no common ancestor; a shallow clone needs more history",
                    self.old, self.new
                )
            })?;
        }
        Ok(names)
    }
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
        Sides {
            old: variant(old.or(new), &self.old_env, &self.old_wrap, &self.old_append),
            new: variant(new.or(old), &self.new_env, &self.new_wrap, &self.new_append),
        }
    }

    /// The two sides, with the commits of `--git` built.
    pub fn built_variants(&self, folder: &Folder) -> Result<Sides<Variant>> {
        let mut variants = self.variants();
        let (Some(revisions), Some(command)) = (&self.git, &self.build) else { return Ok(variants) };
        let repository = Repository::here();
        let names = revisions.names(&repository)?;
        let commits = Sides { old: repository.commit(&names.old)?, new: repository.commit(&names.new)? };
        let builder = Builder::new(&repository, command, self.options.build_timeout, &folder.logs())?;
        let measured = folder.measured_builds()?;
        for side in Side::BOTH {
            variants[side].build(&names[side], &commits[side], &builder, &measured)?;
        }
        Ok(variants)
    }

    pub fn label_of(&self, side: Side, variant: &Variant) -> String {
        let given = self.label.iter().rfind(|(labelled, _)| *labelled == side);
        given.map_or_else(|| variant.label(), |(_, label)| label.clone())
    }
}
