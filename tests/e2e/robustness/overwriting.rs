//! An output never replaces an input, unless it is that input's edited form.

use super::sandbox;
use crate::support::Sandbox;

/// Each command must be refused, and leave the file beside it as it was.
#[track_caller]
fn assert_kept(sandbox: &Sandbox, commands: &[(&str, &str)]) {
    for (file, command) in commands {
        sandbox.sh(&format!("cp {file} kept; {command}")).refuses("would overwrite");
        sandbox.sh(&format!("cmp kept {file}")).ok();
    }
}

#[test]
fn a_report_does_not_replace_its_results() {
    let sandbox = sandbox();
    sandbox.sh("mkdir -p runs/1; cp old.csv runs/1/a.csv; ln -s old.csv link").ok();
    let commands = [
        ("old.csv", "perf-diff -o old.csv old.csv runs"),
        ("old.csv", "perf-diff -o link old.csv runs"),
        ("old.csv", "perf-diff -o old.csv - runs <old.csv"),
        ("runs/1/a.csv", "perf-diff -o runs/1/a.csv old.csv runs"),
        ("runs/1/a.csv", "perf-diff --history -o runs/1/a.csv runs"),
    ];
    assert_kept(&sandbox, &commands);
}

#[test]
fn a_cache_is_replaced_only_by_a_cache() {
    let sandbox = sandbox();
    sandbox.sh("cp cache.csv other.csv; algo-cache-edit show -f cache.csv >shown").ok();
    let commands = [
        ("cache.csv", "algo-cache-edit check cache.csv -o cache.csv"),
        ("cache.csv", "algo-cache-edit show -o cache.csv <cache.csv"),
        ("cache.csv", "algo-cache-edit diff other.csv cache.csv -o cache.csv"),
        ("other.csv", "algo-cache-edit check --fix cache.csv --against other.csv -o other.csv"),
        ("shown", "algo-cache-edit update -f cache.csv -o shown <shown"),
    ];
    assert_kept(&sandbox, &commands);
    sandbox.sh("algo-cache-edit merge cache.csv other.csv -o cache.csv").ok();
}

#[test]
fn a_table_is_replaced_only_by_one_that_has_all_its_data() {
    let sandbox = Sandbox::new();
    sandbox.write("all.csv", "case,time_ms\na,1\na,2\n");
    for options in ["--where time_ms=1", "--keep last", "--columns case", "--set time_ms=3", "--to miopen"] {
        assert_kept(&sandbox, &[("all.csv", &format!("csv-merge {options} -o all.csv all.csv"))]);
    }
    sandbox.sh("csv-merge --set commit=x --sort -time_ms -o all.csv all.csv").ok();
    assert_eq!(sandbox.read("all.csv"), "case,time_ms,commit\na,2,x\na,1,x\n");
}

#[test]
fn a_runner_does_not_replace_what_it_runs() {
    let sandbox = sandbox();
    sandbox.write("k.c", "#include \"k.h\"\n").write("k.h", "int k;\n");
    let case = "cases/Fused_BiasAdd_ReLU.info";
    let commands = [
        ("k.h", "kernel-cache -o k.h k.c"),
        ("bench", "kernel-trace -o bench -- ./bench"),
        ("bench", "tune-search space.toml --html bench -- ./bench"),
        (case, &format!("akg-cases -f {case} --records {case}")),
    ];
    assert_kept(&sandbox, &commands);
}

#[test]
fn a_dump_does_not_replace_an_expected_result() {
    let sandbox = sandbox();
    sandbox.sh("kernel-run --device cpu --reference --dump cases cases/scale.toml").ok();
    sandbox.sh(r#"sed -i '/direction.*out/a expect = "output_0.npy"' cases/scale.toml"#).ok();
    assert_kept(&sandbox, &[("cases/output_0.npy", "kernel-run --device cpu --dump cases cases/scale.toml")]);
}

#[test]
fn winners_do_not_replace_a_whole_search() {
    let sandbox = sandbox();
    let tune = "tune-search many.csv --strategy exhaustive";
    sandbox.sh(&format!("(echo TILE; seq 12) >many.csv; {tune} -- echo {{TILE}} >all")).ok();
    assert_kept(&sandbox, &[("all", &format!("{tune} --start all --best all -- echo {{TILE}}"))]);
}

#[test]
fn an_output_may_have_the_longest_name() {
    let sandbox = Sandbox::new();
    let name = "n".repeat(255);
    sandbox.write("a.csv", "case\na\n");
    sandbox.sh(&format!("mkdir d; csv-merge a.csv -o d/{name} && chmod 640 d/{name}")).ok();
    sandbox.sh(&format!("csv-merge a.csv d/{name} -o d/{name} && stat -c %a d/{name}")).ok().prints("640\n");
    sandbox.sh("ls -A d; cat d/*").prints(&format!("{name}\ncase\na\na\n"));
    sandbox.sh(&format!("csv-merge a.csv -o {name}n")).refuses("too long");
}
