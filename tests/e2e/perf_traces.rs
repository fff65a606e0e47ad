//! Gating a job on its kernels' times, and saying which kernel changed.

use crate::kernel_trace;
use crate::support::{Run, Sandbox, data};

/// Compares two jobs, each given as `NAME/GRID=MS xCOUNT` words. A count such as `10+` grows with each run.
fn compare(options: &str, old: &str, new: &str) -> Run {
    let sandbox = Sandbox::new();
    for (side, kernels) in [("old", old), ("new", new)] {
        let mut table = "case,run_id,kernel,grid,block,launches,total_ms,time_ms\n".to_owned();
        for (run, noise) in [1.0, 1.002, 0.998, 1.001, 0.999].into_iter().enumerate() {
            for word in kernels.split(' ') {
                let [name, grid, time, count] = word.split(['/', '=', 'x']).collect::<Vec<_>>()[..] else {
                    panic!()
                };
                let launches =
                    count.trim_end_matches('+').parse::<usize>().unwrap() + run * count.matches('+').count();
                let time = time.parse::<f64>().unwrap() * noise;
                table += &format!(
                    "job,{side}{run},{name},{grid}x1x1,32x1x1,{launches},{},{time}\n",
                    time * launches as f64
                );
            }
        }
        sandbox.write(side, table);
    }
    sandbox.sh(&format!("perf-diff --tolerance 1 {options} old new"))
}

#[test]
fn kernels_may_come_and_go_and_trade_work_if_the_total_holds() {
    compare("", "a/1=5x10 b/1=5x10", "a/1=5x10 c/1=5x10")
        .ok()
        .shows("b (gone)")
        .shows("c (new)")
        .shows("PASSED: 1 same");
    compare("", "a/1=5x10 b/1=5x10", "a/1=6x10 b/1=4x10").ok().shows("+10.00 ms");
    compare("", "a/1=5x10", "a/2=2.5x20").ok().shows("another geometry: (1x1x1, 32x1x1) to (2x1x1, 32x1x1)");
    compare("", "a/1=5x10", "a/1=9x5").ok().shows("1 improved");
    assert!(!compare("", "a/1=5x10", "a/1=5x10").ok().stdout.contains("What changed"));
}

#[test]
fn every_report_explains_a_slower_total() {
    for format in ["table", "markdown", "junit", "html"] {
        let run = compare(
            &format!("--format {format}"),
            "big/1=9x10 copy/1=1x10",
            "big/1=9x10 copy/1=1x12 more/1=1x1",
        );
        run.exits(1)
            .shows("What changed in job")
            .shows("launched more often: 10 to 12 times")
            .shows("+2.000 ms");
    }
    let run = compare("--format jsonl", "big/1=9x10 cat/1=1x10", "big/1=9x10 copy/1=2x10").exits(1);
    assert_eq!(
        run.rows("kernel verdict difference_ms"),
        ["- regressed -", "copy new 20", "cat gone -10", "big same 0"]
    );
}

#[test]
fn a_slower_kernel_that_nothing_makes_up_for_fails_in_a_large_job() {
    let run = compare("--format jsonl", "big/1=99x10 k/1=1x10", "big/1=99x10 k/1=1.1x10").exits(1);
    assert_eq!(run.rows("kernel verdict fails")[0], "k regressed true");
}

#[test]
fn where_a_harness_picks_the_count_the_mean_launch_decides() {
    compare("", "a/1=1x100+", "a/1=2x50+").exits(1).shows("+100.00%").shows("launch counts vary");
    compare("", "a/1=1x100+", "renamed/1=2x50+").exits(1).shows("+100.00%");
    compare("", "a/1=1x100+", "a/1=1x103++").ok();
    compare("", "a/1=2x50+", "a/1=1x130+").ok().shows("1 improved");
    compare("", "a/1=1x1000+", "a/1=0.94x3000").exits(1);
    compare("", "a/1=1x1000+", "a/1=1x1090").exits(1);
    compare("", "a/1=1x100+", "a/1=1x200+").exits(1).shows("launched more often");
}

#[test]
fn a_needless_copy_in_a_real_training_job_is_named() {
    let Some(path) = data("traced/training-h100.csv.gz") else { return };
    let sandbox = Sandbox::new();
    let side = |name: &str, condition: &str| {
        let rows = r#"{printf "train,%s%s,%s,%s,%s,%s,%.6f,%.9f\n", $1, $2, $3, $4, $5, $6, $7 / 1e6, $7 / 1e6 / $6}"#;
        let header = "echo case,run_id,kernel,grid,block,launches,total_ms,time_ms";
        sandbox
            .sh(&format!("({header}; gzip -dc {} | awk -F, '{condition} {rows}') >{name}", path.display()))
            .ok();
    };
    side("old", r#"$1 == "old""#);
    side("new", r#"$1 == "new""#);
    side("odd", r#"$1 == "old" && $2 % 2"#);
    side("even", r#"$1 == "old" && $2 % 2 == 0"#);
    let text = sandbox.sh("perf-diff --tolerance 1 old new").exits(1).stdout;
    let first = text.split("What changed").nth(1).unwrap().lines().nth(2).unwrap();
    assert!(first.contains("direct_copy_kernel"), "{text}");
    sandbox.sh("perf-diff --tolerance 1 odd even && perf-diff --tolerance 1 even odd").ok();
}

#[test]
fn perf_gate_traces_both_sides_and_keeps_the_programs_own_timers() {
    let sandbox = kernel_trace::sandbox();
    sandbox.script(
        "bin/job",
        "gpu-program warm=900 'push:a step' gemm=100x10 $1 pop 'say:BenchmarkStep 1 5000000 ns/op'",
    );
    let gate = |options: &str| {
        sandbox.sh(&format!(
            "perf-gate --devices cpu:0 --samples 2 --trace --range 'a step' --tolerance 1 {options} <<<job"
        ))
    };
    gate("--new-append copy=10x5").exits(1).shows("+5.00%").shows("copy (new)").shows("job [BenchmarkStep]");
    gate("--old . --new .").ok().shows("PASSED: 2 same");
    gate("--new-append raw-exit").exits(1).shows("ended before its last kernels");
    gate("--old-append raw-exit").refuses("the old build gave no");
    let absent = "printf 'job\\nabsent\\n' | perf-gate --devices cpu:0 --samples 2 --trace --new-env A=1";
    sandbox.sh(absent).refuses("did not start");
    gate("--old . --new . --env CUPTI_LIBRARY=absent").refuses("no whole trace");
}
