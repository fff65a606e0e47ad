//! `algo-cache-edit`.

mod check;
mod edit;
mod merge;
mod output;
mod public;
mod retune;

use crate::support::Sandbox;

/// A cache of each format, with its column for the algorithm, how that spells 99, and a selector of its second entry.
const CACHES: [(&str, &str, &str, &str); 4] = [
    ("te.csv", "algo_id", "99", "m=64"),
    ("tunableop.csv", "solution", "Gemm_Hipblaslt_99", "'params=nt_*'"),
    ("override.txt", "solution_index", "99", "m=64"),
    ("aiter.csv", "solidx", "99", "N=64"),
];

/// With the four caches, and `ace` for the filter.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("bin/ace", r#"exec algo-cache-edit "$@""#).sh("cp $FIXTURES/algo-cache/* .").ok();
    sandbox
}

/// A TransformerEngine cache of one key, from rows of `ws_min,ws_max,algo_id,aidx`.
fn ranges(rows: &[&str]) -> String {
    let fixture = include_str!("../../fixtures/algo-cache/te.csv");
    let row =
        |row: &&str| format!("904,32,32,32,T,N,float16,float16,float16,-,32,32,32,-,f32,float32,{row}\n");
    format!("{}\n{}", fixture.lines().next().unwrap(), rows.iter().map(row).collect::<String>())
}
