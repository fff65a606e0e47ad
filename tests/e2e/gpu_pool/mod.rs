//! gpu-pool, on CPU slots. `devices` has the vendors' listings and masks.

mod cleanup;
mod faults;
mod health;
mod jobs;
mod journal;
mod leases;
mod resume;
mod slurm;

use crate::support::Sandbox;

/// A sandbox with `await FILE`, which waits for that file, and `is-free SLOT`, which probes a CPU slot's lock.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("bin/await", r#"exec "$FIXTURES/wait-until" test -e "$1""#);
    sandbox.script("bin/is-free", r#"exec flock -n "$GPU_POOL_LOCK_DIR/${1/:/-}.lock" true"#);
    sandbox
}
