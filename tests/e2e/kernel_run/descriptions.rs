use super::sandbox;

#[test]
fn files_as_people_save_them_read_the_same() {
    let sandbox = sandbox();
    sandbox.write("saved.toml", format!("\u{feff}{}", sandbox.read("scale.toml").replace('\n', "\r\n")));
    sandbox.sh("cd /; run $OLDPWD/saved.toml").ok();
}

#[test]
fn a_mistake_is_exit_2_with_file_line_and_cause() {
    let sandbox = sandbox();
    for (edit, message) in [
        ("s/^shape = \"COUNT\"/shape = \"CUONT\"/", "bad.toml:26: in \"CUONT\": unknown name CUONT"),
        ("s/^shape = \"COUNT\"/shape = \"COUNT \\/ 3\"/", "bad.toml:26: in \"COUNT / 3\": 33.3"),
        ("s/^shape = \"COUNT\"/shape = [\"2 ** 40\", \"2 ** 40\"]/", "bad.toml:26: the shape"),
        ("s/^shape = \"COUNT\"/shape = \"2 ** 32\"/", "32.000 GiB, above the limit of 8 GiB"),
        ("1i [cdua]", "bad.toml:1: unknown field `cdua`"),
        ("1i [cuda]\\ngird = 1", "bad.toml:2: unknown field `gird`"),
        ("s/^shape/shpe/", "bad.toml:26: unknown field `shpe`"),
        ("s/int32/int33/", "bad.toml:41: unknown type \"int33\""),
        ("s/int32/int8/; s/COUNT = 100/COUNT = 200/", "bad.toml:42: int8 cannot hold 200"),
        ("s/^direction.*/&\\nfill = 0/", "y is poisoned, being out"),
        ("s/^name = \"x\"/&\\nfill = \"rnd\"/", "a fill is uniform, normal"),
        ("s/^name = \"x\"/&\\nfile = \"scale.c\"/", "scale.c: it is no .npy file"),
        ("/^direction/d", "nothing to check"),
        ("/^.reference/,+2d", "nothing says what y should be"),
        ("s/scale.c\"/gone.c\"/", "cannot read gone.c"),
        ("/^entry/d", "the kernel for cpu has no entry"),
    ] {
        let run = sandbox
            .sh(&format!("sed '{edit}' scale.toml >bad.toml; run bad.toml scale.toml"))
            .refuses(message);
        assert_eq!(run.rows("status"), ["failed", "ok"]);
    }
    sandbox
        .sh("run scale.toml -D COUNT=-1")
        .exits(1)
        .says("scale.toml:26: in \"COUNT\": -1 is not a whole number");
    sandbox
        .sh("sed '/^.reference/,+2d' scale.toml >bare.toml; run --no-check bare.toml")
        .ok()
        .shows("\"checked\":false");
}

#[test]
fn dumped_files_serve_as_inputs_and_as_expected_results() {
    let sandbox = sandbox();
    sandbox
        .sh("run scale.toml --seed 1 --reference --dump a && ls a")
        .ok()
        .shows("input_0.npy\noutput_0.npy\n");
    sandbox.sh("run scale.toml --inputs a --dump b && cmp a/output_0.npy b/output_0.npy").ok();
    sandbox.sh("run scale.toml scale.toml --dump c && cmp c/scale{,-2}/input_0.npy && ! cmp -s a/input_0.npy c/scale/input_0.npy").ok();
    let edit = "/^.reference/,+2d; s|^name = \"x\"|&\\nfile = \"a/input_0.npy\"|; s|^direction.*|&\\nexpect = \"a/output_0.npy\"|";
    sandbox.sh(&format!("sed '{edit}' scale.toml >files.toml; run files.toml")).ok();
    sandbox.sh("run files.toml -D FACTOR=3").exits(1).says("100 of 100 values differ");
    sandbox.sh("run files.toml -D COUNT=50").refuses("its shape is [100], not [50]");
}

#[test]
fn arguments_of_every_kind_arrive_in_both_conventions() {
    let sandbox = sandbox();
    let types = [
        "int8_t", "double", "long", "float", "uint16_t", "int", "float", "size_t", "int16_t", "unsigned",
        "double",
    ];
    let value = |at: usize| {
        if types[at].contains("int") && !types[at].starts_with('u') { -(at as i32) - 1 } else { at as i32 }
    };
    let list = |item: &dyn Fn(usize) -> String, join: &str| {
        (0..types.len()).map(item).collect::<Vec<_>>().join(join)
    };
    let parameters = list(&|at| format!("{} a{at}", types[at]), ", ");
    sandbox.write("k.c", format!(
        "#include <stddef.h>\n#include <stdint.h>\nvoid direct({parameters}, double *out) {{ {} }}\nvoid array(void **a) {{ direct({}, a[11]); }}\nvoid known(void **a) {{ {} }}",
        list(&|at| format!("out[{at}] = a{at};"), " "),
        list(&|at| format!("*({} *)a[{at}]", types[at]), ", "),
        list(&|at| format!("((double *)a[11])[{at}] = {};", value(at)), " "),
    ));
    let scalars =
        list(&|at| format!("{{ name = 'a{at}', type = '{}', value = {} }}", types[at], value(at)), ", ");
    for convention in ["direct", "array"] {
        sandbox.write(
            "k.toml",
            format!(
                "argument = [{scalars}, {{ name = 'out', type = 'double', shape = 11, direction = 'out' }}]
            kernel = {{ source = 'k.c', entry = '{convention}', convention = '{convention}' }}
            reference = {{ entry = 'known', convention = 'array' }}"
            ),
        );
        sandbox.sh("kernel-run --samples 1 k.toml").ok();
    }
    sandbox.sh("cc -shared -fPIC k.c -o k.so && run k.toml --kernel k.so").ok();
    sandbox.sh("kernel-run --device cuda k.toml").refuses("the kernel is for cpu, not for cuda");
}

#[test]
fn a_bad_formula_for_a_rate_is_refused_even_if_only_the_reference_runs() {
    let sandbox = sandbox();
    sandbox.write("t.toml", format!("flops = 'NOPE'\n{}", sandbox.read("scale.toml")));
    for flags in ["", "--reference --dump out"] {
        sandbox.sh(&format!("run {flags} t.toml")).refuses("NOPE");
    }
}
