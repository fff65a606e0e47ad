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
        .sh(&format!("{TUNE} --emit c=my-mm.h --emit json=j --emit python=won.py -- tiled"))
        .ok()
        .says("LIMIT");
    let looked_up = r#"for (int m = 2; m < 99; m += 12) printf("%lld ", my_mm_lookup(m, 100)->TILE);"#;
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
}

#[test]
fn the_lookup_gives_a_shape_only_what_the_constraints_allow() {
    let sandbox = Sandbox::new();
    for constraint in [
        "M % TILE == 0",
        "TILE <= M < 4 * TILE or M in [96, 100]",
        "ceil_div(M, TILE) * TILE - M <= (0 if KIND == 'a' else 99)",
        "(M & (TILE - 1)) == 0 and not 2 ** 7 // (M - 96) == 4 << 3",
        "min(M, 64) >= TILE and abs(-M) // TILE != 3",
        "any(M == TILE * i for i in range(5))",
    ] {
        let space = |shapes: &str| {
            format!(
                "constraints = [\"{constraint}\"]\n[groups]\nM = {shapes}\nKIND = ['a']\n[parameters]\nTILE = [32, 64]\n"
            )
        };
        sandbox
            .write("s.toml", space("[32, 128]"))
            .sh("tune-search s.toml --maximize r --emit c=my-mm.h -- echo {TILE}")
            .ok();
        let shapes = [16, 32, 48, 64, 96, 100, 128, 192, 256];
        let calls = shapes.map(|m| {
            format!(r#"printf("%lld ", my_mm_lookup({m}, "a") ? my_mm_lookup({m}, "a")->TILE : 0);"#)
        });
        for (m, tile) in shapes.into_iter().zip(run_c(&sandbox, &calls.join(" ")).split_whitespace()) {
            let allowed = sandbox
                .write("s.toml", space(&format!("[{m}]")))
                .sh("tune-search s.toml --list")
                .rows("TILE");
            let may_be_null =
                allowed.is_empty() || (constraint.starts_with("any") && ![32, 128].contains(&m));
            assert!(
                allowed.contains(&tile.into()) || (tile == "0" && may_be_null),
                "{constraint}: {m} gets {tile}"
            );
        }
    }
}

#[test]
fn defines_put_the_winner_into_the_kernel() {
    let sandbox = shapes();
    let tune = "tune-search tiles.toml --emit defines=my-mm.h --groups";
    sandbox.write("one.csv", "M,FAST\n16,true\n").sh(&format!("{tune} one.csv -- tiled")).ok();
    assert_eq!(run_c(&sandbox, r#"printf("%d %d %d %d", M, TILE, num_warps, LIMIT);"#), "16 16 8 4");
    sandbox.sh(&format!("{tune} shapes.csv -- tiled")).ok();
    let listed = "\n#define SHOW(index, m, n, tile, warps, limit) printf(\"%d:%d \", index, tile);\nMY_MM_WINNERS(SHOW)";
    assert_eq!(run_c(&sandbox, listed), "0:64 1:8 2:16 ");
    sandbox.sh("echo TILE | cc -E -P -include my-mm.h -DMY_MM_WINNER=2 - | tr -d ' \n'").ok().prints("16");
    sandbox
        .write("g.csv", "M,TYPE\n8,a // b\n")
        .sh(&format!("{tune} g.csv -- tiled"))
        .refuses("cannot be written");
}

const MOE: &str = "[constants]\nE = 8\nN = 14336\nGROUP_SIZE_M = 8\nBLOCK_SIZE_K = 64\n[groups]\nM = [64, 1]\n\
    [parameters]\nBLOCK_SIZE_M = [16, 32]\nBLOCK_SIZE_N = [64]\nnum_warps = [4]\n";

#[test]
fn the_table_for_vllm_has_the_keys_and_the_name_that_it_needs() {
    let sandbox = shapes();
    let measure = r#"echo '{"time_ms": {BLOCK_SIZE_M}, "device_name": "NVIDIA H100"}'"#;
    let name = "E=8,N=14336,device_name=NVIDIA_H100.json";
    sandbox.write("moe.toml", MOE).sh(&format!("tune-search moe.toml --emit vllm=. -- {measure}")).ok();
    let entry = json!({"BLOCK_SIZE_M": 16, "BLOCK_SIZE_N": 64, "BLOCK_SIZE_K": 64, "GROUP_SIZE_M": 8, "num_warps": 4});
    assert_eq!(serde_json::from_str::<Value>(&sandbox.read(name)).unwrap(), json!({"1": entry, "64": entry}));
    sandbox.sh(&format!("tune-search moe.toml --emit vllm=table.json -- {measure}")).ok().says(name);
    sandbox.sh(&format!("{TUNE} --emit vllm=v -- tiled")).refuses("needs BLOCK_SIZE_M, BLOCK_SIZE_N");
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
    assert_eq!(run_python(&sandbox, "[list(BY_KEY), CONFIGS[0]]"), json!([[[AWKWARD]], candidate]));
    assert!(!sandbox.read("won.py").contains("triton"));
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
    let keys = "[constants]\nBLOCK_SIZE_M = 1\nBLOCK_SIZE_N = 1\nBLOCK_SIZE_K = 1\nGROUP_SIZE_M = 1";
    sandbox.write("tiles.toml", sandbox.read("tiles.toml").replace("[constants]", keys));
    let only = "sh -c '[ {TILE} = $(({M} == 64 ? 64 : 8)) ] && tiled'";
    sandbox.sh(&format!("{TUNE} --pick 1 --emit c=my-mm.h --emit vllm=v -- {only}")).exits(1);
    let looked_up = r#"printf("%lld %d", my_mm_lookup(16, 1)->TILE, my_mm_lookup(64, 1) == NULL);"#;
    assert_eq!(run_c(&sandbox, looked_up), "8 1");
    assert_eq!(serde_json::from_str::<Value>(&sandbox.read("v")).unwrap()["64"]["TILE"], 64);
}
