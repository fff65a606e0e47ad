//! Kernels that look right and fast without doing the work.

use super::sandbox;
use crate::support::Run;

/// Runs a kernel with this body, in which `WORK` is the honest loop and `SLOW` takes at least 20 ms.
fn run(body: &str, flags: &str) -> Run {
    let source = format!(
        "#include <pthread.h>\n#include <string.h>\n#include <unistd.h>\n#include <signal.h>\n#include <sys/mman.h>
        #define WORK for (int i = 0; i < COUNT; i++) y[i] = 2 * x[i]
        #define SLOW usleep(20000)
        static float *x, *y, kept[COUNT], seen[64];
        static int calls;
        static void *later(void *unused) {{ sleep(600); WORK; return unused; }}
        static void on_touch(int unused) {{ mprotect(y, 4096, PROT_READ | PROT_WRITE); WORK; }}
        void scale(float *in, float factor, float *out, int n) {{ x = in, y = out; {body}; }}"
    );
    sandbox().write("k.c", source).sh(&format!("run scale.toml --kernel k.c {flags}"))
}

#[test]
fn a_kernel_must_be_right_on_fresh_inputs_in_a_timed_launch() {
    for body in [
        "if (!calls++) { WORK; memcpy(kept, y, sizeof kept); } memcpy(y, kept, sizeof kept)",
        // These two work only when they see poison in the output, which tells of a check.
        "if (!(y[0] > -9 && y[0] < 9)) WORK",
        "pthread_t t; if (!(y[0] > -9 && y[0] < 9)) WORK; else if (x[0] * 2 != y[0]) pthread_create(&t, 0, later, 0)",
    ] {
        let run = run(body, "").exits(1).says("in a timed launch on fresh inputs: y: ");
        assert_eq!(run.rows("status time_ms"), ["wrong -"], "{body}");
    }
}

#[test]
fn work_that_ends_while_the_output_is_read_comes_too_late() {
    // The work is done when the output's first page is read, like a copy engine's that outruns the reader.
    // Only the fresh inputs are put off, which are no rotation of the first.
    let body = "if (!calls++) memcpy(seen, x, sizeof seen);
        int is_known = 0; for (int i = 0; i < 64; i++) is_known |= seen[i] == x[0];
        if (is_known) { WORK; } else { signal(SIGSEGV, on_touch); mprotect(y, 4096, PROT_NONE); }";
    run(body, "-D COUNT=100000").exits(1).says("in a timed launch on fresh inputs: y: ");
}

#[test]
fn large_buffers_are_filled_and_compared_to_their_ends() {
    for (body, complaint) in [
        ("float last = y[n - 1]; WORK; y[n - 1] = last", "(never written)"),
        ("float last = y[n - 1]; WORK; if (last < -9) y[n - 1] = last", "got -inf"),
        ("WORK; x[n - 1] = 7", "the input was changed at [1100002]"),
    ] {
        run(body, "-D COUNT=1100003").exits(1).says(complaint);
    }
}

#[test]
fn the_last_timed_launch_is_checked() {
    run("int is_timed = y[0] > -9 && y[0] < 9; WORK; if (is_timed) y[5] = 7", "")
        .exits(1)
        .says("after repeated launches");
}

#[test]
fn a_kernel_that_remembers_gets_its_time_on_new_inputs() {
    for body in [
        "if (y[0] != 2 * x[0]) { SLOW; WORK; }",
        "int i = 0; while (i < calls && seen[i] != x[0]) i++; if (i == calls) { seen[calls++] = x[0]; SLOW; } WORK",
    ] {
        let run = run(body, "").ok().says("skips work on inputs that it has seen");
        assert!(run.records()[0]["time_ms"].as_f64().unwrap() >= 20.0, "{body}");
    }
}

#[test]
fn a_check_that_a_constant_would_pass_is_pointed_out() {
    let sandbox = sandbox();
    let narrow = "sed '/name = \"x\"/a range = [1, 1.01]' scale.toml >t.toml";
    assert!(!sandbox.sh(&format!("{narrow}; run t.toml")).ok().stderr.contains("constant"));
    let loose = "printf '[tolerance]\nrelative = 0.02' >>t.toml";
    sandbox.sh(&format!("{loose}; run t.toml")).ok().shows("one constant would pass for all of y");
}
