//! Gating a traced job, and saying why it changed.

#[path = "../../benches/timeline/recording.rs"]
mod recording;
#[path = "../../benches/timeline/zoo.rs"]
mod zoo;

use records::{Record, field};
use trace::{Activity, Geometry, Memory, Resources, Timeline, What};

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
        .shows("c (in place of b)")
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
fn a_kernel_that_loses_next_to_nothing_of_its_job_is_not_blamed() {
    compare("", "big/1=99x10 k/1=0.001x10", "big/1=99x10 k/1=0.0011x10").ok();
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

#[test]
fn a_kernel_whose_grid_changed_is_the_same_kernel() {
    compare("", "big/1=99x10 k/32=1x10", "big/1=99x10 k/16=1x10").ok();
    compare("", "big/1=99x10 k/32=0.1x10", "big/1=99x10 k/16=0.3x10")
        .exits(1)
        .shows("`k` takes 3.0 times as long");
    compare("", "big/1=99x10 k/8=0.1x10 k/4=0.1x10", "big/1=99x10 k/2=0.2x10 k/1=0.2x10").exits(1);
}

fn json_lines(records: impl IntoIterator<Item = Record>) -> String {
    let mut text = Vec::new();
    for record in records {
        records::write_json(&mut text, record.iter()).unwrap();
    }
    String::from_utf8(text).unwrap()
}

#[test]
fn each_change_of_the_zoo_gets_its_verdict_its_size_and_its_cause() {
    let Some(timelines) = data("timelines") else { return };
    let sandbox = Sandbox::new();
    for (name, verdict, words) in zoo::CHANGES {
        let runs = zoo::runs(&timelines, name);
        for (file, side) in ["old", "new"].into_iter().zip(&runs) {
            sandbox.write(file, json_lines(side.iter().flat_map(|run| run.records(name, 1.0))));
        }
        let run = sandbox
            .sh("perf-diff --tolerance 1 --format jsonl old new")
            .exits((verdict == "regressed").into());
        let rows = crate::support::json_lines(&run.stdout);
        let job = rows.iter().find(|row| row["part"] == "job").unwrap();
        let cause = job["cause"].as_str().unwrap_or_default();
        assert_eq!(job["verdict"], verdict, "{name}");
        assert!(cause.contains(words) && cause.is_empty() == words.is_empty(), "{job}");
        assert!(zoo::has_right_size(job["change_pct"].as_f64().unwrap(), zoo::own_change(&runs)), "{job}");
    }
}

/// One run of a job whose `steps` each have an idle gap and then these kernels or copies. Times are in microseconds.
fn timed_run(id: &str, steps: u64, gap: f64, work: &[(&str, f64)]) -> String {
    let (mut timeline, mut now) = (Timeline::default(), 1000);
    for _ in 0..steps {
        now += (1e3 * gap) as u64;
        for &(name, time) in work {
            let what = match name {
                "copy" => What::Copy { from: Memory::Device, to: Memory::Device, bytes: Some(64) },
                _ => What::kernel(name, Some(Geometry { grid: [1; 3], block: [1; 3] }), Resources::default()),
            };
            let end_ns = now + (1e3 * time) as u64;
            timeline.add(Activity {
                what,
                process: 0,
                device: 0,
                stream: 0,
                start_ns: now,
                end_ns,
                is_in_graph: None,
            });
            now = end_ns;
        }
    }
    let mut run = Record::default();
    run.set_text(field::CASE, "loop");
    run.set_text(field::RUN_ID, id);
    json_lines(timeline.records(&run, None))
}

/// Writes five runs of a side. `run_of` gets the run's id, and a deviation from -2 to 2.
fn write_side(sandbox: &Sandbox, side: &str, run_of: impl Fn(&str, f64) -> String) {
    let runs = [0.0, 2.0, -2.0, 1.0, -1.0].map(|deviation| run_of(&format!("{side}{deviation}"), deviation));
    sandbox.write(side, runs.concat());
}

/// Two sides, each with its gap and its work. The gaps differ by `noise` percent from run to run.
fn timed_sides(noise: f64, old: (f64, &[(&str, f64)]), new: (f64, &[(&str, f64)])) -> Sandbox {
    let sandbox = Sandbox::new();
    for (side, (gap, work)) in [("old", old), ("new", new)] {
        write_side(&sandbox, side, |id, deviation| {
            timed_run(id, 50, gap * (1.0 + deviation * noise / 100.0), work)
        });
    }
    sandbox
}

const GATE: &str = "perf-diff --tolerance 1 old new";

#[test]
fn one_slowdown_counts_once() {
    let sandbox = timed_sides(1.0, (10.0, &[("a", 100.0)]), (10.0, &[("a", 150.0)]));
    sandbox.sh(GATE).exits(1).shows("loop [job]").shows("FAILED: 1 regressed\n");
}

#[test]
fn a_job_that_is_shown_to_be_faster_passes_with_a_slower_kernel() {
    timed_sides(1.0, (100.0, &[("a", 100.0)]), (10.0, &[("a", 120.0)]))
        .sh(GATE)
        .ok()
        .shows("PASSED: 1 improved");
}

#[test]
fn a_job_that_waits_for_a_noisy_host_passes_and_says_how_closely_it_was_judged() {
    let run = timed_sides(3.0, (900.0, &[("a", 100.0)]), (925.0, &[("a", 100.0)])).sh(GATE).ok();
    run.shows("the GPU is idle for 90 % of this job, so only a slowdown beyond").shows("PASSED: 1 same");
}

#[test]
fn a_noisy_host_does_not_hide_more_busy_time() {
    let sandbox = timed_sides(3.0, (900.0, &[("a", 100.0)]), (900.0, &[("a", 100.0), ("copy", 3.0)]));
    sandbox.sh(GATE).exits(1).shows("loop [busy]").shows("the copy on the device is new");
}

#[test]
fn a_quiet_host_is_held_to_the_tolerance() {
    timed_sides(0.1, (900.0, &[("a", 100.0)]), (925.0, &[("a", 100.0)])).sh(GATE).exits(1).shows("now idles");
}

#[test]
fn under_a_harness_the_time_of_a_step_decides() {
    let sandbox = Sandbox::new();
    let write = |side: &str, steps: f64, gap: f64| {
        write_side(&sandbox, side, |id, deviation| {
            timed_run(id, (steps + deviation) as u64, gap, &[("a", 100.0)])
        });
    };
    write("old", 200.0, 0.0);
    write("new", 100.0, 100.0);
    sandbox.sh(GATE).exits(1).shows("launch counts vary").shows("before each `a`");
    write("new", 203.0, 0.0);
    sandbox.sh(GATE).ok();
}

/// A number of steps, and the gap and the work of each.
type Steps<'a> = (f64, f64, &'a [(&'a str, f64)]);

/// Gates two sides under a harness. `spread` scales how their numbers of steps vary.
fn harness_sides(spread: f64, sides: [Steps<'_>; 2]) -> Run {
    let sandbox = Sandbox::new();
    for (side, (steps, gap, work)) in ["old", "new"].into_iter().zip(sides) {
        write_side(&sandbox, side, |id, deviation| {
            timed_run(id, (steps + spread * deviation) as u64, gap, work)
        });
    }
    sandbox.sh(GATE)
}

const STEP: [(&str, f64); 2] = [("a", 100.0), ("b", 50.0)];

#[test]
fn under_a_harness_a_kernel_that_joins_the_step_counts_in_full() {
    for (name, cause) in [("a", "`a` runs more often (100 to 200 times)"), ("c", "`c` is new")] {
        let longer = [STEP[0], STEP[1], (name, 100.0)];
        harness_sides(1.0, [(100.0, 0.0, &STEP), (60.0, 0.0, &longer)])
            .exits(1)
            .shows("+66.67%")
            .shows(cause);
    }
}

#[test]
fn under_a_harness_a_stall_that_is_gone_is_no_more_work() {
    harness_sides(1.0, [(60.0, 100.0, &STEP), (100.0, 0.0, &STEP)]).ok().shows("1 improved");
}

#[test]
fn always_as_many_fewer_steps_in_the_same_time_do_not_pass() {
    let run = harness_sides(0.0, [(100.0, 0.0, &STEP), (60.0, 100.0, &STEP)]);
    run.shows("NEW runs 60 steps in the time of OLD's 100").shows("CANNOT TELL");
}

#[test]
fn a_kernel_that_is_start_up_on_one_side_only_counts_on_both() {
    let gate = |old: f64, new: f64| {
        let work = |first: f64| [vec![("first", first); 8], STEP.repeat(100)].concat();
        harness_sides(0.0, [(1.0, 0.0, &work(old)), (1.0, 0.0, &work(new))])
    };
    gate(900.0, 1000.0).exits(1).shows("+3.60%").shows("`first` takes 11.1 % longer");
    gate(200.0, 900.0).ok().shows("`first` went from 1.6 ms to 7.2 ms, but was left out as start-up");
}

#[test]
fn against_a_stored_trace_without_a_job_the_sum_of_the_kernels_decides() {
    let gate = |new: &[(&str, f64)]| {
        let sandbox = timed_sides(1.0, (10.0, &[("a", 100.0)]), (50.0, new));
        sandbox.sh(r#"grep -Ev '"part":"(job|busy)"' old > stored; perf-diff --tolerance 1 stored new"#)
    };
    gate(&[("a", 100.0), ("copy", 50.0)])
        .ok()
        .shows("idle time and copies were not judged")
        .shows("PASSED: 1 same\n");
    gate(&[("a", 110.0)]).exits(1).shows("FAILED: 1 regressed\n");
}

#[test]
fn peak_memory_is_always_shown_and_gates_as_a_metric() {
    let sandbox = timed_sides(0.1, (10.0, &[("a", 100.0)]), (10.0, &[("a", 100.0)]));
    sandbox.sh(r#"sed -i 's/"part":"job"/&,"peak_device_mib":512/' old new; sed -i 's/_mib":512/_mib":2048/' new"#).ok();
    sandbox.sh(GATE).ok().shows("the peak of device memory went from 512 MiB to 2 GiB");
    let run =
        sandbox.sh("perf-diff --metric peak_device_mib old new").exits(1).shows("FAILED: 1 regressed\n");
    assert_eq!(run.stderr, "");
}

#[test]
fn a_history_counts_a_step_once() {
    let sandbox = Sandbox::new();
    for commit in 1..=12 {
        let time = if commit < 7 { 100.0 } else { 150.0 };
        sandbox
            .write(&format!("runs/{commit}.jsonl"), timed_run(&commit.to_string(), 50, 10.0, &[("a", time)]));
    }
    let mut rows = sandbox.sh("perf-diff --history --format jsonl runs").exits(1).rows("part commit");
    rows.sort();
    assert_eq!(rows, ["a <<<1x1x1, 1x1x1>>> 7", "job 7"]);
}
