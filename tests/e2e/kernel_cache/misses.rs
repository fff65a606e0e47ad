//! Whatever could change the artefact is a miss.

use super::{KERNEL, SETTLE, assert_steps, header, project};

#[test]
fn an_edited_header_misses_however_it_is_included() {
    let sandbox = project();
    let absolute = format!("#include \"{}\"", sandbox.path("b/h.h").display());
    sandbox.write("b/outer.h", b"/* \xff\xfe */\r\n#include \"h.h\"\r\n");
    for (directive, options) in [
        ("#include \"h.h\" // note", ""),
        (" # include <h.h>", ""),
        ("#include \"a/../b/h.h\"", ""),
        (&absolute, ""),
        ("#define NAME \"h.h\"\n#include NAME", ""),
        ("#inc\\\nlude \\\r\n\"h.h\"", ""),
        ("\u{feff}#include \"outer.h\"\r", ""),
        ("", "-include h.h"),
    ] {
        sandbox.write("k.c", KERNEL.replace("#include \"h.h\"", directive)).write("b/h.h", header("one"));
        let steps = [("", "one miss"), ("", "one hit"), ("sed -i s/one/two/ b/h.h", "two miss")];
        assert_steps(&sandbox, &format!("-Ib k.c -- {options}"), &steps);
    }
}

#[test]
fn settled_stat_data_hides_no_change() {
    let sandbox = project();
    sandbox.write("two.h", header("two"));
    let steps = [
        (SETTLE, "one miss"),
        ("cp two.h a/h.h", "two miss"),
        ("rm a/h.h", "one hit"),
        // The same inode, size and mtime.
        ("touch -r b/h.h time; cat two.h >b/h.h; touch -r time b/h.h", "two miss"),
        ("sed -i s/two/old/ b/h.h; touch -d 2001-01-01 b/h.h", "old miss"),
    ];
    assert_steps(&sandbox, "-Ia -Ib k.c", &steps);
}

#[test]
fn a_shadowing_header_misses() {
    for directive in
        ["#include \"s/h.h\"", "#define S(x) #x\n#include S(s/h.h)", "/**/ # /**/ include \"s/h.h\""]
    {
        let sandbox = project();
        sandbox
            .write("src/k.c", KERNEL.replace("#include \"h.h\"", directive))
            .write("b/s/h.h", header("one"));
        let steps = [
            ("", "one miss"),
            ("mkdir a/s", "one hit"),
            ("sed s/one/two/ b/s/h.h >a/s/h.h", "two miss"),
            ("mkdir src/s; sed s/one/beside/ b/s/h.h >src/s/h.h", "beside miss"),
        ];
        assert_steps(&sandbox, "-Ia -Ib src/k.c", &steps);
    }
}

#[test]
fn a_header_that_shadows_a_nested_system_header_misses() {
    let sandbox = project();
    sandbox.write(
        "k.c",
        "#include <stdio.h>\n#ifndef V\n#define V \"system\"\n#endif\nchar m[] = \"value=\" V;",
    );
    let steps =
        [("", "system miss"), ("{ cat b/h.h; echo '#include_next <stddef.h>'; } >a/stddef.h", "one miss")];
    assert_steps(&sandbox, "-Ia k.c", &steps);
}

#[test]
fn folders_that_come_and_go_and_moved_links_miss() {
    let sandbox = project();
    sandbox.write("c/h.h", header("two")).write("d/h.h", header("three"));
    let steps = [
        ("", "one miss"),
        ("mv c new", "two miss"),
        ("mv new c", "one hit"),
        ("ln -s c new", "two hit"),
        ("ln -sfn d new", "three miss"),
        ("rm new; ln -s ../later.h a/h.h", "one hit"),
        ("sed s/one/four/ b/h.h >later.h", "four miss"),
    ];
    assert_steps(&sandbox, "-Inew -Ia -Ib k.c", &steps);
    // GCC lists a system header by its real path.
    assert_steps(
        &sandbox,
        "k.c -- -isystem $PWD/link",
        &[("ln -s c link", "two miss"), ("ln -sfn d link", "three miss")],
    );
}

#[test]
fn has_include_is_watched_both_ways() {
    for test in [
        "#if __has_include(\"x.h\")",
        "#if 0 || \\\n __has_include ( <x.h> )",
        "#define HAS(name) __has_include(name)\n#if HAS(<x.h>)",
        "#define NAME \"x.h\"\n#if __has_include(NAME)",
    ] {
        let sandbox = project();
        sandbox.write(
            "k.c",
            format!("{test}\nchar m[] = \"value=yes\";\n#else\nchar m[] = \"value=no\";\n#endif\n"),
        );
        assert_steps(
            &sandbox,
            "-Ia k.c",
            &[("", "no miss"), ("touch a/x.h", "yes miss"), ("rm a/x.h", "no hit")],
        );
    }
}

#[test]
fn a_deleted_header_is_the_compilers_error() {
    let run = project()
        .sh("value -Ib k.c >/dev/null; rm b/h.h; kernel-cache -Ib k.c")
        .exits(1)
        .says("h.h: No such file");
    assert_eq!(run.rows("status artifact"), ["failed -"]);
}

#[test]
fn a_replaced_compiler_or_part_of_one_misses() {
    let sandbox = project();
    sandbox
        .write("k.c", "char m[] = \"value=\" V;")
        .script("bin/wrapped", "exec gcc -B parts/ -DV='\"one\"' \"$@\"");
    sandbox.script("parts/cc1", "exec $(gcc -print-prog-name=cc1) \"$@\"");
    for (change, expected) in [
        (":", "one miss"),
        ("touch bin/wrapped", "one hit"),
        ("sed -i s/one/two/ bin/wrapped", "two miss"),
        (r#"sed -i 's/"$@"/& -UV -DV=\\"three\\"/' parts/cc1"#, "three miss"),
    ] {
        assert_steps(&sandbox, "k.c", &[(&format!("export CC=wrapped; {change}"), expected)]);
    }
}

#[test]
fn a_compiler_behind_a_wrapper_is_followed() {
    let sandbox = project();
    sandbox.write("k.c", "char m[] = \"value=\" V;").script("bin/wrapper", r#"exec "$INNER" "$@""#);
    sandbox
        .script("bin/inner", r#"exec gcc -DV='"one"' "$@""#)
        .script("bin/other", r#"exec gcc -DV='"three"' "$@""#);
    for (change, expected) in [
        (":", "one miss"),
        (":", "one hit"),
        ("sed -i s/one/two/ bin/inner", "two miss"),
        ("INNER=other", "three miss"),
    ] {
        assert_steps(&sandbox, "k.c", &[(&format!("export CC=wrapper INNER=inner; {change}"), expected)]);
    }
}

#[test]
fn nothing_is_reused_from_a_wrapper_that_computes_its_compiler() {
    let sandbox = project();
    sandbox.write("chosen", "gcc").script("bin/wrapper", r#"exec $(cat chosen) "$@""#);
    assert_steps(&sandbox, "-Ib k.c", &[("export CC=wrapper", "one miss"); 2]);
    sandbox.sh("CC=wrapper kernel-cache -Ib k.c").ok().says("cannot tell what the script");
}

#[test]
fn nothing_is_reused_from_a_wrapper_with_a_file_of_options() {
    let sandbox = project();
    sandbox.write("a/h.h", header("two")).script("bin/wrapper", r#"exec gcc @flags "$@""#);
    let steps = [
        ("export CC=wrapper; echo -Ib >flags", "one miss"),
        ("export CC=wrapper; echo -Ia >flags", "two miss"),
    ];
    assert_steps(&sandbox, "k.c", &steps);
}

#[test]
fn the_environment_option_files_and_the_current_folder_count() {
    let sandbox = project();
    sandbox.write("a/h.h", header("two")).write("elsewhere/b/h.h", header("three"));
    let steps = [
        ("export CPATH=b", "one miss"),
        ("export CPATH=a", "two miss"),
        ("export CPATH=a SOURCE_DATE_EPOCH=1", "two miss"),
        ("export CPATH=a UNRELATED=1", "two hit"),
    ];
    assert_steps(&sandbox, "k.c", &steps);
    let steps = [
        ("echo @inner >outer; echo -Ib >inner", "one miss"),
        ("", "one hit"),
        ("echo -Ia >inner", "two miss"),
    ];
    assert_steps(&sandbox, "k.c -- @outer", &steps);
    sandbox.sh("echo @outer >inner; kernel-cache k.c -- @outer").refuses("names itself");
    assert_steps(
        &sandbox,
        "-Ib $source",
        &[("source=$PWD/k.c", "one miss"), ("source=$PWD/k.c; cd elsewhere", "three miss")],
    );
}

#[test]
fn requests_that_differ_have_different_keys() {
    let sandbox = project();
    let requests = [
        "-Ia -Ib",
        "-Ib -Ia",
        "-Ib -DA=1 -DA=2",
        "-Ib -DA=2 -DA=1",
        "-Ib -DA",
        "-Ib -DA=",
        "-Ib -- -DA",
        "-Ib -- -UA",
        "-Ib -Dab -Dc",
        "-Ib -Da -Dbc",
        "-Ib",
        "-Ib -- -x c++",
        "-Ib -- -c",
        "-Ib --arch native",
    ];
    let run = sandbox.sh(&requests.map(|request| format!("kernel-cache k.c {request}")).join(" && ")).ok();
    assert_eq!(run.rows("hit"), ["false"; 14]);
    assert_eq!(run.rows("key").into_iter().collect::<std::collections::BTreeSet<_>>().len(), 14);
}

#[test]
fn further_sources_and_libraries_are_inputs() {
    let sandbox = project();
    sandbox.write("main.c", "extern const char mark[]; const char *k(void) { return mark; }");
    let steps = [("", "one miss"), ("", "one hit"), ("sed -i s/one/two/ b/h.h", "two miss")];
    assert_steps(&sandbox, "-Ib main.c -- k.c", &steps);
    let archive = "gcc -fPIC -Ib -c k.c; ar rc a/libk.a k.o";
    let steps = [
        (archive, "two miss"),
        ("", "two hit"),
        (&format!("sed -i s/two/six/ b/h.h; {archive}"), "six miss"),
    ];
    assert_steps(&sandbox, "main.c -- -La -lk", &steps);
}

#[test]
fn what_changes_during_a_compile_is_not_stored() {
    for (before, after, made) in [
        ("sed -i s/one/two/ b/h.h", ":", "two"),
        (":", "sed -i s/one/two/ b/h.h", "one"),
        ("sed -i s/one/two/ b/h.h", "sed -i s/two/one/ b/h.h", "two"),
        ("sed -i s/value=/value=x/ k.c", "sed -i s/value=x/value=/ k.c", "xone"),
        (":", "sed s/one/two/ b/h.h >a/h.h", "one"),
    ] {
        let sandbox = project();
        let wrapper = format!(
            "[[ $* = *-MD* ]] && rm once 2>/dev/null || exec gcc \"$@\"\n{before}; gcc \"$@\"; {after}"
        );
        sandbox.script("bin/cc", &wrapper).write("once", "");
        sandbox.sh("value -Ia -Ib k.c").prints(&format!("{made} miss\n")).says("changed during the compile");
        let fresh = sandbox.sh("value --no-cache -o fresh.so -Ia -Ib k.c").ok().stdout;
        sandbox.sh("value -Ia -Ib k.c").prints(&fresh);
    }
}

#[test]
fn what_cannot_be_followed_is_compiled_each_time_with_the_reason() {
    let sandbox = project();
    for (setup, arguments, reason) in [
        ("", "-DW=__DATE__", "the command line uses __TIME__, __DATE__"),
        ("echo 'char t[] = __TIME__;' >>b/h.h", "", "b/h.h uses __TIME__"),
        (r#"echo 'asm(".incbin \"k.c\"");' >>b/h.h"#, "", "b/h.h has the assembler read a file"),
        ("gcc -fPIC -O2 b/h.h", "", "b/h.h.gch is a precompiled header"),
    ] {
        sandbox.write("b/h.h", header("one"));
        let line = format!("{setup}\nfor run in 1 2; do value -Ib {arguments} k.c; done");
        sandbox.sh(&line).prints("one miss\none miss\n").says(reason);
    }
}

#[test]
fn a_killed_silent_or_slow_compiler_is_a_failure_that_is_not_stored() {
    for (fault, reason) in [
        ("kill -KILL $$", "cc crashed, killed by SIGKILL"),
        (": >\"${@: -1}\"; exit 0", "cc succeeded but wrote nothing"),
        ("sleep 600", "cc timed out after 1 s"),
    ] {
        let sandbox = project();
        sandbox.script(
            "bin/cc",
            &format!("[[ $* = *-MD* ]] && rm once 2>/dev/null || exec gcc \"$@\"\n{fault}"),
        );
        let limit = if fault.starts_with("sleep") { "--timeout 1" } else { "" };
        sandbox.sh(&format!("touch once; kernel-cache {limit} -Ib k.c")).exits(1).shows(reason);
        // On a busy machine the limit can end the compiler before it has removed the file.
        assert_steps(&sandbox, "-Ib k.c", &[("rm -f once", "one miss")]);
    }
}

#[test]
fn a_rebuilt_library_misses_however_the_linker_finds_it() {
    let sandbox = project();
    sandbox.write("user.c", "extern const char mark[];\nconst char *get(void) { return mark; }\n");
    sandbox.write("a/libscript.so", "/* Stands in for it. */ GROUP ( AS_NEEDED(-lk) )");
    sandbox.write("a/libobject.so", "INPUT(k.o)");
    let build = "cc -c -fPIC -Ib k.c; ar rc a/libk.a k.o; ar rcT thin.a k.o";
    let [one, two] = ["s/two/one/", "s/one/two/"].map(|edit| format!("sed -i {edit} b/h.h; {build}"));
    for options in [
        "-Wl,-L,a -lk",
        "-Wl,-L -Wl,a -lk",
        "-Xlinker -L -Xlinker a -lk",
        "-Wl,--library-path=a,--library=k",
        "-La -lscript",
        "a/libobject.so",
    ] {
        let steps = [(&*one, "one miss"), ("", "one hit"), (&*two, "two miss")];
        assert_steps(&sandbox, &format!("user.c -- {options}"), &steps);
    }
    assert_steps(&sandbox, "user.c -- thin.a", &[(&one, "one miss"), (&two, "two miss")]);
}
