//! A bad night: four pools compete for eight devices, with jobs that want one, two or all of them, while jobs crash
//! and hang, and keepers and pools are killed.

use std::fmt::Write;
use std::fs;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::sandbox;

const POOLS: usize = 4;
const JOBS: usize = 2500;

/// Jobs write their id to their devices' logs as they begin and end, so that any overlap shows. A fault
/// strikes a job's first attempt only, and a hung job goes on writing for as long as it lives. `$POOL` is the
/// pool's process.
const JOB: &str = r#"me=$1-$$ IFS=,
log() { for place in ${GPU_POOL_DEVICE#cpu:}; do echo "$me" >> "log-$place"; done; }
log
if [ -n "$2" ] && [ ! -e "struck-$1" ]; then
    : > "struck-$1"
    printf 'half of %s' "$1"
    hang() { trap '' TERM; while log; do sleep 0.02; done; }
    case $2 in
        exit) exit 3 ;;
        crash) kill -SEGV $$ ;;
        killed) kill -KILL $$ ;;
        hang) hang ;;
        orphan) hang & exit 1 ;;
        # If another job kills the pool at the same moment, nothing is left that could stop this one.
        keeper) kill -KILL $PPID; while kill -0 "$POOL"; do log; sleep 0.02; done ;;
        KILL | TERM) kill -"$2" "$POOL"; hang ;;
    esac
fi
echo "$1"
log
"#;

#[test]
fn no_result_is_lost_or_doubled_no_device_shared_and_no_process_left() {
    let sandbox = sandbox();
    sandbox.write("job", JOB);
    let mut random = SmallRng::seed_from_u64(1);
    let mut fault_count = 0;
    for pool in 0..POOLS {
        let mut lines = String::new();
        for id in pool * JOBS..(pool + 1) * JOBS {
            let fault = match random.random_range(0..2000) {
                0..10 => "exit",
                10..20 => "crash",
                20..30 => "killed",
                30..32 => "hang",
                32..34 => "orphan",
                34..38 => "keeper",
                38..41 => "KILL",
                41 => "TERM",
                _ => "",
            };
            fault_count += usize::from(!fault.is_empty());
            writeln!(lines, "set -- {id} '{fault}'; . ./job").unwrap();
        }
        sandbox.write(&format!("in{pool}"), lines);
    }
    let line = r#"ulimit -c 0
        night() {
            until (
                export POOL=$BASHPID
                exec gpu-pool --devices cpu:0-7 --timeout 2 --grace 0.1 --retries 1000 --journal j$1 "${@:2}"
            ) < in$1 > out$1 2>> err$1; do
                (($? > 128)) || { cat err$1 >&2; return; }
                echo >> deaths
            done
            echo done
        }
        night 0 & night 1 --gpus 2 & night 2 --keep-order & night 3 --gpus 8 --keep-order & wait"#;
    sandbox.sh(line).prints(&"done\n".repeat(POOLS));

    for pool in 0..POOLS {
        let mut ids: Vec<usize> =
            sandbox.read(&format!("out{pool}")).lines().map(|id| id.parse().unwrap()).collect();
        if pool < 2 {
            ids.sort_unstable();
        }
        assert!(ids.into_iter().eq(pool * JOBS..(pool + 1) * JOBS), "pool {pool}");
    }
    sandbox.sh("ls struck-* | wc -l").prints(&format!("{fault_count}\n"));
    let deaths = sandbox.read("deaths").len();
    assert!(deaths >= 10, "{deaths}");

    sandbox.sh("for log in log-*; do uniq $log | sort | uniq -d; done").ok().prints("");
    // A death costs the jobs that were running, one on each device. On a loaded machine any job can time out, so
    // the timeouts are counted and not assumed.
    let count = |line: &str| -> usize { sandbox.sh(line).stdout.trim().parse().unwrap() };
    let attempts = count("sort -u log-* | wc -l");
    let timeouts = count("cat err? | grep -c 'timed out.*trying again'");
    assert!(attempts <= POOLS * JOBS + fault_count + 8 * deaths + timeouts, "{attempts}");
    let device_uses = count("for log in log-*; do sort -u $log; done | wc -l");
    assert!(device_uses >= (1 + 2 + 1 + 8) * JOBS, "{device_uses}");

    let here = sandbox.path("").canonicalize().unwrap();
    crate::support::eventually("no process is left", || {
        let mut processes = fs::read_dir("/proc").unwrap().flatten();
        processes.all(|process| fs::read_link(process.path().join("cwd")).ok().as_ref() != Some(&here))
    });
}
