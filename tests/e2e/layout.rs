//! The layout of the workspace: which crate may use which, and no import circles between a crate's modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::release::filters;
use crate::support::{ROOT, Sandbox};

/// A module's path inside its crate, such as `["report", "html"]`. The crate's root is empty.
type Module = Vec<String>;

fn listing(command: &str) -> Vec<String> {
    let lines: Vec<String> = Sandbox::new().sh(command).ok().stdout.lines().map(str::to_owned).collect();
    assert!(!lines.is_empty(), "{command} lists nothing");
    lines
}

#[test]
fn no_crate_depends_on_a_filter() {
    for manifest in listing("ls \"$ROOT\"/crates/*/*/Cargo.toml") {
        for line in fs::read_to_string(&manifest).unwrap().lines() {
            let dependency = line.split(['.', ' ']).next().unwrap();
            assert!(!filters().iter().any(|filter| filter == dependency), "{manifest}: {line}");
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

#[test]
fn no_modules_import_each_other() {
    let mut circles = Vec::new();
    for folder in listing("ls -d \"$ROOT\"/crates/*/*/src") {
        let mut sources = BTreeMap::new();
        for file in listing(&format!("cd '{folder}' && find . -name '*.rs'")) {
            let steps =
                file.trim_end_matches(".rs").split('/').filter(|step| ![".", "lib", "mod"].contains(step));
            let text = fs::read_to_string(Path::new(&folder).join(&file)).unwrap();
            sources.insert(steps.map(str::to_owned).collect(), text);
        }
        let circle = modules_in_circles(&sources);
        if !circle.is_empty() {
            circles.push(format!("{}: {}", folder.trim_start_matches(ROOT), circle.join(", ")));
        }
    }
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_seen_through_a_parent_and_through_a_re_export() {
    let circle = |root: &str, one: &str, two: &str| {
        let sources = [(vec![], root), (vec!["one".into()], one), (vec!["two".into()], two)];
        modules_in_circles(&sources.into_iter().map(|(module, text)| (module, text.to_owned())).collect())
    };
    assert_eq!(circle("pub use one::A;", "use crate::{two::B};", "use crate::A;"), ["one", "two"]);
    assert_eq!(circle("struct A; fn f() { one::g() }", "use super::A;", ""), ["the root", "one"]);
    assert!(circle("pub use one::A; struct C;", "use crate::C;", "use crate::A; // one::f").is_empty());
}

/// The names of the modules that can reach themselves by imports.
fn modules_in_circles(sources: &BTreeMap<Module, String>) -> Vec<String> {
    let mut re_exports = BTreeMap::new();
    let mut used = Vec::new();
    for (module, text) in sources {
        for (path, is_re_export) in paths(text) {
            let path = absolute(module, &path);
            if is_re_export {
                re_exports.insert([&module[..], &path[path.len().saturating_sub(1)..]].concat(), path);
            } else {
                used.push((module, path));
            }
        }
    }
    let mut imports = BTreeSet::new();
    for (module, path) in used {
        let target = home(path, sources, &re_exports);
        if target != *module {
            imports.insert((module.clone(), target));
        }
    }
    let mut names = Vec::new();
    for module in sources.keys() {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![module]);
        while let Some(next) = waiting.pop() {
            for (_, target) in imports.iter().filter(|(from, _)| from == next) {
                if reached.insert(target) {
                    waiting.push(target);
                }
            }
        }
        if reached.contains(module) {
            names.push(if module.is_empty() { "the root".into() } else { module.join("::") });
        }
    }
    names
}

/// The module that defines what `path` names.
fn home(
    mut path: Module,
    sources: &BTreeMap<Module, String>,
    re_exports: &BTreeMap<Module, Module>,
) -> Module {
    while !sources.contains_key(&path) {
        match re_exports.get(&path) {
            Some(original) if *original != path => path = original.clone(),
            _ => path.truncate(path.len() - 1),
        }
    }
    path
}

/// `path`, as written in `module`, from the root of the crate. A foreign path ends up inside `module`.
fn absolute(module: &Module, path: &str) -> Module {
    let mut steps = module.clone();
    for step in path.split("::") {
        match step {
            "crate" => steps.clear(),
            "super" => steps.truncate(steps.len().saturating_sub(1)),
            "self" | "" => {}
            name => steps.push(name.to_owned()),
        }
    }
    steps
}

/// Each path with `::` in the code above the unit tests, and whether it stands in a `pub use`.
fn paths(text: &str) -> Vec<(String, bool)> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let (mut found, mut is_re_export) = (Vec::new(), false);
    // What stands before each open brace: `a::{b, c}` names `a::b` and `a::c`.
    let mut prefixes: Vec<String> = Vec::new();
    for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
        is_re_export |= line.starts_with("pub") && line.split(' ').nth(1) == Some("use");
        let mut word = String::new();
        for character in line.split(" // ").next().unwrap().chars().chain([' ']) {
            if character.is_alphanumeric() || "_:".contains(character) {
                word.push(character);
                continue;
            }
            let path = prefixes.concat() + &word;
            if character == '{' && word.ends_with("::") {
                prefixes.push(word.clone());
            } else if !word.is_empty() && path.contains("::") {
                found.push((path, is_re_export));
            }
            if character == '}' {
                prefixes.pop();
            }
            is_re_export &= character != ';';
            word.clear();
        }
    }
    found
}
