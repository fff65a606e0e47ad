//! Every parser gets good files with a few seeded changes, and must neither crash nor hang.

use std::{env, fs};

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::sandbox;
use crate::support::data;

const WORDS: [&str; 26] = [
    "",
    "-1",
    "0",
    "1e999",
    "NaN",
    "-0",
    "99999999999999999999",
    "9223372036854775807",
    "0,5",
    "\"",
    "'",
    "\\",
    ",",
    ";",
    "\n",
    "\r",
    "\0",
    "[",
    "}",
    "null",
    "[]",
    "é",
    "\u{feff}",
    "=",
    ":",
    "  ",
];

fn mutate(mut bytes: Vec<u8>, random: &mut SmallRng) -> Vec<u8> {
    for _ in 0..random.random_range(1..4) {
        let (start, word) = (random.random_range(0..=bytes.len()), WORDS.choose(random).unwrap().bytes());
        let end = bytes.len().min(start + random.random_range(0..60));
        match random.random_range(0..8) {
            0 => bytes.truncate(start),
            1 => drop(bytes.drain(start..end)),
            2 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
            3 => bytes.insert(start, random.random()),
            4 => drop(bytes.splice(start..start, word)),
            // The next number, which is how a file stays well-formed and gets absurd.
            _ => {
                let first = (start..bytes.len()).find(|&at| bytes[at].is_ascii_digit()).unwrap_or(start);
                let last =
                    (first..bytes.len()).find(|&at| !bytes[at].is_ascii_digit()).unwrap_or(bytes.len());
                bytes.splice(first..last, WORDS[..9].choose(random).unwrap().bytes());
            }
        }
    }
    bytes
}

/// Runs each command on changed copies of the files that its pattern matches, with `$f` naming the copy.
///
/// Each command must also get as far as reading: at least once, it must do its job on an unchanged file.
fn survives(parsers: &[(&str, &[&str])]) {
    let setting = |name: &str, usual: u64| env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (sandbox, mut random) = (sandbox(), SmallRng::seed_from_u64(setting("MUTATION_SEED", 1)));
    sandbox.sh("kernel-run --reference --dump tensors cases/Fused_BiasAdd_ReLU.info").ok();
    sandbox.sh("drv-run --miopen rocm <resnet50.txt >runs.jsonl").ok();
    sandbox
        .write("requests.jsonl", r#"{"source": "gemm.c", "defines": {"TILE": 8}, "options": "-O1 -g0"}"#)
        .write("t.csv", "X,Y\n1,2\n7,12\n3,4\n")
        .script("bin/bowl", r#"echo '{"time_ms": 1}'"#)
        .script("bin/listing", "cat \"$LISTING\"")
        .sh("for tool in nvidia-smi rocminfo npu-smi; do cp bin/listing $tool; done")
        .ok();
    for (pattern, commands) in parsers {
        let found =
            sandbox.sh(&format!("find {pattern} -type f -size -100k ! -name '*.md' | sort")).ok().stdout;
        let seeds: Vec<&str> = found.lines().collect();
        sandbox.write("seeds", &found).sh("rm -rf mutants").ok();
        for turn in 0..setting("MUTATIONS", 40) {
            let seed = seeds.choose(&mut random).unwrap();
            let name = format!("mutants/{turn}-{}", seed.rsplit('/').next().unwrap());
            sandbox.write(&name, mutate(fs::read(sandbox.path(seed)).unwrap(), &mut random));
        }
        for command in *commands {
            sandbox.write("run", command);
            let run = sandbox.sh("$FIXTURES/mutation/try");
            assert!(run.status == 0, "{command}\n{}", run.stdout);
        }
    }
}

#[test]
fn readers_of_results_and_logs() {
    survives(&[
        (
            "$FIXTURES/v1 old.csv results.jsonl last-week",
            &[
                "csv-merge --keep min:time_ms $f",
                "csv-merge --to miopen $f",
                "perf-diff --format html $f $f",
                "cp $f 1.in; cp old.csv 2.in; cp $f 3.in; cp $f 4.in; perf-diff --history {1..4}.in",
            ],
        ),
        ("run.log runs.jsonl", &["log-parse $f"]),
        ("$FIXTURES/consoles", &["log-parse $f", r"log-parse --match '(?<n>\d+)?\D+(?<time>\d.*)' $f"]),
        ("examples/rules", &["log-parse --rule $f runs.jsonl"]),
        (
            "resnet50.txt examples/conv-driver/*.txt",
            &["drv-run --miopen rocm <$f | log-parse | csv-merge --to miopen"],
        ),
        (
            "$FIXTURES/devices",
            &[
                "LISTING=$f PATH=$PWD:$PATH gpu-pool --devices cuda --list",
                "LISTING=$f PATH=$PWD:$PATH gpu-pool --devices rocm --list",
                "LISTING=$f PATH=$PWD:$PATH gpu-pool --devices ascend --list",
            ],
        ),
        (
            "$FIXTURES/algo-cache",
            &[
                "algo-cache-edit show -f $f",
                "algo-cache-edit check --fix -f $f",
                "algo-cache-edit bench -f $f",
                "algo-cache-edit merge $f",
                "algo-cache-edit migrate --to H4 -f $f",
            ],
        ),
    ]);
}

#[test]
fn readers_of_cases_and_spaces() {
    survives(&[
        ("examples/*/*space.toml examples/rocprim/*.toml old.csv", &["tune-search --list $f | head -n 3"]),
        ("$FIXTURES/journals/tune*", &["tune-search t.csv --journal $f -- sh -c '[ {X} != 3 ] && bowl'"]),
        (
            "cases/scale.toml",
            &["cp $f cases/t.toml; kernel-run --device cpu --reference --max-memory 0.01 cases/t.toml"],
        ),
        ("examples/akg/*.info", &["kernel-run --reference --max-memory 0.01 $f"]),
        (
            "tensors/input_1.npy",
            &[
                "cp $f tensors/input_1.npy; kernel-run --reference --inputs tensors cases/Fused_BiasAdd_ReLU.info",
            ],
        ),
        ("requests.jsonl", &["kernel-cache <$f"]),
    ]);
}

#[test]
fn readers_of_other_tools_files() {
    if data("").is_some() {
        survives(&[
            ("$DATA/miopen", &["log-parse $f", "log-parse --commands $f"]),
            ("$DATA/gbench", &["log-parse $f"]),
            ("$DATA/other-bench", &["log-parse $f"]),
            ("$DATA/*blas*", &["log-parse $f", "log-parse --commands $f"]),
            ("$DATA/algo-cache", &["algo-cache-edit check --fix -f $f", "algo-cache-edit merge $f $f"]),
            ("$DATA/gbench/t1-*", &["tune-search --list $f | head -n 3"]),
            ("$DATA/akg/golden/*/case.info", &["kernel-run --reference --max-memory 0.01 $f"]),
        ]);
    }
}
