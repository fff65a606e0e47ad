mod emit;
mod evaluations;
mod groups;
mod long_runs;
pub mod rocprim;
mod serving;
mod spaces;
mod starts;
mod turns;
mod winners;

use crate::support::Sandbox;

const SPACE: &str = r#"constraints = ["X + Y <= LIMIT"]

[constants]
LIMIT = 30

[parameters]
X = "range(20)"
Y = "range(0, LIMIT, 2)"
"#;

/// With `tiles.toml`, three shapes in `shapes.csv`, and `tiled`, which is least where TILE = M and num_warps = 8.
fn shapes() -> Sandbox {
    let sandbox = Sandbox::new();
    let space = "constraints = ['TILE <= LIMIT * M']\n[constants]\nLIMIT = 4\n[parameters]\nTILE = [8, 16, 32, 64]\nnum_warps = [4, 8]\n";
    let tiled = r#"echo "$TUNE_M $TUNE_TILE" >>calls; echo "{\"time_ms\": $((TUNE_TILE * 10 / TUNE_M + TUNE_M * 10 / TUNE_TILE + 8 - TUNE_num_warps))}""#;
    sandbox
        .write("tiles.toml", space)
        .write("shapes.csv", "M,N\n64,128\n8,128\n16,128\n")
        .script("bin/tiled", tiled);
    sandbox
}

/// With `space.toml`, and `bowl`, which is least at X = 7 and Y = 12 and notes each run in `calls`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let bowl = r#"echo "$TUNE_X $TUNE_Y" >>calls; echo "{\"time_ms\": $((1 + (TUNE_X - 7) ** 2 + (TUNE_Y - 12) ** 2))}""#;
    sandbox.write("space.toml", SPACE).write("tiny.csv", "X,Y\n1,2\n7,12\n3,4\n").script("bin/bowl", bowl);
    sandbox
}
