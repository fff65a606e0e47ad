use super::{CACHES, sandbox};

/// Prints as hipblaslt-bench does. Solution 99 wins every search, and problems with k = 32 crash.
const BENCH: &str = r#"
[[ $* != *'-k 32 '* ]] || exit 1
header=transA,transB,m,n,k,hipblaslt-Gflops,us
if [[ $* == *'--algo_method all' ]]; then
    printf '[0]:%s\n    N,T,64,32,128,5,60\n    --Solution index: 98\n' $header
    printf '[1]:%s\n    N,T,64,32,128,9,30\n    --Solution index: 99\n' $header
    printf 'Winner: \n[1]:%s\n    N,T,64,32,128,9,30\n    --Solution index: 99\n' $header
else
    printf '[0]:%s\n    N,T,64,32,128,8,40\n    --Solution index: %s\n' $header "${*: -1}"
fi"#;

#[test]
fn the_pipelines_winners_go_back_into_the_cache() {
    let sandbox = sandbox();
    sandbox.script("bin/hipblaslt-bench", BENCH);
    for (file, column, value, second) in CACHES {
        let pipeline = |flag: &str| {
            format!(
                "ace bench {flag} -f {file} | gpu-pool --devices cpu --repeat 2 -- drv-run | log-parse | ace update -f {file}"
            )
        };
        sandbox.sh(&format!("{} >new", pipeline("--retune"))).ok().says("2 records are not ok");
        sandbox
            .sh(&format!("ace get {column} -f new --where {second} && ace check new"))
            .ok()
            .prints(&format!("{value}\n"));
        assert_eq!(sandbox.sh(&format!("ace diff --format jsonl {file} new")).rows("change"), ["algorithm"]);
        let measured = sandbox.sh(&format!("{} | ace diff --format jsonl {file} -", pipeline("")));
        assert_eq!(measured.rows("change change_pct"), ["time -42.86"][..usize::from(file != "te.csv")]);
    }
}

#[test]
fn every_format_gives_the_command_for_its_problem() {
    let sandbox = sandbox();
    for (file, _, _, second) in CACHES {
        let command = sandbox.sh(&format!("ace bench -f {file} --where {second}")).ok().rows("case").concat();
        let layout = if file == "aiter.csv" { "--transA T --transB N" } else { "--transA N --transB T" };
        for flags in
            ["-m 64 -n 32 -k 128", layout, "--a_type bf16_r", "--algo_method index --solution_index 12"]
        {
            assert!(command.contains(flags), "{flags} in {command}");
        }
        assert_eq!(command.contains("--bias_vector"), file != "override.txt", "{command}");
    }
}

#[test]
fn records_of_another_version_are_refused() {
    let update = "sed s/2.9.1/3.0/ tunableop.csv | ace show | ace update -f tunableop.csv";
    sandbox().sh(update).refuses("different version stamps");
}

#[test]
fn a_new_id_makes_transformer_engine_search_all_candidates() {
    let sandbox = sandbox();
    sandbox.script("bin/hipblaslt-bench", BENCH);
    for (flag, indices) in [("--retune", "0\n65535\n"), ("", "0\n3\n")] {
        let pipeline =
            format!("ace bench {flag} -f te.csv | drv-run | log-parse | ace update -f te.csv | ace get aidx");
        sandbox.sh(&pipeline).prints(indices);
    }
    sandbox.sh("ace set -f te.csv algo_id=11 | ace get aidx").ok().prints("0\n65535\n");
    sandbox.sh("ace set -f te.csv algo_id=5 aidx=0 | ace get aidx").ok().prints("0\n0\n");
    let edited = "ace show -f te.csv | csv-merge --set algo_id=11 | ace update -f te.csv | ace get aidx";
    sandbox.sh(edited).ok().prints("0\n65535\n");
}

#[test]
fn a_disturbed_search_chooses_nothing() {
    let sandbox = sandbox();
    sandbox.script("bin/hipblaslt-bench", BENCH);
    sandbox.sh("ace bench --retune -f te.csv | drv-run | log-parse >found").ok();
    sandbox.sh("csv-merge --set disturbed=busy found >disturbed").ok();
    sandbox.sh("ace update -f te.csv <disturbed").refuses("disturbed").prints("");
    let both = "csv-merge --set solver_id=7 --set time_ms=0.001 disturbed | csv-merge - found";
    sandbox.sh(&format!("{both} | ace update -f te.csv | ace get algo_id")).ok().prints("11\n99\n");
}
