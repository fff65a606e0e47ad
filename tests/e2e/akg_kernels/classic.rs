//! The real compiler, on public cases.

use crate::support::{Sandbox, data};

#[test]
fn correct_kernels_pass_and_the_miscompiled_one_is_wrong() {
    let sandbox = Sandbox::new();
    if !sandbox.has("classic AKG (make akg)", "test -d $ROOT/build/akg/mindspore") {
        return;
    }
    let run = "kernel-run --device cpu --samples 3 --compile akg-compile-classic";
    let own = sandbox.sh(&format!("{run} $FIXTURES/akg-kernels/add.info{{,}}")).ok();
    assert_eq!(own.rows("status hit"), ["ok false", "ok true"]);
    let Some(golden) = data("akg/golden") else { return };
    // float16 with an atomic sum; a transpose; and a sum that the compiler gets wrong.
    let public = sandbox.sh(&format!("{run} '{}'/{{01,14,21}}_*/case.info", golden.display()));
    assert_eq!(public.exits(1).rows("status"), ["ok", "ok", "wrong"]);
}
