use std::collections::HashSet;

use super::{sandbox, shapes};
use crate::support::Sandbox;

const TUNE: &str = "tune-search tiles.toml --groups shapes.csv";

#[test]
fn each_row_of_a_table_is_a_group_however_it_was_saved() {
    let sandbox = shapes();
    for table in ["M,N\n64,128\n8,128\n16,128\n", "\u{feff}M;N\r\n64;128\r\n\r\n8;128\r\n16;128\r\n8;128"] {
        sandbox.write("shapes.csv", table).sh(&format!("{TUNE} --count")).ok().prints("22\n");
        sandbox.sh(&format!("{TUNE} --best best -- tiled")).ok().says("best for M=8 N=128: TILE=8");
        assert_eq!(sandbox.sh("cat best").rows("M TILE num_warps"), ["64 64 8", "8 8 8", "16 16 8"]);
    }
}

#[test]
fn a_table_joins_the_groups_of_the_space_and_a_list_of_candidates() {
    let sandbox = shapes();
    let listed = sandbox.write("c.csv", "TILE\n8\n").sh("tune-search c.csv --groups shapes.csv --list");
    assert_eq!(listed.ok().rows("M TILE"), ["64 8", "8 8", "16 8"]);
    let both = sandbox.write("g.toml", "[groups]\nM = [1]\nT = ['a', 'b']\n[parameters]\nX = [1]");
    let run = both.sh("tune-search g.toml --groups shapes.csv --list").ok();
    assert_eq!(run.rows("M T"), ["64 a", "64 b", "8 a", "8 b", "16 a", "16 b"]);
}

#[test]
fn a_bad_table_of_groups_is_refused() {
    let sandbox = shapes();
    let many: String = (0..5000).map(|row| format!("{row}\n")).collect();
    for (table, message) in [
        ("M,N\n", "shapes.csv: there is no group"),
        ("M,N\n8,1\n16,\n", "shapes.csv:3: the group has no N"),
        ("M,TILE\n8,8\n", "shapes.csv: TILE is also a parameter"),
        ("M,ID\n8,8\n", "shapes.csv: a parameter cannot be called \"ID\""),
        (&format!("M\n{many}"), "shapes.csv:4098: more than the limit of 4096 groups"),
    ] {
        sandbox.write("shapes.csv", table).sh(&format!("{TUNE} -- tiled")).refuses(message);
    }
    sandbox
        .write("shapes.csv", "M\n8\n")
        .sh(&format!("{TUNE} --best shapes.csv -- tiled"))
        .refuses("overwrite --groups");
}

#[test]
fn a_journal_accepts_added_and_removed_shapes() {
    let sandbox = shapes();
    for tune in [
        "printf 'M\\n%s\\n' \"$M\" | tr , '\\n' >shapes.csv; tune-search tiles.toml --groups shapes.csv",
        "printf '[groups]\\nM = [%s]' $M | cat tiles.toml - >g.toml; tune-search g.toml",
    ] {
        let run =
            |shapes: &str| sandbox.sh(&format!("M={shapes}; {tune} --budget 3 --journal j -- tiled")).ok();
        run("16");
        assert_eq!(run("32").says("3 evaluations are of other groups").rows("M"), ["32"; 3]);
        assert_eq!(run("8,16,32").says("6 evaluations are in j").records().len(), 9);
        sandbox.sh("wc -l <calls; rm calls j").prints("9\n");
    }
}

/// Twelve groups that differ only in scale, with their optimum at X = 7 and Y = 12.
fn scaled_bowls() -> Sandbox {
    let sandbox = sandbox();
    let bowl = r#"echo "{\"time_ms\": $((TUNE_M * (20 + (TUNE_X - 7) ** 2 + (TUNE_Y - 12) ** 2)))}""#;
    sandbox.script("bin/scaled", bowl).sh("(echo M; seq 12) >shapes.csv").ok();
    sandbox
}

#[test]
fn groups_learn_from_each_other_unless_apart() {
    let sandbox = scaled_bowls();
    let near_optimum = |options: &str| {
        sandbox
            .sh(&format!(
                "tune-search space.toml --groups shapes.csv --budget 5 {options} --best best -- scaled"
            ))
            .ok();
        let is_near =
            |record: &&serde_json::Value| record["time_ms"].as_u64() <= record["M"].as_u64().map(|m| m * 24);
        sandbox.sh("cat best").records().iter().filter(is_near).count()
    };
    let (together, apart) = (near_optimum(""), near_optimum("--apart"));
    assert!(together >= 10 && apart <= 5, "{together} {apart}");
}

#[test]
fn a_shared_search_goes_on_as_if_never_stopped() {
    let sandbox = scaled_bowls();
    let tune = "tune-search space.toml --groups shapes.csv --budget 4 --pick 2 --journal j -- scaled";
    let whole = sandbox.sh(tune).ok().stdout;
    sandbox.sh(tune).ok().prints(&whole);
    sandbox.sh(&format!("sed -i '33,$d' j; {tune}")).ok().says("30 evaluations are in j").prints(&whole);
}

#[test]
fn a_pick_measures_what_it_lacks_and_says_what_each_group_loses() {
    let sandbox = shapes();
    let run = sandbox.sh(&format!("{TUNE} --pick 2 --best best --emit json=j --html page -- tiled")).ok();
    run.says("pick for M=64 N=128: TILE=64 num_warps=8: time_ms 20, which loses 0.0 %")
        .says("25.0 % at worst");
    assert_eq!(sandbox.sh("cat best").rows("TILE").into_iter().collect::<HashSet<_>>().len(), 2);
    assert!(
        sandbox.read("j").contains("\"loss_pct\": 25.0") && sandbox.read("page").contains("<td>25.0 %</td>")
    );

    let run = sandbox
        .sh(&format!("{TUNE} --budget 1 --pick 1 --best best -- tiled"))
        .ok()
        .says("for 3 of 3 groups");
    let measured = run.rows("M TILE num_warps");
    assert!(
        measured.len() > 3
            && sandbox.sh("cat best").rows("M TILE num_warps").iter().all(|row| measured.contains(row))
    );
}

#[test]
fn a_group_that_no_pick_works_for_is_a_bad_result() {
    let only_own = "sh -c '[ {M} = {TILE} ] && tiled'";
    let run = shapes().sh(&format!("{TUNE} --pick 2 -- {only_own}")).exits(1);
    assert_eq!(run.stderr.matches("no pick for M=").count(), 1, "{}", run.stderr);
}

#[test]
fn the_page_has_a_table_of_shapes_winners_and_gains() {
    let sandbox = shapes();
    sandbox
        .sh(&format!("printf '[default]\nTILE = 8\nnum_warps = 4' >>tiles.toml; {TUNE} --html page -- tiled"))
        .ok();
    assert!(
        sandbox
            .read("page")
            .contains("<td>64</td><td>128</td><td>64</td><td>8</td><td>20</td><td>4.25×</td>")
    );
}

#[test]
fn picks_are_measured_for_groups_that_the_time_never_reached() {
    let tune = "tune-search tiles.toml --groups shapes.csv --start '{\"TILE\":8,\"num_warps\":8}' --max-time 0.000001";
    shapes().sh(&format!("{tune} --pick 1 -- tiled")).ok().says("for 3 of 3 groups");
}
