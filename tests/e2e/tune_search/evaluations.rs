use std::collections::HashSet;

use super::sandbox;

#[test]
fn the_default_strategy_finds_the_optimum_and_repeats_nothing() {
    let sandbox = sandbox();
    let run = sandbox
        .sh("tune-search space.toml --confirm 0 --budget 40 --best best -- bowl")
        .ok()
        .says("best: X=7 Y=12: time_ms 1 (40 evaluations");
    assert_eq!(run.rows("X Y").into_iter().collect::<HashSet<_>>().len(), 40);
    assert_eq!(sandbox.sh("cat best").rows("X Y LIMIT time_ms status"), ["7 12 30 1 ok"]);
}

#[test]
fn every_strategy_follows_its_seed_and_ends_with_the_space() {
    let sandbox = sandbox();
    for strategy in ["model", "random", "annealing", "exhaustive"] {
        let run = |seed: u8| {
            sandbox
                .sh(&format!(
                    "tune-search space.toml --budget 15 --strategy {strategy} --seed {seed} -- bowl"
                ))
                .ok()
                .stdout
        };
        assert_eq!(run(1), run(1));
        assert_eq!(run(1) == run(2), strategy == "exhaustive");
        let all = sandbox.sh(&format!(
            "tune-search tiny.csv --confirm 0 --budget 99 --jobs 2 --strategy {strategy} --maximize time_ms -- bowl"
        ));
        assert_eq!(all.ok().says("best: X=1 Y=2").records().len(), 3);
    }
}

#[test]
fn a_configuration_arrives_three_ways_and_stays_text() {
    let sandbox = sandbox();
    sandbox.write("s.csv", "T,N\n\"a b;$(touch x) {N}/..\",1.50\n");
    sandbox.script("bin/show", r#"{ cat; printf '%s\n' "$@" "$TUNE_T" "$TUNE_ID" "$TUNE_WORKER"; } >seen; printf 'time_ms,N\n2,9\n'"#);
    assert_eq!(
        sandbox.sh("tune-search s.csv --confirm 0 -- show '{T}' '{{N}}{n}{'").ok().rows("N time_ms"),
        ["1.5 2"]
    );
    let text = "a b;$(touch x) {N}/..";
    let id = sandbox.read("seen").lines().nth(4).unwrap().to_owned();
    assert_eq!(
        sandbox.read("seen"),
        format!("{{\"T\":\"{text}\",\"N\":1.50}}\n{text}\n{{1.50}}{{n}}{{\n{text}\n{id}\n0\n")
    );
    assert!(id.starts_with("a_b___touch_x___N_____1_50_") && !sandbox.path("x").exists(), "{id}");
    let ids =
        sandbox.write("s.csv", "T\na/b\na_b\nA_b\n").sh("tune-search s.csv -- show").ok().rows("tune_id");
    assert_eq!(ids.iter().map(|id| id.to_lowercase()).collect::<HashSet<_>>().len(), 3);
}

#[test]
fn anything_but_one_ok_record_is_a_failed_configuration() {
    let cases = [
        (r#"echo '{"time_ms":1}'; echo one >&2; echo two >&2; exit 3"#, "failed exit status 3: two"),
        (r#"echo '{"time_ms":1,"status":"wrong","error":"off"}'; exit 1"#, "wrong off"),
        ("kill -SEGV $$", "crashed killed by SIGSEGV"),
        (":", "failed the command printed no record"),
        (
            r#"echo '{"time_ms":1}'; echo '{"time_ms":1,"case":"b"}'"#,
            "failed the command printed several records",
        ),
        (r#"echo '{"time_ms":1}'; echo done"#, "failed the command must print one record and nothing else"),
        (r#"echo '{"time":1}'"#, "failed the record has no number time_ms; it has time"),
        (r#"echo '{"time_ms":"nan"}'"#, "failed the command must print"),
        (r#"echo '{"time_ms":-1}'"#, "failed time_ms is -1"),
        (r#"echo '{"time_ms":5}'"#, "ok -"),
    ];
    let lines: String =
        cases.iter().map(|(script, _)| format!("{}\n", serde_json::json!({ "DO": script }))).collect();
    let run = sandbox()
        .write("s.jsonl", lines)
        .sh("tune-search s.jsonl --strategy exhaustive --confirm 0 --patience 99 -- bash -c '{DO}'");
    let run = run.ok().says("exit status 3: two\n    one\n").says("time_ms 5 (10 evaluations, 9 failed)");
    for ((row, time), (_, start)) in run.rows("status error").iter().zip(run.rows("time_ms")).zip(cases) {
        assert!(row.starts_with(start) && (time == "-") != (start == "ok -"), "{row}");
    }
}

#[test]
fn a_command_that_never_ends_is_a_timeout() {
    for serve in ["", "--serve"] {
        let run =
            sandbox().sh(&format!("tune-search tiny.csv {serve} --timeout 0.1 -- sleep infinity")).exits(1);
        assert_eq!(run.rows("status error"), ["timeout timed out after 0.1 s"; 3]);
    }
}

#[test]
fn trouble_with_the_machine_ends_the_search_and_is_no_result() {
    for (serve, abort) in [
        ("", r#"echo the disk is full >&2; echo '{"tune_abort": true}'; exit 2"#),
        ("--serve", r#"echo '{"tune_abort": true, "error": "the disk is full"}'"#),
    ] {
        let sandbox = sandbox();
        let body = format!(
            "while read -r line; do if [[ -e full && $line = *12* ]]; then {abort}; else echo 1; fi; done"
        );
        sandbox.write("full", "").script("bin/measure", &body);
        let tune =
            format!("tune-search tiny.csv {serve} --confirm 0 --strategy exhaustive --journal j -- measure");
        let run = sandbox.sh(&tune).refuses("an evaluation aborted the search: the disk is full");
        assert_eq!(run.rows("X"), ["1"]);
        assert_eq!(sandbox.sh(&format!("rm full; {tune}")).ok().rows("status"), ["ok"; 3]);
    }
}

#[test]
fn a_run_in_which_nothing_works_stops_early() {
    let sandbox = sandbox();
    assert_eq!(
        sandbox
            .sh("tune-search space.toml --budget 200 -- false")
            .exits(1)
            .says("--patience")
            .records()
            .len(),
        20
    );
    sandbox.sh("tune-search space.toml -- no-such-program").refuses("cannot run no-such-program");
    // A sweep begins in a corner, which alone is no reason to give up.
    sandbox
        .sh("tune-search space.toml --strategy exhaustive --budget 50 -- sh -c '[ {X} -gt 3 ] && bowl'")
        .ok();
}

#[test]
fn groups_are_tuned_separately_on_shared_workers() {
    let sandbox = sandbox();
    sandbox.write("g.toml", "constraints = [\"T != 'half' or V == 1\", \"X <= 2 * V\"]\n[groups]\nT = ['int', 'half', 'bad']\nV = [1, 2]\n[parameters]\nX = 'range(9)'");
    sandbox.script("bin/own", r#": <$TUNE_LOCK; mkdir "w$TUNE_WORKER" || touch shared; sleep 0.02; rmdir "w$TUNE_WORKER"; [ $TUNE_T != bad ] && TUNE_Y=0 bowl"#);
    let run = sandbox
        .sh("tune-search g.toml --confirm 0 --budget 4 --jobs 3 --best best -- own")
        .exits(1)
        .says("no winner for T=bad V=2");
    assert_eq!(run.records().len(), 3 + 4 + 3 + 3 + 4);
    assert_eq!(sandbox.sh("cat best").rows("T V"), ["int 1", "int 2", "half 1"]);
    assert!(!sandbox.path("shared").exists());
}

#[test]
fn confirming_unmasks_a_lucky_sample_within_the_budget() {
    let sandbox = sandbox();
    sandbox.script(
        "bin/lucky",
        r#"if [ $TUNE_X = 3 ] && mkdir luck; then echo '{"time_ms": 0.5}'; else bowl; fi"#,
    );
    sandbox.sh("tune-search tiny.csv --confirm 0 -- lucky").ok().says("best: X=3");
    let run = sandbox
        .sh("rmdir luck; tune-search tiny.csv --confirm 2 --budget 8 --jobs 2 -- lucky")
        .ok()
        .says("best: X=7 Y=12: time_ms 1 ");
    assert_eq!(run.rows("tune_repeat"), ["-", "-", "-", "true", "true", "true", "true", "true"]);
    assert_eq!(sandbox.sh("tune-search space.toml --confirm 3 --budget 20 -- bowl").ok().records().len(), 20);
    let works_once = "tune-search tiny.csv --confirm 1 -- sh -c 'mkdir {X} && bowl'";
    sandbox.sh(works_once).exits(1).says("no winner (6 evaluations, 3 failed)");
}

#[test]
fn the_default_and_given_starts_come_first() {
    let sandbox = sandbox();
    sandbox.write("old.csv", "X,Y,time_ms,status\n1,2,9,\n5,4.0,3,ok\n6,6,,failed\n99,2,1,\n");
    let run = sandbox.sh("printf '[default]\nX = 8\nY = 14' >>space.toml; tune-search space.toml --confirm 0 --budget 4 --start old.csv --start '{\"X\":7,\"Y\":12}' -- bowl");
    let run = run.ok().says("old.csv:5: the start has X=99").says("6.00 times as good as the default's 6");
    assert_eq!(run.rows("X Y"), ["8 14", "7 12", "5 4", "1 2"]);
    sandbox.sh("tune-search space.toml --start '{\"X\":19,\"Y\":28}' -- bowl").refuses("ruled out");
}

#[test]
fn results_export_as_t4_and_as_a_page() {
    let sandbox = sandbox();
    sandbox.write("s.csv", "X,Y,T\n1,2,a<b>\n7,12,c&d\n3,4,c&d\n");
    sandbox.sh("tune-search s.csv --strategy exhaustive --confirm 1 --t4 t4 --html page -- sh -c '[ {X} != 3 ] && bowl'").ok();
    let t4: serde_json::Value = serde_json::from_str(&sandbox.read("t4")).unwrap();
    let expected = serde_json::json!({
        "configuration": {"X": 7, "Y": 12, "T": "c&d"}, "invalidity": "correct", "correctness": 1, "objectives": ["time"],
        "times": {"runtimes": [1.0, 1.0, 1.0, 1.0]}, "measurements": [{"name": "time", "value": 1.0, "unit": "ms"}],
    });
    assert_eq!((&t4["results"][1], &t4["results"][2]["invalidity"]), (&expected, &"runtime".into()));
    let page = sandbox.read("page");
    assert!(
        page.contains("a&lt;b&gt;") && !page.contains("<b>") && page.matches("<meter").count() == 3,
        "{page}"
    );
    sandbox.sh("rm calls; tune-search s.csv --html no/page -- bowl").refuses("cannot write no/page");
    assert!(!sandbox.path("calls").exists());
}

#[test]
fn kernel_run_is_tuned_and_wrong_candidates_never_win() {
    let sandbox = sandbox();
    let space = sandbox.write("s.csv", "FLAW\ny[0] = 0\nfor (volatile int i = 0; i < 9999; i++)\n");
    let run = space.sh("tune-search s.csv --confirm 0 --strategy exhaustive -- kernel-run --device cpu --samples 3 $FIXTURES/kernel-run/scale.toml");
    assert_eq!(run.ok().says("best: FLAW=for").rows("status"), ["wrong", "ok"]);
    sandbox.sh("for s in $ROOT/examples/{matmul/?pu-,stencil/}space.toml; do tune-search --count $s || exit; done").ok();
}

#[test]
fn one_bad_beginning_shared_by_many_groups_does_not_end_the_run() {
    let sandbox = sandbox();
    sandbox.write("g.toml", "[groups]\nT = 'range(8)'\n[parameters]\nX = 'range(99)'\nY = [1]");
    for options in ["--strategy exhaustive", r#"--start '{"X":0}'"#] {
        let tune =
            format!("tune-search g.toml --budget 3 --patience 6 {options} -- sh -c '[ {{X}} != 0 ] && bowl'");
        assert_eq!(sandbox.sh(&tune).ok().records().len(), 24);
    }
}

#[test]
fn a_start_may_spell_its_names_in_another_case() {
    let run = sandbox()
        .write("old.csv", "x,y\n7,12\n")
        .sh("tune-search space.toml --budget 1 --start old.csv -- bowl");
    assert_eq!(run.ok().rows("X Y"), ["7 12"]);
}

#[test]
fn a_time_of_0_never_wins() {
    let sandbox = sandbox();
    let run = |field: &str| {
        let command = format!(r#"sh -c 'echo "{{\"{field}\": $((TUNE_X - 1))}}"'"#);
        sandbox.sh(&format!("tune-search tiny.csv --minimize {field} -- {command}")).ok()
    };
    let timed = run("time_ms").shows("time_ms is 0, so nothing was measured");
    assert!(timed.stderr.contains("best: X=") && !timed.stderr.contains("best: X=1 "), "{}", timed.stderr);
    run("spills").says("best: X=1 Y=2: spills 0");
    sandbox.sh(r#"tune-search tiny.csv --maximize gflops -- echo '{"time_ms":0,"gflops":9}'"#).exits(1);
}
