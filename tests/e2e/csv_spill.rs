//! csv-merge on more rows than it sorts in memory.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::Sandbox;

const COUNT: usize = 600;

/// Rows with many ties, numbered by `n`. The last brings a new column.
fn sandbox() -> Sandbox {
    let mut random = SmallRng::seed_from_u64(1);
    let mut text = String::from("case,part,status,time_ms,mixed,n\n");
    for n in 0..COUNT {
        let size = random.random_range(1..40);
        let part = ["fwd", "bwd", ""].choose(&mut random).unwrap();
        let status = if n % 97 == 0 { "failed" } else { "ok" };
        let time = random.random_range(1..9);
        let mixed = ["", "-2", "10", "9.0", "9", "a", "ab", "\"a,\nµ\""].choose(&mut random).unwrap();
        text += &format!("MIOpenDriver conv -c 3 -n {size},{part},{status},{time},{mixed},{n}\n");
    }
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", text).write("late.jsonl", r#"{"case":"z","time_ms":1,"late":true}"#);
    sandbox
}

#[test]
fn the_order_is_that_of_a_stable_sort() {
    let sandbox = sandbox();
    sandbox.sh("csv-merge --set mixed= --sort n in.csv > plain.csv").ok();
    for (ours, sorts) in [("case", "-k1,1"), ("-time_ms,case", "-k4,4nr -k1,1"), ("-case", "-k1,1r")] {
        let sorted = sandbox.sh(&format!("tail -n +2 plain.csv | LC_ALL=C sort -s -t, {sorts}")).ok().stdout;
        assert_eq!(sorted.lines().count(), COUNT);
        for size in [0, 10_000, 1 << 20] {
            sandbox
                .sh(&format!("csv-merge --batch-size {size} --sort {ours} plain.csv | tail -n +2"))
                .ok()
                .prints(&sorted);
        }
    }
}

#[test]
fn every_option_gives_what_it_gives_in_memory() {
    let sandbox = sandbox();
    for options in [
        "",
        "--sort -mixed,late --to jsonl",
        "--where part=fwd --where status!=failed --set part=all",
        "--where n=7",
        "--keep first --sort time_ms",
        "--keep last --by mixed --sort part",
        "--keep min:time_ms --where part!=bwd",
        "--keep max:mixed --sort -time_ms",
        "--to miopen",
        "--to gbench",
    ] {
        let merge = |more: &str| sandbox.sh(&format!("csv-merge {options} {more} in.csv late.jsonl")).ok();
        let in_memory = merge("").stdout;
        assert!(in_memory.lines().count() > 1, "{options}");
        merge("--batch-size 0").prints(&in_memory);
        merge("--batch-size 5000").prints(&in_memory);
    }
}

#[test]
fn groups_that_tie_keep_the_order_of_their_first_rows() {
    let sandbox = Sandbox::new();
    sandbox.write("in", "case,n,x\nb,1,0\na,2,0\na,3,0\nb,4,0\n");
    sandbox.sh("csv-merge --batch-size 0 --keep last --sort x in").ok().prints("case,n,x\nb,4,0\na,3,0\n");
}

#[test]
fn a_kill_leaves_no_file() {
    let script = "mkdir tmp; mkfifo in; TMPDIR=tmp csv-merge --batch-size 0 -o tmp/out.csv in & exec 3> in; cat in.csv >&3
        until [ $(readlink /proc/$!/fd/* | grep $PWD/tmp/ | sort -u | wc -l) = 2 ]; do kill -0 $! || exit 1; sleep 0.02; done
        kill -9 $!; wait; ls -A tmp";
    sandbox().sh(script).ok().prints("");
}

#[test]
fn a_folder_that_cannot_take_the_rows_is_named_and_the_output_stays() {
    let sandbox = sandbox();
    sandbox.write("out.csv", "old");
    sandbox.sh("TMPDIR=gone csv-merge --batch-size 0 in.csv -o out.csv").refuses("cannot be kept in gone");
    sandbox.sh("trap '' XFSZ; ulimit -f 8; csv-merge --batch-size 0 in.csv -o out.csv").refuses("TMPDIR");
    assert_eq!(sandbox.read("out.csv"), "old");
    sandbox.sh("TMPDIR=gone csv-merge in.csv -o out.csv").ok();
}

#[test]
fn a_reader_that_leaves_ends_the_merge_quietly() {
    let run = Sandbox::new().sh("csv-merge --batch-size 99999 <(echo case; seq 60000) | head -n 1").ok();
    assert_eq!(run.stderr, "");
}

#[test]
fn two_threads_sort_as_one_does() {
    let sandbox = Sandbox::new();
    let rows = (0..30_000)
        .map(|n| format!("MIOpenDriver convfp16 -c {} -H 56 -W 56 -n {},{n}\n", n * 7 % 9, n * 31 % 101));
    sandbox.write("rows", rows.collect::<String>());
    let sorted = sandbox.sh("LC_ALL=C sort -s -t, -k1,1 rows").ok().stdout;
    sandbox.sh("cat <(echo case,n) rows | csv-merge | tail -n +2").ok().prints(&sorted);
}
