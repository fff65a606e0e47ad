//! triton-tune on the real Triton, which runs in its interpreter or only compiles.

use serde_json::Value;

use crate::support::{Sandbox, eventually};

const NEWEST: &str = "export PYTHONPATH=$ROOT/build/triton/newest;";

/// With the fixtures, and a `python` that has PyTorch and Triton and interprets kernels unless `INTERPRET` is 0.
fn sandbox() -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    let python = r#"TRITON_CACHE_DIR=$PWD/cache TRITON_INTERPRET=${INTERPRET:-1} exec "$ROOT/build/triton/bin/python" "$@""#;
    sandbox.script("bin/python", python).sh("cp $FIXTURES/triton/*.py .; mkdir tmp").ok();
    sandbox.has("Triton (make triton)", "test -d $ROOT/build/triton/newest").then_some(sandbox)
}

fn pins(sandbox: &Sandbox) -> Vec<Value> {
    serde_json::from_str::<Value>(&sandbox.read("triton-pins.json")).unwrap()["pins"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn every_bad_configuration_is_named_and_none_is_pinned() {
    let Some(sandbox) = sandbox() else { return };
    let program = "python planted.py unfit short slow1 off racing beyond crash hang slow2 slow3 rounded";
    let run = sandbox
        .sh(&format!("TMPDIR=$PWD/tmp triton-tune --html page --emit python=tuned.py -- {program}"))
        .exits(1);
    assert_eq!(run.rows("status").join(" "), "failed wrong ok wrong wrong wrong crashed timeout ok ok ok");
    run.says("ran on short").says("on a wrong configuration, FLAW=short").says("y: 1 of 100 values differ");
    assert_eq!(pins(&sandbox)[0]["configuration"]["FLAW"], "rounded");
    assert!(sandbox.read("page").contains("it writes outside of y"));
    sandbox.sh("ls tmp | grep -c triton-tune").prints("0\n");
    let used = sandbox
        .sh(&format!("{program} 2>/dev/null && exit 9; triton-tune --use triton-pins.json -- {program}"));
    assert_eq!(used.ok().prints("ran on rounded\n").stderr, "");
    sandbox
        .sh(&format!("sed -i '/^import triton$/a import tuned' planted.py; {program}"))
        .ok()
        .prints("ran on rounded\n");
}

#[test]
fn trials_honour_the_decorators_and_leave_the_programs_tensors_alone() {
    let Some(sandbox) = sandbox() else { return };
    sandbox.write("site/sitecustomize.py", "import os\nos.environ['SITE'] = 'ran'\n");
    let child = "python -c 'import os, subprocess as s, sys; assert os.environ[\"SITE\"]; s.check_call([sys.executable, \"features.py\"])'";
    for (start, program) in [("export PYTHONPATH=site;", child), (NEWEST, "python features.py")] {
        let run = sandbox.sh(&format!("{start} triton-tune -- {program}")).ok().says("right\n");
        assert_eq!(run.rows("BLOCK").join(" "), "8 16 32 16 32 64 16 32 64");
        sandbox
            .sh(&format!("{start} triton-tune --use triton-pins.json -- {program}"))
            .ok()
            .prints("right\n");
    }
    let versions: Vec<_> = pins(&sandbox).iter().map(|pin| pin["triton"].to_string()).collect();
    assert_eq!(versions, [r#""3.6.0""#, r#""3.9.0""#].repeat(3));
}

#[test]
fn without_a_majority_there_is_no_winner() {
    let Some(sandbox) = sandbox() else { return };
    let run = sandbox.sh("triton-tune -- python planted.py right off").exits(1).says("no majority");
    assert_eq!(run.rows("status"), ["wrong"; 2]);
    assert!(!sandbox.path("triton-pins.json").exists());
}

#[test]
fn an_output_that_already_holds_the_result_hides_no_skipped_work() {
    let Some(sandbox) = sandbox() else { return };
    let run = sandbox.sh("STALE=1 triton-tune -- python planted.py short slow1 slow2").exits(1);
    assert_eq!(run.rows("status"), ["wrong", "ok", "ok"]);
    let late = "STALE=1 triton-tune --pins late -- python planted.py off off right right a rounded idle";
    assert_eq!(sandbox.sh(late).exits(1).rows("status").join(" "), "wrong wrong ok ok ok ok wrong");
}

#[test]
fn the_first_configuration_and_the_programs_own_are_tried_under_any_limit() {
    let Some(sandbox) = sandbox() else { return };
    let tune =
        "WIDE=off triton-tune --budget 5 --max-time 0.000001 -- python planted.py right a b c d e f off";
    let run = sandbox.sh(tune).exits(1).says("on a wrong configuration, FLAW=off");
    let tried = run.rows("FLAW");
    assert!(tried.len() == 3 && tried[0] == "right" && tried[2] == "off", "{tried:?}");
}

#[test]
fn small_updates_and_a_second_output_hide_none_either() {
    let Some(sandbox) = sandbox() else { return };
    let run = sandbox.sh("triton-tune --absolute-tolerance 1e-5 -- python subtle.py").exits(1);
    let mut wrong = run.rows("status kernel BLOCK");
    wrong.retain(|row| !row.starts_with("ok"));
    wrong.sort();
    assert_eq!(wrong, ["wrong step 128", "wrong step 128", "wrong two_outputs 128"]);
    sandbox.sh("triton-tune -- python subtle.py").ok().says("already pinned: 5");
}

#[test]
fn a_pin_that_few_configurations_stand_behind_is_outvoted() {
    let Some(sandbox) = sandbox() else { return };
    sandbox.sh("triton-tune --budget 1 -- python planted.py off unfit").exits(1).says("unchecked");
    let run = sandbox.sh("triton-tune -- python planted.py off unfit right rounded").exits(1);
    assert_eq!(run.rows("FLAW status"), ["off wrong", "right ok", "rounded ok"]);
    assert!(pins(&sandbox).len() == 1 && pins(&sandbox)[0]["configuration"]["FLAW"] != "off");
}

#[test]
fn a_program_that_hangs_on_its_first_configuration_gets_a_pin_for_the_next_run() {
    let Some(sandbox) = sandbox() else { return };
    // A slow machine needs a longer limit for the configurations that do end.
    let tune = |limit: u32| {
        sandbox.sh(&format!("triton-tune --timeout {limit} -- python planted.py hang right rounded"))
    };
    let run =
        [2, 20].into_iter().map(tune).find(|run| run.rows("status") == ["timeout", "ok", "ok"]).unwrap();
    run.exits(1).says("the program is stopped");
    tune(60).ok().prints("");
}

#[test]
fn a_second_run_tunes_only_what_is_new() {
    let Some(sandbox) = sandbox() else { return };
    let tune = |flaws: &str| sandbox.sh(&format!("triton-tune -- python planted.py {flaws}"));
    tune("slow1 slow2 slow3 right").ok();
    let first = sandbox.read("triton-pins.json");
    sandbox.write("planted.py", format!("\n\n{}", sandbox.read("planted.py")));
    tune("slow1 slow2 slow3 right").ok().prints("").says("already pinned: 1");
    assert_eq!(sandbox.read("triton-pins.json"), first);
    let run = tune("slow1 slow2 slow3 right off slow4").exits(1);
    assert_eq!(run.rows("FLAW status winner"), ["right ok true", "off wrong -", "slow4 ok -"]);
    // A function that the kernel calls is part of its source.
    sandbox.write("planted.py", sandbox.read("planted.py").replace("return 2 * x", "return x + x"));
    let run = sandbox.sh("triton-tune --use triton-pins.json -- python planted.py slow1 slow2 slow3 right");
    assert_eq!(run.says("its source has changed").stderr.matches("triton-tune:").count(), 1);
}

#[test]
fn long_lists_are_searched_and_ranks_and_runs_share_the_file() {
    let Some(sandbox) = sandbox() else { return };
    let ranks = "sh -c 'python long.py 1 2 & python long.py 2 3 && wait $!'";
    let other = "triton-tune --max-time 0.000001 -- python long.py 4 >other";
    let run = sandbox.sh(&format!("{other} & triton-tune --budget 8 -- {ranks} && wait $!")).ok();
    assert_eq!((run.records().len(), sandbox.read("other").lines().count()), (24, 3));
    let keys: Vec<_> = pins(&sandbox).iter().map(|pin| pin["key"].to_string()).collect();
    assert_eq!(keys, [1, 2, 3, 4].map(|n| format!(r#""n={n} y=float32""#)));
    // Only the search that ran out of time goes on.
    assert_eq!(
        sandbox.sh("triton-tune --budget 8 -- python long.py 3 4").ok().rows("key"),
        ["n=4 y=float32"; 8]
    );
}

#[test]
fn a_stop_keeps_the_finished_kernels_and_leaves_nothing_behind() {
    let Some(sandbox) = sandbox() else { return };
    let tune = "TMPDIR=$PWD/tmp exec triton-tune -- sh -c 'python features.py && python planted.py right hang; exit' >out";
    sandbox.write(
        "planted.py",
        sandbox.read("planted.py").replace("def double", "def zigzag").replace("double", "zigzag"),
    );
    let mut tuner = sandbox.command(&format!("{tune} 2>err")).spawn().unwrap();
    eventually("three keys", || {
        sandbox.path("out").exists() && sandbox.read("out").matches("winner").count() >= 3
    });
    sandbox.sh(&format!("kill {}", tuner.id())).ok();
    assert!(!tuner.wait().unwrap().success() && pins(&sandbox).len() >= 3);
    sandbox.sh("ls tmp | grep -c triton-tune").prints("0\n");
}

#[test]
fn the_next_run_removes_the_copies_of_a_killed_run_but_not_of_a_living_one() {
    let sandbox = Sandbox::new();
    let tune = "env TMPDIR=$PWD/tmp triton-tune --";
    sandbox.script("nested", &format!("{tune} true; ls tmp | wc -l >count; kill -KILL $(cat pid)"));
    sandbox.sh(&format!("mkdir tmp; (echo $BASHPID >pid; exec {tune} ./nested); true"));
    assert_eq!(sandbox.read("count"), "1\n");
    sandbox.sh(&format!("ls tmp | wc -l; {tune} true; ls tmp | wc -l")).prints("1\n0\n");
}

#[test]
fn the_compilers_fill_the_cache_that_the_program_reads() {
    let Some(sandbox) = sandbox() else { return };
    for start in ["", NEWEST] {
        let tune =
            "rm -rf cache; INTERPRET=0 GPU_POOL_DEVICES=none triton-tune -- timeout 300 python compiled.py";
        sandbox.sh(&format!("{start} {tune}")).exits(2).says("the cache has 3 binaries");
    }
}

#[test]
fn what_cannot_be_tuned_is_named() {
    let Some(sandbox) = sandbox() else { return };
    sandbox.sh("triton-tune -- python -I -c pass").refuses("launched no @triton.autotune kernel");
    sandbox.write("future/triton/__init__.py", "__version__ = '4.1.0'\n");
    sandbox.sh("PYTHONPATH=future triton-tune -- python -c 'import triton'").refuses("Triton 4.1.0");
    let script = "import triton.runtime as r, torch._inductor.runtime.triton_heuristics as h\n\
        class Own(r.Autotuner):\n def run(self): pass\n\
        h.CachingAutotuner(r.JITFunction(triton.language.cdiv.fn), {'device': h.DeviceProperties('cpu', 0, 1, 0)}, [1], None, [], 0, 0, inductor_meta={'kernel_name': 'fused'})";
    sandbox.write("other.py", format!("import triton\n{script}"));
    sandbox
        .sh("triton-tune -- python other.py")
        .says("could not reach any kernel that Own")
        .says("could not reach fused");
}

#[test]
fn pins_of_version_1_open_and_other_files_are_refused() {
    let sandbox = Sandbox::new();
    let program = "-- sh -c 'cat; echo err >&2; exit 7'";
    let run = sandbox.sh(&format!("echo out | triton-tune --use $FIXTURES/triton/pins-1.json {program}"));
    assert_eq!(run.exits(7).prints("out\n").stderr, "err\n");
    for (content, cause) in
        [("{\"version\": 2}", "version 2"), ("{\n<<<<<<< HEAD\n}", "p:2: this is no file of pins")]
    {
        for option in ["--use", "--pins"] {
            sandbox.write("p", content).sh(&format!("triton-tune {option} p {program}")).refuses(cause);
            assert_eq!(sandbox.read("p"), content);
        }
    }
    sandbox.sh("echo in | triton-tune -- sh -c 'cat; exit 3'").exits(1).prints("").says("in\n");
    sandbox
        .sh("touch train.py; triton-tune --emit python=train.py -- sh train.py")
        .refuses("would overwrite the program");
    let Some(sandbox) = self::sandbox() else { return };
    sandbox
        .sh("cp $FIXTURES/triton/pins-1.json p; triton-tune --pins p -- python features.py")
        .ok()
        .says("already pinned: 3");
}
