//! perf-bisect on small repositories whose benchmark prints made-up times.

use crate::kernel_trace;
use crate::support::{Run, Sandbox};

/// `add NAME [CASE=FACTOR]` makes a commit that is tagged NAME, and from which CASE takes FACTOR times as long.
const HISTORY: &str = r#"
export HOME=$PWD GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=test
git init -q -b main repo && cd repo && mkdir changes && cp ../bench .
add() { echo "${2:-}" >changes/$1; git add -A; git commit -qm $1; git tag $1; }
plain() { for name; do add $name; done; }
add good
"#;
/// The machine gets 1 % slower with every run, and the process that the file `fatal` counts to kills the flow.
const BENCH: &str = r#"
echo "$1" >>"$TOP/runs"; runs=$(wc -l <"$TOP/runs")
if [[ -e $TOP/fatal && $runs == $(<"$TOP/fatal") ]]; then kill -KILL "$(<"$TOP/pid")"; exit 1; fi
cd "$(dirname "$0")"; [[ ! -e crashes ]] || exit 3
factor() { cat changes/* | awk -F= -v name="$1" -v all="$2" '$1 == name { all *= $2 } END { print all }'; }
case $1 in
    traced) exec gpu-program "gemm=$(factor gemm 100)x10" "copy=$(factor copy 50)x$(factor launches 4)" ;;
    rate) echo "{\"case\":\"rate\",\"gflops\":$(factor rate 1000)}" ;;
    *) echo "BenchmarkStep 1 $(factor "$1" "$(awk "BEGIN { print 1000 * 1.01 ^ $runs }")") ns/op" ;;
esac
"#;

fn repository(sandbox: Sandbox, commits: &str) -> Sandbox {
    sandbox.script("bench", BENCH).sh(&format!("set -e; {HISTORY}{commits}")).ok();
    sandbox
}

fn bisect(sandbox: &Sandbox, cases: &str, options: &str) -> Run {
    sandbox.sh(&format!(
        "export TOP=$PWD GPUPIPE_BUILDS=$PWD/builds; echo $$ >pid; cd repo; printf './bench %s\n' {cases} >../cases
         exec perf-bisect {options} --build 'echo >>$TOP/built; test ! -e broken' --devices cpu:0 \
             --out ../out <../cases"
    ))
}

/// The `fields` of each record, with tags in the place of hashes.
fn named(sandbox: &Sandbox, run: &Run, fields: &str) -> Vec<String> {
    let mut rows = run.rows(fields);
    for line in sandbox.sh("git -C repo show-ref --tags").ok().stdout.lines() {
        let (hash, tag) = line.split_once(" refs/tags/").unwrap();
        for row in &mut rows {
            *row = row.replace(hash, tag);
        }
    }
    rows.sort();
    rows
}

fn count(sandbox: &Sandbox, file: &str) -> usize {
    sandbox.read(file).lines().count()
}

#[test]
fn each_case_gets_its_own_culprits_though_the_machine_drifts() {
    let commits =
        "plain c1 c2; add c3 a=1.5; plain c4; add c5 b=1.4; plain c6 c7 c8; add c9 b=1.4; plain c10";
    let sandbox = repository(Sandbox::new(), commits);
    sandbox.write("repo/changes/uncommitted", "c=2");
    let run = bisect(&sandbox, "a b c", "good main").exits(1);
    assert_eq!(
        named(&sandbox, &run, "case part previous_commit commit step"),
        [
            "./bench a BenchmarkStep c2 c3 -",
            "./bench b BenchmarkStep c4 c5 1",
            "./bench b BenchmarkStep c8 c9 2"
        ]
    );
    for record in run.records() {
        let planted = if record["case"] == "./bench a" { 50.0 } else { 40.0 };
        assert!((record["change_pct"].as_f64().unwrap() - planted).abs() < 2.0, "{record}");
        assert!(record["confidence"].as_f64().unwrap() >= 0.95, "{record}");
    }
    assert_eq!(sandbox.read("out/culprits.jsonl"), run.stdout);
    assert!(
        !sandbox.read("out/samples.jsonl").contains("bench c"),
        "an unchanged case runs only at the ends"
    );
    sandbox.sh("cd repo; git status --short --branch").ok().prints("## main\n?? changes/uncommitted\n");
}

#[test]
fn a_commit_on_a_merged_branch_is_found_and_so_is_a_merge() {
    let commits =
        "add gain a=0.7; git checkout -qb side good; plain s1; add s2 a=1.5; plain s3; git checkout -q main
        plain m1; git merge -q --no-commit side; add merge b=1.5; plain m2";
    let sandbox = repository(Sandbox::new(), commits);
    let run = bisect(&sandbox, "a b", "gain main").exits(1);
    assert_eq!(
        named(&sandbox, &run, "case previous_commit commit"),
        ["./bench a s1 s2", "./bench b m1 merge"]
    );
}

#[test]
fn commits_that_do_not_build_or_run_give_a_range() {
    let commits =
        "plain c1; touch broken; add c2 a=1.5; git mv broken crashes; plain c3; rm crashes; plain c4 c5";
    let sandbox = repository(Sandbox::new(), commits);
    let run = bisect(&sandbox, "a", "good main").exits(1).says("does not build").says("3 suspects");
    assert_eq!(
        named(&sandbox, &run, "previous_commit commit commits_in_range confidence suspects"),
        ["c1 c4 3 0.33 c2 c3 c4"]
    );
    bisect(&sandbox, "a", "good c2").refuses("does not build").prints("");
    bisect(&sandbox, "a", "good c3").refuses("gives no result").prints("");
}

#[test]
fn nothing_is_named_without_evidence() {
    let sandbox = repository(Sandbox::new(), "plain c1 c2; add c3 a=1.5; plain c4 c5 c6; add c7 b=0.5");
    bisect(&sandbox, "b c", "good main").ok().says("nothing to find").prints("");
    assert_eq!(count(&sandbox, "built"), 2);
    bisect(&sandbox, "a", "good main --max-rounds 1").refuses("still under suspicion").prints("");
    bisect(&sandbox, "a", "good main --resume").exits(1).says("round 2: ").says("% at ");
    bisect(&sandbox, "a", "good main --tolerance 90").ok().says("set --tolerance well below").prints("");
    bisect(&sandbox, "a", "main good").refuses("not an ancestor");
    bisect(&sandbox, "a", "main c7").refuses("the same commit");
    bisect(&sandbox, "a", "good absent").refuses("absent is not a commit");
    bisect(&sandbox, "a", "good").refuses("<BAD>");
    bisect(&sandbox, "a", "good main c1").refuses("unexpected argument 'c1'");
}

#[test]
fn a_killed_search_goes_on_where_it_was() {
    let sandbox = repository(Sandbox::new(), "plain c1 c2; add c3 rate=0.5; plain c4 c5 c6 c7 c8");
    let search = |options: &str| bisect(&sandbox, "rate", &format!("--metric gflops {options}"));
    let whole = search("good main").exits(1);
    assert_eq!(named(&sandbox, &whole, "commit change_pct"), ["c3 -50"]);
    let (runs, builds) = (count(&sandbox, "runs"), count(&sandbox, "built"));

    sandbox.write("fatal", "12").sh("rm -r runs built builds").ok();
    search("good main").exits(-1);
    search("good main --resume").exits(1).prints(&whole.stdout);
    // Only the two runs of the round that was killed are repeated.
    assert_eq!((count(&sandbox, "runs"), count(&sandbox, "built")), (runs + 2, builds));
    search("c1 main --resume").refuses("--prefix old differs").prints("");
}

#[test]
fn a_trace_says_which_kernel_each_commit_slowed() {
    let commits = "plain c1; add c2 gemm=1.03; plain c3 c4; add c5 launches=1.25; plain c6";
    let sandbox = repository(kernel_trace::sandbox(), commits);
    let run = bisect(&sandbox, "traced", "good main --trace --tolerance 1").exits(1);
    assert_eq!(
        named(&sandbox, &run, "commit kernel part"),
        [
            "c2 gemm gemm <<<1x1x1, 128x1x1>>>",
            "c2 gemm job",
            "c5 copy copy <<<1x1x1, 128x1x1>>>",
            "c5 copy job"
        ]
    );
    let run = run.says("`gemm` takes 3.0 % longer").shows("\"cause\":\"`copy` runs more often");
    run.shows("\"change_pct\":3.00").shows("\"change_pct\":25.00");
}

#[test]
fn a_search_goes_on_with_another_timeout_but_not_with_another_compiler() {
    let sandbox = repository(Sandbox::new(), "plain c1 c2; add c3 a=1.5; plain c4 c5 c6");
    bisect(&sandbox, "a", "good main --max-rounds 1").refuses("still under suspicion");
    bisect(&sandbox, "a", "good main --resume --timeout 100").exits(1);
    sandbox.script("bin/nvcc", "echo 13");
    bisect(&sandbox, "a", "good main --resume").refuses("nvcc has changed");
    assert!(!sandbox.path("out/culprits.jsonl").exists());
}

/// As ninja does, this build answers an interrupt by exiting with 2.
#[test]
fn an_interrupted_build_does_not_make_its_commit_unbuildable() {
    let build = r#"trap 'exit 2' INT
        if [[ -e changes/c1 && ! -e changes/c2 ]] && mkdir $TOP/once; then kill -INT $(<$TOP/pid) $$; fi"#;
    let sandbox = repository(Sandbox::new(), "add c1 a=1.5; plain c2");
    let search = |options: &str| {
        sandbox.script("bin/build", build).sh(&format!(
            "export TOP=$PWD GPUPIPE_BUILDS=$PWD/builds; echo $$ >pid; cd repo
            exec perf-bisect good main --build build --out ../out {options} <<<'./bench a'"
        ))
    };
    search("").exits(-1);
    assert_eq!(named(&sandbox, &search("--resume").exits(1), "commit commits_in_range"), ["c1 -"]);
}

#[test]
fn a_commit_that_cannot_be_checked_out_is_skipped() {
    let gone = "git config -f .gitmodules submodule.lib.path lib; git config -f .gitmodules submodule.lib.url /absent
        mkdir lib; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib";
    let commits = format!("{gone}; plain c1 c2 c3; git rm -qf lib .gitmodules; plain c4; add c5 a=1.5");
    let sandbox = repository(Sandbox::new(), &commits);
    let run = bisect(&sandbox, "a", "good main").exits(1).says("cannot fetch the submodule lib");
    assert_eq!(named(&sandbox, &run, "commit"), ["c5"]);
}

#[test]
fn along_first_parents_a_merge_is_blamed_for_its_branch() {
    let commits = "git checkout -qb side; plain s1; add s2 a=1.5; git checkout -q main; plain m1
        git merge -q --no-commit side; plain merge m2";
    let sandbox = repository(Sandbox::new(), commits);
    let run = bisect(&sandbox, "a", "good main --first-parent").exits(1).says("(\"merge\" by test)");
    assert_eq!(named(&sandbox, &run, "previous_commit commit subject author"), ["m1 merge merge test"]);
    bisect(&sandbox, "a", "s1 main --first-parent").refuses("s1 is not among the first parents");
}

#[test]
fn a_path_spares_builds_and_blames_no_commit_for_another() {
    let commits =
        "plain c1 c2 c3; mkdir src; touch src/a; add c4 a=1.5; plain c5 c6; add c7 b=1.5; plain c8 c9
        touch src/b; plain c10 c11";
    let sandbox = repository(Sandbox::new(), commits);
    let run = bisect(&sandbox, "a b", "good main --path src").exits(1);
    assert_eq!(
        named(&sandbox, &run, "case previous_commit commit commits_in_range"),
        ["./bench a c3 c4 -", "./bench b c4 c9 5"]
    );
    assert!(count(&sandbox, "built") <= 6);
}

#[test]
fn an_incremental_search_builds_in_one_tree() {
    let sandbox = repository(Sandbox::new(), "plain c1 c2; add c3 a=1.5; plain c4 c5");
    let run = sandbox.sh(
        "export TOP=$PWD GPUPIPE_BUILDS=$PWD/builds; cd repo
        perf-bisect good main --incremental --build 'test -e object || echo >>$TOP/full; touch object' -- ./bench a",
    );
    assert_eq!(named(&sandbox, &run.exits(1), "commit"), ["c3"]);
    assert_eq!(count(&sandbox, "full"), 1);
}

#[test]
fn a_commit_that_hangs_is_given_up_once() {
    let hang = "sed -i '2i echo >>$TOP/hung; sleep infinity' bench";
    let sandbox = repository(Sandbox::new(), &format!("{hang}; plain c1; cp ../bench .; add c2 a=1.5"));
    let run = bisect(&sandbox, "a", "good main").exits(1).says("timed out after");
    assert_eq!(named(&sandbox, &run, "suspects"), ["c1 c2"]);
    assert_eq!(count(&sandbox, "hung"), 1);
}
