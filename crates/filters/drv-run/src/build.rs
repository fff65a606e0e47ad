//! Install folders, and how a line is run from one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use records::Record;

use crate::args::Args;
use crate::case::Case;
use crate::invocation::Invocation;
use crate::{commit, measure};

/// Where programs come from.
pub struct Build {
    /// The name given to `--prefix`.
    pub name: Option<String>,
    /// The install folder. Without one, a line runs as it stands.
    folder: Option<PathBuf>,
    /// `commit` and `commit_date`, where they are known.
    pub commit: Record,
}

pub struct Builds<'a> {
    args: &'a Args,
    builds: Vec<Build>,
    appended: Vec<String>,
}

impl<'a> Builds<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        let mut builds: Vec<Build> = Vec::new();
        for (name, folder) in &args.prefix {
            ensure!(
                builds.iter().all(|build| build.name.as_ref() != Some(name)),
                "--prefix names {name} twice"
            );
            builds.push(Build {
                name: Some(name.clone()),
                folder: Some(install_folder(Path::new(folder))?),
                commit: Record::default(),
            });
        }
        if builds.is_empty() {
            builds.push(Build {
                name: None,
                folder: args.miopen.as_deref().map(install_folder).transpose()?,
                commit: Record::default(),
            });
        }
        let real: Vec<Option<PathBuf>> =
            builds.iter().map(|build| build.folder.as_ref()?.canonicalize().ok()).collect();
        let all: Vec<&Path> = real.iter().flatten().map(PathBuf::as_path).collect();
        for (build, folder) in builds.iter_mut().zip(&real) {
            build.commit = commit::of_build(build.name.as_deref(), folder.as_deref(), &all, real.len() == 1);
        }
        let appended = shell_words::split(&args.append.join(" "))
            .map_err(|_| anyhow!("--append: a quote never closes"))?;
        Ok(Self { args, builds, appended })
    }

    /// The build of each run of one line.
    pub fn turns(&self) -> impl Iterator<Item = &Build> {
        let round: u32 =
            std::env::var(devices::ROUND_VARIABLE).ok().and_then(|round| round.parse().ok()).unwrap_or(0);
        (0..self.args.repeat).flat_map(move |repeat| {
            let first =
                if self.args.alternate { (round as usize + repeat as usize) % self.builds.len() } else { 0 };
            self.builds[first..].iter().chain(&self.builds[..first])
        })
    }

    /// How to run `case` from `build`, or why it cannot be run.
    pub fn invocation(&self, build: &Build, case: &Case) -> Result<Invocation, String> {
        let words = case.words.as_ref().map_err(String::clone)?;
        let is_program = |word: &String| !miopen::is_assignment(word);
        let driver = words.iter().position(|word| is_program(word) && miopen::is_program(word));
        let driver = driver.filter(|_| self.args.miopen.is_some() || self.args.measure);
        let start = driver.or_else(|| words.iter().position(is_program)).ok_or("the line has no command")?;
        let mut invocation = Invocation {
            program: PathBuf::from(&words[start]),
            arguments: words[start + 1..].to_vec(),
            appended: self.appended.clone(),
            ..Invocation::default()
        };
        match (&build.folder, driver) {
            (Some(folder), Some(_)) => measure::set_up(&mut invocation, folder),
            (Some(folder), None) => self.relocate(&mut invocation, folder),
            (None, _) => {}
        }
        let assignments = words[..start]
            .iter()
            .filter(|word| miopen::is_assignment(word))
            .filter_map(|word| word.split_once('='));
        let given = self.args.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let leased = std::env::var(devices::LABEL_VARIABLE).unwrap_or_default();
        for (name, value) in given.chain(assignments) {
            // Setting the variable that selects devices would hide the leased one, or select another job's.
            if devices::is_pinned_by(&leased, name) {
                invocation.warnings.push(format!("{name} was not set, since gpu-pool chooses the device"));
            } else {
                invocation.environment.push((name.to_owned(), value.into()));
            }
        }
        Ok(invocation)
    }

    /// Points the program, and the search paths of whatever it starts, into `folder`.
    fn relocate(&self, invocation: &mut Invocation, folder: &Path) {
        let program = &invocation.program;
        let in_bin = Path::new("bin").join(program.file_name().unwrap_or_default());
        let places = [Some(program.clone()).filter(|path| path.is_relative()), Some(in_bin)];
        // A program that one build has must come from each: falling back to another copy would compare
        // that copy with itself.
        let is_in_a_build = |place: &PathBuf| {
            self.builds
                .iter()
                .flat_map(|build| &build.folder)
                .any(|folder| child::is_executable(&folder.join(place)))
        };
        match places.into_iter().flatten().find(is_in_a_build) {
            Some(place) => invocation.program = folder.join(place).components().collect(),
            None => invocation
                .warnings
                .push(format!("no build has {}, so all ran the same copy of it", program.display())),
        }
        for (name, subfolders) in [("PATH", &["bin"][..]), ("LD_LIBRARY_PATH", &["lib", "lib64"])] {
            let inherited = std::env::var_os(name).filter(|paths| !paths.is_empty());
            let own = subfolders.iter().map(|subfolder| folder.join(subfolder).into_os_string());
            invocation
                .environment
                .push((name.into(), own.chain(inherited).collect::<Vec<_>>().join(":".as_ref())));
        }
        invocation.environment.push(("DRV_RUN_PREFIX".into(), folder.into()));
    }
}

/// `path` made absolute. A shell leaves the `~` in `--prefix old=~/v1` alone.
fn install_folder(path: &Path) -> Result<PathBuf> {
    let expanded = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let folder =
        std::path::absolute(expanded.as_deref().unwrap_or(path)).context("an install folder is empty")?;
    ensure!(folder.is_dir(), "the install folder {} does not exist", path.display());
    Ok(folder)
}
