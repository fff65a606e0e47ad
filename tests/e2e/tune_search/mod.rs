mod evaluations;
mod long_runs;
pub mod rocprim;
mod spaces;

use crate::support::Sandbox;

const SPACE: &str = r#"constraints = ["X + Y <= LIMIT"]

[constants]
LIMIT = 30

[parameters]
X = "range(20)"
Y = "range(0, LIMIT, 2)"
"#;

/// With `space.toml`, and `bowl`, which is least at X = 7 and Y = 12 and notes each run in `calls`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let bowl = r#"echo "$TUNE_X $TUNE_Y" >>calls; echo "{\"time_ms\": $((1 + (TUNE_X - 7) ** 2 + (TUNE_Y - 12) ** 2))}""#;
    sandbox.write("space.toml", SPACE).write("tiny.csv", "X,Y\n1,2\n7,12\n3,4\n").script("bin/bowl", bowl);
    sandbox
}
