//! `--slurm`, against a private cluster of real Slurm: nodes n1 and n2, with two dummy GPUs each.

use crate::support::{Run, Sandbox};

/// `./job` prints its line. While `hold` exists, line 1 first prints part of an output, writes its Slurm job,
/// node, worker and own process to `held`, and hangs.
fn cluster() -> Option<Sandbox> {
    let sandbox = super::sandbox_with_broken_device("n1cuda:0");
    sandbox.script(
        "job",
        r#"read -r line
        if [[ $line = 1 ]] && rm hold 2> /dev/null; then
            echo partial
            read -r _ _ _ worker _ < /proc/$PPID/stat
            echo $SLURM_JOB_ID $SLURMD_NODENAME $worker $$ > held.new; mv held.new held
            exec sleep 100
        fi
        echo $line"#,
    );
    sandbox.script("bin/drained", r#"exec "$FIXTURES/wait-until" sh -c '[ -z "$(squeue -h)" ]'"#);
    sandbox.has("root and Slurm's daemons", "$ROOT/scripts/dev/with-slurm --check").then_some(sandbox)
}

fn on(cluster: &Sandbox, script: &str) -> Run {
    cluster
        .write("script", script)
        .sh("timeout -s KILL 200 $ROOT/scripts/dev/with-slurm bash -o pipefail script")
}

/// Does `harm` while line 1 runs. The output must be that of a quiet run.
fn survives(harm: &str, message: &str) {
    let Some(cluster) = cluster() else { return };
    let script = format!(
        "touch hold; seq 20 | gpu-pool --slurm 2 --keep-order -- ./job > out & pool=$!
        await held; read -r job node worker process < held; {harm}
        wait $pool && cmp out <(seq 20)"
    );
    on(&cluster, &script).ok().says("line 1: lost the worker").says(message);
}

#[test]
fn a_killed_workers_job_is_stopped_and_runs_again() {
    survives("kill -KILL $worker; $FIXTURES/wait-until test ! -e /proc/$process || exit", "trying again");
}

#[test]
fn a_cancelled_job_runs_again() {
    survives("scancel $job", "trying again");
}

#[test]
fn a_killed_slurmds_job_runs_again() {
    survives("kill -KILL $(< $CLUSTER/$node.pid)", "Node failure");
}

#[test]
fn a_silent_worker_is_given_up() {
    let Some(cluster) = cluster() else { return };
    let script = "touch hold; gpu-pool --slurm 2 --worker-timeout 4 -- ./job <<< 1 & pool=$!
        await held; read -r _ _ worker _ < held; kill -STOP $worker; wait $pool";
    on(&cluster, script).ok().prints("1\n").says("it fell silent");
}

#[test]
fn records_name_every_gpu_inside_and_outside_an_allocation() {
    let Some(cluster) = cluster() else { return };
    cluster.script(
        "bin/meet",
        r#"[[ $SITE = 'a b' && -z $HIP_VISIBLE_DEVICES ]] || exit 1
        touch met$1; for other in 1 2 3 4; do await met$other; done"#,
    );
    let script = r#"export HIP_VISIBLE_DEVICES=7
        seq -f 'meet %g' 4 > in
        gpu-pool --slurm 5 --srun-args "-p gpu '--export=ALL,SITE=a b'" -- drv-run < in && rm met? && drained &&
        GPU_POOL_SRUN_ARGS="'--export=ALL,SITE=a b'" salloc -n4 --gpus-per-task=1 gpu-pool --slurm 4 -- drv-run < in"#;
    let rows = on(&cluster, script).ok().rows("host device exit");
    assert_eq!(rows.len(), 8);
    for mut run in rows.chunks(4).map(<[_]>::to_vec) {
        run.sort();
        assert_eq!(run, ["n1 cuda:0 0", "n1 cuda:1 0", "n2 cuda:0 0", "n2 cuda:1 0"]);
    }
}

#[test]
fn output_and_ends_travel_exactly_and_a_bad_option_is_exit_2() {
    let Some(cluster) = cluster() else { return };
    // A worker that is killed before it has said that the job began only costs the pool one more try.
    let script = r#"head -c 3M /dev/urandom > blob
        gpu-pool --slurm 1 <<< 'cat blob' | cmp - blob || exit
        gpu-pool --slurm 1 <<< 'echo why >&2; exit 3'; echo $?
        gpu-pool --slurm 1 --timeout 0.5 <<< 'sleep 1000'; echo $?
        gpu-pool --slurm 1 <<< 'read -r _ _ _ worker _ < /proc/$PPID/stat; sleep 0.2; kill -KILL $worker; sleep 1000'; echo $?
        gpu-pool --slurm 2 --srun-args '-p absent' <<< true; echo $?"#;
    on(&cluster, script)
        .prints("1\n1\n1\n2\n")
        .says("why\n")
        .says("line 1: exit status 3 on n")
        .says("line 1: timed out after 0.5 s")
        .says("invalid partition")
        .says("no Slurm worker is left");
}

#[test]
fn a_stopped_pool_leaves_nothing_in_slurm_and_resumes() {
    let Some(cluster) = cluster() else { return };
    let script = "seq 9 > in
        for signal in TERM KILL; do
            rm -f j held; touch hold; gpu-pool --slurm 6 --journal j -- ./job < in > /dev/null &
            await held; read -r _ _ _ process < held; kill -$signal $!; wait
            drained && $FIXTURES/wait-until test ! -e /proc/$process || exit
            gpu-pool --slurm 1 --journal j --keep-order -- ./job < in | cmp - in || exit
        done";
    on(&cluster, script).ok();
}

#[test]
fn the_flows_and_the_sbatch_example_use_it() {
    let Some(cluster) = cluster() else { return };
    cluster.write("old/share/miopen/perf_models/m", "./bin/MIOpenDriver conv -F 1\n");
    for build in ["old", "new"] {
        cluster.script(
            &format!("{build}/bin/MIOpenDriver"),
            "echo 'GPU Kernel Time Forward Conv. Elapsed: 1 ms (average)'",
        );
    }
    let script = r#"sbatch -Q -o log $ROOT/examples/ci/nightly.sbatch old new old/share/miopen/perf_models/m && drained
        grep PASSED log >&2 || { cat log >&2; exit 1; }
        miopen-perf --slurm 1 --repeat 1 --filename m --install_path old >&2 || exit
        akg-cases --slurm 1 -e gpu -f $ROOT/examples/akg/Fused_Softmax.info --compile false >&2
        cat perf-gate-*/samples.jsonl perf_results/m.jsonl"#;
    let hosts = on(&cluster, script).ok().rows("host");
    assert_eq!(hosts.len(), 11);
    assert!(hosts.iter().all(|host| host == "n1" || host == "n2"), "{hosts:?}");
    // With no real GPU the case fails; the journal says where.
    cluster.sh("grep -h '^{' .state/gpupipe/akg-cases/*/cuda").ok().shows(r#""device":"n"#);
}

#[test]
fn a_cancel_that_reaches_the_benchmark_first_gives_no_crash() {
    let Some(cluster) = cluster() else { return };
    cluster
        .script("bin/bench", "! rm hold || { (trap '' TERM; sleep 0.05; scancel $SLURM_JOB_ID) & kill $$; }");
    // The pool's tools wait only briefly for the cancel, and on a loaded machine scancel can take longer.
    let script = r#"for _ in {1..5}; do
            touch hold; gpu-pool --slurm 1 -- drv-run <<< bench > out || exit
            grep -q crashed out || break
        done; cat out"#;
    assert_eq!(on(&cluster, script).ok().rows("exit"), ["0"]);
}

#[test]
fn a_gpu_that_is_set_aside_is_not_granted_again() {
    let Some(cluster) = cluster() else { return };
    cluster.script("job", "use-device && cat");
    on(&cluster, "seq 150 | feed | gpu-pool --slurm 6 --keep-order -- ./job 2> err | cmp - <(seq 150)").ok();
    let messages = cluster.read("err");
    assert_eq!(messages.matches("is set aside").count(), 1, "{messages}");
}

#[test]
fn a_job_gets_several_gpus_of_one_node() {
    let Some(cluster) = cluster() else { return };
    cluster.script("bin/meet", "touch met$1; await met1; await met2; printf %s $CUDA_VISIBLE_DEVICES");
    let script = "seq -f 'meet %g' 2 > in
        gpu-pool --slurm 4 --gpus 2 -- drv-run < in | sort -t, -k4 && drained || exit
        gpu-pool --slurm 2 --gpus 2 --srun-args=--gres=gpu:1 < in && exit 1
        sbatch -Q --nodes=2 --gpus=4 -o /dev/null --wrap 'sleep 100'
        $FIXTURES/wait-until sh -c 'squeue -h -t running | grep -q .'
        gpu-pool --slurm 1 --wait 0.5 < in";
    let run = on(&cluster, script).refuses("needs 2 GPUs, and Slurm gave 1").says("Slurm has granted none");
    let mut rows = run.rows("host device log");
    rows.sort();
    assert_eq!(rows, ["n1 cuda:0,1 0,1", "n2 cuda:0,1 0,1"]);
}

#[test]
fn each_worker_gets_one_gpu_and_its_share_of_cpus_however_the_allocation_counts() {
    let Some(cluster) = cluster() else { return };
    cluster.script(
        "bin/meet",
        "touch met$1; for other in 1 2 3 4; do await met$other; done; echo $GPU_POOL_HOST $SLURM_STEP_GPUS $SLURM_CPUS_ON_NODE",
    );
    let script = "seq -f 'meet %g' 4 > in
        for counts in '-n4 -c2 --gpus=4' '-n4 -c2 -N2 --gpus-per-node=2' '-n4 -c2 --gpus-per-task=1' '-N2 -c4 --gres=gpu:2'; do
            sbatch -Q $counts -o out --wrap 'gpu-pool --slurm 4 < in' && drained && sort out | xargs; rm -f met?
        done";
    on(&cluster, script).ok().prints(&"n1 0 2 n1 1 2 n2 0 2 n2 1 2\n".repeat(4));
}
