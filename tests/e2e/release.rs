//! The packages, and the checks that a release goes through.

use std::fs;

use crate::support::{ROOT, Sandbox};

/// The filters, the tools and the flows' helper.
fn binaries() -> Vec<String> {
    let paths = fs::read_dir(format!("{ROOT}/crates/bin")).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| path.file_stem().unwrap().display().to_string()).collect()
}

#[test]
fn the_packages_unpacked_elsewhere_run_the_pipeline_and_the_flows() {
    let sandbox = Sandbox::new();
    sandbox.script("bin/gzip", "exec $(type -Pa gzip | sed -n 2p) -1 \"$@\"");
    // Under `make -C`, a nested make says which folder it enters.
    let dist = format!(
        "MAKEFLAGS=w \"$ROOT/scripts/dev/dist\" out \"$(dirname \"$(type -P gpu-pool)\")\" {}",
        binaries().join(" ")
    );
    sandbox
        .sh(&format!("mkdir 'some where' && tar -xf \"$({dist})\" -C 'some where' --strip-components 1"))
        .ok();
    let unpacked = |line: &str| {
        sandbox.sh(&format!("P=\"$PWD/some where\"; PATH=$P/bin:$PWD/bin:/usr/bin:/bin; {line}")).ok()
    };
    sandbox.sh("source $FIXTURES/manual/world").ok();
    // The checkout is still there, so a flow that leant on it would go on working. No file may name it.
    sandbox.sh("grep -rlF \"$ROOT\" 'some where'").exits(1);
    sandbox.sh("find 'some where' -type l \\( -lname '/*' -o -xtype l \\)").ok().prints("");
    let installed = unpacked("ls \"$P/bin\"").stdout;
    for name in binaries().iter().map(String::as_str).chain(["miopen-perf", "akg-compile-mlir"]) {
        assert!(installed.lines().any(|line| line == name), "{name} is not in the archive");
        unpacked(&format!("type -P {name}")).shows("/some where/bin/");
    }
    unpacked("gpu-pool --devices cpu -- drv-run --miopen rocm <resnet50.txt | log-parse | csv-merge >a.csv && perf-diff a.csv a.csv").shows("PASSED");
    unpacked("perf-gate --devices cpu --old rocm --new rocm <resnet50.txt").shows("PASSED");
    unpacked("miopen-perf --filename Resnet50_v1.5_FP32_BS128.txt --install_path rocm");
    unpacked("algo-cache-test").shows("ok 6");
    unpacked("akg-cases --prebuilt -d \"$P/share/doc/gpupipe/examples/akg\"")
        .shows("Fused_Softmax precision correct");
    sandbox
        .script("bin/cmake", crate::tune_search::rocprim::CMAKE)
        .script("bin/benchmark", crate::tune_search::rocprim::BENCHMARK);
    unpacked("LOG=/dev/null rocprim-tune --source rocPRIM -n 1 device_segmented_radix_sort_keys")
        .shows("Wrote");
    let pages = "man/man1/$name.1 bash-completion/completions/$name zsh/site-functions/_$name fish/vendor_completions.d/$name.fish";
    unpacked(&format!(
        "cd \"$P/share\"; for name in $(ls ../bin); do for page in {pages}; do grep -q help $page || grep -q '^.TH' $page || exit; done; done"
    ));
    unpacked("source \"$P/share/bash-completion/completions/miopen-perf\"; complete -p miopen-perf")
        .shows("--install_path");
    for page in [
        "bash-completion/completions/gpu-pool",
        "zsh/site-functions/_gpu-pool",
        "fish/vendor_completions.d/gpu-pool.fish",
    ] {
        assert!(
            !unpacked(&format!("cat \"$P/share/{page}\"")).shows("timeout").stdout.contains("--worker "),
            "{page}"
        );
    }
    if sandbox.has("dpkg", "dpkg --version") {
        let gate =
            "PATH=$PWD/deb/usr/bin:/usr/bin:/bin perf-gate --devices cpu --old rocm --new rocm <resnet50.txt";
        sandbox
            .sh(&format!("dpkg-deb --info out/*.deb && dpkg-deb -x out/*.deb deb && {gate}"))
            .ok()
            .shows("PASSED");
    }
    if sandbox.has("Python's venv", "python3 -m venv env") {
        sandbox.sh("env/bin/pip install --quiet --no-index out/*.whl").ok();
        let installed = |line: &str| sandbox.sh(&format!("PATH=$PWD/env/bin:/usr/bin:/bin; {line}"));
        installed("perf-gate --devices cpu --old rocm --new rocm <resnet50.txt").ok().shows("PASSED");
        installed("miopen-perf --filename Resnet50_v1.5_FP32_BS128.txt --install_path rocm").ok();
        installed("algo-cache-test").ok().shows("ok 6");
        installed("triton-tune --use $FIXTURES/triton/pins-1.json -- python -c 'import gpupipe_triton'").ok();
    }
    unpacked("cat \"$P\"/LICENSE-MIT \"$P\"/share/doc/gpupipe/THIRD-PARTY-LICENSES").shows("======== clap v");
}

#[test]
fn make_bench_fails_on_a_missed_target_and_on_a_broken_benchmark() {
    let sandbox = Sandbox::new();
    let benchmark = |name: &str, body: &str| {
        sandbox.script(name, &format!("source \"$ROOT/scripts/bench/common.sh\"; {body}"));
    };
    sandbox.script("bin/hyperfine", "exit 1");
    benchmark("met", "report quick 1 peer 2 1");
    benchmark("missed", "report slow 3 peer 2 1; report quick 1 peer 2 1");
    benchmark("known", "report 'kernel-run --list a' 9 cat 1 3");
    benchmark("unmeasured", "report nothing \"$(seconds 1 true)\" peer 2 1");
    benchmark("broken", "false; report quick 1 peer 2 1");
    let bench = |names: &str| sandbox.sh(&format!("$ROOT/scripts/dev/bench {names}"));
    bench("./met").ok();
    bench("./missed ./met").exits(1).shows("Missed:\nslow");
    bench("./unmeasured").exits(1).shows("Missed:\nnothing");
    bench("./known ./met").exits(1).shows("Missed, as is known:\nkernel-run --list");
    bench("./broken ./met").exits(2).shows("Could not run:\n./broken");
    sandbox.sh("ALLOW_KNOWN=1 $ROOT/scripts/dev/bench ./known").ok().shows("MISSED");
    sandbox.sh("ALLOW_KNOWN=1 $ROOT/scripts/dev/bench ./known ./missed").exits(1);
}

#[test]
fn every_binary_has_examples_a_version_and_a_page() {
    for name in binaries() {
        let line = format!("{name} --help && {name} --version && grep -q '^#.*{name}' $ROOT/docs/*.md");
        Sandbox::new().sh(&line).ok().shows("Examples:");
    }
}
