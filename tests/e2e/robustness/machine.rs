//! A machine that refuses memory or threads is exit 2 with a message, and a path may have any bytes.

use super::sandbox;
use crate::support::Sandbox;

#[test]
fn a_lack_of_memory_is_exit_2() {
    let sandbox = sandbox();
    let capped = |line: &str| sandbox.sh(&format!("ulimit -c 0 -v 400000; {line}"));
    capped("cp cache.csv big.csv; truncate -s 1G big.csv; algo-cache-edit show -f big.csv")
        .refuses("algo-cache-edit: out of memory");
    capped("truncate -s 1G empty.csv; algo-cache-edit show -f empty.csv").refuses("limit");
    // The kernel is not to blame, so there is no record.
    capped("kernel-run -D COUNT=500000000 cases/scale.toml").refuses("memory");
}

#[test]
fn a_space_of_too_many_values_is_refused() {
    let line = r#"{ echo '[parameters]'; printf 'P%s = "range(100000)"\n' {1..200}; } > s.toml
        ulimit -v 1000000; tune-search s.toml --count"#;
    Sandbox::new().sh(line).refuses("s.toml:22").says("limit of 2000000 values");
}

#[test]
fn a_lack_of_threads_is_exit_2() {
    let sandbox = sandbox();
    // The limit does not bind root, and it counts all of a user's processes.
    let user = 2_000_000 + std::process::id();
    let as_user = format!("setpriv --reuid {user} --regid {user} --clear-groups");
    if !sandbox.has("root and setpriv", &format!("{as_user} true")) {
        return;
    }
    sandbox.sh("chmod -R a+rwX .").ok();
    for (filter, arguments) in [
        ("algo-cache-edit", "merge cache.csv cache.csv"),
        ("tune-search", "space.toml -- true"),
        ("kernel-run", "cases/scale.toml"),
    ] {
        sandbox.sh(&format!("cp $(type -P {filter}) .")).ok();
        for limit in 1..=2 {
            let run = sandbox.sh(&format!("{as_user} prlimit --nproc={limit} ./{filter} {arguments}"));
            if run.status != 0 || limit == 1 {
                run.refuses(&format!("{filter}: "));
            }
        }
    }
}

#[test]
fn paths_need_not_be_utf8() {
    let sandbox = Sandbox::new();
    let enter = r#"export LC_ALL=C.UTF-8 GPU_POOL_DEVICES=cpu:0; d=$PWD/$'caf\xe9'; mkdir -p "$d/tmp"; cd "$d"
        export TMPDIR=$d/tmp GPU_POOL_LOCK_DIR=$d/locks KERNEL_CACHE_DIR=$d/kernels"#;
    sandbox.script(
        "bin/serve",
        r#"while read -r _; do [[ -d ${TUNE_LOCK%/*} ]] && echo '{"time_ms":1}' || exit 1; done"#,
    );
    for line in [
        "source $FIXTURES/manual/world",
        "drv-run --prefix a=$d/base --log-dir logs <<< 'bash bin/gemm_bench' | log-parse --strict",
        "perf-gate --old $d/base --new patched --samples 3 --out $d/gate <<< gemm_bench",
        "kernel-run --samples 0 $d/cases/scale.toml && kernel-run --samples 0 <<< $d/cases/scale.toml",
        "kernel-run --samples 0 --kernel $d/cases/{op}.c case.info",
        "tune-search space.toml --serve --emit c=$d/best.h -- serve && test -s best.h",
        r#"compile() { kernel-cache -o k.so gemm.c -- -I$d/include -include tile.h; }
        echo '#define TILE 1' > include/tile.h; compile && compile | grep '"hit":true' &&
        echo '#define TILE 2' > include/tile.h && compile | grep '"hit":false'"#,
        "kernel-cache -DTILE=1 $d/gemm.c | kernel-cache -DTILE=1 | grep '\"hit\":true'",
    ] {
        sandbox.sh(&format!("{enter}\n{line}")).ok();
    }
}
