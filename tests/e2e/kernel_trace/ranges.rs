//! `--range`.

use super::gaps::AWAIT_FLUSH;
use super::{launches, sandbox};

#[test]
fn only_launches_inside_the_range_are_kept() {
    let sandbox = sandbox();
    for words in [
        "out=1 push:step in=1x3 pop out=1",
        "push:step in=1 pop out=1 push:steps out=1 pop push:step in=1x2",
        "push:all out=1 push:step in=1 push:step push:inner in=1 pop pop in=1 pop out=1 pop pop out=1",
        "out=1 push-wide:step in=1 pop out=1 push-attributes:step in=1x2 pop out=1",
        "start:other out=1 end start:step in=1x3 thread end join end out=1",
        "domain-push:other out=1 domain-push:step in=1x3 domain-pop out=1",
        // Each domain has a stack of its own, and so has each thread.
        "push:step domain-push:other in=1 pop out=1 push:step domain-pop in=1x2 pop out=1",
        "push:step thread pop in=1x3 join pop thread push:step join out=1",
        // A graph counts where it is replayed, not where it was captured.
        "push:step capture in=1 pop replay:5 push:step replay:3 pop replay:1",
        // A launch counts where it is made, whenever it ends.
        "push:step in=1x2 running in=1 pop untimed out=1",
        "push:step fork in=1x3 join pop out=1",
    ] {
        let run = sandbox.sh(&format!("kernel-trace --range step -- gpu-program {words}")).ok();
        assert_eq!(launches(&run), ["in 3", "- 3"], "{words}");
    }
}

#[test]
fn copies_memsets_and_waits_are_narrowed_too() {
    let work = "a=5 copy:pinned:device:8=1 fill:16=1 wait ".repeat(5);
    let run = sandbox()
        .sh(&format!("kernel-trace --range step -- gpu-program {work} push:step {work} pop {work}"))
        .ok();
    assert_eq!(run.rows("launches bytes syncs")[..4], ["5 - -", "5 40 -", "5 80 -", "15 - 5"]);
}

#[test]
fn a_profiler_that_starts_after_the_range_takes_nothing_from_it() {
    let sandbox = sandbox();
    sandbox.script("bin/await-flush", AWAIT_FLUSH);
    let run = sandbox.sh("mkdir tmp; TMPDIR=$PWD/tmp kernel-trace --range step -- \
        gpu-program push:step in=1x3 pop sh:await-flush profiler out=1");
    assert_eq!(launches(&run.ok()), ["in 3", "- 3"]);
}

#[test]
fn a_range_that_is_absent_empty_or_in_doubt_is_not_ok() {
    let sandbox = sandbox();
    for (words, reason) in [
        ("push:other a=1 pop", "the range \"step\" never occurred"),
        ("a=1 push:step pop", "no kernel was launched inside the range \"step\""),
        ("push:step a=1 pop hidden a=1", "had 1 kernels whose launch was not seen"),
    ] {
        let run =
            sandbox.sh(&format!("kernel-trace --range step -- gpu-program {words}")).exits(1).says(reason);
        assert_eq!(run.rows("part status").last().unwrap(), "gpu incomplete");
    }
    sandbox.sh("kernel-trace --range '' -- gpu-program a=1").refuses("a value is required for '--range");
    assert_eq!(
        launches(&sandbox.sh("kernel-trace -- gpu-program push:x a=1 pop hidden a=1").ok()),
        ["a 2", "- 2"]
    );
}
