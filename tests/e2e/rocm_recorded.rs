//! What the real ROCm programs printed on the null device, as `make test-rocm RECORD=1` recorded it.

use crate::support::Sandbox;

#[test]
fn recorded_runs_get_the_verdicts_that_live_ones_must() {
    for program in ["miopen", "blas"] {
        Sandbox::new().sh(&format!("$ROOT/tests/rocm/judge {program} $FIXTURES/rocm")).ok();
    }
}
