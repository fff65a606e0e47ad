//! Accepted steps, renames, changes of machine, and the first night of a slowdown.

use super::REPOSITORY;
use crate::support::{Run, Sandbox, data};

const JUDGE: &str = "perf-diff --history --format jsonl --accept accepted h";

/// Writes the history `h`, whose commits count from r1. Each stretch has its number of nights, a case, a time and
/// a host, in which `#` stands for the night.
fn nights(stretches: &[(usize, &str, f64, &str)]) -> Sandbox {
    let mut table = String::from("commit,case,time_ms,host\n");
    let all = stretches.iter().flat_map(|stretch| std::iter::repeat_n(stretch, stretch.0));
    for (night, (_, case, time, host)) in (1..).zip(all) {
        let time = time * (1.0 + f64::from(night * 7 % 5) / 400.0);
        table += &format!("r{night},{case},{time},{}\n", host.replace('#', &night.to_string()));
    }
    let sandbox = Sandbox::new();
    sandbox.write("h", table).write("accepted", "case,commit,reason\n");
    sandbox
}

fn accepting(sandbox: &Sandbox, rows: &str) -> Run {
    sandbox.write("accepted", format!("case,commit,reason,was\n{rows}\n")).sh(JUDGE)
}

/// The commit of each finding that fails, and its change in whole tens of percent.
fn failures(run: Run) -> Vec<String> {
    let records = run.exits(1).records();
    let failures = records.iter().filter(|record| record["fails"] == true);
    let tens = |record: &serde_json::Value| (record["change_pct"].as_f64().unwrap() / 10.0).round() * 10.0;
    failures.map(|record| format!("{} {}", record["commit"].as_str().unwrap(), tens(record))).collect()
}

#[test]
fn an_accepted_step_passes_with_its_reason() {
    for length in [1, 2, 8] {
        let sandbox = nights(&[(8, "gemm", 1.0, ""), (length, "gemm", 1.5, "")]);
        assert_eq!(accepting(&sandbox, "ge*,r9,safer,").ok().rows("commit accepted"), ["r9 safer"]);
    }
}

#[test]
fn a_later_step_fails_from_the_accepted_level() {
    for (accepted, later) in [(1, 1), (1, 6), (2, 1), (2, 6), (6, 1), (6, 6)] {
        let sandbox = nights(&[(8, "a", 1.0, ""), (accepted, "a", 1.5, ""), (later, "a", 3.3, "")]);
        assert_eq!(failures(accepting(&sandbox, "a,r9,safer,")), [format!("r{} 120", 9 + accepted)]);
    }
}

#[test]
fn an_accepted_step_does_not_cover_the_one_before_it() {
    let sandbox = nights(&[(8, "a", 1.0, ""), (1, "a", 1.5, ""), (6, "a", 3.0, "")]);
    assert_eq!(failures(accepting(&sandbox, "a,r10,safer,")), ["r9 50"]);
}

#[test]
fn a_later_step_is_undone_at_the_accepted_level() {
    let sandbox = nights(&[(6, "a", 1.0, ""), (6, "a", 1.5, ""), (6, "a", 3.0, ""), (6, "a", 1.5, "")]);
    accepting(&sandbox, "a,r7,safer,").ok();
}

#[test]
fn a_short_hash_may_name_a_commit_that_was_not_measured() {
    let sandbox = Sandbox::new();
    sandbox.sh(REPOSITORY).ok();
    sandbox
        .sh(r#"(echo commit,case,time_ms; awk 'NR < 5 || NR > 7 {print $1 ",a," 1 + (NR > 7)}' hashes) >h"#)
        .ok();
    let hashes = sandbox.read("hashes");
    for (line, status) in [(4, 1), (5, 0), (7, 0), (8, 0), (9, 1)] {
        let hash = hashes.lines().nth(line - 1).unwrap();
        sandbox.write("accepted", format!("case,commit,reason\na,{hash:.8},safer\n"));
        sandbox.sh(&format!("{JUDGE} --repo repo")).exits(status);
    }
}

#[test]
fn a_slowdown_shows_across_renames_until_it_is_accepted() {
    let sandbox = nights(&[(4, "sort/8", 1.0, ""), (4, "radix/8", 1.0, ""), (3, "u32/8", 1.3, "")]);
    let renames = "radix/8,,renamed,sort/8\nu32/*,r9,renamed,radix/*";
    assert_eq!(accepting(&sandbox, renames).exits(1).rows("case verdict commit"), ["u32/8 regressed r9"]);
    accepting(&sandbox, &format!("{renames}\nu32/8,r9,stable now,")).ok();
}

#[test]
fn a_step_that_was_accepted_before_a_rename_stays_accepted() {
    let sandbox = nights(&[(8, "a", 1.0, ""), (4, "a", 1.5, ""), (4, "b", 1.5, "")]);
    accepting(&sandbox, "a,r9,safer,\nb,,renamed,a").ok();
}

#[test]
fn a_renamed_part_is_followed() {
    let sandbox = nights(&[(8, "bench,sort", 1.0, ""), (4, "bench,radix", 2.0, "")]);
    sandbox.sh("sed -i 1s/case/case,part/ h").ok();
    for row in ["radix,,renamed,sort", "bench [radix],,renamed,bench [sort]"] {
        assert_eq!(failures(accepting(&sandbox, row)), ["r9 100"]);
    }
}

#[test]
fn a_host_that_returns_is_held_to_its_own_level() {
    for other in [0.7, 2.0] {
        let sandbox = nights(&[(8, "a", 1.0, "x"), (4, "a", other, "y"), (6, "a", 1.5, "x")]);
        assert_eq!(failures(sandbox.sh(JUDGE)), ["r13 50"]);
    }
    nights(&[(8, "a", 1.0, "x"), (4, "a", 2.0, "y"), (6, "a", 1.0, "x")]).sh(JUDGE).ok();
}

#[test]
fn hosts_of_different_speed_hide_no_step_that_both_show() {
    let turn = |factor: f64| [(1, "a", 1.5 * factor, "y"), (1, "a", factor, "x")];
    let sandbox = nights(&[turn(1.0).repeat(4), turn(1.4).repeat(3)].concat());
    assert_eq!(failures(sandbox.sh(JUDGE)), ["r10 40"]);
}

#[test]
fn one_night_on_a_slower_host_is_no_noise() {
    let sandbox = nights(&[(8, "a", 1.0, "x"), (1, "a", 3.0, "y"), (8, "a", 1.0, "x"), (1, "a", 2.2, "x")]);
    assert_eq!(failures(sandbox.sh(JUDGE)), ["r18 120"]);
}

#[test]
fn a_bad_or_idle_row_is_named() {
    let sandbox = nights(&[(8, "a", 1.0, "")]);
    accepting(&sandbox, "a,r3,,").refuses("accepted:2: the row has no \"reason\"");
    accepting(&sandbox, "a,,safer,").refuses("accepted:2: the row has no \"commit\"");
    accepting(&sandbox, "a*,,renamed,b").refuses("accepted:2: a rename needs one *");
    accepting(&sandbox, "a,r3,safer,").ok().says("accepted:2: \"a\" matches no case that got worse at r3");
    accepting(&sandbox, "a,r99,safer,").ok().says("r99 is not in this history");
    accepting(&sandbox, "a,,renamed,b").ok().says("follows one named \"b\"");
    sandbox.sh(&format!("{JUDGE} -o accepted")).refuses("would overwrite the input accepted");
}

#[test]
fn a_case_that_was_not_tested_is_not_the_same() {
    let sandbox = nights(&[(8, "old", 1.0, ""), (2, "young", 1.3, "")]);
    assert_eq!(sandbox.sh(&format!("{JUDGE} --all")).ok().rows("case verdict"), ["young new", "old gone"]);
}

#[test]
fn a_new_host_or_driver_is_marked_and_not_blamed() {
    for (field, length) in [("host", 1), ("host", 8), ("driver", 1), ("driver", 8)] {
        let sandbox = nights(&[(8, "a", 1.0, "x"), (length, "a", 3.0, "y")]);
        let run = sandbox.sh(&format!("sed -i 1s/host/{field}/ h; {JUDGE}")).ok();
        assert_eq!(
            run.rows("verdict machine_change"),
            [format!("undecided the {field} changed from x to y")]
        );
    }
}

#[test]
fn a_faster_host_is_no_cure() {
    let sandbox = nights(&[(6, "a", 1.0, "x"), (6, "a", 1.5, "x"), (6, "a", 1.0, "y")]);
    assert_eq!(failures(sandbox.sh(JUDGE)), ["r7 50"]);
}

#[test]
fn a_fix_counts_on_a_slower_host() {
    nights(&[(6, "a", 1.0, "x"), (6, "a", 1.5, "x"), (6, "a", 3.0, "y"), (6, "a", 2.0, "y")]).sh(JUDGE).ok();
}

#[test]
fn a_step_on_the_night_after_a_new_host_is_blamed() {
    for time in [1.0, 1.5] {
        let sandbox = nights(&[(8, "a", 1.0, "x"), (1, "a", time, "y"), (6, "a", 2.0 * time, "y")]);
        assert_eq!(failures(sandbox.sh(JUDGE)), ["r10 100"]);
    }
}

#[test]
fn hosts_that_change_every_night_or_take_turns_hide_no_step() {
    let fresh = nights(&[(8, "a", 1.0, "job-#"), (8, "a", 1.5, "job-#")]);
    assert_eq!(failures(fresh.sh(JUDGE)), ["r9 50"]);
    let pool = nights(&[(4, "a", 1.0, "x"), (4, "a", 1.0, "y"), (4, "a", 1.5, "x"), (4, "a", 1.5, "y")]);
    assert_eq!(failures(pool.sh(JUDGE)), ["r9 50"]);
}

#[test]
fn a_clear_slowdown_fails_on_its_first_night() {
    assert_eq!(failures(nights(&[(8, "a", 1.0, ""), (1, "a", 3.0, "")]).sh(JUDGE)), ["r9 200"]);
    let sandbox = nights(&[(8, "a", 1.0, ""), (1, "a", 1.3, "")]);
    assert_eq!(failures(sandbox.sh(&format!("printf 'r9,a,1.31,\\nr9,a,1.32,\\n' >>h; {JUDGE}"))), ["r9 30"]);
}

#[test]
fn a_case_that_has_spiked_before_does_not_fail_on_one_night() {
    let sandbox = nights(&[(5, "a", 1.0, ""), (1, "a", 3.0, ""), (5, "a", 1.0, ""), (1, "a", 3.0, "")]);
    sandbox.sh(JUDGE).refuses("looks worse than its tolerance");
}

#[test]
fn a_tripled_newest_run_fails_in_real_noise() {
    let Some(_) = data("noise") else { return };
    let triple = "gzip -dc $DATA/noise/h100-card-a.csv.gz | awk -F, -v OFS=, 'NR == 2 {c = $2} $2 == c && $1 == 60 {$NF *= 3} 1'";
    let run =
        Sandbox::new().sh(&format!("{triple} | perf-diff --history --format jsonl --commit-column run -"));
    assert_eq!(run.exits(1).rows("verdict commit")[0], "regressed 60");
}

#[test]
fn a_slower_host_fails_no_case_in_real_noise() {
    let Some(_) = data("noise") else { return };
    let moved = r#"gzip -dc $DATA/noise/h100-card-a.csv.gz |
        awk -F, -v OFS=, 'NR > 1 && $1 > 30 {$NF *= 1.3} {print $0, (NR == 1 ? "host" : $1 > 30 ? "y" : "x")}'"#;
    let run =
        Sandbox::new().sh(&format!("{moved} | perf-diff --history --tolerance 5 --commit-column run -"));
    run.ok().shows("at 31 the host changed from x to y");
}
