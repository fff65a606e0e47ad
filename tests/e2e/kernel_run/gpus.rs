//! The CUDA and HIP paths, with the real compilers and a runtime that checks its calls.

use crate::support::Sandbox;

/// With `gpu` for kernel-run on the fake device of this kind.
fn sandbox(kind: &str) -> Option<Sandbox> {
    let sandbox = super::sandbox();
    let (compiler, home, flags) = match kind {
        "cuda" => ("nvrtc", "CUDA_HOME", "-DCUDA -I$CUDA_HOME/include"),
        _ => ("hiprtc", "HIPRTC_LIBRARY", "-I$(dirname $HIPRTC_LIBRARY)/../include"),
    };
    // A compiler of the system's may lack the headers that `make compilers` installs.
    let is_installed = sandbox.has(&format!("{compiler} (make compilers)"), &format!("test -e \"${home}\""));
    is_installed.then_some(())?;
    let build = "cc -shared -fPIC fake-runtime.c -o fake.so";
    sandbox.sh(&format!("{build} {flags} -DREAL_HEADERS || {{ [ -z \"$CI\" ] && {build} {flags}; }}")).ok();
    let variable = if kind == "cuda" { "KERNEL_RUN_CUDA_LIBRARY" } else { "KERNEL_RUN_HIP_LIBRARY" };
    sandbox.script(
        "bin/gpu",
        &format!("{variable}=$PWD/fake.so exec kernel-run --device {kind} --samples 3 \"$@\""),
    );
    Some(sandbox)
}

fn runs_checks_and_times(kind: &str, calls: [&str; 7]) {
    let Some(sandbox) = sandbox(kind) else { return };
    let [fill, callback, record, launch, synchronize, load, pin] = calls;
    let run = sandbox.sh("FAKE_LOG=log gpu --cold scale.toml").ok();
    assert_eq!(
        run.rows("status device device_name time_ms warning"),
        [format!("ok {kind} Fake gfx900-like GPU 0.25 -")]
    );
    assert!(run.records()[0]["registers"].as_u64().unwrap() > 0);
    let sample = [fill, callback, record, launch, record, synchronize].join("\n");
    assert!(sandbox.read("log").matches(&sample).count() > 3, "{}", sandbox.read("log"));

    sandbox
        .sh("sed 's/ceil_div(COUNT, 32)/COUNT \\/\\/ 32/' scale.toml >t.toml; gpu t.toml")
        .exits(1)
        .says("4 of 100 values differ");
    // The poison of a large output is spread by copies on the device, and it is read in three pieces.
    let large = "gpu -D COUNT=2500003";
    sandbox.sh(&format!("FAKE_LOG=pinned {large} scale.toml && FAKE_FAIL={pin} {large} scale.toml")).ok();
    assert_eq!(sandbox.read("pinned").matches(pin).count(), 1);
    sandbox.sh(&format!("{large} t.toml")).exits(1).says("3 of 2500003 values differ").says("never written");
    sandbox
        .sh(&format!("FAKE_SPOILING=1 {large} scale.toml"))
        .exits(1)
        .says("x: the input was changed at [2500002]");
    sandbox
        .sh("sed 's/^block = 32/block = 2048/' scale.toml >t.toml; gpu t.toml")
        .exits(1)
        .says("fakeInvalid, with grid [4, 1, 1], block [2048, 1, 1]");
    // A reference on the GPU inherits the block, and is not to blame for it.
    let inherit = "s/^block = 32/block = 2048/; /^.reference/,/^$/c [reference]\\ndefines = { FLAW = 0 }";
    for gpu in ["gpu", "echo {} | gpu --serve"] {
        let run = sandbox.sh(&format!("sed '{inherit}' scale.toml >t.toml; {gpu} t.toml")).exits(1);
        assert!(run.rows("error")[0].starts_with(launch), "{:?}", run.rows("error"));
    }
    sandbox.sh("sed 's/^block = 32/&\\nshared = \"4 * COUNT\"/; s/\"out\"/\"inout\"/' scale.toml >t.toml; gpu t.toml").ok();
    assert_eq!(
        sandbox.sh(&format!("FAKE_FAIL={synchronize} gpu scale.toml scale.toml")).exits(1).rows("status"),
        ["crashed"; 2]
    );
    // What the driver refuses is compiled anew.
    assert_eq!(
        sandbox.sh(&format!("FAKE_FAIL={load} gpu scale.toml; gpu scale.toml")).rows("status hit"),
        ["failed true", "ok false"]
    );
    sandbox.sh("FAKE_BLOCKING=1 gpu scale.toml").ok().says("include the launch gap");
    sandbox.sh("FAKE_EMPTY=1 gpu scale.toml").refuses("finds no device");
}

#[test]
fn cuda_runs_checks_and_times() {
    runs_checks_and_times(
        "cuda",
        [
            "cuMemsetD8Async",
            "cuStreamAddCallback",
            "cuEventRecord",
            "cuLaunchKernel",
            "cuStreamSynchronize",
            "cuModuleLoadData",
            "cuMemHostAlloc",
        ],
    );
}

#[test]
fn hip_runs_checks_and_times() {
    runs_checks_and_times(
        "rocm",
        [
            "hipMemsetD8Async",
            "hipStreamAddCallback",
            "hipEventRecord",
            "hipModuleLaunchKernel",
            "hipStreamSynchronize",
            "hipModuleLoadData",
            "hipHostMalloc",
        ],
    );
}

#[test]
fn only_an_absent_gpu_gives_way_to_the_cpu() {
    let Some(sandbox) = sandbox("cuda") else { return };
    let run = "KERNEL_RUN_CUDA_LIBRARY=$PWD/fake.so kernel-run --samples 0 scale.toml";
    assert_eq!(sandbox.sh(&format!("{run} && FAKE_EMPTY=1 {run}")).ok().rows("device"), ["cuda", "cpu"]);
    sandbox.sh(&format!("FAKE_FAIL=cuInit {run}")).refuses("cuInit: fakeFailure");
    sandbox
        .sh("gpu scale.toml -D REAL=double")
        .exits(1)
        .says("takes arguments of [8, 4, 8, 4] bytes, and is given [8, 8, 8, 4]");
}

#[test]
fn only_a_serving_worker_computes_the_reference_of_a_kernel_that_does_not_compile() {
    let Some(sandbox) = sandbox("cuda") else { return };
    sandbox.sh(r#"sed -i 's/FLAW = "" }/FLAW = "__builtin_puts(\\"computed\\")" }/' scale.toml"#).ok();
    let run = sandbox.sh("gpu -D FLAW=nonsense scale.toml").exits(1);
    assert!(!run.stderr.contains("computed"), "{}", run.stderr);
    sandbox.write("lines", "{\"FLAW\": \"nonsense\"}\n{}\n");
    let run = sandbox.sh("head -n 1 lines | gpu --serve scale.toml").exits(1).says("computed");
    assert!(run.rows("error")[0].starts_with("nvrtc failed"), "{:?}", run.rows("error"));
    let run = sandbox.sh("gpu --serve scale.toml <lines").exits(1);
    assert_eq!(run.rows("status hit"), ["failed -", "ok false"]);
    assert_eq!(run.stderr.matches("computed").count(), 2, "once for each set of inputs");
    // A fault in a reference on the GPU ends the worker, even if the kernel did not compile.
    let on_gpu = r"sed '/^.reference/,/^$/c [reference]\ndefines = { FLAW = 0 }' scale.toml >t.toml";
    let run =
        sandbox.sh(&format!("{on_gpu}; FAKE_FAIL=cuStreamSynchronize gpu --serve t.toml <lines")).exits(1);
    assert_eq!(run.rows("status"), ["crashed"; 2]);
    assert_ne!(run.rows("run_id")[0], run.rows("run_id")[1]);
    // Where both do not compile, the kernel's error comes first.
    let run = sandbox.sh("echo broken >>scale.c; gpu --serve scale.toml <lines").exits(1);
    let errors = run.rows("error");
    assert!(errors[0].starts_with("nvrtc failed") && errors[1].starts_with("the reference"), "{errors:?}");
}

#[test]
fn the_real_hip_runtime_has_every_call_of_the_table() {
    let sandbox = super::sandbox();
    let library = "$(dirname $HIPRTC_LIBRARY)/libamdhip64.so";
    if sandbox.has("HIP's runtime (make compilers)", &format!("test -e {library}")) {
        let hidden = format!("ROCR_VISIBLE_DEVICES=-1 KERNEL_RUN_HIP_LIBRARY={library}");
        sandbox
            .sh(&format!("{hidden} kernel-run --device rocm scale.toml"))
            .refuses("hipInit finds no device");
    }
}

#[test]
fn the_examples_compile_for_both_vendors() {
    let matmul = "matmul/matmul.cu -D{ROWS,COLUMNS,DEPTH}=999 -DTILE_{M,N,K}=32 -DWORK_{M,N}=2";
    for (kind, compiler) in [("cuda", "nvrtc --arch sm_90"), ("rocm", "hiprtc --arch gfx942")] {
        let Some(sandbox) = sandbox(kind) else { continue };
        for source in [matmul, "stencil/stencil.cu -DGRID_{WIDTH,HEIGHT}=999 -DBLOCK_{WIDTH,HEIGHT}=16"] {
            sandbox
                .sh(&format!("kernel-cache --compiler {compiler} $ROOT/examples/{source}"))
                .ok()
                .shows("registers");
        }
    }
}

#[test]
fn a_disturbed_timing_is_taken_again_and_then_marked() {
    let Some(sandbox) = sandbox("cuda") else { return };
    sandbox.sh("mkdir lib state; cc -shared -fPIC -o lib/libnvidia-ml.so.1 $FIXTURES/watch/nvml.c").ok();
    let gpu = "LD_LIBRARY_PATH=$PWD/lib FAKE_NVML=$PWD/state FAKE_LOG=log gpu --warm-up 0 scale.toml";
    let timed_launches =
        || sandbox.sh("grep -c cuEventElapsedTime log; rm log").stdout.trim().parse::<u32>().unwrap();
    let run = sandbox.sh(&format!("echo 4 >state/reasons; echo 1110 >state/clock; {gpu}")).ok();
    assert_eq!(run.rows("sm_clock_mhz disturbed"), ["1110 -"], "the power cap is no disturbance");
    // Two more launches than samples are timed, on new inputs.
    assert_eq!(timed_launches(), 3 + 2);
    let run = sandbox.sh(&format!("echo 32 >state/reasons; {gpu}")).ok().says("the time is in doubt");
    assert!(run.rows("disturbed")[0].contains("thermal"));
    assert_eq!(timed_launches(), 3 * 3 + 1);
    sandbox.write("s.csv", "COUNT\n7\n").sh(&format!("tune-search s.csv -- env {gpu}")).refuses("disturbed");
}
