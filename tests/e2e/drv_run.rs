//! drv-run.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::{Sandbox, data, eventually};

/// A sandbox with `args`, which prints its arguments, and an install `rocm` whose driver runs `driver` first.
fn sandbox(driver: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("bin/args", r#"printf '%s' "$A"; printf '[%s]' "$@""#);
    sandbox.script("rocm/bin/MIOpenDriver", &format!("{driver}\nprintf '%s' \"$A$*\""));
    sandbox
}

#[test]
fn lists_are_read_as_people_save_them() {
    let sandbox = sandbox("");
    sandbox.write(
        "in",
        "\u{feff}# MIOpenDriver off\r\n\r\n./bin/MIOpenDriver pool -n 1 # why\r\nResNet\r\n\tA=x /else/MIOpenDriver pool -k 512",
    );
    let run = sandbox.sh("drv-run --miopen rocm < in").ok().says("Skipping line 'ResNet'");
    assert_eq!(run.rows("case"), ["./bin/MIOpenDriver pool -n 1", "A=x /else/MIOpenDriver pool -k 512"]);
    assert_eq!(run.rows("log"), ["pool -n 1 -V 0 -i 10 -w 1 -t 1", "xpool -k 512 -V 0 -i 10 -w 1 -t 1"]);
}

#[test]
fn public_model_files_run_line_for_line() {
    let Some(_) = data("miopen/perf_models") else { return };
    let sandbox = sandbox("");
    let lines = sandbox.sh("cat $DATA/miopen/perf_models/Alexnet* | tee in").ok().stdout;
    let run = sandbox.sh("drv-run --miopen rocm --strict < in").ok();
    assert_eq!(run.rows("case"), lines.lines().map(str::trim).collect::<Vec<_>>());
}

#[test]
fn what_only_a_shell_could_run_is_refused() {
    let sandbox = sandbox("");
    for line in [
        "args a&&args b",
        "args || args",
        "args; args",
        "args | args",
        "args > x",
        "args <in",
        "args &",
        "args $HOME",
        "args \"${HOME}\"",
        "args $(id)",
        "args `id`",
        "args i?",
        "args bin/*",
        "args ~/x",
        "A=~/x args",
        "args {1,2}",
        "name: args && args",
        r#"{"case":"args && args"}"#,
    ] {
        let run = sandbox.write("in", line).sh("drv-run < in").ok().says("write sh -c");
        assert_eq!(run.rows("status not_started log"), ["failed true "], "{line}");
    }
    sandbox.sh("drv-run --append '> x' <<< args").refuses("--append: \">\" needs a shell");
    sandbox
        .sh("printf 'args\\nargs && args' | perf-gate --new-env A=1")
        .refuses("<stdin>:2: \"&&\" needs a shell");
}

#[test]
fn what_a_shell_passes_on_as_text_stays_text() {
    let sandbox = sandbox("");
    sandbox.write("in", r#"f(x): args 'a; $b' "d'e|" f\ \> h#i -$ -! --filter=*Conv* '~' '{1,2}' # a && b"#);
    let expected = ["[a; $b][d'e|][f >][h#i][-$][-!][--filter=*Conv*][~][{1,2}]"];
    assert_eq!(sandbox.sh("drv-run < in").ok().rows("log"), expected);
    assert_eq!(sandbox.sh("drv-run < in | drv-run").ok().rows("log"), expected);
}

#[test]
fn a_driver_line_keeps_its_verification_and_its_wrapper() {
    for (line, log) in [
        ("MIOpenDriver conv -V 1", "conv -V 1 -i 10 -w 1 -t 1"),
        ("MIOpenDriver rnn_seq --verify 1", "rnn_seq --verify 1 -w 1 -t 1"),
        ("MIOpenDriver conv -V 1 -V 0", "conv -V 1 -V 0 -V 0 -i 10 -w 1 -t 1 -G 1"),
        ("sh -c 'A=wrapped: exec \"$@\"' - MIOpenDriver pool", "wrapped:pool -V 0 -i 10 -w 1 -t 1"),
        ("MIOpen(HIP): Command [LogCmd] ./bin/MIOpenDriver pool", "pool -V 0 -i 10 -w 1 -t 1"),
    ] {
        assert_eq!(sandbox("").write("in", line).sh("drv-run --miopen rocm < in").ok().rows("log"), [log]);
    }
}

#[test]
fn a_line_from_a_log_runs_whatever_its_prefix() {
    for prefix in [
        "[rank0]: MIOpen(HIP): Command [LogCmdConvolution]",
        "[2026-01-01 12:00:00] MIOpen(HIP): Command [LogCmdConvolution]",
        "     12 MIOpen(HIP): Command [LogCmdConvolution]",
        "MIOpen(HIP): Command [Pooling_logging_cmd]",
        "     12",
    ] {
        let sandbox = sandbox("");
        sandbox.write("in", format!("{prefix} ./bin/MIOpenDriver pool"));
        assert_eq!(sandbox.sh("drv-run --miopen rocm < in").ok().rows("log"), ["pool -V 0 -i 10 -w 1 -t 1"]);
        sandbox
            .sh("echo ' && true' | cat in - | drv-run --strict --miopen rocm")
            .exits(1)
            .says("needs a shell");
    }
}

#[test]
fn a_missing_wrapper_is_not_dropped() {
    let run = sandbox("").sh("drv-run --miopen rocm <<< 'numactl-missing -N 0 ./bin/MIOpenDriver conv'");
    assert_eq!(run.rows("status not_started"), ["failed true"]);
}

#[test]
fn a_record_hides_a_secret_and_runs_again_only_with_that_secret() {
    let sandbox = sandbox("");
    let first = sandbox.sh("echo 'A=4 HF_TOKEN=xyz printenv HF_TOKEN' | drv-run | tee record").ok();
    assert!(first.rows("case")[0].starts_with("A=4 HF_TOKEN=hidden-"));
    assert_eq!(first.rows("log"), ["xyz\n"]);
    assert_eq!(sandbox.sh("HF_TOKEN=xyz drv-run < record").ok().rows("case log"), first.rows("case log"));
    sandbox.sh("HF_TOKEN=other drv-run --strict < record").exits(1).says("export that variable");
}

#[test]
fn a_command_gets_no_input_and_its_outputs_keep_their_order() {
    let sandbox = sandbox("");
    sandbox.write("in", "sh -c 'cat; echo 1; echo 2 >&2; echo 3'\nargs next\n");
    let run = sandbox.sh("drv-run < in").ok();
    assert_eq!(run.rows("status exit log"), ["ok 0 1\n2\n3\n", "ok 0 [next]"]);
    assert!(run.records()[0]["seconds"].is_number() && run.records()[0]["host"].is_string());
}

#[test]
fn miopen_sets_test_perfs_environment() {
    let sandbox =
        sandbox("echo $LD_LIBRARY_PATH $MIOPEN_LOG_LEVEL $MIOPEN_SYSTEM_DB_PATH | sed \"s|$PWD||g\"; exit");
    let run = sandbox.sh("echo MIOpenDriver conv | LD_LIBRARY_PATH=/old drv-run --miopen rocm").ok();
    assert_eq!(run.rows("log"), ["/rocm/lib 6 /rocm/share/miopen/db\n"]);
}

#[test]
fn only_flags_that_the_operation_and_the_driver_accept_are_appended() {
    let old = r#"[[ $* != *-G* ]] || { printf 'Input Flag: G Not Found !'; exit; }"#;
    let new = r#"[[ $* != *-G* ]] || { echo 'Error: Input Flag: G Not Found !' >&2; exit 1; }"#;
    for (driver, op, options, flags) in [
        ("", "convfp16", "", " -G 1"),
        ("", "bnorm", "", ""),
        ("", "activ", "", ""),
        ("", "conv", "--append '-V 1'", " -V 1"),
        (old, "conv", "", ""),
        (new, "conv", "", ""),
    ] {
        let run =
            sandbox(driver).sh(&format!("echo MIOpenDriver {op} | drv-run --miopen rocm {options}")).ok();
        assert_eq!(run.rows("status log"), [format!("ok {op} -V 0 -i 10 -w 1 -t 1{flags}")]);
    }
}

#[test]
fn every_failure_is_a_record_with_its_reason() {
    let sandbox = sandbox("");
    for (line, outcome, reason) in [
        (&b"sh -c 'echo why; exit 3'"[..], "failed 3", "exit status 3: why"),
        (b"sh -c 'ulimit -c 0; kill -SEGV $$'", "crashed 139", "killed by SIGSEGV"),
        (b"no-such-program", "failed -", "cannot run no-such-program"),
        (b"args 'open", "failed -", "<stdin>:1: a quote never closes"),
        (b"args \xff", "failed -", "not UTF-8"),
        (b"A=1", "failed -", "no command"),
        (b"{\"a\": 1}", "failed -", "has no"),
        (b"{\"case\"", "failed -", "not a JSON record"),
    ] {
        sandbox.write("in", [line, b"\ntrue\n"].concat());
        let run = sandbox.sh("drv-run < in").ok().says(reason).shows(reason);
        assert_eq!(run.rows("status exit"), [outcome, "ok 0"]);
        assert_eq!(sandbox.sh("drv-run --strict < in").exits(1).records().len(), 2);
    }
}

#[test]
fn a_hang_is_a_timeout() {
    let run = sandbox("").sh("echo sleep 100 | drv-run --timeout 0.1").ok();
    assert_eq!(run.rows("status exit error"), ["timeout - timed out after 0.1 s"]);
}

#[test]
fn output_that_is_not_utf8_is_kept_and_flagged() {
    let run = sandbox("").sh(r#"echo "printf 'a\\377b'" | drv-run"#).ok().shows("not valid UTF-8");
    assert_eq!(run.rows("status log"), ["ok a\u{fffd}b"]);
}

#[test]
fn on_term_the_open_run_gets_its_record_and_leaves_nothing() {
    for filter in ["drv-run", "gpu-pool --devices cpu:0 --grace 60 -- drv-run"] {
        let sandbox = sandbox("");
        sandbox
            .script("job", "echo begun; setsid sleep 100 & echo $! > pid; wait")
            .write("in", "./job\nargs late\n");
        let line = format!(
            "{filter} < in & $FIXTURES/wait-until test -s pid; kill $!; wait $!; status=$?
            test -e /proc/$(< pid) || exit $status"
        );
        assert_eq!(
            sandbox.sh(&line).exits(143).rows("status error log"),
            ["timeout stopped by SIGTERM begun\n"]
        );
    }
}

#[test]
fn a_record_is_out_before_the_next_line_and_term_ends_the_wait() {
    let sandbox = Sandbox::new();
    let mut filter =
        sandbox.write("out", "").command("exec drv-run > out").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = filter.stdin.take().unwrap();
    input.write_all(b"true\n").unwrap();
    eventually("a record", || sandbox.read("out").ends_with("}\n"));
    sandbox.sh(&format!("kill {}", filter.id())).ok();
    assert_eq!(filter.wait().unwrap().signal(), Some(15));
}

#[test]
fn env_and_append_are_no_part_of_the_case() {
    let sandbox = sandbox("");
    sandbox.write("in", "args 1\nA=own args 2\n");
    let run = sandbox.sh("drv-run --env A=x=y --append \"-a 'b c'\" --append=--d < in").ok();
    assert_eq!(run.rows("case log"), ["args 1 x=y[1][-a][b c][--d]", "A=own args 2 own[2][-a][b c][--d]"]);
}

#[test]
fn a_json_line_keeps_its_fields_but_not_its_old_result() {
    let sandbox = sandbox("");
    sandbox.write("in", r#"{"case":"args 1","entry":1.50,"status":"failed","error":"old","time_ms":3}"#);
    let run = sandbox.sh("drv-run < in").ok().shows("\"entry\":1.50");
    assert_eq!(run.rows("status error time_ms log"), ["ok - - [1]"]);
}

#[test]
fn each_prefix_runs_the_line_in_turn() {
    let sandbox = sandbox("");
    for build in ["v1", "v2"] {
        sandbox.script(
            &format!("{build}/bin/bench"),
            &format!("[[ $LD_LIBRARY_PATH = $PWD/{build}/lib:* ]] && printf {build}"),
        );
    }
    let both = "drv-run --prefix old=v1 --prefix new=v2";
    for case in ["bench", "./bin/bench", "/elsewhere/bench", "env bench"] {
        let rows = sandbox.sh(&format!("echo {case} | {both}")).ok().rows("case build log");
        assert_eq!(rows, [format!("{case} old v1"), format!("{case} new v2")]);
    }
    for (command, builds) in [
        (format!("{both} --repeat 2"), ["old", "new", "old", "new"]),
        (format!("{both} --repeat 2 --alternate"), ["old", "new", "new", "old"]),
        (format!("gpu-pool --devices cpu:0 --repeat 2 -- {both} --alternate"), ["old", "new", "new", "old"]),
    ] {
        assert_eq!(sandbox.sh(&format!("echo bench | {command}")).ok().rows("build"), builds);
    }
    sandbox.sh(&format!("echo args | {both}")).ok().shows("foreign_code");
    let run = sandbox.sh(&format!("mv v2/bin/bench bin/; echo bench | {both}")).ok();
    assert_eq!(run.rows("status"), ["ok", "failed"]);
}

#[test]
fn measure_treats_only_driver_lines_as_miopen_does() {
    let run = sandbox("").sh("printf 'MIOpenDriver pool\\nargs 1' | drv-run --prefix a=rocm --measure").ok();
    assert_eq!(run.rows("log"), ["pool -V 0 -i 10 -w 1 -t 1", "[1]"]);
}

#[test]
fn logs_go_to_files_on_request_or_when_huge() {
    let sandbox = sandbox("");
    let run = sandbox.sh("echo args 1 | drv-run --repeat 2 --log-dir new/logs").ok();
    let files = run.rows("log_file");
    assert!(
        files[0] != files[1]
            && files.iter().all(|file| file.contains("/new/logs/") && sandbox.read(file) == "[1]")
    );
    assert_eq!(run.rows("log"), ["-", "-"]);
    let files = sandbox.sh("echo head -c 17M /dev/zero | TMPDIR=. drv-run").ok().rows("log_file");
    assert_eq!(sandbox.read(&files[0]).len(), 17 << 20);
}

#[test]
fn what_drv_run_cannot_do_is_exit_2() {
    let sandbox = sandbox("");
    for (options, message) in [
        ("--miopen absent", "does not exist"),
        ("--prefix a=rocm --prefix a=rocm", "names a twice"),
        ("--append \"'\"", "never closes"),
        ("--log-dir bin/args", "cannot make the log folder"),
        ("> /dev/full", "No space left"),
    ] {
        sandbox.sh(&format!("drv-run {options} <<< true")).refuses(message);
    }
    assert_eq!(sandbox.sh("drv-run < <(yes true) | head -n 1").ok().stderr, "");
}
