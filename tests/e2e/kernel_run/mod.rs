mod cheats;
mod checking;
mod descriptions;
mod gpus;
mod requests;
mod serving;
mod trouble;

use crate::support::Sandbox;

/// With the fixtures, and `run` for kernel-run on the CPU with few samples.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .script("bin/run", "exec kernel-run --device cpu --samples 3 \"$@\"")
        .sh("cp $FIXTURES/kernel-run/* .")
        .ok();
    sandbox
}
