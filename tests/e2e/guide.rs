//! The manual's worked examples that need no GPU, run page by page as a reader would.

use std::fs;

use crate::manual::pages;
use crate::support::Sandbox;

/// The commands of a page's `console` blocks, without the output between them.
fn commands(page: &str) -> Vec<String> {
    let text = page.replace("<!-- needs a GPU -->\n```console", "```text").replace("\\\n", "");
    let blocks = text.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.flat_map(str::lines).filter_map(|line| line.strip_prefix("$ ")).map(str::to_owned).collect()
}

#[test]
fn every_command_does_its_job() {
    let mut count = 0;
    for page in pages() {
        let text = fs::read_to_string(page).unwrap();
        let sandbox = Sandbox::new();
        let needs_triton = text.contains("<!-- needs Triton -->");
        if needs_triton && !sandbox.has("Triton (make triton)", "test -d $ROOT/build/triton/newest") {
            continue;
        }
        if needs_triton {
            sandbox.script("bin/python", r#"exec "$ROOT/build/triton/bin/python" "$@""#);
        }
        let commands = commands(&text);
        count += commands.len();
        // The times are real, so a gate may pass or fail. Any other command must succeed.
        let has_verdict = |command: &str| {
            ["perf-gate", "perf-bisect", "triton-tune --", " check "]
                .iter()
                .any(|name| command.contains(name))
        };
        let checked = commands.iter().map(|command| {
            let worst = u8::from(has_verdict(command));
            format!(
                "{}\n(($? <= {worst})) || exit 9\n",
                command.replace("perf-gate ", "perf-gate --max-samples 2 --pass-on-undecided ")
            )
        });
        let start = "cp -r $ROOT/{examples,Makefile} . && mkdir -p scripts tests && export GPUPIPE_BUILDS=$PWD/builds";
        sandbox.sh(&format!("{start}\n{}", checked.collect::<String>())).ok();
    }
    assert!(count > 30, "{count}");
}
