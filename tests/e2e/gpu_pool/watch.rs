//! Readings of the device in a job's records, through the stand-in for NVML.

use super::sandbox_with_gpus;

/// A job that uses the device under the id `$1`, which is its own by default, while it does `$DURING`.
const JOB: &str = r#"echo "${1:-$$} 90" >> gpu/processes; looked; eval "$DURING"
    grep -v "^${1:-$$} " gpu/processes > gpu/rest; mv gpu/rest gpu/processes
    echo '{"case":"a","time_ms":1.50}'"#;
/// No process has these ids, like the host's as a container sees them.
const NEIGHBOUR: &str = "5000001";

#[test]
fn records_get_a_reading_and_other_output_is_untouched() {
    let sandbox = sandbox_with_gpus(1);
    let others = "text\n{\"other\": 1}\n{\"case\":\"own\", \"sm_clock_mhz\":7}\n{broken\n\u{1}";
    sandbox.write("others", others).script("job", JOB);
    let run = sandbox.sh(". ./gpus; DURING='looked; looked' gpu-pool <<< './job; cat others'").ok();
    let (record, rest) = run.stdout.split_once('\n').unwrap();
    assert!(record.starts_with(r#"{"case":"a","time_ms":1.50,"sm_clock_mhz":1980,"energy_j":"#), "{record}");
    assert!(!record.contains("disturbed"), "{record}");
    assert_eq!(rest, others);
    for blind in ["export GPUPIPE_WATCH=off", "touch gpu/lost", "unset LD_LIBRARY_PATH"] {
        let line = format!(r#". ./gpus; {blind}; gpu-pool -- echo '{{"case": "a"}}' <<< x"#);
        sandbox.sh(&line).ok().prints("{\"case\": \"a\"}\n");
    }
}

#[test]
fn only_another_processs_work_or_a_slowdown_marks_a_sample() {
    let sandbox = sandbox_with_gpus(1);
    sandbox.script("job", JOB);
    let visit = format!(
        "cp gpu/processes old; echo {NEIGHBOUR} 50 >> gpu/processes; looked; looked; looked; mv old gpu/processes"
    );
    let wake = format!("sed -i 's/^{NEIGHBOUR} 0/{NEIGHBOUR} 50/' gpu/processes; looked; looked; looked");
    let (idle, busy) =
        (format!("echo {NEIGHBOUR} 0 > processes"), format!("echo {NEIGHBOUR} 50 > processes"));
    for (before, during, mark) in [
        (idle.as_str(), "", "-"),
        (&format!("{idle}; touch no-work"), "", "-"),
        (&format!("{idle}; touch eldest"), "", "-"),
        (&format!("{busy}; touch eldest"), "", "another process (5000001) used the device"),
        ("echo 4 > reasons", "", "-"),
        (&busy, "", "another process (5000001) used the device"),
        (&format!("{busy}; touch no-work"), "", "another process (5000001) used the device"),
        (&idle, &wake, "another process (5000001) used the device"),
        (":", &visit, "another process (5000001) used the device"),
        ("echo 32 > reasons", "", "thermal slowdown"),
        ("echo 8 > reasons", "", "hardware slowdown"),
        (":", "echo 5 > gpu/thermal", "thermal slowdown"),
    ] {
        sandbox.write("during", during);
        let line = format!(
            ". ./gpus; (cd gpu; rm -f processes eldest no-work reasons thermal; {before}); DURING=$(< during) gpu-pool <<< ./job"
        );
        assert_eq!(sandbox.sh(&line).ok().rows("disturbed"), [mark], "{before}, then {during}");
    }
}

#[test]
fn each_sample_of_a_job_has_its_own_interval() {
    let sandbox = sandbox_with_gpus(1);
    sandbox.script("old/bin/bench", "echo 32 > gpu/reasons; looked; rm gpu/reasons; looked");
    sandbox.script("new/bin/bench", "looked");
    let run = sandbox.sh(". ./gpus; gpu-pool -- drv-run --prefix old=old --prefix new=new <<< bench").ok();
    assert_eq!(run.rows("build disturbed sm_clock_mhz"), ["old thermal slowdown 1980", "new - 1980"]);
}

#[test]
fn a_disturbed_job_is_taken_again_a_bounded_number_of_times() {
    let sandbox = super::sandbox();
    sandbox.script(
        "job",
        r#"read -r marks; echo >> runs-$marks; run=$(wc -l < runs-$marks)
        ((run > marks)) || mark=',"disturbed":"why"'; printf '{"case":"%s.%s"%s}\n' $marks $run $mark"#,
    );
    let pool =
        "printf '%s\\n' 0 1 9 | gpu-pool --devices cpu:0-1 --keep-order --retakes 2 --journal j -- ./job";
    let expected = ["0.1 -", "1.1 why", "1.2 -", "9.1 why", "9.2 why", "9.3 why"];
    assert_eq!(sandbox.sh(pool).ok().says("line 2: disturbed (why)").rows("case disturbed"), expected);
    assert_eq!(sandbox.sh(pool).ok().rows("case disturbed"), expected, "the journal has every attempt");
    assert_eq!(sandbox.sh("gpu-pool --devices cpu:0 -- ./job <<< 5").ok().rows("case"), ["5.1"]);
}
