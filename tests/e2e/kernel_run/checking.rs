use super::sandbox;

#[test]
fn a_right_kernel_gets_a_time_and_its_spread() {
    let sandbox = sandbox();
    let run = sandbox.sh("run scale.toml; kernel-run --device cpu --max-time 0.2 --seed 7 scale.toml").ok();
    assert_eq!(
        run.rows("case status device seed hit"),
        ["scale.toml ok cpu 0 false", "scale.toml ok cpu 7 true"]
    );
    for record in run.records() {
        let [least, time, most, spread] =
            ["min_ms", "time_ms", "max_ms", "spread_pct"].map(|name| record[name].as_f64().unwrap());
        assert!(0.0 < least && least <= time && time <= most && spread >= 0.0, "{record}");
    }
    assert_eq!(
        sandbox
            .sh("run scale.toml --cold; kernel-run --device cpu --samples 0 scale.toml")
            .ok()
            .rows("status samples"),
        ["ok 3", "ok -"]
    );
}

#[test]
fn each_flaw_is_a_record_and_the_next_case_still_runs() {
    let flaws = [
        ("y[7] *= 1.01", "wrong", "y: 1 of 100 values differ; the worst is at [7]"),
        ("y[3] = NAN", "wrong", "got NaN, want"),
        ("y[0] = first", "wrong", "at [0]: got NaN (never written)"),
        ("y[n] = 0", "wrong", "y: a write out of bounds, to element 100 of 100"),
        ("y[-3] = 0", "wrong", "to element -3 of"),
        ("y[n] = x[n]", "wrong", "out of bounds"),
        ("y[n + 5] *= 2", "wrong", "to element 105 of"),
        ("y[1] += 0 * x[n]", "wrong", "at [1]: got NaN"),
        ("x[9] = 0", "wrong", "x: the input was changed at [9]"),
        ("if (calls++) y[2] = 9", "wrong", "leftovers in the outputs: y: 1 of"),
        ("if (first > y[0]) y[0] = first", "wrong", "at [0]: got inf"),
        ("if (first < y[0]) y[0] = first", "wrong", "at [0]: got -inf"),
        ("y[1 << 20] = 0", "crashed", "killed by SIGSEGV while running the kernel"),
        ("exit(0)", "crashed", "exit status 0 while running the kernel"),
        ("if (calls++) abort()", "crashed", "SIGABRT while timing the kernel"),
        ("nonsense", "failed", "nonsense"),
        ("puts(\"{\\\"status\\\":\\\"ok\\\"}\"); fflush(stdout); abort()", "crashed", "SIGABRT"),
    ];
    let lines: String =
        flaws.iter().map(|(flaw, ..)| format!("{}\n", serde_json::json!({ "FLAW": flaw }))).collect();
    let run = sandbox().write("flaws", lines + "{}").sh("run scale.toml <flaws").exits(1);
    let records = run.records();
    for ((flaw, status, error), record) in flaws.iter().zip(&records) {
        assert!(
            record["FLAW"] == *flaw && record["status"] == *status && record["time_ms"].is_null(),
            "{record}"
        );
        assert!(record["error"].as_str().unwrap().contains(error), "{record}");
    }
    assert_eq!(records[flaws.len()]["status"], "ok");
    assert_eq!(run.rows("tensor mismatches worst_index")[0], "y 1 [7]");
}

#[test]
fn tolerances_follow_the_type_and_the_size_of_the_result() {
    let sandbox = sandbox();
    for (defines, status) in [
        ("-D 'FLAW=y[7] *= 1.00001'", 0),
        ("-D 'FLAW=y[7] *= 1.00001' -D REAL=double", 1),
        ("-D 'FLAW=while (n--) y[n] = 0' -D FACTOR=1e-20", 1),
        ("-D 'FLAW=y[7]++' -D REAL=int", 1),
        ("-D 'FLAW=y[0] = first' -D REAL=int -D FACTOR=0", 1),
        ("-D REAL=int8_t -D FACTOR=-1 --kernel with-stdint.c", 0),
    ] {
        sandbox.write("with-stdint.c", "#include <stdint.h>\n#include \"scale.c\"");
        sandbox
            .sh(&format!(
                "sed '/^.reference/,$s/scale.c/with-stdint.c/' scale.toml >t.toml; run t.toml {defines}"
            ))
            .exits(status);
    }
    let loose = "(cat scale.toml; printf '[tolerance]\nrelative = 0.02') >loose.toml; run loose.toml";
    sandbox.sh(&format!("{loose} -D 'FLAW=y[7] *= 1.01'")).ok();
    sandbox.sh(&format!("{loose} -D 'FLAW=y[7] *= 1.03'")).exits(1);
}

#[test]
fn nan_passes_only_where_it_is_declared_right() {
    let sandbox = sandbox();
    sandbox
        .sh("sed -i 's/FLAW = \"\"/FLAW = \"y[0] = NAN\"/' scale.toml; run scale.toml")
        .exits(1)
        .says("set nan = true");
    sandbox.sh("printf '[tolerance]\nnan = true' >>scale.toml; run scale.toml").ok();
    sandbox.sh("run scale.toml -D 'FLAW=y[0] = first'").exits(1).says("never written");
}

#[test]
fn an_inout_buffer_is_restored_before_every_launch() {
    let sandbox = sandbox();
    let edit = "s/direction = \"out\"/direction = \"inout\"\\nfill = \"COUNT \\/ 20\"/";
    sandbox.sh(&format!("sed -i '{edit}' scale.toml; run scale.toml -D 'FLAW=if (first != 5) abort()'")).ok();
}

#[test]
fn the_examples_are_right_on_the_cpu_whatever_their_tiles() {
    let sandbox = sandbox();
    let matmul = "run $ROOT/examples/matmul/matmul.toml -D ROWS=37 -D COLUMNS=50 -D DEPTH=23 -D WORK_M=3";
    assert!(sandbox.sh(matmul).ok().records()[0]["gflops"].as_f64().unwrap() > 0.0);
    let stencil =
        "run $ROOT/examples/stencil/stencil.toml -D GRID_WIDTH=45 -D GRID_HEIGHT=30 -D BLOCK_WIDTH=7";
    sandbox.sh(stencil).ok().shows("bytes_per_second");
    sandbox.sh(&format!("cp $ROOT/examples/stencil/* .; sed -i 's/x < BLOCK_WIDTH + RADIUS/x < BLOCK_WIDTH + 3/' stencil.c; {stencil} --kernel stencil.c")).exits(1).shows("wrong");
}

#[test]
fn an_integer_reduction_must_set_its_start() {
    let flaw = "-D REAL=int -D FACTOR=0 -D 'FLAW=if (first > 0) y[0] = first'";
    let run = sandbox().sh(&format!("kernel-run --device cpu --samples 0 scale.toml {flaw}")).exits(1);
    assert_eq!(run.rows("status got want"), ["wrong 2147483647 0"]);
}

#[test]
fn a_kernel_is_not_its_own_reference() {
    let sandbox = sandbox();
    let with = |table: &str| {
        format!(
            "sed '/^.reference/,/^$/c [reference]\\n{table}' scale.toml >t.toml; run t.toml -D 'FLAW=y[1]++'"
        )
    };
    sandbox.sh(&with("")).refuses("the reference: t.toml: it is the kernel itself");
    sandbox.sh(&with("defines = { FLOW = 0 }")).refuses("neither [defines] nor the source has FLOW");
    sandbox.sh(&with("defines = { FLAW = 0 }")).exits(1).says("1 of 100 values differ");
    let guard =
        "printf '#ifdef PLAIN\n#undef FLAW\n#define FLAW\n#endif\n' | cat - scale.c >t.c; mv t.c scale.c";
    sandbox.sh(&format!("{guard}; {}", with("defines = { PLAIN = 1 }"))).exits(1).says("1 of 100");
    sandbox.sh(&format!("{} --kernel scale.c", with(""))).exits(1).says("1 of 100");
}

#[test]
fn a_fill_must_fit_its_type() {
    let sandbox = sandbox();
    for (key, dtype, number) in [
        ("range = [0, 1000]", "int8", "1000"),
        ("fill = 2.5", "int32", "2.5"),
        ("fill = 1e5", "float16", "100000"),
    ] {
        let extra = format!("[[argument]]\nname = 'z'\ntype = '{dtype}'\nshape = [1]\n{key}");
        sandbox.write("t.toml", sandbox.read("scale.toml") + &extra);
        sandbox.sh("run t.toml").refuses(&format!("{dtype} cannot hold {number}"));
    }
}

#[test]
fn a_kernel_that_never_ends_is_a_timeout() {
    let run = sandbox().sh("run --timeout 1 scale.toml -D 'FLAW=for (;;)'").exits(1);
    assert_eq!(run.rows("status time_ms"), ["timeout -"]);
    run.says("no end after 1 s while");
}
