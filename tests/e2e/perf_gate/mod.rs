//! perf-gate, on builds whose times are scripted.

mod checkouts;
mod commands;
mod kept_builds;
mod refusals;
mod rounds;
mod sides;
mod stored;
mod trees;

use crate::support::{Run, Sandbox};

/// `commit NAME` commits everything and tags it. `bench TIME` writes a benchmark that reports TIME.
const GIT: &str = r#"
export TOP=$PWD GPUPIPE_BUILDS=$PWD/builds GIT_CONFIG_GLOBAL=$PWD/gitconfig GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=test
git config --global protocol.file.allow always && git config --global init.defaultBranch main
commit() { git add -A && git commit -qm "$1" && git tag "$1"; }
bench() { printf '#!/bin/sh\ncd "$(dirname "$0")"\necho "BenchmarkK 1 %s ns/op"\n' "$1" >bench && chmod +x bench; }
gate() { perf-gate --devices cpu:0 --samples 2 --max-samples 2 --out "$TOP/out" "$@" <<<bench; }
"#;

/// Runs `script` with the functions of [`GIT`].
fn with_git(sandbox: &Sandbox, script: &str) -> Run {
    sandbox.sh(&format!("{GIT}{script}"))
}

/// Holds `repo`, in which the commit `slow` takes twice as long as `fast`.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    with_git(&sandbox, "git init -q repo && cd repo && bench 100 && commit fast && bench 200 && commit slow")
        .ok();
    sandbox
}

fn in_repository(sandbox: &Sandbox, script: &str) -> Run {
    with_git(sandbox, &format!("cd repo\n{script}"))
}
