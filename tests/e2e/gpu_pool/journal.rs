//! `--journal`: each job once, however the run before ended.

use super::sandbox;

const POOL: &str = "gpu-pool --devices cpu:0 --journal j";

#[test]
fn after_a_signal_only_unfinished_jobs_run_again() {
    for signal in ["KILL", "TERM"] {
        let sandbox = sandbox();
        sandbox.script(
            "job",
            r#"read -r name; echo $name$GPU_POOL_ROUND | tee -a runs
            if [[ $name$GPU_POOL_ROUND = b1 && ! -e up ]]; then trap 'exit 0' TERM; touch up; sleep 100 & wait; fi"#,
        );
        sandbox.write("in", "a\nb\na\n");
        let pool = format!("{POOL} --repeat 2 -- ./job < in");
        sandbox.sh(&format!("{pool} & await up; kill -{signal} $!; wait"));
        sandbox.sh(&format!("{pool} | xargs")).ok().prints("a0 b0 a0 a1 b1 a1\n");
        sandbox
            .sh(&format!("{POOL} --keep-order --repeat 2 -- ./job < in | xargs"))
            .prints("a0 a1 b0 b1 a0 a1\n");
        sandbox.sh("xargs < runs").prints("a0 b0 a0 a1 b1 b1 a1\n");
    }
}

#[test]
fn lines_are_known_by_their_text_wherever_they_stand() {
    let sandbox = sandbox();
    let run = |lines: &str, options: &str| {
        sandbox
            .sh(&format!("printf '%s\\n' {lines} | {POOL} --keep-order {options} -- tee -a runs | xargs"))
            .ok()
    };
    run("a b c", "--repeat 2").prints("a a b b c c\n");
    run("new c a a", "").prints("new c a a\n");
    run("b", "--repeat 3").prints("b b b\n");
    sandbox.sh("xargs < runs").prints("a b c a b c new a b\n");
}

#[test]
fn a_failure_is_replayed_with_its_last_attempt_but_a_killed_job_runs_again() {
    let sandbox = sandbox();
    sandbox.write(
        "in",
        "echo >> a; wc -l < a; echo why >&2; exit 3\necho >> b; test -e well || kill -KILL $$\n",
    );
    for prepare in ["true", "touch well"] {
        sandbox
            .sh(&format!("{prepare}; {POOL} --retries 1 < in"))
            .exits(1)
            .prints("2\n")
            .says("why\n")
            .says("line 1: exit status 3 on cpu:0");
    }
    assert_eq!([sandbox.read("a").len(), sandbox.read("b").len()], [2, 3]);
}

#[test]
fn a_job_that_was_stopped_from_outside_runs_again() {
    for stop in [
        "kill -TERM $$",
        "kill -HUP $$",
        "sh -c 'kill -KILL $$'; exit",
        "kill -KILL $PPID; exec sleep 1000",
        "kill -TERM $PPID; exec sleep 1000",
        r#"echo '{"status":"crashed","exit":137}'; exit"#,
        r#"echo '{"status":"failed","exit":143}'; exit"#,
        r#"echo '{"status":"crashed","exit":137}'; echo other text; exit"#,
    ] {
        let sandbox = sandbox();
        sandbox.write("in", format!("if mkdir stopped; then {stop}; fi; echo result\n"));
        assert!(!sandbox.sh(&format!("{POOL} < in")).stdout.contains("result"), "{stop}");
        sandbox.sh(&format!("{POOL} < in")).ok().prints("result\n");
    }
}

#[test]
fn large_binary_output_comes_back_exactly_in_little_memory() {
    let sandbox = sandbox();
    let line = format!(
        "head -c 24M /dev/urandom > blob; ulimit -d 20000
        for run in 1 2; do {POOL} <<< 'echo >> runs; cat blob' | cmp - blob || exit; done; wc -l < runs"
    );
    sandbox.sh(&line).ok().prints("1\n");
}

#[test]
fn a_journal_cut_at_any_byte_or_damaged_gives_the_full_output() {
    let sandbox = sandbox();
    sandbox.write("in", "echo a; echo x >&2\necho b\n");
    sandbox.sh(&format!("{POOL} < in")).ok();
    let whole = sandbox.read("j");
    for length in (0..whole.len()).rev().step_by(7) {
        sandbox.write("j", &whole[..length]);
        let run = sandbox.sh(&format!("{POOL} --keep-order < in && {POOL} < in")).ok().prints("a\nb\na\nb\n");
        let said: Vec<&str> = run.stderr.lines().filter(|line| !line.contains("were replayed")).collect();
        assert_eq!(said, ["x", "x"], "cut at {length}");
    }
    sandbox.write("j", whole.replace("o YQo=", "o Ywo="));
    sandbox.sh(&format!("{POOL} --keep-order < in")).ok().prints("a\nb\n").says("j:5: left out");
}

#[test]
fn another_commands_journal_or_another_file_is_refused_and_kept() {
    let sandbox = sandbox();
    sandbox.sh(&format!("echo a | {POOL} -- cat")).ok();
    let before = sandbox.read("j");
    sandbox.sh(&format!("echo a | {POOL} -- tac")).refuses("the journal of another command");
    assert_eq!(sandbox.read("j"), before);
    sandbox.sh(&format!("echo notes > j; {POOL}")).refuses("this is no journal");
}

#[test]
fn a_journal_that_cannot_grow_stops_the_pool_and_loses_no_output() {
    let line = format!("trap '' XFSZ; ulimit -f 1; yes 'seq 1000' | head -50 | {POOL} | grep -c '^1000$'");
    sandbox().sh(&line).refuses("cannot write j").prints("1\n");
}

#[test]
fn version_1_is_read() {
    let line = format!(
        "cp $FIXTURES/journals/gpu-pool-1 j; printf '%s\\n' 1 2 1 | {POOL} --repeat 2 -- sh -c '. ./job'"
    );
    sandbox()
        .sh(&format!("{line} | cat -v | xargs"))
        .exits(1)
        .prints("1^@0 2^@0 1^@0 1^@1 2^@1 1^@1\n")
        .says("line 2: exit status 1 on cpu:7");
}

#[test]
fn version_2_is_read() {
    let sandbox = sandbox();
    sandbox
        .write("job", "#!/bin/sh\necho $A $MAKER\n")
        .sh("chmod +x job; cp $FIXTURES/journals/gpu-pool-2 j")
        .ok();
    sandbox.sh(&format!("MAKER=new {POOL} -- ./job A=1 <<< 1")).ok().prints("stored\n");
    sandbox.sh(&format!("{POOL} -- ./job A=2 <<< 1")).refuses("another command");
}

#[test]
fn a_job_runs_again_once_a_program_or_build_that_it_names_has_changed() {
    for (line, command, program) in [
        ("v1/bin/bench", "", "v1/bin/bench"),
        ("cd v1/bin && ./bench", "", "v1/bin/bench"),
        ("x", "-- v1/bin/bench", "v1/bin/bench"),
        ("x", "-- sh -c '$0/bin/bench' v1", "v1/bin/bench"),
        (r#"{"case":"v1/bin/bench"}"#, "-- drv-run", "v1/bin/bench"),
        ("bench", "-- drv-run --prefix a=v1", "v1/deep/libk.so"),
    ] {
        let sandbox = sandbox();
        sandbox.script("v1/bin/bench", &format!("echo >> '{}'", sandbox.path("runs").display()));
        sandbox.write("v1/deep/libk.so", "code").write("in", line);
        let pool = format!("{POOL} {command} < in");
        sandbox.sh(&format!("{pool} && touch -d tomorrow {program} && {pool}")).ok();
        assert_eq!(sandbox.read("runs").len(), 1, "{line}");
        sandbox.sh(&format!("echo >> {program} && {pool} && {pool}")).ok().says("programs have changed");
        assert_eq!(sandbox.read("runs").len(), 2, "{line}");
    }
}

#[test]
fn other_lines_keep_their_results_and_an_upgrade_of_gpupipe_voids_none() {
    let sandbox = sandbox();
    sandbox.script("a", "echo a >> runs").script("b", "echo b >> runs").write("in", "./a\n./b\n");
    let upgraded = "mkdir next && cp $(type -P gpu-pool drv-run) next && PATH=$PWD/next:$PATH";
    sandbox.sh(&format!("{POOL} -- drv-run < in && echo >> b && {upgraded} && {POOL} -- drv-run < in")).ok();
    assert_eq!(sandbox.read("runs"), "a\nb\nb\n");
}

#[test]
fn entries_of_version_1_do_not_hold_for_a_younger_program() {
    let sandbox = sandbox();
    sandbox.sh("cp $FIXTURES/journals/gpu-pool-1 j; touch -d '1 hour ago' j").ok();
    sandbox.write("job", "#!/bin/sh\necho new");
    // The first run writes to the journal, which must not make the other line's entry look young.
    for line in [1, 2] {
        sandbox.sh(&format!("{POOL} -- sh -c '. ./job' <<< {line}")).ok().prints("new\n");
    }
}

#[test]
fn a_job_runs_again_after_a_change_behind_its_script_or_module() {
    for (line, program) in [
        ("./run.sh", "real"),
        ("tools/run.sh", "tools/real"),
        ("./python -m mod", "mod.py"),
        ("./python -m package.main", "package/other.py"),
        ("./python main.py", "mod.py"),
    ] {
        let sandbox = sandbox();
        sandbox.script("run.sh", "exec ./real").script("real", "echo ran").script("python", "echo ran");
        sandbox.script("tools/run.sh", r#""$(dirname "$0")/real""#).script("tools/real", "echo ran");
        sandbox.write("main.py", "import mod").write("mod.py", "").write("package/other.py", "");
        let pool = format!("{POOL} <<< '{line}'");
        sandbox.sh(&format!("{pool} && {pool}")).ok().says("1 of 1 jobs were replayed from the journal");
        sandbox.sh(&format!("echo >> {program} && {pool}")).ok().says("programs have changed");
    }
}

#[test]
fn a_job_runs_again_after_a_library_of_its_program_was_rebuilt() {
    let sandbox = sandbox();
    sandbox.write("k.c", "const char *k(void) { return V; }");
    sandbox.write("main.c", "const char *k(void); int puts(const char *); int main(void) { puts(k()); }");
    let library =
        |value: &str| format!("mkdir -p far && cc -shared -fPIC -DV='\"{value}\"' k.c -o far/libk.so");
    sandbox.sh(&format!("{} && cc main.c -Lfar -lk -Wl,-rpath,$PWD/far -o bench", library("old"))).ok();
    sandbox.sh(&format!("{POOL} <<< ./bench")).ok().prints("old\n");
    sandbox.sh(&format!("{} && {POOL} <<< ./bench", library("new"))).ok().prints("new\n");
}
