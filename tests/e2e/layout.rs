//! The layout of the workspace: which crate may use which.

use std::fs;

use crate::support::Sandbox;

fn listing(command: &str) -> Vec<String> {
    let lines: Vec<String> = Sandbox::new().sh(command).ok().stdout.lines().map(str::to_owned).collect();
    assert!(!lines.is_empty(), "{command} lists nothing");
    lines
}

/// Tools start the filters as processes, and what two programs share belongs in a library.
#[test]
fn no_crate_depends_on_a_filter() {
    let filters = listing("ls \"$ROOT/crates/filters\"");
    for manifest in listing("ls \"$ROOT\"/crates/*/*/Cargo.toml") {
        for line in fs::read_to_string(&manifest).unwrap().lines() {
            let dependency = line.split(['.', ' ']).next().unwrap();
            assert!(!filters.iter().any(|filter| filter == dependency), "{manifest}: {line}");
        }
    }
}

#[test]
fn the_numerics_need_no_regex_and_no_terminal() {
    for folder in listing("ls \"$ROOT/crates/numerics\"") {
        let tree = format!(
            "cd \"$ROOT\" && '{}' tree --frozen --edges normal --prefix none -p gpupipe-{folder}",
            env!("CARGO")
        );
        for line in listing(&tree) {
            let name = line.split(' ').next().unwrap();
            assert!(!["regex", "regex-automata", "gpupipe-cli"].contains(&name), "{folder} needs {name}");
        }
    }
}
