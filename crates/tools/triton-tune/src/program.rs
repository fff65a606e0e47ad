//! Runs the user's program with the hook.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};

use anyhow::{Result, bail};
use child::{End, Event, Keeper, Limits, Request};
use cli::Exit;

use crate::args::Args;
use crate::folder::{Folder, python_path};
use crate::stop::{Stop, TICK};

const PATH_VARIABLE: &str = "PYTHONPATH";

/// `--use`: this process becomes the program, so it returns only with an error.
pub fn run_with_pins(args: &Args, folder: &Path) -> Result<Exit> {
    let mut command = Command::new(&args.command[0]);
    let error = command.args(&args.command[1..]).env(PATH_VARIABLE, python_path(folder)).exec();
    bail!("cannot run {}: {error}", args.command[0].display())
}

/// Runs the program with its output on stderr. `look` is called again and again meanwhile, and once after its end.
pub fn run(args: &Args, folder: &Folder, stop: &Stop, mut look: impl FnMut() -> Result<()>) -> Result<End> {
    // A keeper gives its command a fixed input, so a shell connects ours, unless that is a terminal.
    let stdin = child::keeper::inheritable(io::stdin()).ok().filter(|_| !io::stdin().is_terminal());
    let mut words = args.command.clone();
    if let Some(stdin) = &stdin {
        let script = r#"if (exec <"$0") 2>/dev/null; then exec <"$0"; fi; exec "$@""#;
        let shell = ["/bin/sh", "-c", script, &format!("/dev/fd/{}", stdin.as_raw_fd())].map(OsString::from);
        words.splice(..0, shell);
    }
    let environment = vec![(PATH_VARIABLE.into(), Some(cli::paths::to_text(python_path(folder.path()))))];
    let request = Request::new(words, environment, Vec::new(), Limits::with_timeout(None));
    let mut keeper = Keeper::start(None)?;
    drop(stdin);
    let canceller = keeper.canceller();
    let (sender, ended) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let show = |event: Event<'_>| match event {
                Event::Stdout(bytes) | Event::Stderr(bytes) => cli::write_stderr(bytes),
            };
            let _ = sender.send(keeper.run(&request, show));
        });
        loop {
            let end = ended.recv_timeout(TICK);
            if let Err(error) = stop.check().and_then(|()| look()) {
                canceller.cancel();
                return Err(error);
            }
            if !matches!(end, Err(RecvTimeoutError::Timeout)) {
                return Ok(end??);
            }
        }
    })
}
