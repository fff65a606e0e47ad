use super::sandbox;

#[test]
fn defines_come_from_the_file_then_flags_then_stdin() {
    let sandbox = sandbox();
    let run = sandbox
        .sh(r#"printf '{"COUNT": 7}\r\n\n{"FACTOR": 0.5, "note": "x"}' | run -D COUNT=5 scale.toml"#)
        .ok();
    assert_eq!(run.rows("part COUNT FACTOR note"), ["COUNT=7 7 - -", "COUNT=5 FACTOR=0.5 5 0.5 x"]);
    run.says("note is no define");
    sandbox.sh(r#"echo '{"count": 7}' | run scale.toml"#).refuses("count is not under [defines]");
}

#[test]
fn requests_may_be_rows_of_a_csv() {
    let sandbox = sandbox();
    assert_eq!(
        sandbox.sh("printf 'COUNT\r\n7\r\n9' | run scale.toml").ok().rows("part"),
        ["COUNT=7", "COUNT=9"]
    );
    let run = sandbox.sh("printf 'case;COUNT\nscale.toml\nscale.toml;7\n' | run").refuses("<stdin>:2");
    assert_eq!(run.rows("part status"), ["COUNT=7 ok"]);
}

#[test]
fn a_result_can_be_run_again_and_leaves_no_stale_time() {
    let run = sandbox().sh("run scale.toml -D COUNT=7 | run -D FLAW=nonsense").exits(1);
    assert_eq!(run.rows("case COUNT status time_ms"), ["scale.toml 7 failed -"]);
}

#[test]
fn paths_come_on_stdin_and_a_bad_line_stops_nothing() {
    let sandbox = sandbox();
    let run = sandbox
        .sh(r#"printf 'gone.toml\n{"case": 1,\n# note\nscale.toml\n' | run"#)
        .refuses("<stdin>:2: not a JSON record");
    assert_eq!(run.rows("case status"), ["gone.toml failed", "scale.toml ok"]);
    sandbox.sh("echo '{COUNT: 5}' | run scale.toml").refuses("<stdin>:1: not a JSON record").prints("");
    sandbox.sh("run").refuses("no case is given");
    assert_eq!(
        sandbox
            .sh("echo scale.toml | gpu-pool --devices cpu:3 -- kernel-run --samples 1")
            .ok()
            .rows("device"),
        ["cpu:3"]
    );
}

#[test]
fn a_pools_timeout_leaves_a_record() {
    let sandbox = sandbox();
    let hang = "run scale.toml -D 'FLAW=fclose(fopen(\"began\", \"w\")); for (;;)'";
    let run =
        sandbox.sh(&format!("{hang} & until [ -e began ]; do sleep 0.05; done; kill $!; wait $!")).exits(143);
    assert_eq!(run.rows("status error"), ["timeout stopped by SIGTERM while running the kernel"]);
}
