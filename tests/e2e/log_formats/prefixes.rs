//! Logs behind the prefixes of launchers.

use super::parse;

fn report(time: u32) -> String {
    format!(
        "=== Serving Benchmark Result ===\nRequest throughput (req/s): 2\nMean TTFT (ms): {time}\n=====\n"
    )
}

#[test]
fn each_process_is_read_apart_from_the_others() {
    for prefix in [
        " @: ",
        "[pod/bench-@/main] 2026-03-01T10:00:00.12Z ",
        "[default@]:",
        "[1,@]<stdout>:",
        "0: [rank@]:",
        "P@  0: ",
        "[Mon Mar  2 10:00:00 2026][1,@]<stdout>: ",
    ] {
        let (first, second) = (report(30), report(50));
        let mixed: String = (first.lines().zip(second.lines()))
            .map(|(first, second)| {
                format!("{}{first}\n{}{second}\n", prefix.replace('@', "1"), prefix.replace('@', "0"))
            })
            .collect();
        let rows = parse(&format!("srun: job 7 queued\n{mixed}"), "case time_ms run_id");
        let [_, first, _, second] = &rows[..] else { panic!("{prefix} {rows:?}") };
        assert!(first.starts_with("ttft 30 r") && second.starts_with("ttft 50 r"), "{prefix} {rows:?}");
        assert_ne!(first[8..], second[8..]);
    }
}

#[test]
fn the_tests_of_ctest_are_no_ranks() {
    let test =
        |number: u32| format!("{number}: Test command: /b/prog{number} \"-n\"\n{number}: a 1 ms 1 ms 9\n");
    assert_eq!(parse(&(test(1) + &test(2)), "case"), ["a", "a test='prog2 -n'"]);
    let named = format!("    Start 1: small\n{}    Start 2: large\n{}", test(1), test(2));
    assert_eq!(parse(&named, "case_options"), ["test=small", "test=large"]);
}

#[test]
fn json_and_indented_tables_are_read_behind_a_prefix() {
    let json =
        "{\n  \"context\": {},\n  \"benchmarks\": [\n    {\"name\": \"a\", \"real_time\": 5}\n  ]\n}\n";
    let table = "mm:\n       N  Triton (ms)\n0  256.0  1.5\n";
    for log in [json, table] {
        let labelled: String = log.lines().map(|line| format!("12: {line}\n")).collect();
        assert_eq!(parse(&labelled, "case status time_ms"), parse(log, "case status time_ms"));
    }
}
