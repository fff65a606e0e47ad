//! What cannot change the artefact is a hit.

use super::{KERNEL, SETTLE, assert_steps, project};

#[test]
fn touches_checkouts_and_undone_edits_hit() {
    let sandbox = project();
    sandbox.write(
        "k.c",
        format!("// #include \"other.h\" __TIME__\n#if 0\n#include \"other.h\"\n#endif\n{KERNEL}"),
    );
    let steps = [
        ("", "one miss"),
        ("touch k.c b/h.h", "one hit"),
        ("mv b old; cp -r old b", "one hit"),
        ("echo '// never read' >a/other.h", "one hit"),
        ("sed -i s/one/two/ b/h.h", "two miss"),
        ("sed -i s/two/one/ b/h.h", "one hit"),
        (SETTLE, "one hit"),
        ("sed -i s/one/two/ b/h.h", "two hit"),
    ];
    assert_steps(&sandbox, "-Ia -Ib k.c", &steps);
    sandbox.sh("value -Ib -DA -DB=2 k.c; value -Ib -DB=2 -DA k.c").prints("two miss\ntwo hit\n");
}

#[test]
fn a_moved_tree_hits_unless_its_path_is_in_the_artefact() {
    let sandbox = project();
    sandbox.sh("mkdir moved; cp -r b k.c moved").ok();
    assert_steps(&sandbox, "-Ib k.c", &[("", "one miss"), ("cd moved", "one hit")]);
    assert_steps(&sandbox, "-Ib k.c -- -g", &[("", "one miss"), ("cd moved", "one miss"), ("", "one hit")]);
}

#[test]
fn a_hit_is_an_uncached_compile_with_its_warnings_and_runs_no_compiler() {
    let sandbox = project();
    sandbox
        .write("k.c", format!("#warning mind the gap\n{KERNEL}"))
        .script("bin/cc", "echo >>runs; exec gcc \"$@\"");
    sandbox.sh("kernel-cache --no-cache -Ib -o fresh.so k.c && test ! -e .kernels").ok();
    sandbox.sh("value -Ib k.c && rm runs").ok().says("mind the gap");
    let run = sandbox.sh("kernel-cache -Ib -o hit.so k.c && cmp hit.so fresh.so && test ! -e runs").ok();
    assert_eq!(run.says("mind the gap").rows("artifact hit"), ["hit.so true"]);
    sandbox.sh("KERNEL_CACHE_BYPASS=1 TMPDIR=$PWD value -Ib k.c").prints("one miss\n");
}

#[test]
fn headers_that_include_each_other_under_odd_names_hit() {
    let sandbox = project();
    sandbox.write("a b#$/h.h", "#pragma once\n#include \"i:.h\"\n");
    sandbox.write("a b#$/i:.h", "#pragma once\n#include \"h.h\"\n#define V \"one\"\n");
    let steps = [("", "one miss"), ("", "one hit"), ("sed -i s/one/two/ a*/i:.h", "two miss")];
    assert_steps(&sandbox, "-I 'a b#$' k.c", &steps);
}
