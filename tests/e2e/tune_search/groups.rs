use super::shapes;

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
        sandbox.write("shapes.csv", table).sh(&format!("{TUNE} -- tiled")).exits(2).says(message);
    }
    sandbox
        .write("shapes.csv", "M\n8\n")
        .sh(&format!("{TUNE} --best shapes.csv -- tiled"))
        .exits(2)
        .says("overwrite --groups");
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
