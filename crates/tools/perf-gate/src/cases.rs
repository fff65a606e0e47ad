//! The lines to run, and where the user gives them.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, anyhow, ensure};
use input::{Input, Line};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::options::Options;

const SIZE_LIMIT: u64 = 1 << 30;
/// A pipe that stays silent for this long is taken to be one that the caller has merely left open.
const SILENCE: Timespec = Timespec { tv_sec: 3, tv_nsec: 0 };

/// Where cases come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// They are a list on standard input, or what is left of one.
    List,
    /// They are those of gpupipe.toml, and run at the top of the repository.
    Defaults,
    /// It is one command on the command line, which is timed whole if it prints no result.
    Command,
    /// It stands for a command of each side's own, which are timed whole unless both print results.
    TwoCommands,
}

/// The lines to run, as drv-run takes them.
#[derive(Clone)]
pub struct Cases {
    pub(crate) text: Vec<u8>,
    pub(crate) origin: Origin,
}

impl Cases {
    /// The cases that the user gives: after `--`, else on standard input, else in gpupipe.toml.
    pub fn given(options: &Options) -> Result<Self> {
        let cases = if options.command.is_empty() {
            Self::listed(&options.cases)?
        } else {
            Self { origin: Origin::Command, ..Self::from_lines(&[shell::join(&options.command)]) }
        };
        ensure!(
            cases.count()? > 0,
            "there is no case; give a command after --, or one on each line of standard input"
        );
        // drv-run would refuse these lines too, but only after the builds and the other cases.
        let source = if cases.origin == Origin::Defaults { "gpupipe.toml: case " } else { "<stdin>:" };
        for (number, line) in (1..).zip(&cases.lines()?) {
            shell::check(&shell::command_on(line)).map_err(|cause| anyhow!("{source}{number}: {cause}"))?;
        }
        Ok(cases)
    }

    fn listed(defaults: &[String]) -> Result<Self> {
        let stdin = io::stdin();
        let is_silent = || {
            stdin.is_terminal() || poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&SILENCE)) == Ok(0)
        };
        let mut cases = Self::from_lines(&[]);
        if defaults.is_empty() || !is_silent() {
            if stdin.is_terminal() {
                cli::note!("type a command on each line, and then Ctrl-D");
            }
            let length =
                io::stdin().take(SIZE_LIMIT).read_to_end(&mut cases.text).context("cannot read the cases")?;
            ensure!((length as u64) < SIZE_LIMIT, "the cases are longer than the limit of 1 GiB");
        }
        if cases.count()? == 0 && !defaults.is_empty() {
            cli::note!("running the cases of gpupipe.toml");
            cases = Self { origin: Origin::Defaults, ..Self::from_lines(defaults) };
        }
        Ok(cases)
    }

    /// The one case of a gate between two commands.
    pub(crate) fn of_two_commands() -> Self {
        Self { origin: Origin::TwoCommands, ..Self::from_lines(&["command".into()]) }
    }

    /// The cases on these lines.
    pub fn from_lines(lines: &[String]) -> Self {
        let text = lines.iter().flat_map(|line| [line.as_bytes(), b"\n"]).flatten().copied().collect();
        Self { text, origin: Origin::List }
    }

    /// The lines as the filters will read them, with an empty one for each comment.
    pub(crate) fn lines(&self) -> Result<Vec<Vec<u8>>> {
        let (mut input, mut line, mut lines) =
            (Input::new("<stdin>", &self.text[..]), Line::default(), Vec::new());
        while input.read(&mut line)? {
            lines.push(if line.is_blank_or_comment() { Vec::new() } else { line.content().to_vec() });
        }
        Ok(lines)
    }

    pub(crate) fn count(&self) -> Result<u64> {
        Ok(self.lines()?.iter().filter(|line| !line.is_empty()).count() as u64)
    }
}
