use serde_json::Value;

use crate::support::Sandbox;

const KEYS: &str = "device_segmented_radix_sort_keys";
const STEM: &str = "src/scripts/autotune-search/artifacts/gfx942_benchmark_device_segmented_radix_sort";

/// Builds nothing, and leaves a benchmark that reports the values which it was configured with.
pub const CMAKE: &str = r#"
echo "$*" >>"$LOG"
if [[ $1 == -S ]]; then mkdir -p "$4"; last=${*: -1}; echo "${last#*=}" >"$4/values"; exit; fi
[[ ! -e benchmark && $(<values) != ${BROKEN:-none}* ]] || { echo "error: no such type"; exit 1; }
mkdir benchmark; cp "$(command -v benchmark)" "benchmark/$4""#;
pub const BENCHMARK: &str = r#"
echo "$GPU_POOL_DEVICE $*" >>"$LOG"; out=${*: -1}; exec >"${out#*=}"
printf '{"context": {"num_cpus": 1, "hdp_gcn_arch_name": "gfx942:xnack-", "hdp_name": "MI", "size": "%s"}, "benchmarks": [\n' "$6"
printf '{"name": "{\\"v\\":\\"%s\\"}/iterations:3/manual_time", "real_time": 1, "time_unit": "ms", ' "$(<../values)"
case $(<../values) in
    ${HANGS:-none}*) sleep infinity ;;
    ${ERRS:-none}*) echo '"error_occurred": true, "error_message": "out of memory"}]}' ;;
    *) echo '"bytes_per_second": 8e9, "items_per_second": 2e9}]}' ;;
esac"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/CMakeLists.txt", "").script("bin/cmake", CMAKE).script("bin/benchmark", BENCHMARK);
    sandbox.script("bin/tune", "LOG=$PWD/log exec rocprim-tune --source src --devices cpu:0-1 -w 2 \"$@\"");
    sandbox
}

fn combined(sandbox: &Sandbox, kind: &str) -> (Value, Vec<Value>) {
    let report: Value = serde_json::from_str(&sandbox.read(&format!("{STEM}_{kind}.json"))).unwrap();
    (report["context"].clone(), report["benchmarks"].as_array().unwrap().clone())
}

#[test]
fn it_takes_the_scripts_flags_and_makes_its_commands_and_files() {
    let sandbox = sandbox();
    sandbox.sh("rocprim-tune --l -n x").ok().prints(&format!("{KEYS}\ndevice_segmented_radix_sort_pairs\n"));
    sandbox.sh("tune nothing").refuses("unknown target nothing");
    sandbox
        .sh("tune --e 1 --s=64 -t5 --strategy exhaustive --rename RadixBits=LongBits")
        .ok()
        .shows(&format!("Tuning {KEYS} for gfx942 with 1 max"));
    let log = sandbox.read("log");
    for command in [
        "-GNinja -DCMAKE_CXX_COMPILER=/opt/rocm/llvm/bin/clang++ -DBUILD_BENCHMARK=ON -DBENCHMARK_CONFIG_TUNING=ON -DAMDGPU_TARGETS=gfx942",
        "NAMES=KeyType;ValueType;LongBits;BlockSize;ItemsPerThread;WarpSmallLWS;WarpSmallIPT;WarpSmallBS;WarpPartition;WarpMediumLWS;WarpMediumIPT;WarpMediumBS -D",
        "/src/build/tune-1 -G",
        &format!("--build . --target benchmark_{KEYS}\n"),
        "cpu:0 --name_format json --seed random --size 64 --trials 5 ",
    ] {
        assert!(log.contains(command), "{command} in {log}");
    }
    assert!(sandbox.path(&format!("{STEM}_keys_rocprim::half_6_256_7_8_2_256_4_16_4_256.json")).exists());
    assert_eq!(["keys", "pairs"].map(|kind| combined(&sandbox, kind).1.len()), [7, 28]);
    sandbox
        .sh("for space in $ROOT/examples/rocprim/*.toml; do tune-search --count $space; done")
        .prints(&format!("{}\n{}\n", 15345 * 7, 15345 * 28));
}

#[test]
fn failed_builds_and_errors_are_told_and_stop_nothing() {
    let sandbox = sandbox();
    let run = sandbox.sh(&format!("BROKEN=short ERRS=float tune -n 1 {KEYS}")).exits(1);
    run.says("error: no such type").says("out of memory").says("best for KeyType=int8_t");
    assert_eq!(combined(&sandbox, "keys").1.len(), 5);
    sandbox.sh(&format!("BROKEN='*' tune --patience 3 {KEYS}")).exits(1).says("no result to combine");
    assert!(!sandbox.path(&format!("{STEM}_keys.json")).exists());
}

#[test]
fn a_benchmark_that_hangs_is_told_and_the_search_goes_on() {
    let run = sandbox().sh(&format!("HANGS='*' tune --patience 3 --timeout 0.1 {KEYS}"));
    run.exits(1).says("timed out after 0.1 s").says("evaluations all failed");
}

#[test]
fn short_options_may_be_run_together_and_follow_a_target() {
    let run = sandbox().sh(&format!("tune {KEYS} -vn1 -a=gfx90a")).ok();
    run.shows(&format!("Tuning {KEYS} for gfx90a with 1 max")).says("[0] KeyType=");
}

#[test]
fn a_result_without_json_names_is_not_combined() {
    let sandbox = sandbox();
    let report = r#"{"context": {"num_cpus": 1}, "benchmarks": [{"name": "sort<int>", "real_time": 1, "time_unit": "ms"}]}"#;
    sandbox.write(&format!("{STEM}_keys_1.json"), report);
    sandbox.sh(&format!("tune -c {KEYS}")).exits(1).says("needs the names of --name_format json");
}

#[test]
fn runs_never_mix_and_broken_files_are_skipped_once() {
    let sandbox = sandbox();
    sandbox
        .sh(&format!("tune -n 1 -s 64 {KEYS} && tune -n 1 -s 32 --seed 1 {KEYS}"))
        .ok()
        .says("earlier run");
    let (context, entries) = combined(&sandbox, "keys");
    assert_eq!((&context["size"], entries.len()), (&"32".into(), 7));
    sandbox.sh(&format!("tune --resume -s 16 {KEYS}")).refuses("another command");
    sandbox
        .sh(&format!("rm log; tune --resume -n 2 -s 32 --seed 1 {KEYS} && grep -c ^--build log"))
        .ok()
        .shows("\n7\n");
    sandbox
        .write(&format!("{STEM}_keys_0.json"), "{\"context\": {")
        .write(&format!("{STEM}_keys_z.json"), "");
    sandbox.sh(&format!("tune -c {KEYS}")).ok().says("_keys_0.json' because").says("_keys_z.json' because");
    assert_eq!(combined(&sandbox, "keys").1.len(), 14);
    sandbox
        .sh(&format!("(cd src/scripts/*/*; cp previous/*/*_keys_int_* .); tune -c {KEYS}"))
        .refuses("a report has one run_size");
}

#[test]
fn real_cmake_and_ninja_build_a_real_benchmark_whose_results_suit_the_consumer() {
    let sandbox = Sandbox::new();
    if !sandbox.has(
        "cmake, ninja and libbenchmark-dev",
        "command -v cmake ninja && c++ -E -xc++ -include benchmark/benchmark.h /dev/null >/dev/null",
    ) {
        return;
    }
    let space = "sed 's/^KeyType.*/KeyType = [\"rocprim::half\"]/; s/^ValueType.*/ValueType = [\"int\"]/' $ROOT/examples/rocprim/*pairs.toml >space.toml";
    let tune = "rocprim-tune --source src --compiler c++ --devices cpu --space space.toml -n 3 --confirm 0 -w 2 -s 9999 device_segmented_radix_sort_pairs";
    sandbox
        .sh(&format!("cp -r $ROOT/examples/rocprim/stand-in src; {space}; {tune}"))
        .ok()
        .says("(3 evaluations, 0 failed)");
    let (context, entries) = combined(&sandbox, "pairs");
    assert_eq!(
        [&context["hdp_gcn_arch_name"], &context["hdp_name"]],
        ["gfx942:sramecc+:xnack-", "CPU stand-in"]
    );
    assert_eq!(entries.len(), 3);
    for entry in entries {
        // As create_optimization.py reads it.
        let name = entry["name"].as_str().unwrap();
        let name: Value = serde_json::from_str(&name[..=name.rfind('}').unwrap()]).unwrap();
        assert_eq!([&name["key_type"], &name["value_type"]], ["rocprim::half", "int"]);
        assert!(
            name["cfg"]["wsc"]["pt"].is_u64() && entry["items_per_second"].as_f64().unwrap() > 0.0,
            "{entry}"
        );
    }
}

#[test]
fn the_last_run_survives_a_slip_and_can_start_the_next() {
    let sandbox = sandbox();
    let winners = format!("csv-merge {STEM}_keys.best.jsonl");
    let first = sandbox.sh(&format!("tune -n 1 {KEYS} >&2 && {winners}")).ok().stdout;
    for (slip, cause) in [
        ("--strategy none", "invalid value 'none'"),
        ("--start none", "none: No such file"),
        ("--timeout 2m", "--timeout takes a number"),
        ("--build-timeout x", "--build-timeout takes a number"),
        ("--resume=yes", "unknown argument --resume=yes"),
        ("-vx", "unknown argument -x"),
    ] {
        sandbox.sh(&format!("tune {slip} {KEYS}")).refuses(cause);
        assert!(sandbox.path(&format!("{STEM}_keys.journal")).exists(), "{slip}");
    }
    let next = format!("tune -n 1 --seed 1 --start {STEM}_keys.best.jsonl {KEYS} >&2 && {winners}");
    sandbox.sh(&next).ok().prints(&first);
}

#[test]
fn a_signal_to_the_script_stops_the_search() {
    let began = "until grep -qs name_format log; do sleep 0.05; done";
    let run = sandbox().sh(&format!(
        "HANGS='*' tune {KEYS} & {began}; kill $!; wait $!; echo $?; flock -n src/build/tune.lock true"
    ));
    run.ok().shows("\n143\n");
}

#[test]
fn it_follows_the_checkouts_names_and_benchmarks() {
    let sandbox = sandbox();
    let file = |ending: &str| format!("src/benchmark/benchmark_{KEYS}{ending}");
    let tune = format!("tune --space space.toml {KEYS}");
    sandbox
        .write("space.toml", "[parameters]\nRadixBits = [8]\n")
        .write(&file(".cpp"), "primbench::executor");
    sandbox.sh(&tune).refuses("Kernel Tuner");
    sandbox.write(&file(".parallel.cpp.in"), "@Bits@").sh(&tune).refuses("has no @RadixBits@");
    let report = r#"{"context": {"results_version": "4.0.0"}, "specializations": [
        {"name": "int", "bytes_per_second": 8, "calls": {"kernel_calls_per_batch": 2, "ms_per_batch": 1}}]}"#;
    sandbox
        .write(&file(".parallel.cpp.in"), "@LongBits@")
        .write("src/benchmark/CMakeLists.txt", "set(ROCPRIM_BENCHMARK_TUNE_PARAMS)")
        .script("bin/benchmark", &format!("[[ $1$3 == --size--json-out ]] && echo '{report}' >$4"));
    sandbox.sh(&tune).ok().shows("primbench's");
    assert!(sandbox.read("log").contains("-DROCPRIM_BENCHMARK_TUNE_PARAM_NAMES=LongBits "));
    sandbox.script("bin/cmake", "[[ $1 == -S ]] || { echo 'a.cpp:1: error: too large'; seq 500; exit 1; }");
    sandbox.sh(&tune).exits(1).says("failed (exit 1): a.cpp:1: error: too large");
}
