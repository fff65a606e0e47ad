use crate::support::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("cp $ROOT/examples/akg/* .").ok();
    sandbox
}

#[test]
fn wrong_kernels_that_akgs_rule_passes_are_caught() {
    let sandbox = sandbox();
    sandbox.sh("kernel-run --samples 1 *.info && kernel-run --samples 0 --akg-rule *.info").ok();
    for (name, edit) in [
        ("Fused_BiasAdd_ReLU", "s/sum > 0 ? sum : 0/sum/"),
        ("Fused_BiasAdd_ReLU", "s/? sum :/? sum * 1.001f :/"),
        ("Fused_Softmax", "s/y.i. .= sum;/y[i] = 0.01f;/"),
        ("Fused_Masked_Square_Sum", "s/mask.i. ?/1 ?/"),
        ("Fused_Masked_Square_Sum", "s/i < 100000/i < 99999/"),
    ] {
        let run =
            format!("sed '{edit}' {name}.c >wrong.c; kernel-run --samples 1 --kernel wrong.c {name}.info");
        assert_eq!(
            sandbox.sh(&run).exits(1).says("values differ; the worst is at [").rows("status time_ms"),
            ["wrong -"]
        );
        sandbox.sh(&format!("{run} --akg-rule")).ok();
    }
}

#[test]
fn the_dump_of_a_failure_reproduces_it() {
    let sandbox = sandbox();
    let run = "sed 's/i < 100000/i < 99999/' Fused_Masked_Square_Sum.c >wrong.c; kernel-run --kernel wrong.c Fused_Masked_Square_Sum.info";
    let first = sandbox
        .sh(&format!("{run} --seed 5 --dump d"))
        .exits(1)
        .says("on the inputs of round")
        .shows("\"seed\":5");
    assert_eq!(
        sandbox.sh(&format!("{run} --inputs d")).exits(1).rows("tensor got want"),
        first.rows("tensor got want")
    );
    sandbox.sh(&format!("{run} --rounds 1 --samples 0")).ok();
}

#[test]
fn odd_cases_are_skipped_or_refused_with_the_reason() {
    let sandbox = sandbox();
    let edited = |edit: &str| {
        sandbox.sh(&format!("sed '{edit}' Fused_Softmax.info >e.info; kernel-run --reference e.info"))
    };
    assert_eq!(edited("s/\"Exp\"/\"Custom\"/").ok().says("never executed").rows("status"), ["skipped"]);
    edited("s/\"Exp\"/\"Exq\"/")
        .refuses("e.info:20: operator 3 (Exq, making output_0_2): there is no such operator");
    edited("s/\\[64,/[640000000,/").refuses("above the limit of 8 GiB");
    edited("s/\\[64,/[-1,/").refuses("e_static.info");
    sandbox.sh("cp Fused_Softmax.info e_static.info; kernel-run --reference e.info").ok();
    edited("$d").refuses("not an AKG case: EOF");
    edited("1s/^/\\xef\\xbb\\xbf/; s/$/\\r/").ok();
}
