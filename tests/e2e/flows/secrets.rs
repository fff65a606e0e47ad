//! The values of variables reach the commands, and no file or message.

use super::{MIOPEN_PERF, ON_CPU, sandbox};
use crate::support::Sandbox;

/// `bench` is noisy, so it needs later rounds, and it fails without its token. It also fails if the token is in
/// the lock folder.
const BENCH: &str = r#"[[ $HF_TOKEN = 'xyzzy 1' ]] && ! grep -rq xyzzy "$GPU_POOL_LOCK_DIR" || exit
    echo "BenchmarkSteady 1 1000 ns/op"; echo "BenchmarkNoisy 1 $((1000 + GPU_POOL_ROUND % 2 * 600)) ns/op""#;

#[test]
fn a_gate_runs_every_round_with_its_secrets_and_stores_none() {
    for (line, options) in [
        ("HF_TOKEN='xyzzy 1' bench", "--new-env A=1"),
        ("name: env HF_TOKEN=\"xyzzy 1\" bench", "--new-env A=1"),
        ("sh -c 'HF_TOKEN=\"xyzzy 1\" bench'", "--new-env ANY=xyzzy7Qk2Wp9Lm4Rt8Vn3Bs6Hd"),
        ("bench", "--env 'HF_TOKEN=xyzzy 1' --new-env A=1"),
        ("bench", "--old-env 'HF_TOKEN=xyzzy 1' --new-wrap \"env 'HF_TOKEN=xyzzy 1'\""),
    ] {
        let sandbox = Sandbox::new();
        sandbox.script("bin/bench", BENCH).write("cases", line);
        sandbox.sh(&format!(
            "{ON_CPU} perf-gate {options} --samples 2 --max-samples 4 --out out <cases >said 2>&1"
        ));
        let samples = sandbox.sh("cat out/samples.jsonl");
        assert_eq!(samples.rows("status"), ["ok"; 16], "{line}");
        assert!(samples.rows("case").windows(2).all(|pair| pair[0] == pair[1]), "{line}");
        let in_entries = "sed -n 's/^[oe] //p' out/journals/after-* | base64 -d | grep xyzzy";
        sandbox.sh(&format!("grep -r xyzzy out said; {in_entries}")).prints("");
    }
}

#[test]
fn a_value_that_is_not_stored_still_may_not_change() {
    let (sandbox, flow) = (sandbox(), MIOPEN_PERF.command);
    sandbox.sh(&format!("{ON_CPU} {flow} --override a=xyzzy && {flow} --override a=xyzzy --resume")).ok();
    sandbox.sh("grep -r xyzzy out").prints("");
    sandbox.sh(&format!("{ON_CPU} {flow} --override a=other --resume")).refuses("another command");
}

#[test]
fn the_pool_names_a_failed_line_without_its_secret() {
    let run = Sandbox::new().sh("gpu-pool --devices cpu:0 <<< 'HF_TOKEN=xyzzy false'").exits(1);
    assert!(!run.says("HF_TOKEN=hidden-").stderr.contains("xyzzy"));
}
