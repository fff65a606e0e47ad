use super::{sandbox, shapes};
use crate::support::data;

const TUNE: &str = "tune-search tiles.toml --groups shapes.csv";

#[test]
fn a_whole_earlier_search_guides_beyond_its_winner() {
    let sandbox = sandbox();
    // The other device's optimum is at X = 8, and fails on this one.
    sandbox.sh("tune-search space.toml --budget 40 --t4 t4 -- sh -c 'TUNE_X=$((TUNE_X - 1)) bowl' >old").ok();
    for start in ["old", "t4"] {
        let run = sandbox.sh(&format!(
            "tune-search space.toml --budget 9 --start {start} -- sh -c '[ {{X}} != 8 ] && bowl'"
        ));
        assert_eq!(run.ok().says("best: X=7 Y=12").rows("X Y")[0], "8 12");
    }
}

#[test]
fn each_format_gives_its_winners_to_the_nearest_shapes() {
    let sandbox = shapes();
    let triton = |key: &str, winner: u8| {
        let config =
            |tile: u8| format!(r#"{{"kwargs": {{"TILE": {tile}}}, "num_warps": 4, "maxnreg": null}}"#);
        format!(
            r#"{{"key": [{key}, 128, "torch.float16"], "configs_timings": [[{}, [Infinity, Infinity]], [{}, [0.2, 0.1]]]}}"#,
            config(8),
            config(winner)
        )
    };
    let open_cache = "{\"problem_size\": [8, 128],\n\"cache\": {\n\"a\": {\"TILE\": 8, \"num_warps\": 4, \"time\": \"CompilationFailedConfig\"},\n\"b\": {\"TILE\": 16, \"num_warps\": 4, \"time\": 2, \"times\": [2]},";
    let vllm = "\u{feff}{\r\n\"triton_version\": \"3.4\", \"1\": {\"TILE\": 16, \"num_warps\": 4},\r\n\"48\": {\"TILE\": 32, \"num_warps\": 4}}";
    sandbox
        .write("t8", triton("8", 16))
        .write("t48", triton("\"48\"", 32))
        .write("cache", open_cache)
        .write("vllm", vllm);
    sandbox.sh(&format!("{TUNE} --emit json=json -- tiled")).ok();
    for (starts, tiles) in [
        ("t8 --start t48", "32 16 16"),
        ("cache --start t48", "32 16 16"),
        ("vllm", "32 32 32"),
        ("json", "64 8 16"),
    ] {
        let run = sandbox.sh(&format!("{TUNE} --budget 1 --start {starts} -- tiled")).ok();
        assert_eq!(run.rows("TILE").join(" "), tiles, "{starts}");
    }
    sandbox.sh(&format!("{TUNE} --start vllm --emit json=vllm -- tiled")).refuses("would overwrite --start");
    sandbox
        .write("torn", "{\n\"results\": [\n{]")
        .sh(&format!("{TUNE} --start torn -- tiled"))
        .refuses("torn:3: not valid JSON");
}

#[test]
fn real_files_of_other_tools_are_starts() {
    let Some(folder) = data("winners") else { return };
    let sandbox = sandbox();
    let moe = "BLOCK_SIZE_M = [16, 32, 64, 128]\nBLOCK_SIZE_N = [16, 32, 64, 128, 256]\nM = [1]";
    let convolution = "block_size_x = 'range(16, 257, 16)'\ntile_size_x = [1, 2, 3, 4]";
    for (file, parameters, field, first) in [
        ("triton-add.autotune.json", "BLOCK = [256, 1024, 4096]\nnum_warps = [2, 8]", "BLOCK", "256"),
        ("kernel-tuner-cache.json", "block_size_x = 'range(128, 1025, 64)'", "block_size_x", "768"),
        ("E=8,N=7168,device_name=NVIDIA_H100_80GB_HBM3.json", moe, "BLOCK_SIZE_N", "64"),
        ("../gbench/t4-convolution-a100-excerpt.json", convolution, "block_size_x", "32"),
        ("../gbench/kt-cache-convolution-a100-excerpt-open.json", convolution, "block_size_x", "32"),
    ] {
        sandbox.write("s.toml", format!("[parameters]\n{parameters}"));
        let run = sandbox.sh(&format!(
            "tune-search s.toml --budget 1 --start '{}' -- echo 1",
            folder.join(file).display()
        ));
        assert_eq!(run.ok().rows(field), [first], "{file}");
    }
}

#[test]
fn a_start_that_lacks_a_parameter_takes_its_default() {
    let tune = r#"printf '[default]\nX = 8\nY = 14' >>space.toml; tune-search space.toml --budget 2 --start '{"X": 7}' -- bowl"#;
    assert_eq!(sandbox().sh(tune).ok().rows("X Y"), ["8 14", "7 14"]);
}

#[test]
fn starting_from_the_file_of_winners_loses_none_of_them() {
    let sandbox = shapes();
    sandbox
        .sh(&format!(
            "{TUNE} --best best -- tiled; printf '[default]\nTILE = 32\nnum_warps = 4' >>tiles.toml"
        ))
        .ok();
    let winners = || sandbox.sh("cat best").rows("M TILE num_warps time_ms");
    let first = winners();
    let again = format!("{TUNE} --start best --best ./best");
    // The budget ends before the winners are measured, and then every evaluation fails.
    sandbox.sh(&format!("{again} --budget 1 -- tiled")).ok().says("keeps 3 earlier winners");
    assert_eq!(winners(), first);
    sandbox.sh(&format!("{again} --emit c=h -- false")).exits(1).says("h is not written");
    assert_eq!(winners(), first);
    sandbox
        .write("shapes.csv", "M,N\n32,128\n8,128\n")
        .sh(&format!("{again} -- sh -c 'TUNE_num_warps=$((12 - TUNE_num_warps)) tiled'"))
        .ok();
    assert_eq!(winners(), ["32 32 4 20", "8 8 4 20", "64 64 8 20", "16 16 8 20"]);
}

#[test]
fn a_default_that_ran_cold_is_confirmed_like_a_finalist() {
    let sandbox = sandbox();
    sandbox.script("bin/cold", "if mkdir warm 2>/dev/null; then echo 999; else bowl; fi");
    let tune = "printf '[default]\nX = 7\nY = 12' >>space.toml; tune-search space.toml --budget 20 --confirm 2 -- cold";
    assert_eq!(sandbox.sh(tune).ok().says("time_ms 1, which is the default").records().len(), 20);
}

#[test]
fn an_interrupted_run_keeps_former_winners_and_emits_none_of_another_device() {
    let sandbox = shapes();
    sandbox.script("bin/on", r#"tiled | sed "s/{/{\"device_name\":\"$1\",/""#);
    // The first evaluation works, and the second interrupts the search.
    sandbox.script("bin/once", r#"mkdir done && exec on "$1"; kill -INT "$(<pid)"; sleep 600"#);
    sandbox.script("bin/noted", r#"rm -rf done; echo $$ >pid; exec "$@""#);
    sandbox
        .sh(&format!("{TUNE} --best best -- on A; printf '[default]\nTILE = 32\nnum_warps = 4' >>tiles.toml"))
        .ok();
    let winners = || sandbox.sh("sort best").rows("M TILE time_ms");
    let (first, again) = (winners(), format!("noted {TUNE} --start best --best best"));
    sandbox.sh(&format!("{again} --pick 3 -- once A; true")).says("keeps 3 earlier winners");
    assert_eq!(winners(), first);
    sandbox.sh(&format!("{again} --emit json=j -- once B; true")).says("keeps 3 earlier winners");
    assert_eq!((sandbox.read("j").matches("configuration").count(), winners().len()), (1, 4));
}

#[test]
fn no_report_overwrites_a_start() {
    let sandbox = shapes();
    sandbox.sh(&format!("{TUNE} --budget 1 --t4 t4 -- tiled")).ok();
    for option in ["--t4", "--html", "--best"] {
        sandbox.sh(&format!("{TUNE} --start t4 {option} ./t4 -- tiled")).refuses("would overwrite --start");
    }
}
