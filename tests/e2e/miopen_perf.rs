//! scripts/miopen-perf as a drop-in for test_perf.py, and without that script's ten defects.

use crate::support::{Run, Sandbox, json_lines};

const FLAGS: &str = "-V 0 -i 10 -w 1 -t 1 -G 1";
const HEADER: &str = "Driver,k_time,wall_time,solver_id,solver_name,fdb_key\r\n";
const MODEL: &str = "rocm/share/miopen/perf_models/m.txt";
const RUN: &str = "GPU_POOL_DEVICES=cpu:0-1 miopen-perf --filename m.txt --install_path rocm --repeat 1";
const COMPARE: &str = "miopen-perf --filename m.txt --compare_results --old_results_path old";

/// An install with this model, whose driver echoes its command, runs `quirk` and then reports its times.
fn install(model: &str, quirk: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let driver = format!(
        r#"echo "MIOpenDriver $*"
        {quirk}
        report() {{
            echo "Wall-clock Time $1 Conv. Elapsed: 3.5 ms${{AUXILIARY-, Auxiliary API calls: 2 ms (GWSS: 1)}}"
            echo "MIOpen $1 Conv. Algorithm: 3, Solution: 139/${{SOLVER:-Fury<2-3>}}"
            echo "GPU Kernel Time $1 Conv. Elapsed: $2 ms (average)"
        }}
        report Forward ${{FORWARD:-1.000}}
        if [[ $* = *'-F 0'* ]]; then report 'Backward Data' 2.000; report 'Backward Weights' 3.000; fi"#
    );
    sandbox.write(MODEL, model).script("rocm/bin/MIOpenDriver", &driver);
    sandbox
}

fn one_conv(quirk: &str) -> Sandbox {
    install("./bin/MIOpenDriver conv -F 1\n", quirk)
}

/// test_perf.py's file with one row per time.
fn result_file(times: &[&str]) -> String {
    let row = |(n, time)| format!("MIOpenDriver conv -F 1 -n {n} {FLAGS},{time},3.5,139,Fury,\r\n");
    HEADER.to_owned() + &times.iter().enumerate().map(row).collect::<String>()
}

fn compare(old: &[&str], new: &[&str]) -> Run {
    Sandbox::new()
        .write("old/m.txt", result_file(old))
        .write("perf_results/m.txt", result_file(new))
        .sh(COMPARE)
}

fn records(sandbox: &Sandbox, fields: &str) -> Vec<String> {
    sandbox.sh("csv-merge --to jsonl perf_results/m.txt.jsonl").ok().rows(fields)
}

#[test]
fn a_run_writes_test_perfs_file_and_all_records() {
    let sandbox =
        install("./bin/MIOpenDriver conv -F 1 -n 1\r\nResNet\r\n./bin/MIOpenDriver conv -F 1 -n 0\r\n", "");
    let written = format!("Perf results written to: {}\n", sandbox.path("perf_results/m.txt").display());
    sandbox.sh(&format!("{RUN} --repeat 2")).ok().prints(&written).says("Skipping line 'ResNet'");
    assert_eq!(sandbox.read("perf_results/m.txt"), result_file(&["1.000", "1.000"]));
    assert_eq!(records(&sandbox, "part status time_ms solver_name"), ["fwd ok 1 Fury<2-3>"; 4]);
}

#[test]
fn options_may_be_abbreviated_and_start_with_a_tilde() {
    let sandbox = one_conv("");
    let line =
        "export HOME=$PWD GPU_POOL_DEVICES=cpu:0; miopen-perf --file=m.txt --i '~/rocm' --res 'a b/c' &&
        miopen-perf --f m.txt --comp --old 'a b/c' --results_path='a b/c'";
    sandbox.sh(line).ok().shows("Comparing results from: a b/c/m.txt to a b/c/m.txt\nPASSED: m.txt\n");
}

#[test]
fn misuse_and_trouble_are_exit_2() {
    let sandbox = one_conv("");
    for (arguments, message) in [
        ("--install_path rocm", "--filename is required"),
        ("--filename m.txt", "give --install_path or --compare_results"),
        ("--filename m.txt --install_path rocm --compare_results", "exclude each other"),
        ("--filename m.txt --compare_results", "needs --old_results_path"),
        ("--filename m.txt --o x", "could be any of"),
        ("--filename m.txt --install_path rocm --override FOO", "takes NAME=VALUE"),
        ("--filename", "needs a value"),
    ] {
        sandbox.sh(&format!("miopen-perf {arguments}")).refuses(message);
    }
    sandbox.sh(COMPARE).exits(2).shows("ERR: Results path does not exist");
    sandbox
        .sh(&format!("mkdir perf_results; {COMPARE}"))
        .exits(2)
        .shows("ERR: Old results path does not exist");
    sandbox.sh(&format!("{RUN} --filename absent")).exits(2).shows("ERR: cannot read the model file");
}

#[test]
fn the_driver_gets_test_perfs_environment_and_then_the_overrides() {
    let sandbox = one_conv(
        "echo $LD_LIBRARY_PATH $MIOPEN_SYSTEM_DB_PATH $MIOPEN_LOG_LEVEL | sed \"s|$PWD||g\" >> seen",
    );
    sandbox.sh(&format!("{RUN} && {RUN} --override MIOPEN_LOG_LEVEL=5")).ok();
    assert_eq!(
        sandbox.read("seen"),
        "/rocm/lib /rocm/share/miopen/db 6\n/rocm/lib /rocm/share/miopen/db 5\n"
    );
}

#[test]
fn a_run_that_dies_leaves_no_earlier_result_in_place() {
    let sandbox = one_conv("");
    sandbox.sh(&format!("{RUN} && cp -r perf_results old")).ok();
    sandbox.write(MODEL, "").sh(RUN).exits(2).shows("ERR: the run did not finish");
    sandbox.sh(COMPARE).exits(2).shows("ERR: could not compare");
    assert_eq!(sandbox.read("perf_results/.previous/m.txt"), sandbox.read("old/m.txt"));
}

#[test]
fn test_perfs_baseline_compares_with_our_run() {
    let sandbox = install("./bin/MIOpenDriver conv -F 0\n", "");
    sandbox.write("old/m.txt", format!("{HEADER}MIOpenDriver conv -F 0 {FLAGS},3.000,3.5,139,Fury,\r\n"));
    assert!(!sandbox.sh(&format!("{RUN} && {COMPARE}")).ok().stdout.contains("solver changed"));
    let run = sandbox.sh(&format!("SOLVER=Naive {RUN} && {COMPARE}"));
    run.ok().shows("Winning solver changed from Fury to Naive").shows("PASSED: m.txt");
}

#[test]
fn records_are_not_compared_once_test_perf_has_replaced_their_file() {
    let sandbox = install("MIOpenDriver conv -F 1 -n 0\n", "");
    sandbox.sh(&format!("{RUN} && cp -r perf_results old")).ok();
    sandbox.write("perf_results/m.txt", result_file(&["2.000"]));
    sandbox.sh(COMPARE).exits(1).says("m.txt.jsonl is not from the same run");
}

#[test]
fn defect_1_a_failed_comparison_is_a_failed_exit() {
    compare(&["1.00"], &["1.11"])
        .exits(1)
        .shows("Speedup: -11.00%\nFAILED for new k_time: 1.11 - old k_time: 1.00\n")
        .shows("\nERR: FAILED: m.txt\n");
}

#[test]
fn defect_2_the_tolerance_is_exactly_ten_percent() {
    compare(&["1.0000"], &["1.1000"]).ok().shows("PASSED: m.txt");
    compare(&["1.0000"], &["1.1001"]).exits(1);
    compare(&["1.0000"], &["1.1099"]).exits(1);
}

#[test]
fn defect_3_missing_rows_fail_wherever_they_were() {
    compare(&["1", "1"], &["1"]).exits(1).shows("FAILED: missing");
    compare(&["1", "1"], &[]).exits(1).shows("ERR: FAILED: m.txt");
    let sandbox = Sandbox::new();
    sandbox.write("old/m.txt", result_file(&["1", "1"])).write("new", result_file(&["1", "2"]));
    let run = sandbox.sh(&format!("mkdir perf_results; sed 2d new > perf_results/m.txt; {COMPARE}"));
    run.exits(1).shows("FAILED: missing").shows("Speedup: -100.00%");
}

#[test]
fn defect_4_a_harmless_error_or_a_short_wall_line_aborts_nothing() {
    let warning = "MIOpen(HIP): Warning [hip_mem_get_info_wrapper] hipMemGetInfo error, status: 1";
    let sandbox = one_conv(&format!("echo '{warning}' >&2; AUXILIARY="));
    sandbox.sh(RUN).ok();
    assert_eq!(records(&sandbox, "status time_ms wall_ms"), ["ok 1 3.5"]);
}

#[test]
fn defect_5_failures_are_failures_and_bnorm_has_a_time() {
    let quirk = "case $* in
        bnorm*) echo 'GPU Kernel Min Time Forward Batch Normalization Elapsed: 0.25 ms'; exit ;;
        *'-n 1 '*) kill -KILL $$ ;;
        *'-n 2 '*) trap 'echo \"Forward Convolution FAILED: 0.5 > 1e-6\"' EXIT ;;
    esac";
    let sandbox =
        install("MIOpenDriver bnorm\nMIOpenDriver conv -F 1 -n 1\nMIOpenDriver conv -F 1 -n 2\n", quirk);
    sandbox.sh(RUN).exits(1).shows("Perf results written");
    assert_eq!(records(&sandbox, "status"), ["ok", "crashed", "wrong"]);
    assert_eq!(sandbox.sh("csv-merge --to jsonl perf_results/m.txt").rows("time_ms"), ["0.25", "-", "-"]);
    sandbox.sh(&format!("cp -r perf_results old; {COMPARE}")).exits(1).shows("FAILED to run");
    compare(&["1", "1"], &["", "2"]).exits(1).shows("Speedup: -100.00%");
    compare(&["1", ""], &["1", "1"]).ok();
    compare(&["0", ""], &["0", "1"]).exits(1).shows("the time is 0");
}

#[test]
fn defect_6_a_last_line_without_a_newline_is_whole() {
    let sandbox = install("MIOpenDriver conv -F 1 -k 512", "echo $* > seen");
    sandbox.sh(RUN).ok();
    assert_eq!(sandbox.read("seen"), format!("conv -F 1 -k 512 {FLAGS}\n"));
}

#[test]
fn defect_7_overrides_reach_the_driver() {
    let sandbox = one_conv("echo \"$FOO|$LIST|$BAR\" > seen");
    sandbox.sh(&format!("{RUN} --override 'FOO=1,LIST=a,b,export BAR=\"x y\"'")).ok();
    assert_eq!(sandbox.read("seen"), "1|a,b|x y\n");
}

#[test]
fn defect_8_every_direction_is_kept_and_compared() {
    let sandbox = install("MIOpenDriver conv -F 0\n", "");
    sandbox.sh(&format!("{RUN} --results_path old && FORWARD=2.000 {RUN}")).ok();
    assert_eq!(json_lines(&sandbox.read("old/m.txt.jsonl")).len(), 3);
    assert_eq!(sandbox.read("old/m.txt"), sandbox.read("perf_results/m.txt"));
    sandbox.sh(COMPARE).exits(1).shows("FAILED for new k_time: 2.000 - old k_time: 1.000");
}

#[test]
fn defect_9_comments_do_not_run_and_an_inherited_mask_holds() {
    let quirk = "echo $3 $ROCR_VISIBLE_DEVICES $HIP_VISIBLE_DEVICES >> seen";
    let sandbox = install("# MIOpenDriver conv -F 2\nMIOpenDriver conv -F 1\n", quirk);
    if !sandbox.has("a machine without AMD GPUs", "! test -e /dev/kfd") {
        return;
    }
    sandbox.script("bin/rocminfo", "cat $FIXTURES/devices/rocminfo.txt");
    let run = RUN.replace("cpu:0-1", "rocm");
    sandbox.sh(&format!("HIP_VISIBLE_DEVICES=2 {run} && {run} --override HIP_VISIBLE_DEVICES=3")).ok();
    assert_eq!(sandbox.read("seen"), "1 2\n1 3\n");
}

#[test]
fn defect_10_a_library_line_does_not_replace_the_command() {
    let sandbox =
        install("MIOpenDriver conv -F 1 -n 0\n", "echo 'MIOpen(HIP): MIOpenDriver Info2 [Run] text' >&2");
    sandbox.sh(RUN).ok();
    assert_eq!(sandbox.read("perf_results/m.txt"), result_file(&["1.000"]));
}

#[test]
fn by_default_noise_does_not_fail_a_build_against_itself() {
    let sandbox = Sandbox::new();
    // Each night the times go round the same five values, but start at another.
    let driver = r#"times=(1.00 1.04 1.12 0.97 1.02)
        echo "GPU Kernel Time Forward Conv. Elapsed: ${times[(GPU_POOL_ROUND + NIGHT) % 5]} ms (average)""#;
    sandbox.script("rocm/bin/MIOpenDriver", driver);
    sandbox.write("rocm/share/miopen/perf_models/m.txt", "./bin/MIOpenDriver conv -F 1\n");
    let night = "miopen-perf --filename m.txt --install_path rocm";
    sandbox.sh(&format!("NIGHT=0 {night} --results_path old && NIGHT=2 {night} && {COMPARE}")).ok();
}

#[test]
fn a_run_with_only_disturbed_samples_keeps_its_results() {
    let sandbox = one_conv("");
    let record = r#"{"case":"MIOpenDriver conv -F 1","time_ms":1,"disturbed":"busy"}"#;
    sandbox.script("bin/log-parse", &format!("cat >/dev/null; echo '{record}'"));
    let run = sandbox.sh(&format!("PATH=$PWD/bin:$PATH {RUN}")).exits(1);
    run.says("every sample was disturbed").shows("Perf results written to");
    assert!(sandbox.read("perf_results/m.txt.jsonl").contains("busy"));
}
