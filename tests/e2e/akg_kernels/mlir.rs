//! akg-compile-mlir, with tools that record their calls.

use crate::support::Sandbox;

const TRANSLATE: &str = "mindspore-translate -json-to-mindspore CASE -o K.mlir\n";
const CASES: &str = "CALLS=$PWD/calls SHEET=$PWD/sheet AKG_MLIR_HOME=$PWD/akg fake akg-cases";

fn sandbox() -> Sandbox {
    let sandbox = super::sandbox();
    let tools = "mindspore-translate akg-opt mlir-translate llc clang++ akg-translate akg-ptx-replace bishengir-compile";
    let install =
        format!("for tool in {tools}; do install -D $FIXTURES/akg-kernels/mlir-tool akg/bin/$tool; done");
    sandbox.write("sheet", super::sheet("1", "1", "")).sh(&install).ok();
    sandbox
}

/// The calls after the first, for a run that passes.
#[track_caller]
fn calls(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.write("calls", "").sh(&format!("{CASES} {arguments}")).ok().shows("Fused_Add precision correct");
    sandbox.read("calls").replacen(TRANSLATE, "", 1)
}

#[test]
fn the_cpu_chain_runs_again_only_when_a_tool_changes() {
    let sandbox = sandbox();
    let chain = "akg-opt K.mlir --cpu-opt=cpu-outlining=false outlining-platform=MLIR -o K_out.mlir\n\
        mlir-translate K_out.mlir --mlir-to-llvmir -o K.ll\n\
        llc K.ll -relocation-model=pic -O3 -o K.s\n\
        clang++ K.s --rtlib=compiler-rt -fopenmp -O3 --shared -fPIC -o K.so -L HOME/lib/ -lmlir_c_runner_utils \
        -L HOME/lib/ -lmlir_akgParallelLaunch_runtime -Wl,-rpath,HOME/lib:HOME/lib\n";
    assert_eq!(calls(&sandbox, "-f add.info -c 1"), chain);
    assert!(sandbox.read("calls").starts_with(TRANSLATE) && !sandbox.path("akg_kernel_meta").exists());
    assert_eq!(calls(&sandbox, "-f add.info"), "");
    sandbox.sh("echo >>akg/bin/llc").ok();
    assert_eq!(calls(&sandbox, "-f add.info"), chain);
    let dynamic =
        "akg-opt K.mlir --cpu-opt=dynamic-shape=true -o K_out.mlir --mlir-print-ir-after-all --mlir-timing\n";
    assert!(calls(&sandbox, "-f any.info -dump 1 --mlir_timing=True").starts_with(dynamic));
    assert_eq!(sandbox.read("akg_kernel_meta/Fused_Add_dump_cpu.log"), "IR Dump\n");
    sandbox
        .sh(&format!("rm akg/bin/mindspore-translate; {CASES} -f add.info"))
        .exits(1)
        .says("mindspore-translate was not found");
}

#[test]
fn the_gpu_chain() {
    let sandbox = sandbox();
    let middle = "-o K_gpu.mlir\nakg-opt K_gpu.mlir --gpu-codegen -o K_nvvm.mlir\n\
        akg-translate -gen-ptx -arch=sm_70 K_nvvm.mlir --kernel-name=K_init\nakg-ptx-replace K_init.ptx K_shape_arg.txt K.ptx";
    assert_eq!(
        calls(&sandbox, "-f add.info -e gpu -repo absent"),
        format!("akg-opt K.mlir --gpu-opt {middle}\n")
    );
    let repo = sandbox.write("it's.json", "{}").path("it's.json");
    let options = format!("tiling-mode=auto global-config-file={}", repo.display());
    assert_eq!(
        calls(&sandbox, "-f any.info -e gpu -repo \"it's.json\""),
        format!("akg-opt K.mlir --gpu-dyn-opt={options} {middle} none dynamic_shape\n")
    );
    assert_eq!(
        sandbox.read("akg_kernel_meta/Fused_Add_shape_arg.txt"),
        format!("{:?}", [[0, 3, 5, 5, 1]; 3])
    );
    sandbox
        .sh(&format!("{CASES} -f add.info -e gpu -tr 5"))
        .ok()
        .shows("correct\naverage latency = 0.2500000000ms\n");
}

#[test]
fn the_ascend_chain() {
    let sandbox = sandbox();
    let rest = "arch=Ascend910B2 -o K_out.mlir\nbishengir-compile K_out.mlir -enable-hivm-compile=true \
        -enable-bin-relocation=false -block-dim=40 -enable-auto-multi-buffer=true -o K.so -enable-hfusion-compile";
    assert_eq!(
        calls(&sandbox, "-f add.info -e ascend"),
        format!("akg-opt K.mlir --ascend-opt={rest}=false\n")
    );
    assert_eq!(
        calls(&sandbox, "-f any.info -e ascend -af no"),
        format!("akg-opt K.mlir --ascend-opt=dynamic-shape=true enable-loop-fusion=0 {rest}=true\n")
    );
    sandbox
        .sh(&format!("{CASES} -f add.info -e ascend -tr 5"))
        .ok()
        .shows("Fused_Add Task Duration(us) : 250\n");
}

#[test]
fn a_current_akg_has_another_launcher_and_leaves_device_code_alone() {
    let sandbox = sandbox();
    sandbox
        .write("akg/lib/libcpu_launch_runtime.so", "")
        .sh("so fake-runtime.c libruntime.so $PWD/acl.so")
        .ok();
    assert!(calls(&sandbox, "-f add.info").contains("-L HOME/lib/ -lcpu_launch_runtime "));
    let run = |variables: &str, flags: &str| {
        let line = format!("LD_LIBRARY_PATH=$PWD {variables} {CASES} -f add.info -e ascend {flags}");
        sandbox.write("calls", "").sh(&line).ok().shows("precision correct");
        sandbox.read("calls").replacen(TRANSLATE, "", 1)
    };
    let common = "-enable-hivm-compile -enable-auto-multi-buffer -enable-bin-relocation=false";
    assert_eq!(
        run("", "--device-id 1 --records records"),
        format!(
            "akg-opt K.mlir --ascend-opt=opt-level=2 arch=Ascend910B2 -o K_opt.mlir\n\
             bishengir-compile K_opt.mlir -o K.o -block-dim=48 -disable-hivm-tensor-compile {common} \
             -disable-auto-cv-work-space-manage\n"
        )
    );
    assert_eq!(
        run("ATTRIBUTE='{hacc.block_dim = 20 : i64}'", "-O1 -af 0 --arch Ascend950PR"),
        format!(
            "akg-opt K.mlir --ascend-opt=enable-loop-fusion=false opt-level=1 arch=Ascend950PR -o K_opt.mlir\n\
             bishengir-compile K_opt.mlir -o K.o -block-dim=20 -enable-hfusion-compile {common} -target=Ascend950PR\n"
        )
    );
    assert_eq!(sandbox.sh("cat records").rows("device"), ["ascend:1"]);

    // The kernel of an older AKG must not be found before the new one.
    sandbox.write("akg_kernel_meta/libFused_Add.so", "stale");
    run("", "");
    // A current AKG keeps each kernel in a folder of its own under .akg.
    sandbox.sh("mkdir .akg && mv akg_kernel_meta .akg/Fused_Add").ok();
    assert_eq!(run("", "--prebuilt"), "");

    let dynamic = format!("LD_LIBRARY_PATH=$PWD {CASES} -f any.info -e ascend");
    sandbox.write("calls", "").sh(&dynamic).ok().shows("precision correct");
    assert!(sandbox.read("calls").contains(
        "--ascend-opt=dynamic-shape=true opt-level=2 arch=Ascend910B2 -o K_opt.mlir\n\
         bishengir-compile K_opt.mlir -o akg_kernel_meta/libFused_Add.so -block-dim=48 "
    ));
    let object = "kernel-run --device ascend --kernel .akg/Fused_Add/Fused_Add.o any.info";
    sandbox.sh(&format!("fake {object}")).exits(1).says("a dynamic kernel needs its libFused_Add.so");
}

#[test]
fn a_device_is_not_leased_while_its_cases_compile() {
    let sandbox = sandbox();
    sandbox.script("bin/npu-smi", "echo 0 0 0 Ascend 910B2").script(
        "bin/compiler",
        r#"echo "$GPU_POOL_DEVICE $AKG_ARCH" >>"$CALLS"
           cc -shared -fPIC -DBLOCKS=40 "$FIXTURES/akg-kernels/ascend.c" "$KERNEL_RUN_ASCEND_LIBRARY" -o libFused_Add.so"#,
    );
    assert_eq!(
        calls(&sandbox, "-f add.info -e ascend --compile compiler --records records"),
        "cpu:0 Ascend910B2\n"
    );
    assert_eq!(sandbox.sh("cat records").rows("device"), ["ascend:0"]);
}

#[test]
fn the_reference_is_ready_before_the_device_is_leased() {
    let sandbox = sandbox();
    sandbox.sh("so ascend.c libk.so -DBLOCKS=40 $PWD/acl.so").ok();
    let real = sandbox.sh("command -v kernel-run").ok().stdout.trim().to_owned();
    sandbox.script("bin/npu-smi", "echo 0 0 0 Ascend 910B2").script(
        "bin/kernel-run",
        &format!(
            r#"[[ $GPU_POOL_DEVICE != ascend* ]] || ls "$KERNEL_RUN_PREPARED"/* >rounds; exec {real} "$@""#
        ),
    );
    // Somebody else has the CPU's lease all the while.
    let leased = "gpu-pool --devices cpu:0 --lease -- env -u GPU_POOL_DEVICE -u GPU_POOL_DEVICE_NAME";
    sandbox
        .sh(&format!(
            "{leased} {CASES} -f add.info -e ascend --prebuilt --records records -- --kernel $PWD/libk.so"
        ))
        .ok();
    assert_eq!(
        sandbox.sh("cat records").rows("rounds"),
        [sandbox.read("rounds").lines().count().to_string()]
    );
}

#[test]
fn a_run_takes_the_reference_that_was_computed_ahead_if_it_is_whole() {
    let sandbox = sandbox();
    sandbox.sh("cc -shared -fPIC $FIXTURES/akg-kernels/cpu.c -o k.so").ok();
    let run = "kernel-run --prepared ahead --samples 0 --kernel k.so add.info";
    let spoil =
        "for file in ahead/*/*; do { head -n 1 $file; head -c 999 /dev/zero; } >zeros; mv zeros $file; done";
    sandbox.sh(&format!("{run} --prepare && {run}")).ok();
    assert_eq!(sandbox.sh("ls ahead").ok().stdout, "");
    sandbox.sh(&format!("{run} --prepare && {spoil} && {run} --seed 1")).ok();
    sandbox.sh(run).exits(1).says("values differ");
    sandbox.sh(&format!("{run} --prepare && truncate -s -1 ahead/*/* && {run}")).ok();
}

#[test]
fn one_dynamic_case_at_two_shapes_has_two_references() {
    let sandbox = sandbox();
    sandbox.sh("cp any.info two.info; sed 's/.3, 5./[2, 5]/' add.info >two_static.info").ok();
    sandbox.sh("kernel-run --prepared ahead --prepare --kernel k.so any.info two.info").ok();
    assert_eq!(sandbox.sh("ls ahead").ok().stdout.lines().count(), 2);
}

#[test]
fn preparing_passes_every_case_on_and_leaves_the_verdict_to_the_run() {
    let sandbox = sandbox();
    sandbox
        .write("broken.info", "{")
        .script("bin/compiler", "echo $AKG_ARCH >>$CALLS; touch $AKG_KERNEL.ptx");
    let prepare = "CALLS=$PWD/calls kernel-run --prepare=sm_80,sm_90 --device cuda --compile compiler";
    let run = sandbox.sh(&format!("{prepare} broken.info add.info")).ok();
    assert_eq!(run.rows("case status"), ["broken.info -", "add.info -"]);
    assert_eq!(sandbox.read("calls"), "sm_80\nsm_90\n");
}

#[test]
fn a_resumed_run_prepares_no_case_again() {
    let sandbox = sandbox();
    sandbox.sh("so ascend.c libk.so -DBLOCKS=40 $PWD/acl.so").ok();
    let counting = r#"echo >>runs; PATH=${PATH#*/bin:} exec kernel-run "$@""#;
    sandbox.script("bin/npu-smi", "echo 0 0 0 Ascend 910B2").script("bin/kernel-run", counting);
    for flag in ["", "--resume"] {
        calls(&sandbox, &format!("-f add.info -e ascend --prebuilt {flag} -- --kernel $PWD/libk.so"));
        assert_eq!(sandbox.read("runs").lines().count(), 2);
    }
}
