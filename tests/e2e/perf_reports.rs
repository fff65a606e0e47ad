//! perf-diff's reports and its history, and what becomes of a report that cannot be written.

use expect_test::expect_file;

use crate::support::{ROOT, Run, Sandbox, data};

const NAME: &str = "a|b<T> & <script>";

fn two_runs() -> Sandbox {
    let sandbox = Sandbox::new();
    let file = |slow: f64| {
        let rows = |noise: f64| {
            format!(
                "steady,{noise}\n{NAME},{}\n{},{}\n",
                slow * noise,
                "-n 1 ".repeat(40),
                slow.sqrt() * noise
            )
        };
        format!("case,time_ms\n{}", [1.0, 1.01, 0.99, 1.02].map(rows).concat())
    };
    sandbox.write("old", file(1.0)).write("new", file(2.0));
    sandbox
}

/// Each format, and the extension of its golden files. A history has the first four.
const FORMATS: [(&str, &str); 6] = [
    ("table", "txt"),
    ("markdown", "md"),
    ("html", "html"),
    ("jsonl", "jsonl"),
    ("junit", "xml"),
    ("test-perf", "test-perf"),
];

/// Holds the reports on the inputs in `folder` against the golden files there. `UPDATE_EXPECT=1` rewrites those.
fn matches_golden_files(folder: &str, options: &str, formats: &[(&str, &str)]) {
    let folder = format!("{ROOT}/tests/fixtures/perf-diff/{folder}");
    for (format, extension) in formats {
        let run = Sandbox::new().sh(&format!("cd '{folder}' && perf-diff --format {format} {options}"));
        expect_file![format!("{folder}/report.{extension}")].assert_eq(&run.exits(1).stdout);
    }
}

#[test]
fn the_reports_of_a_comparison_are_as_recorded() {
    matches_golden_files("comparison", "--waive flaky old.csv new.csv", &FORMATS);
}

#[test]
fn the_reports_of_a_trace_are_as_recorded() {
    matches_golden_files("trace", "--tolerance 3 old.csv new.csv", &FORMATS);
}

#[test]
fn the_causes_in_timelines_are_as_recorded() {
    matches_golden_files("timeline", "--tolerance 1 old.jsonl new.jsonl", &FORMATS);
}

#[test]
fn the_reports_of_a_history_are_as_recorded() {
    matches_golden_files("history", "--history --order given commits.csv", &FORMATS[..4]);
}

#[test]
fn every_report_says_what_was_compared() {
    let sandbox = Sandbox::new();
    for (name, commit) in [("old", "a".repeat(40)), ("new", "v2".into())] {
        sandbox.write(
            name,
            format!("case,score,commit,device_name,started\nk,1,{commit},H100,2026-11-02T13:05:09Z\n"),
        );
    }
    for format in ["table", "markdown", "junit", "html"] {
        sandbox
            .sh(&format!(
                "perf-diff --metric score --better lower --label old=main --format {format} old new"
            ))
            .ok()
            .shows("main, commit aaaaaaaaaaaa, on H100, measured 2026-11-02 13:05 UTC")
            .shows("new, commit v2")
            .shows("lower is better");
    }
}

#[test]
fn a_strip_of_samples_makes_a_small_change_look_small() {
    let sandbox = Sandbox::new();
    sandbox.write("old", "case,time_ms\na,1000\n").write("new", "case,time_ms\na,1004\n");
    let page = sandbox.sh("perf-diff --format html --tolerance 1 old new").ok().stdout;
    let strip = page.split("class=\"strip\"").nth(1).unwrap();
    let dots: Vec<f64> =
        strip.split("cx=\"").skip(1).map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect();
    assert!(dots.len() == 2 && (1.0..10.0).contains(&(dots[1] - dots[0])), "{dots:?}");
}

#[test]
fn names_stay_text_in_every_report() {
    let sandbox = two_runs();
    let escaped = "a|b&lt;T&gt; &amp; &lt;script&gt;";
    sandbox.sh("perf-diff --format markdown old new").exits(1).shows("| `a\\|b<T> & <script>` |");
    let page = sandbox.sh("perf-diff --format html old new").exits(1).shows(escaped).shows("<svg").stdout;
    assert!(!page.contains("<script") && !page.contains("http"));
    sandbox.sh("perf-diff --format junit -o r.xml old new").exits(1);
    if sandbox.has("xmllint", "xmllint --version") {
        sandbox.sh("xmllint --xpath 'string(//testcase[failure]/@name)' r.xml").ok().shows(NAME);
        sandbox.sh("xmllint --xpath 'count(//failure) = //testsuite/@failures' r.xml").ok().shows("true");
    }
}

#[test]
fn commits_and_warnings_stay_text_in_a_history_page() {
    let sandbox = Sandbox::new();
    let rows: String = (1..=8).map(|commit| format!("<i>{commit},{NAME},{},<u>\n", 1 + commit / 5)).collect();
    sandbox.write("runs", format!("commit,case,time_ms,warning\n{rows}"));
    let run = sandbox.sh("perf-diff --history --format html runs").exits(1);
    let page = run.shows(">&lt;i&gt;5</td>").shows("Warning: &lt;u&gt;").stdout;
    assert!(!page.contains("<script") && !page.contains("<i>") && !page.contains("<u>"));
}

#[test]
fn a_format_without_a_history_is_refused_before_any_input_is_read() {
    for format in ["junit", "test-perf"] {
        let run = Sandbox::new().sh(&format!("perf-diff --history --format {format} absent"));
        run.refuses("--history reports as table").prints("");
    }
}

/// Options that give a failing report in each format, for the files of `slow_runs`.
const FAILING_REPORTS: [&str; 10] = [
    "--format table fast slow",
    "--format jsonl fast slow",
    "--format markdown fast slow",
    "--format junit fast slow",
    "--format html fast slow",
    "--format test-perf fast slow",
    "--history --format table commits",
    "--history --format jsonl commits",
    "--history --format markdown commits",
    "--history --format html commits",
];

/// The names of the cases are so long that every report overflows the program's output buffer.
fn slow_runs() -> Sandbox {
    let rows = |commit: u32, time: u32| -> String {
        (0..40).map(|case| format!("{commit},{case}{},{time}\n", "x".repeat(2000))).collect()
    };
    let commits: String = (1..=8).map(|commit| rows(commit, 1 + commit / 5)).collect();
    let sandbox = Sandbox::new();
    for (name, rows) in [("fast", rows(1, 1)), ("slow", rows(2, 2)), ("commits", commits)] {
        sandbox.write(name, format!("commit,case,time_ms\n{rows}"));
    }
    sandbox
}

/// Opens descriptor 4 on a pipe, and waits until its reader has left.
const CLOSED_PIPE: &str = "exec 4> >(true); wait $!";

fn into_closed_pipe(sandbox: &Sandbox, command: &str) -> Run {
    sandbox.sh(&format!("{CLOSED_PIPE}; {command} >&4"))
}

#[test]
fn the_verdict_outlasts_a_closed_pipe() {
    let sandbox = slow_runs();
    for options in FAILING_REPORTS {
        assert_eq!(into_closed_pipe(&sandbox, &format!("perf-diff {options}")).exits(1).stderr, "");
    }
    into_closed_pipe(&sandbox, "perf-diff fast fast").ok();
    // A short report meets the closed pipe only when it is flushed.
    into_closed_pipe(&two_runs(), "perf-diff old new").exits(1);
}

#[test]
fn a_full_disk_is_exit_2_and_leaves_the_earlier_report() {
    let sandbox = slow_runs();
    sandbox.write("out/report", "earlier");
    for options in FAILING_REPORTS {
        sandbox.sh(&format!("perf-diff {options} > /dev/full")).refuses("cannot write");
        // A limit on the size of files makes a write fail halfway, as a full disk does.
        let limited = format!("trap '' XFSZ; ulimit -f 8; perf-diff -o out/report {options}");
        sandbox.sh(&limited).refuses("cannot write out/report");
        sandbox.sh("ls -A out; cat out/report").ok().prints("report\nearlier");
    }
    sandbox.sh("perf-diff fast fast > /dev/full").refuses("cannot write");
}

#[test]
fn a_folder_that_cannot_be_written_is_exit_2() {
    let sandbox = two_runs();
    for path in ["absent/report", "old/report"] {
        for inputs in ["old old", "old new", "--history old old new new"] {
            let run = sandbox.sh(&format!("perf-diff -o {path} {inputs}"));
            run.refuses(&format!("cannot write {path}"));
        }
    }
}

#[test]
fn a_closed_pipe_hides_no_trouble_with_the_reports_of_a_search() {
    let sandbox = Sandbox::new();
    sandbox.write("space.csv", "X\n1\n2\n").script("bin/measure", r#"echo '{"time_ms": 1}'"#);
    sandbox.script("bin/crash", "exit 1");
    let search = |options: &str| {
        sandbox.sh(&format!("{CLOSED_PIPE}; tune-search space.csv --html /dev/fd/4 {options}"))
    };
    search("--best /dev/full -- measure").refuses("cannot write /dev/full");
    search("-- crash").exits(1).says("no winner");
}

#[test]
fn history_names_the_commit_of_a_step_and_not_of_an_outlier() {
    let sandbox = Sandbox::new();
    for commit in 1..=20 {
        let noise = 1.0 + f64::from(commit * 7 % 5) / 200.0;
        let (step, spike) = (if commit >= 12 { 1.3 } else { 1.0 }, if commit == 6 { 2.0 } else { 1.0 });
        sandbox.write(
            &format!("runs/c{commit}.csv"),
            format!("case,time_ms\nstep,{}\nspike,{}\n", noise * step, noise * spike),
        );
    }
    let run = sandbox.sh("perf-diff --history --format jsonl runs").exits(1);
    assert_eq!(run.rows("case verdict previous_commit commit"), ["step regressed c11 c12"]);
    sandbox.sh("perf-diff --history --format html runs").exits(1).shows("<svg").shows("c12");
    sandbox.sh("perf-diff --history runs/c?.csv").ok();
}

#[test]
fn history_of_real_series() {
    let (Some(_), Some(_)) = (data("other-bench/history"), data("noise")) else { return };
    let sandbox = Sandbox::new();
    let history = "perf-diff --history --format jsonl --tolerance 5 --commit-column";
    let mut commits = sandbox
        .sh(&format!(
            "{history} index --metric value --better lower $DATA/other-bench/history/tigerbeetle.csv"
        ))
        .rows("commit");
    commits.sort();
    assert_eq!(commits, ["15", "71"]);
    for card in ["a", "b"] {
        sandbox.sh(&format!("gzip -dc $DATA/noise/h100-card-{card}.csv.gz > runs.csv")).ok();
        let verdicts = sandbox.sh(&format!("{history} run runs.csv")).ok().rows("verdict");
        assert!(!verdicts.contains(&"regressed".into()));
        let triple = "awk -F, -v OFS=, 'NR == 2 {c = $2} $2 == c && $1 == 60 {$NF *= 3} 1' runs.csv";
        sandbox.sh(&format!("{triple} | {history} run -")).exits(1);
        let plant = "awk -F, -v OFS=, 'NR == 2 {c = $2} $2 == c && $1 >= 31 {$NF *= 1.4} 1' runs.csv";
        assert_eq!(
            sandbox.sh(&format!("{plant} | {history} run -")).exits(1).rows("verdict commit")[0],
            "regressed 31"
        );
    }
}

#[test]
fn history_does_not_pass_a_newest_commit_that_lacks_results() {
    let sandbox = Sandbox::new();
    let commit =
        |name: u32, rows: &str| sandbox.write(&format!("runs/{name}.csv"), format!("case,time_ms\n{rows}"));
    let history = || sandbox.sh("perf-diff --history --format jsonl runs");
    for name in 1..=4 {
        commit(name, "a/iterations:1,1\nb,1\n");
    }
    commit(5, "");
    history().refuses("5.csv: the newest commit has no record");
    commit(6, "a/iterations:2,1\n");
    assert_eq!(history().exits(1).says("5.csv has no record").rows("case verdict commit"), ["b missing 6"]);
    commit(7, "a/iterations:2,1\n");
    history().ok();
    sandbox.write("table", "commit,benchmark,time_ms\n1,a,1\n1,b,9\n");
    sandbox.sh("perf-diff --history table").refuses("table:3: a commit has several rows");
    sandbox.write("moved", "commit,time_ms,device_name\n1,1,A\n2,1,A\n3,1,B\n4,1,B\n");
    sandbox.sh("perf-diff --history moved").refuses("any one device model").says("different devices");
}

#[test]
fn history_forgets_the_regression_of_a_retired_case() {
    let sandbox = Sandbox::new();
    let commit = |name: u32, gone: &str| {
        sandbox.write(&format!("runs/{name}.csv"), format!("case,time_ms\nkept,1\n{gone}"))
    };
    let history = || sandbox.sh("perf-diff --history --format jsonl runs");
    for name in 1..=12 {
        commit(name, if name < 7 { "gone,1\n" } else { "gone,2\n" });
    }
    history().exits(1);
    for name in 13..=14 {
        commit(name, "");
    }
    assert_eq!(history().ok().rows("case verdict commit retired"), ["gone regressed 7 true"]);
    commit(15, "gone,2\n");
    history().exits(1);
}
