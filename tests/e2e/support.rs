//! Runs shell commands, as a user would type them, in a temporary folder.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use serde_json::Value;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Says that a test is skipped for want of `what`. CI has everything, so there it fails instead.
pub fn skip(what: &str) {
    assert!(env::var_os("CI").is_none(), "CI must have {what}");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // Past the test harness, which hides what `eprintln!` prints.
    let _ = writeln!(std::io::stderr(), "skipped {test}: it needs {what}");
}

/// A path in the public data, or `None` after saying that the test is skipped.
pub fn data(path: &str) -> Option<PathBuf> {
    let found = Path::new(ROOT).join("../shared/data").join(path).canonicalize().ok();
    if found.is_none() {
        skip(&format!("../shared/data/{path}"));
    }
    found
}

pub fn json_lines(text: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
    text.lines().map(parse).collect()
}

/// Waits until `holds`, for longer than any loaded machine should need.
#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A folder with its own locks and cache. Commands find the filters and flows on their `PATH`, the checkout
/// in `$ROOT`, the fixtures in `$FIXTURES` and the public data in `$DATA`.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Writes a bash script. One in `bin/` is found before any other program of its name.
    pub fn script(&self, name: &str, body: &str) -> &Self {
        // Copied by another process: a file that this one has had open can be "busy" in another test's fork.
        self.write(&format!("{name}.new"), format!("#!/bin/bash\n{body}\n"));
        self.sh(&format!("cp '{name}.new' '{name}' && rm '{name}.new'")).ok();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Whether `check` succeeds; if not, says that the test is skipped for want of `what`.
    pub fn has(&self, what: &str, check: &str) -> bool {
        let has = self.sh(check).status == 0;
        if !has {
            skip(what);
        }
        has
    }

    /// Whether `kernel-cache` finds this GPU compiler; if not, says that the test is skipped.
    pub fn has_compiler(&self, name: &str) -> bool {
        // It looks for the compiler before it refuses the empty architecture.
        let check = format!(
            "[[ $(kernel-cache --compiler {name} --arch '' \"$ROOT/Makefile\" 2>&1) != *'not found'* ]]"
        );
        self.has(&format!("{name} (make compilers)"), &check)
    }

    pub fn command(&self, line: &str) -> Command {
        let filters = Path::new(env!("CARGO_BIN_EXE_gpu-pool")).parent().unwrap();
        let path = [self.path("bin"), filters.into(), Path::new(ROOT).join("scripts")];
        let inherited = env::var_os("PATH").unwrap_or_default();
        // Under nohup, or in a script's background, these signals would be ignored by all that a test starts.
        let mut command = Command::new("env");
        command.args(["--default-signal=HUP,INT,QUIT", "bash"]);
        command.args(["-o", "pipefail", "-c", line]).current_dir(&self.0).stdin(Stdio::null());
        for (name, _) in env::vars().filter(|(name, _)| {
            name.contains("_DEVICE") || name.starts_with("GPU_POOL") || name.starts_with("KERNEL_CACHE")
        }) {
            command.env_remove(name);
        }
        // Under `make -C DIR test`, a make that a test starts would otherwise print the folders that it enters.
        command.env_remove("MAKEFLAGS").env_remove("MAKELEVEL");
        for (name, installed) in
            [("CUDA_HOME", "cuda/nvidia/cu13"), ("HIPRTC_LIBRARY", "rocm/lib/libhiprtc.so.6")]
        {
            if let Ok(path) = Path::new(ROOT).join("build/toolchains").join(installed).canonicalize() {
                command.env(name, path);
            }
        }
        command
            .env("PATH", env::join_paths(path.into_iter().chain(env::split_paths(&inherited))).unwrap())
            .env("ROOT", ROOT)
            .env("FIXTURES", format!("{ROOT}/tests/fixtures"))
            .env("DATA", format!("{ROOT}/../shared/data"))
            .env("XDG_STATE_HOME", self.path(".state"))
            .env("XDG_CACHE_HOME", self.path(".cache"))
            .env("GPU_POOL_LOCK_DIR", self.path(".locks"))
            .env("KERNEL_CACHE_DIR", self.path(".kernels"));
        command
    }

    pub fn sh(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        assert!(!stderr.lines().any(|line| line.starts_with("thread '")), "{line}\n{stderr}");
        Run { line: line.into(), status: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

pub struct Run {
    line: String,
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    fn expect(self, holds: bool, what: &str) -> Self {
        let Self { line, status, stdout, stderr } = &self;
        assert!(holds, "expected {what}\n$ {line}\nexit {status}\n{stdout:.4000}\n{stderr:.4000}");
        self
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        let holds = self.status == status;
        self.expect(holds, &format!("exit {status}"))
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// The command could not do its job: it exited with 2, and stderr contains `cause`.
    #[track_caller]
    pub fn refuses(self, cause: &str) -> Self {
        self.exits(2).says(cause)
    }

    /// Stderr contains `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stderr.contains(text);
        self.expect(holds, &format!("{text:?} on stderr"))
    }

    /// Stdout contains `text`.
    #[track_caller]
    pub fn shows(self, text: &str) -> Self {
        let holds = self.stdout.contains(text);
        self.expect(holds, &format!("{text:?} on stdout"))
    }

    /// Stdout is `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let holds = self.stdout == text;
        self.expect(holds, &format!("stdout to be\n{text}"))
    }

    pub fn records(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }

    /// For each record, the values of the space-separated `fields` joined by spaces, with `-` if absent.
    pub fn rows(&self, fields: &str) -> Vec<String> {
        let cell = |value: &Value| match value {
            Value::Null => "-".into(),
            Value::String(text) => text.clone(),
            other => other.as_f64().map_or_else(|| other.to_string(), |number| number.to_string()),
        };
        let row =
            |record: &Value| fields.split(' ').map(|name| cell(&record[name])).collect::<Vec<_>>().join(" ");
        self.records().iter().map(row).collect()
    }
}
