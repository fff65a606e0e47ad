//! The user's checkout, whose commits and edits become the sides of a comparison.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use builds::{Build, Builder, Edits, Lending, Loan, Outcome};
use compare::{Side, Sides};
use git::{Commit, Repository};

use crate::cases::{Cases, Origin};
use crate::folder::WithLog;
use crate::options::Options;
use crate::variant::{Built, Variant};

/// The repository in the current folder, and how its commits are built.
pub struct Checkout {
    /// The repository.
    pub repository: Repository,
    /// What builds its commits.
    pub builder: Builder,
    /// Its top, unless it is bare.
    top: Option<PathBuf>,
    /// The folder below the top in which commands run.
    subfolder: PathBuf,
    /// The paths from the top that the commands name.
    named: Vec<PathBuf>,
}

impl Checkout {
    /// `command` builds a commit, and the logs of builds that fail go into the folder `logs`.
    pub fn open(command: Option<&str>, options: &Options, cases: &Cases, logs: &Path) -> Result<Self> {
        let repository = Repository::here();
        let builder = Builder::new(&repository, command.unwrap_or("true"), options.build_timeout, logs)?;
        let top = repository.path("--show-toplevel").ok();
        let here = repository.ask(&["rev-parse", "--show-prefix"])?;
        let subfolder = cli::paths::from_text(if cases.origin == Origin::Defaults { "" } else { &here });
        let mut commands: Vec<String> = cases.lines()?.iter().map(|line| shell::command_on(line)).collect();
        commands.extend(options.wrap.iter().chain(&options.append).chain(&options.prepare).cloned());
        let words = commands.iter().flat_map(|command| input::possible_file_names(command));
        let named = words.map(|word| from_the_top(&subfolder, word)).collect();
        Ok(Self { repository, builder, top, subfolder, named })
    }

    /// The edits in the working tree, whose commit is `head`.
    pub(crate) fn edits(&self, head: &Commit) -> Result<Edits> {
        self.builder
            .edits(self.top.as_deref().context("a bare repository has no working tree; give OLD..NEW")?, head)
    }

    /// Whether a file that git tracks differs from HEAD.
    pub(crate) fn has_uncommitted_changes(&self) -> bool {
        let status =
            self.repository.ask(&["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]);
        status.is_ok_and(|changes| !changes.is_empty())
    }

    /// Makes `variant` run the build of `commit`, which the user knows as `name`. It is an error if there is none.
    pub fn build(
        &self,
        variant: &mut Variant,
        name: &str,
        commit: &Commit,
        measured: &[PathBuf],
    ) -> Result<()> {
        let build = require(name, self.builder.build(commit, measured)?)?;
        self.set_build(variant, name, commit, build)
    }

    /// Makes `variant` run `build`, which is of `commit`.
    pub fn set_build(&self, variant: &mut Variant, name: &str, commit: &Commit, build: Build) -> Result<()> {
        let checkout = match &self.top {
            Some(top) => top.clone(),
            None => self.repository.path("--git-dir")?,
        };
        variant.name = Some(name.into());
        variant.built =
            Some(Built { commit: commit.clone(), build, checkout, subfolder: self.subfolder.clone() });
        Ok(())
    }

    /// Lends the trees of `variants` what only the checkout has. `edited` are the paths that one side has changed.
    pub fn lend(&self, variants: &Sides<Variant>, edited: &[PathBuf]) -> Result<Option<Loan>> {
        let (Some(top), Some(old), Some(new)) = (&self.top, &variants.old.built, &variants.new.built) else {
            return Ok(None);
        };
        let changed = self.repository.paths(&[
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            &old.commit.hash,
            &new.commit.hash,
        ]);
        // A clone without the commits' trees cannot tell, and has no compiled module of theirs to lend.
        let changed = [&changed.unwrap_or_default(), edited].concat();
        let lending =
            Lending { top, named: &self.named, changed: &changed, are_built: self.builder.has_command() };
        let loan = lending.lend(vec![&old.build.tree, &new.build.tree])?;
        for side in Side::BOTH {
            if let Some(built) = &variants[side].built {
                fs::create_dir_all(built.build.tree.join(&self.subfolder))?;
            }
        }
        Ok(Some(loan))
    }
}

/// The build of what the user knows as `name`, or an error that shows the end of its log.
pub(crate) fn require(name: &str, outcome: Outcome) -> Result<Build> {
    match outcome {
        Outcome::Built(build) => Ok(build),
        Outcome::Failed(failure) => Err(anyhow!(WithLog {
            reason: format!("{name} does not build: {}", failure.cause),
            log: failure.log
        })),
    }
}

/// The path that `word` names in `subfolder`, without `.` and `..`.
fn from_the_top(subfolder: &Path, word: &str) -> PathBuf {
    let mut path = subfolder.to_owned();
    for part in cli::paths::from_text(word).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            other => path.push(other),
        }
    }
    path
}
