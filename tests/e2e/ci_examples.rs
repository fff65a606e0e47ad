//! The examples in examples/ci: the gates of a request, and the nightly history.

use crate::support::Sandbox;

/// The target gets three times as slow after the request has branched off. HEAD is the two merged.
const MERGED: &str = r#"
export GPUPIPE_BUILDS=$PWD/builds GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=test
git init -q -b main repo && cd repo && mkdir benchmarks && echo bench >benchmarks/cases.txt
printf 'install:\n\tinstall -m 755 bench $(PREFIX)\n' >Makefile
commit() { git add . && git commit -qm "$1" && git tag "$1"; }
printf '#!/bin/sh\necho BenchmarkK 1 100 ns/op\n' >bench && commit fork
sed -i s/100/300/ bench && commit target
git checkout -qb request fork && touch README && commit docs
git checkout -q --detach target && git merge -q --no-edit request
"#;

#[test]
fn a_request_is_not_blamed_for_its_target() {
    let github = r#"eval "$(sed -n 's/^ *run: perf-gate/perf-gate/p' $ROOT/examples/ci/github-actions.yml)""#;
    let gitlab = r#"CI_MERGE_REQUEST_DIFF_BASE_SHA=fork CI_MERGE_REQUEST_TARGET_BRANCH_SHA=target
        eval "$(sed -n '/^  script:/,/after_script/s/^ *- //p' $ROOT/examples/ci/gitlab-ci.yml)""#;
    for gate in [github, gitlab] {
        Sandbox::new().sh(&format!("{MERGED}{gate}")).ok().shows("PASSED: 1 same");
    }
}

/// Makes `repo` with a bare `origin`. `night` commits, and runs the workflow's command.
const NIGHTLY: &str = r#"
export GPUPIPE_BUILDS=$PWD/builds GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=test
git init -q --bare origin && git init -q -b main repo && cd repo && git remote add origin ../origin
mkdir benchmarks && echo bench >benchmarks/cases.txt && cp $ROOT/examples/ci/nightly benchmarks
printf 'install:\n\tinstall -m 755 bench $(PREFIX)\n' >Makefile
printf '#!/bin/sh\necho BenchmarkK 1 100 ns/op\n' >bench && git add .
commit() { git commit -qam "$1" --allow-empty && git tag "$1"; }
night() {
    commit "$1"
    eval "$(sed -n 's/^ *run: //p' $ROOT/examples/ci/github-nightly.yml)" >&2
    echo "$1 $?"
}
stored() { git -C ../origin ls-tree -r --name-only perf-data "$1"; }
"#;

#[test]
fn a_nightly_bisects_a_step_once_and_passes_when_it_is_accepted() {
    let nights = r#"
        for name in a b c d; do night $name; done
        commit before; sed -i s/100/300/ bench; commit culprit; night e; night f
        stored results | wc -l
        for file in $(stored bisections); do git -C ../origin show perf-data:$file; done | jq -r .commit |
            xargs git log --no-walk --format=%s
        stored bisections | wc -l
        printf 'case,commit,reason\n*,%s,on purpose\n' $(git rev-parse --short culprit) >benchmarks/accepted.csv
        night g"#;
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("{NIGHTLY}{nights}")).prints("a 0\nb 0\nc 0\nd 0\ne 1\nf 1\n6\nculprit\n1\ng 0\n");
    assert!(sandbox.read("repo/nightly-out/site/index.html").contains("accepted: on purpose"));
}

#[test]
fn a_nightly_whose_push_is_overtaken_keeps_both_results() {
    let nights = r#"
        night a
        git clone -q --branch perf-data ../origin ../rival
        (cd ../rival && touch results/rival && git add . && git commit -qm rival)
        printf '#!/bin/sh\nrm "$0"\ncd ../rival && git push -q\n' >.git/hooks/pre-push && chmod +x .git/hooks/pre-push
        night b
        stored results | wc -l"#;
    Sandbox::new().sh(&format!("{NIGHTLY}{nights}")).prints("a 0\nb 0\n3\n").says("failed to push");
}
