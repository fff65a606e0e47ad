//! `--compile`, and when its results are used again.

use super::{sandbox, sheet};

#[test]
fn a_changed_compiler_case_or_variable_compiles_again() {
    let sandbox = sandbox();
    let body = r#"[[ -z $(ls -A) && $1 == "$AKG_INFO" ]] || exit; flaw=$(dirname "$0")/parts/flaw
        dirname "$flaw" >>"$KERNEL_DEPENDS"; so cpu.c "$AKG_KERNEL.so" -DFLAW="$(cat "$flaw")${MORE:-}""#;
    sandbox.script("my cc", body).write("parts/flaw", "0\n");
    let outcome = |before: &str, case: &str| {
        sandbox
            .sh(&format!(r#"{before} run --compile '"./my cc" "$1"' {case}"#))
            .rows("status hit warning")
            .concat()
    };
    assert_eq!(outcome("", "add.info"), "ok false -");
    assert_eq!(outcome("UNRELATED=1 CUDA_VISIBLE_DEVICES=3", "any_static.info"), "ok true -");
    assert_eq!(outcome("MORE=+1", "add.info"), "wrong false -");
    assert_eq!(outcome("echo 1 >parts/flaw;", "add.info"), "wrong false -");
    assert_eq!(outcome("echo 0 >parts/flaw;", "add.info"), "ok true -");
    assert_eq!(
        outcome("sed 's/\"Add\"/\"Sub\"/' add.info >same-name.info;", "same-name.info"),
        "wrong false -"
    );
    assert_eq!(outcome("sed -i 's/-DFLAW=/&1+/' 'my cc';", "add.info"), "wrong false -");
}

#[test]
fn a_program_on_the_path_is_watched_but_a_log_is_not() {
    let sandbox = sandbox();
    let line = r#"run --compile "echo x >>$PWD/count; command -v cc >>\$KERNEL_DEPENDS; so cpu.c Fused_Add.so" --keep kept add.info"#;
    assert_eq!(
        sandbox.sh(&format!("{line}; {line}; echo >>bin/so; {line}")).ok().rows("hit"),
        ["false", "true", "false"]
    );
    assert_eq!(sandbox.read("count"), "x\nx\n");
    sandbox.sh("ls -A kept").prints("Fused_Add.so\n");
}

#[test]
fn a_command_that_lists_no_inputs_is_reused_only_within_a_named_run() {
    let sandbox = sandbox();
    let hit = |run: &str| {
        let line = format!("KERNEL_CACHE_RUN={run} run --compile 'so cpu.c Fused_Add.so' add.info");
        sandbox.sh(&line).ok().rows("hit").concat()
    };
    assert_eq!(["", "", "a", "a", "b", ""].map(hit), ["false", "false", "false", "true", "false", "false"]);
}

#[test]
fn a_failed_compile_is_a_record_and_is_not_kept() {
    let sandbox = sandbox();
    let run = sandbox.sh("run --compile 'echo \"Error: Traceback (most recent call last):\"; echo error: no tiling; exit 3' add.info").exits(1);
    assert_eq!(run.rows("status error"), ["failed the compile command failed: error: no tiling"]);
    sandbox
        .sh(r#"run --compile "echo >>$PWD/count" add.info add.info"#)
        .exits(1)
        .says("left no Fused_Add.so");
    assert_eq!(sandbox.read("count"), "\n\n");
}

#[test]
fn a_case_is_rewritten_for_the_device() {
    let sandbox = sandbox();
    sandbox.write("sheet", sheet("1", "1", "")).script(
        "bin/gpu-cc",
        r#"cp "$AKG_INFO" seen; echo Fused_Add_kernel 3 >Fused_Add.ptx; cp "$(dirname "$0")/../sheet" Fused_Add.json"#,
    );
    sandbox.sh(r#"sed -i 's/"id": 1/"target_info": {"feature": "avx"}/' add.info; run --device cuda --compile gpu-cc --keep . add.info"#).ok();
    let seen: serde_json::Value = serde_json::from_str(&sandbox.read("seen")).unwrap();
    assert_eq!(seen["process"], "cuda");
    assert_eq!(seen["target_info"].to_string(), r#"{"compute_capability":"9.0"}"#);
}
