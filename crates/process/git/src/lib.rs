//! Asks git about a repository. Nothing here changes one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

/// In a git hook these variables name the hook's repository, whichever folder a command runs in.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// Makes `command` run in `folder`, and any git that it starts use the repository there.
pub fn confine(command: &mut Command, folder: &Path) {
    command.current_dir(folder);
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
}

/// One commit.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The full hash.
    pub hash: String,
    /// When it was committed, in RFC 3339.
    pub date: String,
    /// The first line of its message.
    pub subject: String,
    /// Who wrote it.
    pub author: String,
}

impl Commit {
    /// The subject, cut to a length that every record can carry. Git sets no limit.
    pub fn short_subject(&self) -> String {
        const LONGEST: usize = 200;
        match self.subject.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}...", &self.subject[..end]),
            None => self.subject.clone(),
        }
    }
}

/// The repository that holds a folder.
#[derive(Clone, Debug)]
pub struct Repository {
    /// Without a folder, it is the one that git would use where this program runs.
    folder: Option<PathBuf>,
}

impl Repository {
    /// The repository that git would use in the current folder.
    pub fn here() -> Self {
        Self { folder: None }
    }

    /// The repository that holds `folder`.
    pub fn at(folder: &Path) -> Self {
        Self { folder: Some(folder.into()) }
    }

    /// A git command in this repository. Paths go in and come out as [`cli::paths::to_text`] spells them.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(arguments.iter().map(|word| cli::paths::from_text(word)));
        if let Some(folder) = &self.folder {
            confine(&mut command, folder);
        }
        command
    }

    /// What git prints for `arguments`, without the last newline. The error is git's complaint.
    pub fn ask(&self, arguments: &[&str]) -> Result<String> {
        self.ask_about(arguments, "")
    }

    /// Like [`Repository::ask`], with `input` on git's standard input.
    pub fn ask_about(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut command = self.command(arguments);
        // A partial clone would otherwise ask its server for each name that it does not know.
        command.env("GIT_NO_LAZY_FETCH", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut git = command.spawn().context("cannot run git")?;
        let stdin = git.stdin.take();
        // Git answers while it reads, so writing from this thread could fill both pipes. If the write fails, git
        // has ended, and its status says why.
        let output = std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            git.wait_with_output()
        })?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            bail!("{}", complaint.lines().next().unwrap_or("git failed").trim_start_matches("fatal: "));
        }
        Ok(cli::paths::bytes_to_text(output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout)))
    }

    /// The paths that git lists for `arguments`, which must include `-z`.
    pub fn paths(&self, arguments: &[&str]) -> Result<Vec<PathBuf>> {
        let listed = self.ask(arguments)?;
        Ok(listed
            .split_terminator('\0')
            .map(|path| cli::paths::from_text(path.trim_end_matches('/')))
            .collect())
    }

    /// The absolute path that `git rev-parse` gives for `option`, such as `--show-toplevel`.
    pub fn path(&self, option: &str) -> Result<PathBuf> {
        let path = cli::paths::from_text(&self.ask(&["rev-parse", option])?);
        Ok(std::path::absolute(self.folder.clone().unwrap_or_default().join(path))?)
    }

    /// The commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<Commit> {
        let unknown = || format!("{} is not a commit here", cli::printable(revision));
        ensure!(!revision.starts_with(['-', '^']), unknown());
        let hash =
            self.ask(&["rev-parse", "--verify", &format!("{revision}^{{commit}}")]).with_context(unknown)?;
        // Unlike `git log`, this heeds none of the user's settings.
        let about = self.ask(&["rev-list", "--max-count=1", "--format=%cI%n%an%n%s", &hash, "--"])?;
        let mut lines = about.lines().skip(1).map(str::to_owned);
        let [date, author, subject] = std::array::from_fn(|_| lines.next().unwrap_or_default());
        Ok(Commit { hash, date, subject, author })
    }
}
