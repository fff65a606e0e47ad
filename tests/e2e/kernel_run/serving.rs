use super::sandbox;

#[test]
fn a_worker_outlives_what_cannot_have_damaged_it() {
    let sandbox = sandbox();
    let flaws = ["", "nonsense", ";", "abort()", "y[7]++", ""];
    let lines: String = flaws.iter().map(|flaw| format!("{{\"FLAW\": \"{flaw}\"}}\n")).collect();
    let run =
        sandbox.write("lines", lines + "{bad\n{}\n").sh("run --serve scale.toml <lines").refuses("<stdin>:7");
    assert_eq!(run.rows("status").join(" "), "ok failed ok crashed wrong ok failed ok");
    assert!(!run.stdout.contains("kernel_run_") && run.rows("error")[6].contains("<stdin>:7"));
    let ids = run.rows("run_id");
    let is_same: Vec<bool> = ids.windows(2).map(|pair| pair[0] == pair[1]).collect();
    assert_eq!(is_same, [true, true, true, false, false, true, true]);
    sandbox.sh("run --serve scale.toml").ok().prints("");
    sandbox.sh("run --serve scale.toml scale.toml").refuses("one CASE at most");
}

#[test]
fn a_worker_that_hangs_is_replaced() {
    let sandbox = sandbox();
    sandbox.write("lines", "{\"FLAW\": \"for (;;)\"}\n".repeat(2));
    let run = sandbox.sh("run --serve --timeout 1 scale.toml <lines").exits(1);
    assert_eq!(run.rows("status"), ["timeout"; 2]);
    assert_ne!(run.rows("run_id")[0], run.rows("run_id")[1]);
}

#[test]
fn the_reference_is_computed_again_only_when_it_may_differ() {
    let sandbox = sandbox();
    let reference = r#"#include <stdio.h>
        void scale(float *x, float factor, float *y, int n) { while (n--) y[n] = GAIN * factor * x[n]; fputs("computed\n", stderr); }"#;
    let edit = r#"sed -i 's/^COUNT/GAIN = 1\n&/; /^.reference/,/^$/c [reference]\nsource = "r.c"\nfollows = ["GAIN"]' scale.toml"#;
    sandbox.write("r.c", reference).sh(edit).ok();
    for (lines, problems, statuses) in [
        (r#"{} {"FLAW":";"} {"FLAW":";;"}"#, 1, "ok ok ok"),
        (r#"{} {"COUNT":7} {"FACTOR":3} {}"#, 3, "ok ok ok ok"),
        (r#"{} {"GAIN":2}"#, 2, "ok wrong"),
    ] {
        let run = sandbox.write("lines", lines.replace(' ', "\n")).sh("run --serve scale.toml <lines");
        assert_eq!(run.rows("status").join(" "), statuses);
        // Each problem has two sets of inputs.
        assert_eq!(run.stderr.matches("computed").count(), 2 * problems, "{lines}");
    }
}

/// With `sum.toml`, whose kernel is its own reference and is right only where TILE divides 100.
fn with_sum() -> crate::support::Sandbox {
    let sandbox = sandbox();
    let kernel = "void sum(float *x, float *y) { *y = 0; for (int i = 0; i < 100 / TILE * TILE; i++) *y += GAIN * x[i]; (void)WAY; /* IDLE */ } // IDLE";
    let argument = |name, shape, more| {
        format!("[[argument]]\nname = '{name}'\ntype = 'float'\nshape = [{shape}]\n{more}\n")
    };
    let head = "[defines]\nTILE = 4\nGAIN = 1\nWAY = 0\nIDLE = 0\n[kernel]\nsource = 'sum.c'\nentry = 'sum'\n[reference]\ndefines = { WAY = 1 }\n";
    let description =
        [head.into(), argument("x", 100, "range = [1, 2]"), argument("y", 1, "direction = 'out'")];
    sandbox.write("sum.c", kernel).write("sum.toml", description.concat());
    sandbox
}

#[test]
fn the_reference_takes_the_problem_and_never_a_tuned_parameter() {
    let sandbox = with_sum();
    sandbox.sh("run -D TILE=64 sum.toml").exits(1).says("kept its default of TILE");
    sandbox.write("s.toml", "[groups]\nGAIN = [3]\n[parameters]\nTILE = [5, 64]\n");
    let tune = "tune-search s.toml --strategy exhaustive --confirm 0 --journal j -- run sum.toml";
    assert_eq!(sandbox.sh(tune).ok().rows("status"), ["ok", "wrong"]);
    let edited = sandbox.sh(&format!("sed -i 's|100 / TILE . TILE|100 + 0 * TILE|' sum.c; {tune}")).ok();
    assert_eq!(edited.says("sum.c has changed").rows("status"), ["ok", "ok"]);
}

#[test]
fn no_argument_hands_a_tuned_parameter_to_the_reference() {
    let sandbox = with_sum();
    let workspace = "[[argument]]\nname = 'w'\ntype = 'float'\nshape = ['TILE']\ndirection = 'scratch'\n";
    sandbox.write("sum.toml", sandbox.read("sum.toml") + workspace).write("s.csv", "TILE\n2\n64\n");
    sandbox.write(
        "sum.c",
        sandbox.read("sum.c").replace("float *y) {", "float *y, float *w) { w[TILE - 1] = 1;"),
    );
    let tune = "tune-search s.csv --strategy exhaustive --confirm 0 -- run sum.toml";
    assert_eq!(sandbox.sh(tune).ok().rows("status"), ["ok", "wrong"]);
    sandbox.sh(&format!("sed -i 's/scratch/in/' sum.toml; {tune}")).refuses("changes the inputs or outputs");
}

#[test]
fn a_parameter_that_changes_nothing_is_an_error() {
    let sandbox = with_sum();
    sandbox.sh("run -D TIEL=5 sum.toml").refuses("changes nothing");
    for name in ["TIEL", "IDLE"] {
        sandbox.write("s.toml", format!("[parameters]\nTILE = [4, 5]\n{name} = [4, 5]\n"));
        for serve in ["", "--serve"] {
            sandbox
                .sh(&format!("tune-search s.toml {serve} -- run {serve} sum.toml"))
                .refuses("changes nothing");
        }
        sandbox.sh(&format!("tune-search s.toml --budget 2 -- run --seed {{{name}}} sum.toml")).ok();
    }
}

#[test]
fn workers_of_a_search_never_time_at_once() {
    let sandbox = sandbox();
    // Only a timed launch finds a number in its output, and it fails unless it can have the lock to itself.
    // Its place in the queue must keep the others from beginning a check, too.
    let is_open = "flock -ns $TUNE_LOCK true || flock -nx $TUNE_LOCK-queue true";
    let timed = format!(r#"if (first == y[0] && !system("{is_open}")) abort()"#);
    sandbox.write(
        "s.toml",
        format!(
            "[constants]\nFLAW = '{timed}'\n[groups]\nFACTOR = [1, 2, 3, 4]\n[parameters]\nREAL = ['float']"
        ),
    );
    let run = sandbox.sh("tune-search s.toml --serve --jobs 2 --confirm 0 -- run --serve scale.toml").ok();
    assert_eq!(run.rows("status"), ["ok"; 4]);
}

#[test]
fn a_clearly_slower_candidate_gets_few_samples() {
    let sandbox = sandbox();
    let serve = "TUNE_BEST=best kernel-run --device cpu --serve --warm-up 0 scale.toml";
    // No launch is as fast as this best time.
    let run = sandbox.sh(&format!("echo 0.000000001 >best; echo {{}} | {serve}")).ok();
    assert_eq!(run.rows("samples stable"), ["2 false"]);
}
