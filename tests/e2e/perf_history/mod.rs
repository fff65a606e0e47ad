//! The order of a history's commits, and the changes that take more than one commit.

mod nightly;

use crate::support::{Run, Sandbox};

/// Makes the repository `repo` with twelve commits of one date, and lists their hashes in `hashes`.
const REPOSITORY: &str = "git init -q repo && for n in $(seq 12); do GIT_COMMITTER_DATE=2026-01-01T00:00Z \
    git -C repo -c user.name=a -c user.email=a@b commit -q --allow-empty -m $n; done && git -C repo rev-list --reverse HEAD >hashes";

fn history(values: impl Iterator<Item = f64>) -> Run {
    let row = |(commit, value): (usize, f64)| {
        format!("r{commit},a,{}\n", value * (1.0 + (commit * 7 % 5) as f64 / 400.0))
    };
    let rows: String = values.enumerate().map(row).collect();
    Sandbox::new()
        .write("h", format!("commit,case,time_ms\n{rows}"))
        .sh("perf-diff --history --tolerance 5 --format jsonl h")
}

#[test]
fn hashes_are_ordered_by_dates_or_by_the_user_or_refused() {
    let sandbox = Sandbox::new();
    let hashes = ["f3a1abc", "c9d2abc", "e2c4abc", "b44eabc", "07bcabc", "4e55abc", "19feabc", "2c91abc"];
    for (day, hash) in hashes.iter().enumerate() {
        let time = if day < 4 { 100 } else { 130 };
        sandbox.write(
            &format!("dated/{hash}.csv"),
            format!("case,time_ms,date\nk,{time},2026-11-0{}\n", day + 1),
        );
        sandbox.write(&format!("bare/{hash}.csv"), format!("case,time_ms\nk,{time}\n"));
    }
    sandbox.sh("perf-diff --history dated").exits(1).shows("ordered by date").shows("07bcabc");
    sandbox.sh("perf-diff --history bare").refuses("came first");
    sandbox.sh("perf-diff --history bare/*").refuses("came first");
    sandbox.sh(&format!("perf-diff --history bare/{{{}}}.csv", hashes.join(","))).exits(1);
}

#[test]
fn the_order_of_rows_counts_only_if_the_user_says_so() {
    let sandbox = Sandbox::new();
    let rows = |names: [&str; 8]| -> String {
        names.iter().enumerate().map(|(index, name)| format!("{name},a,{}\n", 2 - index / 4)).collect()
    };
    sandbox.write(
        "numbered",
        format!("commit,case,time_ms\n{}", rows(["r10", "r9", "r8", "r7", "r1", "r2", "r3", "r4"])),
    );
    sandbox.sh("perf-diff --history numbered").exits(1);
    sandbox
        .write("words", format!("commit,case,time_ms\n{}", rows(["a", "b", "c", "d", "e", "f", "g", "h"])));
    sandbox.sh("perf-diff --history words").refuses("--order given");
    sandbox.sh("perf-diff --history --order given words").ok().shows("1 improved");
}

#[test]
fn git_orders_commits_and_counts_those_that_were_not_measured() {
    let sandbox = Sandbox::new();
    sandbox.sh(REPOSITORY).ok();
    let table =
        "(echo commit,case,time_ms; awk 'NR < 5 || NR > 7 {print $1 \",a,\" 1 + (NR > 7)}' hashes | sort) >h";
    let run = sandbox.sh(&format!("{table}; perf-diff --history --repo repo --format jsonl h")).exits(1);
    let hashes: Vec<String> = sandbox.read("hashes").lines().map(str::to_owned).collect();
    assert_eq!(
        run.rows("previous_commit commit commits_in_range"),
        [format!("{} {} 4", hashes[3], hashes[7])]
    );
    let range = format!("{:.12}..{:.12}", hashes[3], hashes[7]);
    sandbox.sh("cd repo; perf-diff --history ../h").exits(1).shows(&range).shows("in one of 4 commits");
}

#[test]
fn ramps_and_drifts_beyond_the_tolerance_are_regressions() {
    let ramp = history((0..60).map(|commit| 2_f64.powf(f64::from(commit - 40).clamp(0.0, 5.0) / 5.0)));
    assert_eq!(ramp.exits(1).rows("verdict shape previous_commit commit"), ["regressed ramp r40 r45"]);
    let drift = |percent: f64| history((0..60).map(|commit| 1.0 + f64::from(commit) * percent / 6000.0));
    assert_eq!(drift(12.0).exits(1).rows("verdict shape"), ["regressed drift"]);
    drift(3.0).ok().prints("");
}

#[test]
fn device_models_and_disturbed_samples_do_not_hide_a_step() {
    let sandbox = Sandbox::new();
    let rows = |commit: u32| format!("{commit},a,{},A,\n{commit},a,5,B,\n{commit},a,9,C,\n", 1 + commit / 5);
    let table =
        format!("commit,case,time_ms,device_name,disturbed\n{}", (1..=8).map(rows).collect::<String>());
    let run = sandbox.write("h", &table).sh("perf-diff --history --format jsonl h").exits(1);
    assert_eq!(run.rows("verdict commit device_name"), ["regressed 5 A"]);
    sandbox.write("h", "commit,time_ms,disturbed\n1,1,\n2,1,\n3,1,\n4,1,\n5,1,a neighbour\n");
    sandbox.sh("perf-diff --history h").refuses("only disturbed samples").shows("CANNOT TELL");
}

#[test]
fn a_slow_tail_and_a_kernel_under_a_harness_show_in_a_history() {
    let sandbox = Sandbox::new();
    let runs = |commit: u32| {
        (0..10).map(move |run| format!("{commit},a,{}\n", if commit > 4 && run < 3 { 10 } else { 1 }))
    };
    sandbox.write("h", format!("commit,case,time_ms\n{}", (1..=8).flat_map(runs).collect::<String>()));
    sandbox.sh("perf-diff --history h").exits(1);
    let launches =
        |commit: u32| format!("{commit},a,k,{},1000,{}\n", 1000 / (1 + commit / 5) + commit, 1 + commit / 5);
    sandbox.write(
        "h",
        format!(
            "commit,case,kernel,launches,total_ms,time_ms\n{}",
            (1..=8).map(launches).collect::<String>()
        ),
    );
    sandbox.sh("perf-diff --history h").exits(1);
}

#[test]
fn a_history_whose_newest_commit_looks_worse_does_not_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("h", "commit,time_ms\n1,1\n2,1.01\n3,1\n4,1.01\n5,1\n6,1.01\n7,1.5\n");
    sandbox.sh("perf-diff --history h").refuses("looks worse than its tolerance").shows("CANNOT TELL");
    sandbox.sh("perf-diff --history --pass-on-undecided h").ok().shows("undecided");
}

#[test]
fn a_change_of_device_model_is_no_step() {
    let table = "commit,time_ms,device_name\n1,1,H100\n2,1,H100\n3,1,H100\n4,2,A100\n5,2,A100\n6,2,A100\n";
    let run = Sandbox::new().write("h", table).sh("perf-diff --history --format jsonl h");
    assert_eq!(run.refuses("any one device model").rows("verdict"), ["undecided"]);
}
