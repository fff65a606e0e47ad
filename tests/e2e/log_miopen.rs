//! log-parse on MIOpenDriver's logs.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Sandbox, data, json_lines};

const FIELDS: &str = "part status time_ms wall_ms solver_id solver_name fdb_key";

/// For each log, the runs that it holds, each as rows of `FIELDS`.
fn expected() -> Option<BTreeMap<String, Vec<Vec<String>>>> {
    let mut logs: BTreeMap<String, Vec<Vec<String>>> = BTreeMap::new();
    for folder in ["miopen", "miopen/synthetic"] {
        for label in json_lines(&std::fs::read_to_string(data(folder)?.join("expected.jsonl")).unwrap()) {
            let cell = |name: &str| match &label[name] {
                Value::Null => "-".into(),
                Value::String(text) => text.clone(),
                number => number.as_f64().unwrap().to_string(),
            };
            let row = ["direction", "status", "kernel_ms", "wall_ms", "solver_id", "solver_name", "fdb_key"]
                .map(cell);
            let row = row
                .join(" ")
                .replace("verify_failed", "wrong")
                .replace("run_failed", "failed")
                .replace("no_timing", "incomplete");
            // This log asks for verification, and is cut before the backward passes are checked.
            let is_unverified = cell("file").contains("all-directions-2019") && cell("direction") != "fwd";
            let row = if is_unverified { row.replace(" ok ", " incomplete ") } else { row };
            let runs = logs.entry(format!("$DATA/{folder}/{}", cell("file"))).or_default();
            runs.resize(label["run"].as_u64().unwrap() as usize + 1, Vec::new());
            runs.last_mut().unwrap().push(row);
        }
    }
    Some(logs)
}

#[test]
fn real_logs_give_their_expected_values() {
    let Some(logs) = expected() else { return };
    let sandbox = Sandbox::new();
    for (log, runs) in logs {
        assert_eq!(sandbox.sh(&format!("log-parse {log}")).ok().rows(FIELDS), runs.concat(), "{log}");
        assert_eq!(
            sandbox.sh(&format!("sed 's/$/\\r/' {log} | log-parse")).ok().rows(FIELDS),
            runs.concat(),
            "{log}"
        );
    }
}

#[test]
fn real_logs_replayed_by_a_driver_go_through_the_whole_pipeline() {
    let Some(logs) = expected() else { return };
    let sandbox = Sandbox::new();
    for (log, runs) in logs {
        let pipeline =
            format!("echo cat {log} | gpu-pool --devices cpu:0 -- drv-run | log-parse | csv-merge > new.csv");
        let run = sandbox.sh(&format!("{pipeline} && csv-merge --to jsonl new.csv")).ok();
        let without_part = |rows: Vec<String>| {
            let mut rows: Vec<String> =
                rows.iter().map(|row| row.split_once(' ').unwrap().1.into()).collect();
            rows.sort();
            rows
        };
        assert_eq!(
            without_part(run.rows(&FIELDS.replace("part", "exit"))),
            without_part(runs.concat()),
            "{log}"
        );
        let is_ok = runs.concat().iter().all(|row| row.contains(" ok "));
        sandbox.sh("perf-diff new.csv new.csv").exits(i32::from(!is_ok));
    }
}

#[test]
fn exit_0_is_not_success_and_the_word_error_is_not_failure() {
    let sandbox = Sandbox::new();
    let time = "GPU Kernel Time Forward Conv. Elapsed: 0.500000 ms (average)";
    for (output, wanted) in [
        (
            format!("MIOpen(HIP): Warning [hip_mem_get_info_wrapper] hipMemGetInfo error, status: 1\n{time}"),
            "fwd ok 0.5",
        ),
        (format!("{time}\nForward Convolution FAILED: 0.3 > 1e-06"), "fwd wrong 0.5"),
        ("Long Name: x Not Found !".into(), "fwd failed -"),
        ("".into(), "- incomplete -"),
    ] {
        sandbox.script("bin/MIOpenDriver", &format!("echo '{output}'"));
        let line = "echo MIOpenDriver conv -F 1 -t 1 | drv-run | log-parse";
        assert_eq!(sandbox.sh(line).ok().rows("part status time_ms"), [wanted]);
        sandbox.sh(&format!("{line} --strict")).exits(i32::from(!wanted.contains("ok")));
    }
}

#[test]
fn commands_come_once_each() {
    let logged = |function: &str, flags: &str| {
        format!("50%|##| MIOpen(HIP): Command [{function}] ./bin/MIOpenDriver conv {flags}\n")
    };
    let log = [
        logged("LogCmdFindConvolution", "-n 1 -F 1"),
        logged("LogCmdConvolution", "-F 1 -n 1 -t 1"),
        logged("LogCmdConvolution", "-n 2"),
    ];
    Sandbox::new()
        .write("log", log.concat())
        .sh("log-parse --commands log")
        .ok()
        .prints("./bin/MIOpenDriver conv -n 1 -F 1\n./bin/MIOpenDriver conv -n 2\n");
}

#[test]
fn commands_come_out_of_real_captures() {
    let Some(folder) = data("miopen/commands") else { return };
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let capture = std::fs::read_to_string(&path).unwrap();
        let run = Sandbox::new().sh(&format!("log-parse --commands {}", path.display())).ok();
        let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        let logged: Vec<String> = capture
            .lines()
            .filter_map(|line| Some(words(line.rsplit_once("MIOpenDriver")?.1.trim_start_matches(".exe"))))
            .collect();
        let printed: Vec<String> = run
            .stdout
            .lines()
            .map(|line| line.strip_prefix("./bin/MIOpenDriver ").unwrap().replace('\'', ""))
            .collect();
        assert!(printed.iter().all(|command| logged.contains(command)), "{path:?}: {printed:?}");
        let distinct: std::collections::HashSet<_> = logged.iter().collect();
        assert_eq!(printed.len(), distinct.len(), "{path:?}");
    }
}

#[test]
fn input_with_nothing_known_is_trouble() {
    let sandbox = Sandbox::new();
    sandbox.sh("log-parse < /dev/null").refuses("empty");
    sandbox.sh("echo hello | log-parse").refuses("no result");
    sandbox.sh("echo hello | log-parse --commands").refuses("MIOPEN_ENABLE_LOGGING_CMD");
    sandbox
        .sh("echo 'BenchmarkA 1 2 ns/op' | log-parse absent.log -")
        .refuses("absent.log")
        .shows("BenchmarkA");
}

/// The library's lines are passed over many at a time, which must miss nothing that stands among them.
#[test]
fn nothing_is_lost_among_the_librarys_lines() {
    let key = "64-56-56-3x3-64-56-56-8-1x1-1x1-1x1-0-NCHW-FP32-F_g2";
    let lines = [
        "MIOpenDriver conv -F 1 -t 1".into(),
        format!("MIOpen(HIP): Info2 [Find] Looking for key 1{key} in file"),
        format!("MIOpen(HIP): Info2 [Find] Key \x1b[1mmatch:\x1b[0m {key}"),
        "MIOpen(HIP): Info2 [Run] 50 %\rGPU Kernel Time Forward Conv. Elapsed: 0.5 ms".into(),
        r#"MIOpen(HIP): Info2 [Run] {"results": [{"command": "x", "times": [0.002]}]}"#.into(),
    ];
    for (count, end) in [(0, "\n"), (3, "\r\n"), (700, "\n")] {
        let noise = format!("{end}MIOpen(HIP): Info2 [Run] dim = {{ 1, 1 }}").repeat(count) + end;
        let run = Sandbox::new().write("log", lines.join(&noise) + end).sh("log-parse log").ok();
        assert_eq!(run.rows("time_ms fdb_key"), ["2 -".into(), format!("0.5 {key}")]);
    }
}

#[test]
fn a_run_that_was_asked_to_verify_needs_the_line_of_success_for_each_part() {
    let time = |label: &str| format!("GPU Kernel Time {label} Elapsed: 0.5 ms\n");
    let pool =
        time("Forward Pooling") + "Forward Pooling Verifies on CPU and GPU\n" + &time("Backward Pooling");
    let bias = time("Forward Conv.") + &time("Forward Conv. Bias");
    let rnn = "Backward Data RNN time results:\nGPU Kernel Time Elapsed: 1 ms\n\
               Backward Weights RNN time results:\nGPU Kernel Time Elapsed: 1 ms\n\
               Backward RNN Data Verifies on CPU and GPU\ndifference at inital cell state FAILED: 1\n\
               Backward RNN Weights Verifies on CPU and GPU\n";
    for (command, output, wanted) in [
        ("pool", pool, "fwd ok|bwd incomplete"),
        ("gemm", time("Gemm") + "a wording that nobody has seen\n", "- incomplete"),
        ("gemm", time("Gemm") + "Forward GEMM Verifies on CPU and GPU (err=0)\n", "- ok"),
        ("tensorop", time("Tensor Op") + "Tensor Op verifies on CPU and GPU\n", "- ok"),
        ("ctc", time("Forward Conv.") + "CTC loss Verifies on CPU and GPU\n", "fwd ok"),
        ("conv -F 1", bias.clone() + "Forward Convolution Verifies OK on GPU\n", "fwd ok|fwd-bias ok"),
        ("conv -F 1", bias + "Forward Convolution FAILED: 1\n", "fwd wrong|fwd-bias wrong"),
        ("rnn -F 6", rnn.into(), "bwd wrong|wrw ok"),
    ] {
        let run =
            Sandbox::new().write("log", format!("MIOpenDriver {command} -V 1\n{output}")).sh("log-parse log");
        assert_eq!(run.ok().rows("part status").join("|"), wanted, "{output}");
    }
}

#[test]
fn a_time_that_measured_nothing_is_not_ok() {
    let time = |ms| format!("MIOpenDriver dropout -t 1\nGPU Kernel Time Forward Dropout. Elapsed: {ms} ms\n");
    for log in [time("0.000000"), time("0.5") + "MIOpen Error: a.cpp:1: no kernel\n"] {
        assert_eq!(Sandbox::new().write("log", log).sh("log-parse log").ok().rows("status"), ["failed"]);
    }
}

#[test]
fn a_command_and_an_abort_may_take_several_lines() {
    let log =
        "./MIOpenDriver conv \\\n  -n 4 \\\n  -F 1\nterminate called after throwing\n  what():  no memory\n";
    let run = Sandbox::new().write("log", log).sh("log-parse log").ok();
    assert_eq!(
        run.rows("case error"),
        ["MIOpenDriver conv -n 4 -F 1 terminate called after throwing: no memory"]
    );
}
