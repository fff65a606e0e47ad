mod classic;
mod compiling;
mod conventions;
mod flow;
mod mlir;

use crate::support::Sandbox;

/// With add.info, its dynamic twin any.info, `so` to build a shared object, and `run` for kernel-run with few
/// samples and the fake drivers.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .script("bin/so", r#"exec cc -shared -fPIC "$FIXTURES/akg-kernels/$1" -o "${@:2}""#)
        .script("bin/fake", "KERNEL_RUN_CUDA_LIBRARY=$PWD/cuda.so KERNEL_RUN_ASCEND_LIBRARY=$PWD/acl.so exec \"$@\"")
        .script("bin/run", "exec fake kernel-run --samples 3 \"$@\"")
        .sh("cp $FIXTURES/akg-kernels/add.info . && cp add.info any_static.info && \
             sed 's/\"shape\": .3, 5./\"shape\": [-1, 5], \"symbolic_shape\": [\"s0\", \"5\"]/' add.info >any.info && \
             so fake-cuda.c cuda.so && so fake-ascend.c acl.so")
        .ok();
    sandbox
}

/// A `K.json` with this first extent of the grid and of a block, and more fields.
fn sheet(grid: &str, block: &str, more: &str) -> String {
    format!(
        r#"{{"blockIdx.x": {grid}, "blockIdx.y": 2, "blockIdx.z": 1,
            "threadIdx.x": {block}, "threadIdx.y": 1, "threadIdx.z": 4{more}}}"#
    )
}
