//! Winners that hold: against luck, edits, failures and other searches.

use super::{sandbox, shapes};
use crate::support::Sandbox;

/// With X from 0 to 11 and the default 0, and a `bench` that runs `cases`, in which `$run` counts the runs of `$x`.
fn with_bench(cases: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!("x=$TUNE_X; echo >>runs-$x; run=$(wc -l <runs-$x)\ncase $x:$run in {cases} esac");
    sandbox.write("s.toml", "[parameters]\nX = 'range(12)'\n[default]\nX = 0\n").script("bench", &script);
    sandbox
}

#[test]
fn luck_does_not_win_and_a_proven_gain_does() {
    let noisy = "*:2) echo 0.9;; *:4) echo 1.1;; 0:*) echo 1;; *) echo 0.99;;";
    for (cases, options, best) in [
        ("0:*) echo 1;; 7:1) echo 0.8;; *) echo 1.1;;", "", "X=0: time_ms 1,"),
        ("0:*) echo 1;; 7:1) echo 0.8;; *) echo 1.1;;", "--confirm 0", "X=7"),
        ("0:*) echo 1;; [1-4]:1) echo 0.5;; 9:*) echo 0.9;; *) echo 1.1;;", "", "X=9"),
        ("5:3) echo 9;; 5:*) echo 0.5;; *) echo 1;;", "", "X=5"),
        ("[1-3]:1) echo 0.5;; [1-3]:*) exit 1;; 6:*) echo 0.7;; *) echo 1;;", "", "X=6"),
        (noisy, "", "X=0: time_ms 1, which is the default; no gain over it was proven"),
    ] {
        with_bench(cases)
            .sh(&format!("tune-search s.toml {options} -- ./bench"))
            .ok()
            .says(&format!("best: {best}"));
    }
}

#[test]
fn confirming_stays_within_the_budget() {
    for (budget, repeats) in [(1, 0), (3, 1), (12, 3), (50, 9)] {
        let run = sandbox().sh(&format!("tune-search space.toml --budget {budget} -- bowl")).ok();
        assert_eq!((run.records().len(), run.stdout.matches("tune_repeat").count()), (budget, repeats));
    }
    // The exception is a space that just fits the budget, which is tried whole.
    assert_eq!(sandbox().sh("tune-search tiny.csv --budget 3 -- bowl").ok().records().len(), 12);
}

#[test]
fn a_journal_is_not_used_after_what_it_measured_has_changed() {
    let sandbox = Sandbox::new();
    let program = "#include <stdio.h>\n#include \"cost.h\"\nint main(void) { printf(\"%d\\n\", COST); }\n";
    sandbox
        .write("s.csv", "X\n1\n2\n")
        .write("k.c", program)
        .write("Makefile", "all:\n\tcc -DX=$(TUNE_X) k.c -o k\n");
    for command in ["cc -DX={X} k.c -o k && ./k", "make -s && ./k"] {
        let tune = format!("tune-search s.csv --confirm 0 --journal j -- sh -c 'echo >>calls; {command}'");
        sandbox.sh("rm -f j calls").ok();
        for (cost, best, calls) in
            [("X", 1, 2), ("X", 1, 2), ("(9 - X)", 2, 4), ("(9 - X)", 2, 4), ("X", 1, 4)]
        {
            sandbox
                .write("cost.h", format!("#define COST {cost}\n"))
                .sh(&tune)
                .ok()
                .says(&format!("best: X={best}"));
            assert_eq!(sandbox.read("calls").len(), calls, "{command} {cost}");
        }
    }
    sandbox.write("main.py", "import os, pk.api\nprint(pk.api.cost(int(os.environ['TUNE_X'])))\n");
    sandbox.write("pk/api.py", "from .inner import cost\n").sh("rm cost.h").ok();
    for (command, file, form) in [
        ("cc -Iinc -DX={X} k.c -o k && ./k", "inc/cost.h", "#define COST (%)\n"),
        ("python3 -B main.py", "pk/inner.py", "cost = lambda X: %\n"),
    ] {
        sandbox.sh("rm j").ok();
        for (cost, best) in [("X", "best: X=1"), ("9 - X", "best: X=2")] {
            let tune = format!("tune-search s.csv --confirm 0 --journal j -- sh -c '{command}'");
            sandbox.write(file, form.replace('%', cost)).sh(&tune).ok().says(best);
        }
    }
    let tune = "tune-search s.csv --journal programs -- ./bench-{X}";
    sandbox.script("bench-1", "echo 1").script("bench-2", "echo 2").sh(tune).ok().says("best: X=1");
    sandbox.script("bench-1", "echo 3").sh(tune).ok().says("bench-1 has changed").says("best: X=2");
}

#[test]
fn a_search_that_fails_in_whole_or_in_part_loses_no_stored_winner() {
    let sandbox = shapes();
    let tune = "tune-search tiles.toml --groups shapes.csv --best best --emit json=j --";
    sandbox.sh(&format!("{tune} tiled")).ok();
    let stored = || {
        sandbox
            .sh("csv-merge --to jsonl best")
            .rows("M TILE")
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>()
    };
    let (before, emitted) = (stored(), sandbox.read("j"));
    assert_eq!(before.len(), 3);
    let abort = r#"sh -c 'mkdir once && echo 99 || echo "{\"tune_abort\": true}"'"#;
    sandbox.sh(&format!("{tune} {abort}")).refuses("j is left as it was");
    assert_eq!(sandbox.read("j"), emitted);
    sandbox.sh(&format!("{tune} tiled")).ok();
    for command in ["false", "sh -c '[ {M} = 8 ] && tiled'"] {
        sandbox.sh(&format!("{tune} {command}")).exits(1);
        assert_eq!(stored(), before, "{command}");
    }
    let other = "printf 'M,N\\n32,128\\n' >shapes.csv; echo 'EXTRA = [1]' >>tiles.toml";
    sandbox.sh(&format!("{other}; {tune} tiled")).ok();
    assert!(stored().is_superset(&before) && stored().len() == 4);
    sandbox.sh(&format!("sed -i '2i =======' best; {tune} tiled")).refuses("best:2");
}

#[test]
fn stored_winners_are_kept_however_an_editor_saved_them() {
    for start in ["\u{feff}", "\r\n", "# tuned on Monday\n"] {
        let sandbox = sandbox();
        sandbox
            .write("g.csv", "M\n2\n")
            .write("best", format!("{start}{{\"M\":1,\"X\":1,\"Y\":2,\"time_ms\":1}}\n"));
        sandbox.sh("tune-search tiny.csv --groups g.csv --best best -- bowl").ok();
        assert_eq!(sandbox.sh("cat best").rows("M"), ["2", "1"], "{start:?}");
    }
}

#[test]
fn searches_that_end_together_all_keep_their_winners() {
    let sandbox = sandbox();
    let meet = "touch at-{M}; until [ $(ls at-* | wc -l) = 4 ]; do sleep 0.01; done; echo 1";
    let tune = format!(
        "printf 'M\\n%s\\n' $m >$m.csv; tune-search tiny.csv --groups $m.csv --best best -- sh -c '{meet}'"
    );
    sandbox.sh(&format!("for m in 1 2 3 4; do ({tune}) & done; wait")).ok();
    assert_eq!(sandbox.read("best").lines().count(), 4);
}

#[test]
fn the_example_of_the_help_lets_no_program_win_that_failed() {
    let sandbox = Sandbox::new();
    let help = sandbox.sh("tune-search --help").ok().stdout;
    let example =
        help[help.find("tune-search space.toml --jobs").unwrap()..].trim().replace(" --start old.jsonl", "");
    let program = "#!/bin/sh\necho '{\"time_ms\": '$TUNE_X'}' | sed 's/.*: \\(.*\\)}/test k ... bench: \\1 ns\\/iter (+\\/- 0)/'\n[ $TUNE_X != 1 ]\n";
    sandbox.write("space.toml", "[parameters]\nX = [1, 2, 3]\n").write("program", program);
    sandbox.write("Makefile", "k-%:\n\tinstall program $@\n");
    sandbox.sh(&example.replace("gpu-pool", "gpu-pool --devices cpu")).ok().says("best: X=2");
}
