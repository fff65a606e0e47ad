//! Kernels given as files, for each device and way of calling.

use super::{sandbox, sheet};

const MERGED: &str = r#""hostShapes": [["s0", "5"], ["s0", "5"], ["s0", "5"]], "deviceShapes": [["s0*5"], ["s0*5"], ["s0*5"]]"#;

#[test]
fn classic_kernels_get_threads_memory_and_float16() {
    let sandbox = sandbox();
    for threads in [1, 3] {
        let line = format!(
            "so cpu.c k.so -DCLASSIC={threads} && OMP_NUM_THREADS={threads} run --kernel k.so add.info"
        );
        sandbox.sh(&line).ok().shows("time_ms");
    }
    let run =
        sandbox.sh("so cpu.c k.so -DCLASSIC=2 -DFLAW=1 && OMP_NUM_THREADS=2 run --kernel k.so add.info");
    assert_eq!(run.exits(1).rows("status mismatches"), ["wrong 15"]);
    sandbox.sh("run --kernel acl.so add.info").exits(1).says("no function Fused_Add or Fused_Add_kernel");
}

#[test]
fn dynamic_kernels_get_the_shapes_that_they_were_compiled_for() {
    let sandbox = sandbox();
    sandbox.sh("so cpu.c k.so -DRANK=2 && run --kernel k.so any.info").ok();
    sandbox.write("k_shape_info.json", format!("{{{MERGED}}}"));
    sandbox.sh("so cpu.c k.so -DRANK=1 && run --kernel k.so any.info").ok();
    sandbox.write("k_shape_info.json", format!("{{{}}}", MERGED.replace("*5", "*6")));
    sandbox.sh("run --kernel k.so any.info").refuses("is [18], for a tensor of [3, 5]");
}

#[test]
fn workspaces_follow_the_outputs_and_are_guarded() {
    let sandbox = sandbox();
    sandbox.write("k.json", r#"{"workspace": {"num": 1, "size": [100]}}"#);
    sandbox.sh("so cpu.c k.so -DSCRATCH=100 && run --kernel k.so add.info").ok();
    sandbox
        .sh("so cpu.c k.so -DSCRATCH=101 && run --kernel k.so add.info")
        .exits(1)
        .says("workspace 0: a write out of");
    sandbox.write("k.json", r#"{"workspace": {"size": [18446744073709551615, 5]}}"#);
    sandbox.sh("run --kernel k.so add.info").refuses("--max-memory");
    sandbox
        .write("k.json", "{\n\"workspace\": 3}")
        .sh("run --kernel k.so add.info")
        .refuses("k.json: ")
        .says("line 2");
}

#[test]
fn a_kernel_is_found_beside_the_case_and_then_in_the_meta_folder() {
    let sandbox = sandbox();
    sandbox.sh("run add.info").refuses("there is no add.c; there is no akg_kernel_meta/Fused_Add.so");
    sandbox
        .sh("mkdir m && so cpu.c m/Fused_Add.so -DFLAW=1 && KERNEL_META_DIR=m run add.info")
        .exits(1)
        .shows("wrong");
    sandbox.sh("cp $FIXTURES/akg-kernels/cpu.c add.c && KERNEL_META_DIR=m run add.info").ok();
    sandbox.sh("run --kernel 'm/{op}.so' add.info").exits(1).shows("wrong");
    for process in ["cuda", "aicore"] {
        let run = sandbox.sh(&format!(
            "sed 's/\"cpu\"/\"{process}\"/' add.info >other.info && run --kernel add.c other.info"
        ));
        assert_eq!(run.ok().rows("device"), ["cpu"]);
    }
}

#[test]
fn ptx_is_launched_as_its_json_says() {
    let sandbox = sandbox();
    sandbox.write("k.ptx", "entry0 3").sh("run --kernel k.ptx add.info").refuses("there is no k.json");
    sandbox.write("k.json", sheet("7", "32", r#", "kernelName": "entry0""#));
    assert_eq!(sandbox.sh("run --kernel k.ptx add.info").ok().rows("device time_ms"), ["cuda 0.25"]);
    assert_eq!(sandbox.read("launch"), "7,2,1 32,1,4 * * *");
    sandbox
        .write("k.json", sheet("0", "32", ""))
        .sh("run --kernel k.ptx add.info")
        .refuses("\"blockIdx.x\": 0 cannot");
}

#[test]
fn dynamic_ptx_needs_its_tile_sizes() {
    let sandbox = sandbox();
    let tiles = r#"[{"prime": -40009, "argIndex": 5}, {"prime": 40009, "argIndex": 3}, {"prime": 40013, "argIndex": 4}]"#;
    let more = format!(r#", "is_dynamic": true, "runtimeVars": {tiles}, {MERGED}"#);
    sandbox
        .write("k.ptx", "Fused_Add_kernel 18")
        .write("k.json", sheet(r#"["s0*5", 40009]"#, "40009", &more));
    sandbox
        .sh("run --kernel k.ptx any.info")
        .refuses("tile sizes for argIndex [3, 4]")
        .says("k_runtime_arg.txt");
    sandbox.write("k_runtime_arg.txt", r#"{"3": 8, "4": 1, "5": -8}"#).sh("run --kernel k.ptx any.info").ok();
    let memrefs = " * * 0 15 1".repeat(3);
    assert_eq!(sandbox.read("launch"), format!("2,2,1 8,1,4{memrefs} 8 1 -8"));
    sandbox.sh("run --kernel k.ptx --tiles 4,9 any.info").ok();
    assert_eq!(sandbox.read("launch"), format!("4,2,1 4,1,4{memrefs} 4 9 -4"));
}

#[test]
fn ascend_kernels_run_through_the_runtime_library() {
    let sandbox = sandbox();
    let npu = "run --device ascend --kernel libFused_Add.so";
    let run =
        sandbox.sh(&format!("so ascend.c libFused_Add.so $PWD/acl.so -DBLOCKS=40 && {npu} --cold add.info"));
    assert_eq!(run.ok().rows("device device_name time_ms"), ["ascend Ascend910B2 0.25"]);
    sandbox.sh(&format!("DEVICE_ID=1 {npu} add.info")).ok().shows("Ascend910B4");
    sandbox.sh(&format!("DEVICE_ID=2 {npu} add.info")).refuses("DEVICE_ID=2: expected a number below 2");
    let run = sandbox.sh(&format!("FAKE_FAIL=aclrtSynchronizeStream {npu} add.info")).exits(1);
    assert_eq!(
        run.rows("status error"),
        ["crashed aclrtSynchronizeStream: error 507015: EZ9999: aicore error"]
    );
    sandbox.write("Fused_Add.json", r#"{"blockDim": 20}"#);
    sandbox
        .sh(&format!("so ascend.c libFused_Add.so $PWD/acl.so -DBLOCKS=20 -DDYNAMIC && {npu} any.info"))
        .ok();
}
