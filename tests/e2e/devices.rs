//! Discovery and masks, through stand-ins for the vendors' tools. `crates/hardware/devices/tests` has the KFD listings.

use crate::support::{Sandbox, data, skip};

/// A machine whose only vendor's tool is `tool`, which prints the file `listing`.
fn machine(tool: &str, listing: &str) -> Option<Sandbox> {
    if std::path::Path::new("/dev/kfd").exists() {
        skip("a machine without AMD GPUs, which would be found before any stand-in");
        return None;
    }
    let sandbox = Sandbox::new();
    for other in ["nvidia-smi", "rocminfo", "npu-smi"] {
        sandbox.script(&format!("bin/{other}"), "");
    }
    // The real rocminfo obeys this mask.
    sandbox.script(&format!("bin/{tool}"), &format!("[[ -v ROCR_VISIBLE_DEVICES ]] || cat \"{listing}\""));
    Some(sandbox)
}

fn made_up(tool: &str) -> Option<Sandbox> {
    machine(tool, &format!("$FIXTURES/devices/{tool}.txt"))
}

/// For each `(masks, list, jobs)`: under those inherited masks, the list's devices give jobs this label and
/// these masks.
#[track_caller]
fn assert_jobs_get(sandbox: &Sandbox, cases: &[(&str, &str, &str)]) {
    sandbox.script(
        "job",
        "echo $GPU_POOL_DEVICE $(env | grep -E '_VISIBLE_DEVICES=|_ORDINAL=|^DEVICE_ID=' | sed s/_VISIBLE_DEVICES// | sort)
        touch met/$GPU_POOL_DEVICE; $FIXTURES/wait-until sh -c \"test \\$(ls met | wc -l) = $1\"",
    );
    for (masks, list, jobs) in cases {
        // The jobs wait for each other, so that each device gets one.
        let line = format!(
            "rm -rf met; mkdir met; export {masks} GPU_POOL_DEVICES={list}; count=$(gpu-pool --list | wc -l)
            seq $count | gpu-pool -- ./job $count | LC_ALL=C sort | paste -sd '|'"
        );
        sandbox.sh(&line).ok().prints(&format!("{jobs}\n"));
    }
}

#[test]
fn every_public_listing_reads_right() {
    let Some(folder) = data("devices") else { return };
    for (name, count, index, fields, device) in [
        ("rocminfo-4x-mi300x", 4, 0, "device arch uuid", "rocm:0 gfx942 GPU-8d1457e2c20f59d2"),
        ("rocminfo-8x-gfx906-2019", 8, 7, "device arch uuid", "rocm:7 gfx906 -"),
        ("rocminfo-7x-gfx900-blank-uuids", 7, 6, "device arch", "rocm:6 gfx900"),
        ("rocminfo-dgpu-plus-apu-abridged", 2, 0, "device arch", "rocm:0 gfx1100"),
        ("rocminfo-dgpu-plus-apu-abridged", 2, 1, "device arch uuid", "rocm:1 gfx1036 -"),
        ("nvidia-smi-L-8x-a100", 8, 7, "device", "cuda:7"),
        ("nvidia-smi-L-mig-mixed", 4, 1, "device uuid", "cuda:1 MIG-b065e8ea-01ff-598f-83fd-3eea1f2869b9"),
        ("nvidia-smi-L-mig-in-pod", 1, 0, "device_name", "NVIDIA A100-SXM4-40GB MIG 3g.20gb"),
        ("npu-smi-info-m-910b", 2, 1, "device device_name", "ascend:1 Ascend 910B4"),
    ] {
        let tool =
            ["rocminfo", "nvidia-smi", "npu-smi"].into_iter().find(|tool| name.starts_with(tool)).unwrap();
        let Some(sandbox) = machine(tool, &format!("{}/{name}.txt", folder.display())) else { return };
        let rows = sandbox.sh("gpu-pool --list").ok().rows(fields);
        assert_eq!((rows.len(), rows[index].as_str()), (count, device), "{name}");
        // Each has a lock of its own, even without a UUID.
        sandbox.sh("gpu-pool && ls .locks/*.lock | wc -l").ok().prints(&format!("{count}\n"));
    }
}

#[test]
fn nvidia_jobs_get_a_uuid_or_the_inherited_token() {
    let Some(sandbox) = made_up("nvidia-smi") else { return };
    let cases = [
        (
            "",
            "auto",
            "cuda:0 CUDA=GPU-aaaa0000|cuda:1 CUDA=GPU-bbbb1111|cuda:2 CUDA=MIG-dddd3333|cuda:3 CUDA=MIG-eeee4444",
        ),
        ("", "cuda:GPU-bb,3", "cuda:1 CUDA=GPU-bbbb1111|cuda:3 CUDA=MIG-eeee4444"),
        ("CUDA_VISIBLE_DEVICES=1,0", "cuda:0", "cuda:1 CUDA=1"),
        ("CUDA_VISIBLE_DEVICES=GPU-bb,MIG-eeee4444", "auto", "cuda:1 CUDA=GPU-bb|cuda:3 CUDA=MIG-eeee4444"),
        ("CUDA_VISIBLE_DEVICES=1,-1,0", "cuda", "cuda:1 CUDA=1"),
        ("CUDA_VISIBLE_DEVICES=2", "cuda", "cuda:2 CUDA=MIG-dddd3333|cuda:3 CUDA=MIG-eeee4444"),
    ];
    assert_jobs_get(&sandbox, &cases);
}

#[test]
fn amd_masks_are_applied_in_layers_and_never_stacked() {
    let Some(sandbox) = made_up("rocminfo") else { return };
    let cases = [
        ("", "rocm:1-2", "rocm:1 ROCR=1|rocm:2 ROCR=2"),
        ("", "rocm:0000:03:00.0,GPU-dd", "rocm:1 ROCR=1|rocm:3 ROCR=3"),
        ("HIP_VISIBLE_DEVICES=2 CUDA_VISIBLE_DEVICES=1", "auto", "rocm:2 ROCR=2"),
        ("ROCR_VISIBLE_DEVICES=0,3,2 HIP_VISIBLE_DEVICES=1,2", "auto", "rocm:2 ROCR=2|rocm:3 ROCR=3"),
        ("ROCR_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=0", "auto", "rocm:1 ROCR=1"),
        ("ROCR_VISIBLE_DEVICES=2,9,3", "auto", "rocm:2 ROCR=2"),
        ("ROCR_VISIBLE_DEVICES=3,GPU-bbbb", "rocm:1", "rocm:1 ROCR=GPU-bbbb"),
        ("ROCR_VISIBLE_DEVICES=2,3 GPU_DEVICE_ORDINAL=1", "auto", "rocm:2 ROCR=2|rocm:3 ROCR=3"),
        // As Slurm sets them.
        ("{ROCR,CUDA}_VISIBLE_DEVICES=2,3 GPU_DEVICE_ORDINAL=2,3", "auto", "rocm:2 ROCR=2|rocm:3 ROCR=3"),
    ];
    assert_jobs_get(&sandbox, &cases);
}

#[test]
fn ascend_jobs_get_a_logic_id() {
    let Some(sandbox) = made_up("npu-smi") else { return };
    let cases = [
        ("", "ascend:1", "ascend:1 ASCEND_RT=1 DEVICE_ID=0"),
        ("ASCEND_RT_VISIBLE_DEVICES=1,2 DEVICE_ID=1", "ascend:1", "ascend:2 ASCEND_RT=2 DEVICE_ID=0"),
    ];
    assert_jobs_get(&sandbox, &cases);
}

#[test]
fn nothing_outside_the_inherited_mask_is_leased() {
    for (tool, masks, list) in [
        ("nvidia-smi", "CUDA_VISIBLE_DEVICES=", "cuda"),
        ("nvidia-smi", "CUDA_VISIBLE_DEVICES=1", "cuda:1"),
        ("nvidia-smi", "CUDA_VISIBLE_DEVICES=1", "cuda:GPU-aaaa0000"),
        ("rocminfo", "ROCR_VISIBLE_DEVICES=1 HIP_VISIBLE_DEVICES=1", "rocm"),
        ("npu-smi", "ASCEND_RT_VISIBLE_DEVICES=1,0", "ascend"),
    ] {
        let Some(sandbox) = made_up(tool) else { return };
        let run = sandbox.sh(&format!("{masks} gpu-pool --devices {list} --lease -- echo ran"));
        run.refuses(&format!("inherited: {masks}")).prints("");
    }
}

#[test]
fn every_name_of_a_device_has_one_lock() {
    let Some(sandbox) = made_up("nvidia-smi") else { return };
    let line =
        "for mask in 1 GPU-bb 0,1; do CUDA_VISIBLE_DEVICES=$mask gpu-pool --devices cuda:GPU-bbbb; done
        gpu-pool --devices cuda:1; cd .locks; ls *.lock";
    sandbox.sh(line).ok().prints("cuda-gpu-bbbb1111.lock\n");
}

#[test]
fn an_inner_pool_keeps_the_jobs_mask() {
    let Some(sandbox) = made_up("rocminfo") else { return };
    for list in ["auto", "rocm", "rocm:0", "rocm:2,3"] {
        let inner =
            format!("gpu-pool --devices {list} --lease -- printenv GPU_POOL_DEVICE ROCR_VISIBLE_DEVICES");
        sandbox.sh(&format!("gpu-pool --devices rocm:2 --lease -- {inner}")).ok().prints("rocm:2\n2\n");
    }
}

#[test]
fn a_mask_in_a_drv_run_line_cannot_leave_the_lease() {
    let Some(sandbox) = made_up("rocminfo") else { return };
    sandbox
        .write("in", "HIP_VISIBLE_DEVICES=3 A=1 sh -c 'echo $A $ROCR_VISIBLE_DEVICES $HIP_VISIBLE_DEVICES'");
    let pool = "gpu-pool --devices rocm:2 -- drv-run";
    let run = sandbox.sh(&format!("sed s/=3/=0/ in | {pool} --env ROCR_VISIBLE_DEVICES=0")).ok();
    assert_eq!(run.rows("device device_name log"), ["rocm:2 gfx942 1 2\n"]);
    for line in ["cat in", "echo env ROCR_VISIBLE_DEVICES=0 true"] {
        let run = sandbox.sh(&format!("{line} | {pool}")).says("gpu-pool chooses the devices");
        assert_eq!(run.rows("status not_started"), ["failed true"]);
    }
    sandbox
        .sh(&format!("{pool} --env HIP_VISIBLE_DEVICES=1 <<< true"))
        .exits(1)
        .prints("")
        .says("cannot be set");
    assert_eq!(sandbox.sh("drv-run < in").ok().rows("log warning"), ["1 3\n -"]);
}

#[test]
fn without_a_listing_indices_are_trusted_and_auto_uses_the_cores() {
    let Some(sandbox) = made_up("nvidia-smi") else { return };
    sandbox.script("bin/nvidia-smi", "echo 'no driver'; exit 9");
    let cases = [
        ("", "cuda:5", "cuda:5 CUDA=5"),
        ("CUDA_VISIBLE_DEVICES=4,GPU-ab", "cuda:1", "cuda:GPU-ab CUDA=GPU-ab"),
    ];
    assert_jobs_get(&sandbox, &cases);
    sandbox.sh("gpu-pool --devices cuda").refuses("no driver");
    let run = sandbox.sh("gpu-pool --list").ok().says("no GPU found (nvidia-smi failed").says("one per core");
    assert_eq!(run.rows("kind"), vec!["cpu"; std::thread::available_parallelism().unwrap().get()]);
}

#[test]
fn the_list_has_what_each_vendor_tells_of_memory_and_driver() {
    let fields = "arch pci_bus_id memory_total_mib memory_free_mib driver_version";
    let Some(sandbox) = made_up("nvidia-smi") else { return };
    sandbox.script(
        "bin/nvidia-smi",
        r#"[[ $1 = -L ]] && exec cat "$FIXTURES/devices/nvidia-smi.txt"
        [[ $1 != *compute_cap* ]] || { [[ -v OLD ]] && exit 2; capability=', 9.0'; }
        printf "%s, 00000000:0%d:00.0, 81559, %s, 580.10$capability\n" GPU-aaaa0000 1 81000 GPU-bbbb1111 2 '[N/A]' GPU-cccc2222 3 7"#,
    );
    let expected = [
        "sm_90 00000000:01:00.0 81559 81000 580.10",
        "sm_90 00000000:02:00.0 81559 - 580.10",
        "sm_90 00000000:03:00.0 - - 580.10",
    ];
    assert_eq!(sandbox.sh("gpu-pool --list").ok().rows(fields)[..3], expected);
    assert_eq!(
        sandbox.sh("OLD=1 gpu-pool --list").ok().rows(fields)[0],
        "- 00000000:01:00.0 81559 81000 580.10"
    );

    sandbox.script("bin/npu-smi", r#"[[ $2 ]] || table=-info; cat "$FIXTURES/devices/npu-smi$table.txt""#);
    let expected = [
        "Made-upA1 0000:C1:00.0 65536 15536 24.1.0",
        "Made-upA1 0000:C2:00.0 32768 32768 24.1.0",
        "Made-upA1 - - - -",
    ];
    assert_eq!(sandbox.sh("gpu-pool --list --devices ascend").ok().rows(fields), expected);

    let Some(listing) = data("devices/rocminfo-4x-mi300x.txt") else { return };
    sandbox.script("bin/rocminfo", &format!("sed '1s/module/module version 6.8.5/' '{}'", listing.display()));
    assert_eq!(
        sandbox.sh("gpu-pool --list --devices rocm").ok().rows("memory_total_mib driver_version"),
        ["196592 6.8.5"; 4]
    );
}
