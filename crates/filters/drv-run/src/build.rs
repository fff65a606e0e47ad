//! The builds or settings that run in turn, and how a line is run from each.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use records::Record;

use crate::args::Args;
use crate::case::{self, Case};
use crate::folder::Folder;
use crate::invocation::Invocation;
use crate::tree::Checkout;
use crate::{benchmark_filter, commit, lease, measure, relocate};

/// The variables that say where a program's code is found.
const CODE_PATHS: [&str; 3] = ["PATH", "LD_LIBRARY_PATH", "PYTHONPATH"];

/// Which of a pool's repeats of the line this is, from 0.
pub fn round() -> u32 {
    std::env::var(devices::ROUND_VARIABLE).ok().and_then(|round| round.parse().ok()).unwrap_or(0)
}

/// One side: where its programs come from, and what is added to its commands.
pub struct Build {
    /// The name given to `--prefix` or `--side`.
    pub name: Option<String>,
    /// The install folder. Without one, a line runs as it stands.
    pub folder: Option<Folder>,
    /// Its copy of the checkout, in which it runs.
    pub tree: Option<PathBuf>,
    /// The words that it runs in place of each line's.
    command: Option<Vec<String>>,
    /// `commit`, `commit_date` and `commit_subject`, where they are known.
    pub commit: Record,
    wrapper: Vec<String>,
    appended: Vec<String>,
    environment: Vec<(String, String)>,
}

impl Build {
    fn new(name: Option<&str>, folder: Option<&Path>, args: &Args) -> Result<Self> {
        let own = |values: &[(String, String)]| -> Vec<String> {
            values
                .iter()
                .filter(|(side, _)| Some(side.as_str()) == name)
                .map(|(_, value)| value.clone())
                .collect()
        };
        let words = |option: &str, shared: &[String], of_side: &[(String, String)]| {
            let words = case::split(&[shared, &own(of_side)].concat().join(" "));
            words
                .and_then(|words| lease::check_words(&words).map(|()| words))
                .map_err(|cause| anyhow!("{option}: {cause}"))
        };
        let mut environment = args.env.clone();
        for text in own(&args.env_for) {
            environment
                .push(cli::values::pair(&text).map_err(|cause| anyhow!("--env-for: {text}: {cause}"))?);
        }
        for (name, value) in &environment {
            lease::is_settled(name, value).map_err(|cause| anyhow!("--env: {cause}"))?;
        }
        let tree =
            own(&args.tree).pop().map(|tree| Folder::new(&cli::paths::from_text(&tree))).transpose()?;
        let tree = tree.map(|tree| tree.real);
        Ok(Self {
            name: name.map(str::to_owned),
            folder: folder.or(tree.as_deref()).map(Folder::new).transpose()?,
            tree,
            command: own(&args.command_for).pop().map(|command| words_of(command, args)),
            commit: Record::default(),
            wrapper: words("--wrap", &args.wrap, &args.wrap_for)?,
            appended: words("--append", &args.append, &args.append_for)?,
            environment,
        })
    }
}

/// Whether the commands of `--command-for` run in a shell. If one needs it all get it, so that they start alike.
pub fn needs_shell(args: &Args) -> bool {
    let is_plain = |command: &str| {
        let words = case::split(command).unwrap_or_default();
        let program = words.iter().find(|word| shell::assignment(word).is_none());
        !command.contains('\n')
            && program.is_some_and(|program| program.contains('/') || child::is_runnable(Path::new(program)))
    };
    !args.command_for.iter().all(|(_, command)| is_plain(command))
}

fn words_of(command: String, args: &Args) -> Vec<String> {
    match case::split(&command) {
        Ok(words) if !needs_shell(args) => words,
        _ => vec!["sh".into(), "-c".into(), command],
    }
}

pub struct Builds<'a> {
    args: &'a Args,
    builds: Vec<Build>,
    pub checkout: Option<Checkout>,
}

impl<'a> Builds<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        let with_folders =
            args.prefix.iter().map(|(name, folder)| (name, Some(cli::paths::from_text(folder))));
        let mut builds: Vec<Build> = Vec::new();
        let is_known =
            |builds: &[Build], name: &String| builds.iter().any(|build| build.name.as_ref() == Some(name));
        for (name, folder) in with_folders.chain(args.side.iter().map(|name| (name, None))) {
            ensure!(!is_known(&builds, name), "--prefix names {name} twice");
            builds.push(Build::new(Some(name), folder.as_deref(), args)?);
        }
        for (name, _) in &args.tree {
            if !is_known(&builds, name) {
                builds.push(Build::new(Some(name), None, args)?);
            }
        }
        let mut named =
            args.env_for.iter().chain(&args.wrap_for).chain(&args.append_for).chain(&args.command_for);
        if let Some((name, _)) = named.find(|(name, _)| !is_known(&builds, name)) {
            bail!("no --prefix or --side is named {name}");
        }
        if builds.is_empty() {
            builds.push(Build::new(None, args.miopen.as_deref(), args)?);
        }
        let real: Vec<Option<PathBuf>> =
            builds.iter().map(|build| Some(build.folder.as_ref()?.real.clone())).collect();
        let all: Vec<&Path> = real.iter().flatten().map(PathBuf::as_path).collect();
        for (build, folder) in builds.iter_mut().zip(&real) {
            build.commit = commit::of_build(build.name.as_deref(), folder.as_deref(), &all, real.len() == 1);
        }
        let subfolder = args.subfolder.clone().unwrap_or_default();
        let checkout = args.checkout.as_deref().map(|top| Checkout::new(top, &subfolder)).transpose()?;
        Ok(Self { args, builds, checkout })
    }

    pub fn trees(&self) -> Vec<&Path> {
        self.builds.iter().filter_map(|build| build.tree.as_deref()).collect()
    }

    pub fn folders(&self) -> Vec<&Folder> {
        self.builds.iter().filter_map(|build| build.folder.as_ref()).collect()
    }

    /// Whether each run must show that it used its own folder. Sides that share one have nothing to show.
    pub fn checks_code(&self) -> bool {
        !self.args.trust_builds && self.folders().windows(2).any(|pair| pair[0].real != pair[1].real)
    }

    /// The build of each run of one line.
    pub fn turns(&self) -> impl Iterator<Item = &Build> {
        let round = round();
        (0..self.args.repeat).flat_map(move |repeat| {
            let first =
                if self.args.alternate { (round as usize + repeat as usize) % self.builds.len() } else { 0 };
            self.builds[first..].iter().chain(&self.builds[..first])
        })
    }

    /// How to run `case` from `build`, or why it cannot be run.
    pub fn invocation(&self, build: &Build, case: &Case) -> Result<Invocation, String> {
        let words = build.command.as_ref().map_or(case.words.as_ref(), Ok).map_err(String::clone)?;
        let is_program = |word: &String| shell::assignment(word).is_none();
        let driver = words.iter().position(|word| is_program(word) && miopen::is_program(word));
        let driver =
            driver.filter(|_| build.folder.is_some() && (self.args.miopen.is_some() || self.args.measure));
        let first = words.iter().position(is_program).ok_or("the line has no command")?;
        let start = driver.unwrap_or(first);
        // What stands before the driver is a wrapper such as numactl, or else the start of a log's line.
        let is_wrapped = !shell::is_log_prefix(&words[first..start]);
        let wrapper = if is_wrapped { &words[first..start] } else { &[] };
        lease::check_words(&words[first..])?;
        let mut invocation = Invocation {
            wrapper: [&build.wrapper, wrapper].concat(),
            program: PathBuf::from(&words[start]),
            arguments: words[start + 1..].to_vec(),
            appended: build.appended.clone(),
            filter: case.only_parts.as_deref().and_then(benchmark_filter::pattern),
            ..Invocation::default()
        };
        let in_tree = self.checkout.as_ref().zip(build.tree.as_deref());
        if let Some((checkout, tree)) = in_tree {
            checkout.enter(tree, &mut invocation);
        }
        match (&build.folder, driver) {
            (Some(folder), Some(_)) => measure::set_up(&mut invocation, &folder.path),
            (Some(folder), None) => relocate::into_folder(&mut invocation, folder, &self.folders()),
            (None, _) => {}
        }
        let assignments = words[..start].iter().filter_map(|word| shell::assignment(word));
        let given = build.environment.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        // A side's own value is what is being compared, so not even the line may replace it.
        let (shared, of_side) = (given.clone().take(self.args.env.len()), given.skip(self.args.env.len()));
        for (name, value) in shared.chain(assignments).chain(of_side) {
            if lease::is_settled(name, value)? {
                continue;
            }
            if let Some(folder) = build.folder.as_ref().filter(|_| CODE_PATHS.contains(&name)) {
                invocation
                    .environment
                    .push((name.to_owned(), relocate::search_path(value, folder, &self.folders()).into()));
            } else {
                invocation.environment.push((name.to_owned(), value.into()));
            }
        }
        if let Some((checkout, tree)) = in_tree {
            checkout.set_variables(tree, &mut invocation);
        }
        Ok(invocation)
    }
}
