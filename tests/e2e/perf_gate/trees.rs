//! With `--git`, each side runs its own code in its own tree, and the working tree can be a side.

use super::{in_repository, repository, with_git};
use crate::support::Sandbox;

const GATE: &str = "perf-gate --samples 2 --max-samples 2";

/// Holds `repo` with the package `mylib` in `src`, whose cost has been edited from 100 to 300 since its commit.
fn python_project(install: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/src/mylib/__init__.py", "from .cost import COST\n")
        .write("repo/src/mylib/cost.py", "COST = 100\n")
        .write("repo/bench/train.py", "import mylib\nprint('BenchmarkK 1', mylib.COST, 'ns/op')\n")
        .write("repo/.gitignore", ".venv\n__pycache__\n*.so\n");
    let script = format!(
        "set -e; git init -q; commit one; python3 -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages)
        {install}; echo 'COST = 300' >src/mylib/cost.py; .venv/bin/python bench/train.py"
    );
    in_repository(&sandbox, &script).ok();
    sandbox
}

const BY_PATH: &str = "echo $PWD/src >$site/mylib.pth";

#[test]
fn an_installed_package_is_imported_from_each_side() {
    let by_finder = r#"echo "import sys, importlib.machinery as m; sys.meta_path.append(type('F', (), {'find_spec': staticmethod(lambda name, *_, f=m.PathFinder: f.find_spec(name, ['$PWD/src']))}))" >$site/mylib.pth"#;
    let copied = r#"cp -r src/mylib $site; mkdir $site/mylib.dist-info; echo "{\"url\": \"file://$PWD\"}" >$site/mylib.dist-info/direct_url.json; echo mylib/cost.py,, >$site/mylib.dist-info/RECORD"#;
    for install in [BY_PATH, by_finder, copied] {
        let gate = format!("{GATE} --git HEAD -- .venv/bin/python bench/train.py");
        in_repository(&python_project(install), &gate)
            .exits(1)
            .shows("300.0 ns")
            .shows("new: the working tree");
    }
}

#[test]
fn a_module_that_still_comes_from_the_checkout_is_refused_by_name() {
    in_repository(
        &python_project(BY_PATH),
        &format!("{GATE} --git HEAD -- .venv/bin/python -I bench/train.py"),
    )
    .refuses("repo/src/mylib/cost.py, which differs between the sides");
}

#[test]
fn a_compiled_module_is_shared_only_while_its_sources_are_the_same() {
    let sandbox = python_project(BY_PATH);
    let gate =
        format!("{GATE} --git HEAD -- sh -c 'test -e src/mylib/_C.so && .venv/bin/python bench/train.py'");
    in_repository(sandbox.write("repo/src/mylib/_C.so", "code"), &gate).exits(1);
    in_repository(sandbox.write("repo/kernel.cu", "code"), &gate)
        .refuses("kernel.cu differs between the sides");
}

#[test]
fn any_file_that_differs_and_is_read_from_the_checkout_is_refused() {
    for command in ["$PWD/bench", "sh -c \"cat $PWD/bench >/dev/null; ./bench\""] {
        in_repository(&repository(), &format!("{GATE} --git fast..slow -- {command}"))
            .refuses("repo/bench, which differs");
    }
}

#[test]
fn a_program_that_was_built_in_the_checkout_is_never_shared() {
    let sandbox = repository();
    let built = "echo build >.git/info/exclude; mkdir build; cp /bin/true build/tool";
    in_repository(
        &sandbox,
        &format!("{built}; {GATE} --git fast..slow -- sh -c \"$PWD/build/tool && ./bench\""),
    )
    .refuses("build/tool, which was built in your checkout");
}

#[test]
fn make_builds_each_side_in_its_own_tree_and_the_run_can_be_resumed() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "repo/sub/Makefile",
        "bench: tool\n\t@./tool\ntool: tool.in\n\tcat tool.in >tool; chmod +x tool\n",
    );
    sandbox
        .write("repo/sub/tool.in", "#!/bin/sh\necho BenchmarkK 1 100 ns/op\n")
        .write("repo/.gitignore", "tool\n");
    let edit = "git init -q; commit one; cd sub; sed -i s/100/300/ tool.in; make -s bench >/dev/null";
    in_repository(&sandbox, &format!("{edit}; {GATE} --git HEAD -- make bench")).exits(1).shows("300.0 ns");
    in_repository(&sandbox, &format!("cd sub; {GATE} --git HEAD --resume -- make bench")).exits(1);
    in_repository(&sandbox, "git status --short; sub/tool")
        .prints(" M sub/tool.in\nBenchmarkK 1 300 ns/op\n");
}

#[test]
fn data_and_a_harness_that_only_the_checkout_has_are_found() {
    let sandbox = repository();
    sandbox.script(
        "repo/harness",
        "set -e; cat ignored/a loose.csv large $1 >/dev/null; echo changed >loose.csv; ./bench",
    );
    sandbox.write("repo/ignored/a", "").write("repo/loose.csv", "mine").write("outside", "");
    for range in ["fast..slow", "fast"] {
        let gate = format!("{GATE} --git {range} -- ./harness ../outside");
        in_repository(&sandbox, &format!("echo ignored >.git/info/exclude; truncate -s 20M large; {gate}"))
            .exits(1);
    }
    assert_eq!(sandbox.read("repo/loose.csv"), "mine");
}

#[test]
fn a_folder_that_became_a_link_keeps_its_files() {
    let sandbox = repository();
    let moved = "mkdir data; echo 1 >data/n; commit data; mv data $TOP/big; ln -s $TOP/big data";
    in_repository(&sandbox, &format!("{moved}; gate --git HEAD; git add -A; echo >>bench; gate --git HEAD"))
        .ok();
    assert_eq!(sandbox.read("big/n"), "1\n");
}

#[test]
fn an_ignored_source_that_make_generates_is_each_sides_own() {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/Makefile", "bench: k.h\n\t@cat k.h\nk.h: k.in\n\t@cp k.in k.h\n")
        .write("repo/k.in", "BenchmarkK 1 100 ns/op\n")
        .write("repo/.gitignore", "k.h\n");
    let gate = format!("make bench >/dev/null; {GATE} --git HEAD -- make bench");
    in_repository(&sandbox, &format!("git init -q; commit one; {gate}")).ok();
    in_repository(&sandbox, &format!("sed -i s/100/300/ k.in; {gate}")).exits(1);
}

#[test]
fn a_new_file_beside_committed_ones_of_its_sort_reaches_only_the_working_tree() {
    let script = "git init -q repo; cd repo; echo 100 >a.json; bench '$(cat *.json | tail -n 1)'; commit one";
    with_git(&Sandbox::new(), &format!("{script}; echo 300 >b.json; gate --git HEAD")).exits(1);
}

#[test]
fn named_data_is_found_in_a_build_folder_and_outside_the_checkout() {
    let sandbox = repository();
    sandbox.script("repo/harness", "set -e; cat $1 ${2#--data=} >/dev/null; ./bench");
    sandbox.write("repo/build/n", "").write("outside", "");
    in_repository(&sandbox, &format!("{GATE} --git fast..slow -- ./harness build/n --data=../outside"))
        .exits(1);
}

#[test]
fn a_new_script_reaches_only_the_working_tree() {
    let sandbox = Sandbox::new();
    let script =
        "git init -q repo; cd repo; bench '$(sh slow.sh || echo 100)'; commit one; echo echo 300 >slow.sh";
    with_git(&sandbox, &format!("{script}; gate --git HEAD")).exits(1).shows("300.0 ns");
}

#[test]
fn edits_are_built_in_one_place_and_only_when_they_change() {
    let sandbox = repository();
    let gate = "gate --git slow --build 'echo $(git status --short) >>$TOP/built'";
    for (edit, status) in [
        ("bench 300; touch a.c", 1),
        ("", 1),
        ("rm a.c; bench 400", 1),
        ("git checkout -q bench; touch b.c", 0),
    ] {
        in_repository(&sandbox, &format!("{edit}\n{gate}")).exits(status);
    }
    assert_eq!(sandbox.read("built"), "\nM bench ?? a.c\nM bench\n?? b.c\n");
    sandbox.sh("ls -d builds/*/ | wc -l").prints("2\n");
}

#[test]
fn a_range_of_one_commit_does_not_pass_for_the_edits() {
    in_repository(&repository(), "bench 900; gate --git HEAD..").refuses("--git HEAD compares with them");
}

#[test]
fn with_defaults_in_the_repository_the_revision_is_all_that_one_types() {
    let sandbox = repository();
    let defaults = "build = 'cp bench built'\ncases = ['./built']\ntolerance = 150\nmax-samples = 2\nfirst-parent = true\n";
    sandbox.write("repo/gpupipe.toml", defaults).write("repo/sub/file", "");
    in_repository(&sandbox, "cd sub; perf-gate --git fast").ok().shows("./built");
    in_repository(&sandbox, "perf-gate --git fast --tolerance 5 -- ./bench").exits(1).shows("./bench");
    in_repository(&sandbox, "perf-gate --tolerance 1e9 true true").ok();
    in_repository(&sandbox, "perf-bisect fast slow --tolerance 5").exits(1).shows("./built");
    in_repository(&sandbox, "git status --short").prints("?? gpupipe.toml\n?? sub/\n");
}

#[test]
fn a_mistake_in_the_defaults_names_its_line() {
    for (text, cause) in [
        ("trace = true\ntolerence = 3", "gpupipe.toml:2: \"tolerence\" is no option"),
        ("\ntolerance = 'x'", "gpupipe.toml:2: invalid value 'x'"),
        ("[gate]\ntrace = true", "gpupipe.toml:1: \"gate\" is no option"),
    ] {
        in_repository(repository().write("repo/gpupipe.toml", text), "gate --git fast").refuses(cause);
    }
}
