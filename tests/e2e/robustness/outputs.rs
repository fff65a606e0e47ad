use super::sandbox;

/// A command for each filter, and its status when all is written.
const COMMANDS: [(&str, i32); 14] = [
    ("gpu-pool --help", 0),
    ("gpu-pool --devices cpu <<<./bench", 0),
    ("gpu-pool --devices cpu --list", 0),
    ("drv-run <<<./bench", 0),
    ("log-parse run.log", 0),
    ("csv-merge old.csv", 0),
    ("perf-diff old.csv old.csv", 0),
    ("perf-diff old.csv <(csv-merge --set time_ms=99 old.csv)", 1),
    ("algo-cache-edit show -f cache.csv", 0),
    ("algo-cache-edit check <(cat cache.csv cache.csv)", 1),
    ("tune-search space.toml -- echo '{\"time_ms\": 1}'", 0),
    ("kernel-cache -D TILE=1 gemm.c", 0),
    ("kernel-run --samples 0 cases/Fused_BiasAdd_ReLU.info", 0),
    ("kernel-run --device cpu -D 'FLAW=y[0] = 9' cases/scale.toml", 1),
];

#[test]
fn a_full_disk_is_exit_2() {
    let sandbox = sandbox();
    for (command, _) in COMMANDS {
        sandbox.sh(&format!("{command} >/dev/full")).refuses("No space left");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_hides_no_failure() {
    let sandbox = sandbox();
    for (command, status) in COMMANDS {
        // A runner that is cut short cannot tell whether the rest of its work would have failed.
        let is_runner =
            ["gpu-pool --devices cpu <<<", "tune-search"].iter().any(|start| command.starts_with(start));
        let status = if is_runner && status == 0 { 2 } else { status };
        // A FIFO whose only reader has gone before the command starts.
        let run = sandbox
            .sh(&format!("rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; {command} >&4"))
            .exits(status);
        assert!(!run.stderr.contains("Broken pipe"), "{command}: {}", run.stderr);
    }
}

#[test]
fn a_closed_stderr_changes_nothing() {
    let sandbox = sandbox();
    for (command, status) in COMMANDS {
        assert!(!sandbox.sh(&format!("{command} 2>/dev/full")).exits(status).stdout.is_empty(), "{command}");
    }
}
