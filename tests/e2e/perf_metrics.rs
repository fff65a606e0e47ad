//! What perf-diff compares: metrics, their directions, and the names of the sides.

use crate::perf_diff::{diff, samples, times};
use crate::support::Sandbox;

#[test]
fn a_name_gives_the_direction_or_the_metric_is_refused() {
    let halved = |name: &str, options: &str| {
        diff(&format!("--format jsonl --metric {name} {options}"), &format!("case,{name}"), "a,200", "a,100")
    };
    for name in ["busbw", "algbw", "tok/s", "fps", "speedup", "mfu"] {
        assert_eq!(halved(name, "").exits(1).rows("better"), ["higher"]);
    }
    for name in ["error_rate", "latency_p99", "time_per_token"] {
        assert_eq!(halved(name, "").ok().rows("verdict"), ["improved"]);
    }
    halved("score", "").refuses("whether a lower or a higher score is better").prints("");
    assert_eq!(halved("score", "--better lower").ok().stderr, "");
}

#[test]
fn a_clear_speed_up_is_improved() {
    let run = times(&samples("a", "1 1.1 0.9"), &samples("a", "0.5 0.56 0.46"));
    assert_eq!(run.ok().rows("verdict"), ["improved"]);
}

#[test]
fn several_metrics_have_their_own_tolerances_and_directions() {
    let run = |options: &str, new: &str| {
        diff(&format!("--format jsonl {options}"), "case,status,time_ms,score", "a,,1,100;b,,1,;c,,,5", new)
    };
    let new = "a,,1.05,80;b,,1,;c,,,5";
    let both = run("--metric time_ms:3 --metric score:25 --better higher", new).exits(1);
    assert_eq!(
        both.rows("case metric verdict tolerance_pct"),
        ["a time_ms regressed 3", "b time_ms same 3", "a score same 25", "c score same 25"]
    );
    run("--metric time_ms --metric score --better score=higher", new).exits(1);
    run("--metric time_ms --metric score --better lower", new).ok();
    let crashed =
        run("--metric score --metric time_ms --better higher", "a,,1,100;b,crashed,,;c,,,5").exits(1);
    assert_eq!(crashed.rows("case").iter().filter(|case| *case == "b").count(), 1);

    run("--metric time_ms --metric scroe", new).refuses("no column \"scroe\"");
    run("--metric time_ms --metric time_ms:3", new).refuses("twice");
    run("--metric time_ms --metric qps --better higher", new).refuses("--better COL=higher");
    run("--history --metric time_ms --metric score", new).refuses("takes one --metric");
}

#[test]
fn several_metrics_come_from_one_pipe_and_with_decimal_commas() {
    let sandbox = Sandbox::new();
    sandbox.write("old", "case;qps;energy_j\na;1,5;2,5\n");
    let run =
        sandbox.sh("sed s/2,5/3,5/ old | perf-diff --format jsonl --metric qps --metric energy_j old -");
    assert_eq!(run.exits(1).rows("metric change_pct"), ["energy_j 40", "qps 0"]);
}

#[test]
fn a_column_may_have_a_colon_in_its_name() {
    let run = |metric: &str| {
        diff(&format!("--format jsonl --metric {metric}"), "case,lat,lat:99,gpu:time", "a,1,1,1", "a,1,2,2")
    };
    assert_eq!(run("lat:99").exits(1).rows("metric tolerance_pct"), ["lat:99 10"]);
    assert_eq!(run("lat:99:150").ok().rows("metric tolerance_pct"), ["lat:99 150"]);
    assert_eq!(run("gpu:time").exits(1).rows("metric"), ["gpu:time"]);
}

#[test]
fn the_sides_have_labels_and_commits() {
    let run = |options: &str| diff(options, "case,commit,time_ms", "a,abc123,1", "a,def456,1");
    let named = run("--format jsonl --label 'new=my branch'").ok();
    assert_eq!(named.rows("old_label old_commit new_label new_commit"), ["old.csv abc123 my branch def456"]);
    run("--format html --label old=trunk").ok().shows("trunk");
    run("--label trunk").refuses("expected old=TEXT or new=TEXT");
}
