//! Starts the filters for a tool, joined by pipes as a shell would join them.
//!
//! A tool keeps the default action of the stopping signals, and starts its pools with [`pool`]. So Ctrl-C ends
//! the whole pipeline, and a signal to the tool alone ends it too.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, ensure};
use child::End;

/// The path of the filter `name`. It lies beside this program, so both are of one release.
pub fn path_of(name: &str) -> Result<PathBuf> {
    let path = own_folder()?.join(name);
    ensure!(child::is_executable(&path), "cannot find {}; install all of gpupipe", path.display());
    Ok(path)
}

/// A command that starts the filter `name`. What it runs finds the other filters at the end of its `PATH`.
pub fn filter(name: &str) -> Result<Command> {
    let mut search_path = env::var_os("PATH").unwrap_or_else(|| OsString::from("/bin:/usr/bin"));
    search_path.push(":");
    search_path.push(own_folder()?);
    let mut command = Command::new(path_of(name)?);
    command.env("PATH", search_path);
    Ok(command)
}

/// A command that starts gpu-pool, which stops its jobs when this process ends. Unless the user has named
/// devices, it takes those that are fit for timing.
pub fn pool() -> Result<Command> {
    let mut command = filter("gpu-pool")?;
    command.arg(format!("--owner={}", std::process::id()));
    if ["GPU_POOL_DEVICES", "GPU_POOL_LEASES"]
        .iter()
        .all(|name| env::var_os(name).unwrap_or_default().is_empty())
    {
        command.env("GPU_POOL_DEVICES", "timing");
    }
    Ok(command)
}

fn own_folder() -> Result<PathBuf> {
    let mut path = env::current_exe().context("cannot find this program's own folder")?;
    path.pop();
    Ok(path)
}

/// Commands that run at once, each reading what the one before it prints.
///
/// Their messages pass through this process, so that only the tool draws a progress bar.
pub struct Pipeline {
    children: Vec<Child>,
    threads: Vec<JoinHandle<()>>,
}

impl Pipeline {
    /// Starts `commands`, of which the first reads `input`. The caller reads what the last one prints.
    pub fn start(commands: Vec<Command>, input: Vec<u8>) -> Result<(Self, ChildStdout)> {
        Self::start_with(commands, input, pass_on)
    }

    /// Like [`Pipeline::start`], without showing the commands' messages.
    pub fn start_muted(commands: Vec<Command>, input: Vec<u8>) -> Result<(Self, ChildStdout)> {
        Self::start_with(commands, input, |mut messages| drop(io::copy(&mut messages, &mut io::sink())))
    }

    fn start_with(
        commands: Vec<Command>,
        input: Vec<u8>,
        read_messages: fn(io::PipeReader),
    ) -> Result<(Self, ChildStdout)> {
        let mut pipeline = Self { children: Vec::new(), threads: Vec::new() };
        let (messages, message_writer) = io::pipe()?;
        pipeline.threads.push(thread::Builder::new().spawn(move || read_messages(messages))?);
        let mut output: Option<ChildStdout> = None;
        for mut command in commands {
            command.stdin(output.map_or_else(Stdio::piped, Stdio::from));
            command.stdout(Stdio::piped()).stderr(message_writer.try_clone()?);
            let started = command.spawn();
            let mut child =
                started.with_context(|| format!("cannot run {}", command.get_program().display()))?;
            output = child.stdout.take();
            pipeline.children.push(child);
        }
        let first_input = pipeline.children.first_mut().and_then(|first| first.stdin.take());
        let (mut first_input, output) = first_input.zip(output).context("the pipeline has no command")?;
        // A command that stops reading says why itself.
        pipeline.threads.push(thread::Builder::new().spawn(move || drop(first_input.write_all(&input)))?);
        Ok((pipeline, output))
    }

    /// Waits for every command, and says how each ended. Read or drop the output first.
    pub fn wait(self) -> Result<Vec<End>> {
        let mut ends = Vec::new();
        for mut child in self.children {
            ends.push(child.wait()?.into());
        }
        for thread in self.threads {
            let _ = thread.join();
        }
        Ok(ends)
    }
}

fn pass_on(messages: io::PipeReader) {
    const FILTERS: [&str; 3] = ["gpu-pool: ", "drv-run: ", "log-parse: "];
    static SHOWN: Mutex<BTreeSet<Vec<u8>>> = Mutex::new(BTreeSet::new());
    let (mut messages, mut line) = (BufReader::new(messages), Vec::new());
    while messages.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        // A tool starts the same filters for each round, and they would repeat themselves.
        let is_a_filters = FILTERS.iter().any(|name| line.starts_with(name.as_bytes()));
        if !is_a_filters || SHOWN.lock().is_ok_and(|mut shown| shown.insert(line.clone())) {
            cli::write_stderr(&line);
        }
        line.clear();
    }
}
