use serde_json::{Value, json};

use super::shapes;
use crate::support::Sandbox;

const TUNE: &str = "tune-search tiles.toml --groups shapes.csv";
/// The signature of Triton's own class.
const TRITON: &str = "class Config:\n def __init__(self, kwargs, num_warps=4, num_stages=3, num_ctas=1, maxnreg=None):\n  self.all = [kwargs, num_warps]\n";
const AWKWARD: &str = "a\"b\\??/ */\nµ'";

/// What `statements` print, which must be the same in C and in C++.
fn run_c(sandbox: &Sandbox, statements: &str) -> String {
    let source = format!(
        "#include <stdio.h>\n#include \"my-mm.h\"\n#include \"my-mm.h\"\nint main(void) {{ {statements} }}\n"
    );
    let run = |compiler: &str| {
        sandbox
            .write("main.c", &source)
            .sh(&format!("{compiler} -Wall -Wextra -pedantic -Werror main.c && ./a.out"))
            .ok()
            .stdout
    };
    let printed = run("cc -std=c99");
    assert_eq!(printed, run("c++ -xc++"));
    printed
}

fn run_python(sandbox: &Sandbox, expression: &str) -> Value {
    let line = format!("python3 -c 'import json; from won import *; print(json.dumps({expression}))'");
    serde_json::from_str(&sandbox.write("triton.py", TRITON).sh(&line).ok().stdout).unwrap()
}

#[test]
fn each_format_compiles_or_loads_and_gives_the_winners() {
    let sandbox = shapes();
    sandbox
        .sh(&format!("{TUNE} --emit c=my-mm.h --emit json=j --emit python=won.py --emit vllm=v -- tiled"))
        .ok();
    let looked_up = r#"for (int m = 0; m < 99; m += 12) printf("%lld ", my_mm_lookup(m, 100)->TILE);"#;
    assert_eq!(run_c(&sandbox, looked_up), "8 16 16 64 64 64 64 64 64 ");
    let document: Value = serde_json::from_str(&sandbox.read("j")).unwrap();
    let winner = |m: u8| json!({"group": {"M": m, "N": 128}, "configuration": {"TILE": m, "num_warps": 8}, "value": 20.0});
    let winners = [64, 8, 16].map(winner);
    assert_eq!(
        document,
        json!({"version": 1, "objective": "time_ms", "better": "lower", "constants": {"LIMIT": 4}, "winners": winners})
    );
    assert_eq!(
        run_python(&sandbox, "[len(CONFIGS), KEY, BY_KEY[16, 128].all]"),
        json!([3, ["M", "N"], [{"TILE": 16}, 8]])
    );
    let table: String = sandbox.read("v").split_whitespace().collect();
    assert_eq!(
        table,
        r#"{"8":{"TILE":8,"num_warps":8},"16":{"TILE":16,"num_warps":8},"64":{"TILE":64,"num_warps":8}}"#
    );
}

#[test]
fn names_and_text_stay_data_in_generated_code() {
    let sandbox = Sandbox::new();
    let candidate = json!({"int": AWKWARD, "2 x": 0.5, "2-x": true});
    sandbox
        .write("s.jsonl", format!("{candidate}\n"))
        .write("g.jsonl", format!("{}\n", json!({"class": AWKWARD})));
    let tune = r#"tune-search s.jsonl --emit c=my-mm.h --emit python=won.py $G -- echo '{"time_ms": 1}'"#;
    sandbox.sh(tune).ok();
    assert_eq!(run_c(&sandbox, r#"printf("%s", my_mm_lookup()->int_);"#), AWKWARD);
    sandbox.sh(&format!("G='--groups g.jsonl'; {tune}")).ok();
    let looked_up =
        r#"printf("%g %d", my_mm_lookup(my_mm_configs->int_)->x2_x, my_mm_lookup("other") == NULL);"#;
    assert_eq!(run_c(&sandbox, looked_up), "0.5 1");
    assert_eq!(run_python(&sandbox, "[list(BY_KEY), CONFIGS[0].all[0]]"), json!([[[AWKWARD]], candidate]));
}

#[test]
fn what_cannot_be_emitted_is_refused_before_the_search_and_no_winner_overwrites_nothing() {
    let sandbox = shapes();
    sandbox.sh(&format!("{TUNE} --emit rust=x -- tiled")).refuses("c, json, python or vllm");
    sandbox
        .write("shapes.csv", "M,N\n8,1\n16,2\n")
        .sh(&format!("{TUNE} --emit vllm=v -- tiled"))
        .refuses("differ in M and N");
    assert!(!sandbox.path("calls").exists());
    sandbox
        .write("h", "earlier")
        .sh(&format!("{TUNE} --emit c=h -- false"))
        .exits(1)
        .says("h is not written");
    assert_eq!(sandbox.read("h"), "earlier");
}

#[test]
fn a_shape_that_no_pick_serves_gets_none_that_fails_there() {
    let sandbox = shapes();
    sandbox.write("shapes.csv", "M,N\n8,1\n16,1\n64,1\n");
    let only = "sh -c '[ {TILE} = $(({M} == 64 ? 64 : 8)) ] && tiled'";
    sandbox.sh(&format!("{TUNE} --pick 1 --emit c=my-mm.h --emit vllm=v -- {only}")).exits(1);
    let looked_up = r#"printf("%lld %d", my_mm_lookup(16, 1)->TILE, my_mm_lookup(64, 1) == NULL);"#;
    assert_eq!(run_c(&sandbox, looked_up), "8 1");
    assert_eq!(serde_json::from_str::<Value>(&sandbox.read("v")).unwrap()["64"]["TILE"], 64);
}
