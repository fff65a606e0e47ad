//! Copies, idle time, waits, memory and the kernels' resources.

use super::sandbox;
use crate::support::{Run, Sandbox};

/// These fields of the record whose part is `job`.
fn job(run: &Run, fields: &str) -> String {
    let place = run.rows("part").iter().position(|part| part == "job").unwrap();
    run.rows(fields).swap_remove(place)
}

fn trace(sandbox: &Sandbox, command: &str) -> Run {
    sandbox.sh(&format!("kernel-trace -- {command}")).ok()
}

#[test]
fn each_kind_of_copy_has_its_record() {
    let words = "a=1 copy:pageable:device:100=10x3 copy:device:pinned:8=2 copy:device:peer:64=4 fill:32=1x2";
    let expected = [
        "copy from device to device 1 64 0.004",
        "copy from device to pinned 1 8 0.002",
        "copy from pageable to device 3 300 0.03",
        "memset 2 64 0.002",
    ];
    assert_eq!(
        trace(&sandbox(), &format!("gpu-program {words}")).rows("copy launches bytes total_ms")[1..5],
        expected
    );
}

#[test]
fn the_job_counts_its_waits_and_its_launches_from_graphs() {
    let steps = "a=100 copy:device:pageable:4=1 wait capture b=50 replay:1 ".repeat(10);
    let run = trace(&sandbox(), &format!("gpu-program {steps}"));
    assert_eq!(job(&run, "time_ms syncs launches graph_launches multiprocessors"), "1.51 20 30 10 132");
}

#[test]
fn the_peak_is_the_most_that_one_gpu_held_at_once() {
    let sandbox = sandbox();
    let holds = "gpu-program allocate:100 a=5x5";
    for (command, expected) in [
        ("gpu-program allocate:100 a=1 allocate:-100 allocate:60 a=1 allocate:70 a=1".to_owned(), "130"),
        ("gpu-program map:64 map:64 a=1 unmap map:100 a=1".to_owned(), "128"),
        (format!("{holds} device:1 allocate:120 a=1"), "120"),
        (format!("sh -c '{holds}; {holds}'"), "200"),
        (format!("sh -c '{holds}; STAND_IN_START=1 {holds}'"), "100"),
        // Each process calls its own GPU number 0.
        (format!("sh -c '{holds}; STAND_IN_FIRST_GPU=1 {holds}'"), "100"),
    ] {
        assert_eq!(job(&trace(&sandbox, &command), "peak_device_mib"), expected, "{command}");
    }
}

#[test]
fn versions_come_from_the_names_of_files_and_wheels() {
    let sandbox = sandbox();
    sandbox
        .write(
            "packages/nvidia_cudnn_cu13-9.12.0.46.dist-info/RECORD",
            "nvidia/lib/libcudnn.so.9,sha256=x,1\n",
        )
        .sh("mkdir -p packages/nvidia/lib; cc -shared -xc /dev/null -o packages/nvidia/lib/libcudnn.so.9
            cc -shared -xc /dev/null -o lib/libcublas.so.13.0.2; ln -s libcublas.so.13.0.2 lib/libcublas.so.13
            mv lib/libcuda.so.1 lib/libcuda.so.580.9; ln -s libcuda.so.580.9 lib/libcuda.so.1")
        .ok();
    let run = trace(
        &sandbox,
        "env LD_PRELOAD=lib/libcublas.so.13:packages/nvidia/lib/libcudnn.so.9 gpu-program a=1",
    );
    assert_eq!(job(&run, "driver libraries"), "580.9 cublas 13.0.2, cudnn 9.12.0.46");
}

/// Assembles an ELF file that has the sections of a cubin, for the kernels `same` and `spills`.
fn write_cubin(sandbox: &Sandbox, name: &str, code_of_spills: &str, stack_bytes: u32) {
    let source = format!(
        ".section .text.same\n.globl same\nsame: .ascii \"unchanged code\"\n\
         .section .text.spills\n.globl spills\nspills: .ascii \"{code_of_spills}\"\n\
         .section .nv.info\n.byte 4, 0x12, 8, 0\n.long SYMBOL, {stack_bytes}\n"
    );
    let assemble = |symbol| format!("cc -c -Wa,--defsym,SYMBOL={symbol} k.s -o {name}");
    let symbol = format!("$(readelf -s {name} | awk '$NF == \"spills\" {{ print $1 + 0 }}')");
    sandbox.write("k.s", source).sh(&format!("{} && {}", assemble("0"), assemble(&symbol))).ok();
}

#[test]
fn a_kernel_has_its_resources_and_a_hash_of_its_own_code() {
    let sandbox = sandbox();
    write_cubin(&sandbox, "old.cubin", "code", 0);
    write_cubin(&sandbox, "new.cubin", "other code", 144);
    let launches = "registers:32 shared:1024 same=3 spills=2 unloaded=1";
    let [old, new] =
        ["old", "new"].map(|side| trace(&sandbox, &format!("gpu-program load:{side}.cubin {launches}")));
    let resources = new.rows("kernel registers shared_bytes stack_bytes");
    assert_eq!(resources[1..3], ["spills 32 1024 144", "unloaded 32 1024 -"]);
    let (old, new) = (old.rows("code"), new.rows("code"));
    assert_eq!((old[0].len(), old[0] == new[0], old[1] == new[1], &*new[2]), (16, true, false, "-"));
}
