//! What perf-diff counts as a sample, what it sets aside, and what it makes of a whole suite.

use crate::perf_diff::{diff, samples, times};
use crate::support::Sandbox;

const STEADY: &str = "1.00 1.01 0.99 1.00 1.02 0.98";
const SLOWER: &str = "1.20 1.21 1.19 1.22 1.20 1.18";

/// Rows of `case,run_id,time_ms`: ten repetitions that agree closely for a process at each of `levels`.
fn processes(levels: &[f64]) -> String {
    let mut rows = String::new();
    for (run, level) in levels.iter().enumerate() {
        for repetition in 0..10 {
            rows += &format!("a,p{run},{};", level + f64::from(repetition * 3 % 10) / 1e4);
        }
    }
    rows
}

#[test]
fn repetitions_inside_a_process_are_one_sample() {
    let (old, new) = (processes(&[1.0, 1.1, 0.92]), processes(&[1.12, 0.99, 1.09]));
    let options = "--format jsonl --tolerance 3";
    let run = diff(options, "case,run_id,time_ms", &old, &new).refuses("looks worse");
    assert_eq!(run.rows("verdict old_samples old_repetitions needs_samples"), ["undecided 3 30 true"]);
    diff(options, "case,other,time_ms", &old, &new).exits(1);
    diff(options, "case,run_id,time_ms", &old, &processes(&[2.0, 2.1, 1.9])).exits(1);
}

#[test]
fn one_process_is_judged_with_a_warning() {
    let run = |old: &[f64], new: &[f64]| {
        diff("--format jsonl", "case,run_id,time_ms", &processes(old), &processes(new))
    };
    let alone = run(&[1.0], &[1.2]).exits(1).says("cannot show how much two processes differ");
    assert_eq!(alone.rows("verdict new_samples one_process"), ["regressed 10 true"]);
    let against_several =
        run(&[1.0, 1.15, 0.85, 1.1], &[1.2]).refuses("looks worse").says("one process on one side");
    assert_eq!(against_several.rows("verdict new_samples new_repetitions"), ["undecided 1 10"]);
    run(&[1.0], &[2.0, 2.02, 1.98, 2.01]).exits(1);
}

#[test]
fn a_sample_that_is_read_twice_counts_once() {
    let count = |header: &str, rows: &str, copy: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("d/run.csv", format!("{header}\n{}\n", rows.replace(';', "\n")));
        let run = sandbox.sh(&format!("cd d; {copy}; perf-diff --format jsonl . run.csv")).ok();
        run.rows("old_samples").concat()
    };
    let (plain, with_runs) = ("case,time_ms", "case,run_id,time_ms");
    assert_eq!(count(with_runs, "a,x,1;a,x,1;a,x,2", "cp run.csv copy.csv"), "3");
    assert_eq!(count(with_runs, "a,x,1;a,x,2", "sed s/x,2/x,3/ run.csv >later.csv"), "3");
    assert_eq!(count(with_runs, "a,x,1;a,y,1", "cut -d, -f1,3 run.csv >run.txt"), "2");
    assert_eq!(count(plain, "a,1;a,1", "csv-merge --to jsonl run.csv >run.jsonl"), "2");
    assert_eq!(count(plain, "a,1;a,1.1;a,1.2", "(cat run.csv; echo a,1.1) >all.csv"), "4");
    assert_eq!(count(plain, "a,1.234567", "cp run.csv copy.csv"), "1");
    // Honest runs can give equal values.
    assert_eq!(count(plain, "a,1;a,1", "cp run.csv again.csv; cp run.csv run.1; cp run.csv run.2"), "8");
    assert_eq!(count(with_runs, "a,x,1.234567", "sed s/x/y/ run.csv >run.txt"), "2");
}

#[test]
fn the_folder_of_a_gate_can_be_a_side() {
    let sandbox = Sandbox::new();
    sandbox
        .script("old/bin/bench", "echo 'BenchmarkA 1 1000 ns/op'")
        .script("new/bin/bench", "echo 'BenchmarkA 1 1001 ns/op'");
    sandbox.sh("echo bench | perf-gate --devices cpu --old old --new new --samples 2 --out out").ok();
    let run = sandbox.sh("perf-diff --format jsonl out out/new.jsonl").ok();
    assert_eq!(run.rows("old_samples change_pct"), ["2 0"]);
    sandbox.sh("perf-diff out/samples.jsonl out/new.jsonl").refuses("several builds, such as old and new");
}

#[test]
fn device_models_are_never_pooled() {
    let run = |old: &str, new: &str| diff("--format jsonl", "case,host,device_name,time_ms", old, new);
    let on = |host: &str, fast: &str, slow: &str| {
        samples(&format!("a,{host},H100"), fast) + &samples(&format!("a,{host},T4"), slow)
    };
    let (slow, slower) = ("10 10.1 9.9 10", "12 12.1 11.9 12");
    let old = on("runner-1", STEADY, slow);
    let verdicts = |new: String| run(&old, &new).exits(1).rows("device_name verdict");
    assert_eq!(verdicts(on("runner-2", STEADY, slower)), ["T4 regressed", "H100 same"]);
    assert!(verdicts(on("runner-2", SLOWER, slower)).iter().all(|row| row.ends_with("regressed")));
    run("a,,H100,1;a,,T4,10", "a,,T4,11;a,,H100,1.1").ok();
    run("a,,H100,1;a,,T4,10", "a,,T4,10;a,,H100,1.11").exits(1);

    let fewer = run(&old, &samples("a,runner-1,T4", slow)).ok().says("on H100 only in OLD");
    assert_eq!(fewer.rows("verdict old_samples"), ["same 4"]);
    run("a,,H100,1", "a,,T4,10").refuses("OLD ran on H100 and NEW on T4");
    run(&old, "a,,,1").refuses("NEW on an unnamed device");
}

#[test]
fn slow_tails_and_outliers_are_shown() {
    let side = |tail: f64| -> String {
        let time = |index: u32| {
            (if index % 10 < 3 { tail } else { 1.0 }) * (1.0 + f64::from(index * 7 % 11) / 300.0)
        };
        (0..30).map(|index| format!("a,{};", time(index))).collect()
    };
    diff("", "case,time_ms", &side(1.0), &side(10.0)).exits(1).shows("slow tail: 9 of 30");
    let outlier = times(&samples("a", "1.00 1.01 0.99 9.00 1.02 0.98"), &samples("a", STEADY)).ok();
    assert_eq!(outlier.rows("outliers notes"), ["1 set aside as outliers: 9.000 ms in OLD"]);
    let rows = processes(&[1.0, 1.01, 0.99]);
    diff("--format jsonl", "case,run_id,time_ms", &rows, &format!("{rows}a,p1,30"))
        .ok()
        .shows("worst repetition of a process: 30.00 ms in NEW");
}

#[test]
fn an_undecided_case_says_what_to_do() {
    let (old, new) = (samples("a,x", "1 1.2 0.9"), samples("a,x", "1.1 1.3 1"));
    let steady = samples("a,y", STEADY);
    let run = |options: &str| {
        diff(options, "case,part,time_ms", &(old.clone() + &steady), &(new.clone() + &steady))
    };
    run("").ok().shows("more samples");
    assert_eq!(run("--format jsonl").rows("part needs_samples"), ["x true", "y -"]);
    assert_eq!(run("--format jsonl --waive x").rows("part needs_samples"), ["x -", "y -"]);
    diff("--tolerance 0.1", "case,time_ms", &samples("a", "1 2 0.5"), &samples("a", "0.5 1 2"))
        .shows("noise is too large");
}

/// 200 cases with five samples each, which are up to 17 % off `level`.
fn noisy_suite(level: f64, mut seed: u64) -> String {
    let mut rows = String::new();
    for index in 0..1000 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let noise = (seed >> 40) as f64 / f64::from(1 << 24) - 0.5;
        rows += &format!("c{},{:.4};", index / 5, level * (0.34 * noise).exp());
    }
    rows
}

#[test]
fn a_slowdown_of_the_whole_suite_fails() {
    let run = |options: &str, level: f64| {
        let options = format!("--format jsonl --tolerance 2 {options}");
        diff(&options, "case,time_ms", &noisy_suite(1.0, 1), &noisy_suite(level, 2))
    };
    let rows = run("", 1.04).exits(1).rows("case verdict suite_verdict cases");
    assert_eq!(rows.last().unwrap(), "the whole suite regressed - 200");
    assert!(
        rows[..200].iter().all(|row| row.ends_with(" regressed -") && row.matches("regressed").count() == 1)
    );
    assert_eq!(run("--pass-on-undecided", 1.0).ok().records().len(), 200);
    run("--waive 'c*'", 1.04).ok();
    let rates = diff("--metric qps --tolerance 2", "case,qps", &noisy_suite(1.04, 2), &noisy_suite(1.0, 1));
    rates.exits(1);
}

#[test]
fn a_waived_case_does_not_fail_the_suite() {
    let side = |third: &str| samples("a", STEADY) + &samples("b", STEADY) + &samples("c", third);
    let run = diff("--format jsonl --waive c", "case,time_ms", &side(STEADY), &side("9 9.1 8.9 9")).ok();
    assert_eq!(run.rows("case suite_verdict"), ["c -", "a same", "b same"]);
}

#[test]
fn a_time_of_zero_measured_nothing() {
    for (old, new) in [("a,1", "a,0"), ("a,0", "a,0"), ("a,0;a,0", "a,0;a,0"), ("a,1;a,1", "a,1;a,0;a,1")] {
        assert_eq!(times(old, new).exits(1).rows("verdict"), ["failed"], "{old} to {new}");
        diff("--format test-perf", "case,time_ms", old, new).exits(1).shows("the time is 0");
    }
    diff("--metric latency_us", "case,latency_us", "a,1", "a,0").exits(1);
    times("a,0;b,1", "a,1;b,1").refuses("a: cannot tell: the time is 0 in OLD");
    times("a,0;a,1;a,1", "a,1;a,1").ok().shows("set aside for a time of 0: 1 in OLD");
}

#[test]
fn disturbed_samples_are_set_aside_and_never_decide() {
    let clean = samples("a,", STEADY) + "b,,1;";
    let run = |options: &str, new: &str| diff(options, "case,disturbed,time_ms", &clean, new);
    let busy = samples("a,another process", "3 3 3 3 3 3 3");
    let some = run("--format jsonl", &(busy.clone() + &clean))
        .ok()
        .shows("7 of 13 samples in NEW (another process)");
    assert!(some.rows("case verdict disturbed_samples").contains(&"a same 7".into()));

    let all = busy.clone() + "b,false,1";
    for options in ["--format jsonl", "--format jsonl --fail-on-undecided"] {
        let run = run(options, &all).refuses("cannot tell");
        assert_eq!(run.rows("verdict cannot_tell needs_samples"), ["undecided true true", "same - -"]);
    }
    run("--undecided", &all).ok().prints("a\n");
    run("--waive a", &all).ok();
    run("", &(busy.clone() + "b,,2")).exits(1);
    diff("--undecided", "case,disturbed,time_ms", &busy, &clean).ok().prints("a\n");
    diff("", "case,disturbed,time_ms", &busy, &clean).refuses("every sample in OLD was disturbed");
}
