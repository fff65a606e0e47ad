//! What holds for every flow alike.

mod resuming;
mod secrets;
mod stored;
mod trouble;

use crate::support::Sandbox;
use crate::tune_search::rocprim;

/// A flow that can be resumed, as it runs in [`sandbox`].
struct Flow {
    /// This passes, and adds a line to `runs` for each measurement or compilation.
    command: &'static str,
    /// The results depend on this program.
    program: &'static str,
    /// The flow writes this result.
    result: &'static str,
}

const PERF_GATE: Flow = Flow {
    command: "<cases perf-gate --old old --new new --out out",
    program: "new/bin/MIOpenDriver",
    result: "out/samples.jsonl",
};
const MIOPEN_PERF: Flow = Flow {
    command: "miopen-perf --filename m --install_path new --results_path out --repeat 1",
    program: "new/bin/MIOpenDriver",
    result: "out/m.jsonl",
};
const AKG_CASES: Flow = Flow {
    command: "KERNEL_CACHE_BYPASS=1 akg-cases -f add.info --compile compiler --records out/records",
    program: "bin/compiler",
    result: "out/records",
};
const ROCPRIM_TUNE: Flow = Flow {
    command: "LOG=$PWD/runs rocprim-tune --source src --artifacts out --compiler compiler --space space.toml -n 1 -w 1 sort",
    program: "bin/compiler",
    result: "out/gfx942_benchmark_sort.json",
};
const RESUMABLE: [Flow; 4] = [PERF_GATE, MIOPEN_PERF, AKG_CASES, ROCPRIM_TUNE];

/// Holds all that the flows above need. Commands there should start with [`ON_CPU`].
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let compiler = format!(
        "echo >>'{}'; cc -shared -fPIC \"$FIXTURES/akg-kernels/cpu.c\" -o $AKG_KERNEL.so\n# one",
        sandbox.path("runs").display()
    );
    sandbox
        .write("src/CMakeLists.txt", "")
        .write("space.toml", "[parameters]\nBlockSize = [64]\n")
        .script("bin/cmake", rocprim::CMAKE)
        .script("bin/benchmark", rocprim::BENCHMARK)
        .script("bin/compiler", &compiler)
        .sh("$FIXTURES/runs/builds && cp $FIXTURES/akg-kernels/add.info . && mkdir out")
        .ok();
    sandbox
}

const ON_CPU: &str = "export GPU_POOL_DEVICES=cpu:0;";
