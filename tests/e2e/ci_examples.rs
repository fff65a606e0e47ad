//! The gates in examples/ci compare a request with the commit into which it was merged.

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
