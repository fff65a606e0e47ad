//! Inputs that the compiler's list of headers leaves out are tracked, or the result is not stored.

use super::{KERNEL, assert_steps, header, project};

#[test]
fn a_file_that_the_assembler_reads_is_never_stale() {
    let pasted = "#define S(x) #x\n#define T(x) S(x)\n#define P(a, b) a##b\nasm(\".data;.\" T(P(inc, lude)) \" \\\"v.inc\\\"\");";
    for (name, source, options) in [
        ("k.s", ".data\n.include \"v.inc\"\n", ""),
        ("k.S", ".data\n.INCBIN \"v.inc\"\n", ""),
        ("k.txt", ".data\n.macro take how\n.\\how \"v.inc\"\n.endm\ntake include\n", "-x assembler"),
        ("k.c", r#"asm(".data\n" ".inc" "bin \"v.inc\"");"#, ""),
        ("k.c", pasted, ""),
        ("k.c", pasted, "-flto"),
    ] {
        let sandbox = project();
        sandbox.write(name, source);
        let write = |value| format!("echo '.ascii \"value={value} \"' > v.inc");
        assert_steps(
            &sandbox,
            &format!("{name} -- {options}"),
            &[(&write("one"), "one miss"), (&write("two"), "two miss")],
        );
    }
}

#[test]
fn plain_assembly_still_hits() {
    let sandbox = project();
    sandbox
        .write("src/k.S", "#include \"h.h\"\n.data\n.ascii \"value=\", V, \" \"\n")
        .write("src/k.s", ".file \"gone.c\"\n.data\n.ascii \"value=s \"\n");
    assert_steps(&sandbox, "-Ib src/k.S -- -g", &[("", "one miss"), ("", "one hit")]);
    assert_steps(&sandbox, "src/k.s", &[("", "s miss"), ("", "s hit")]);
}

#[test]
fn a_precompiled_header_in_any_form_is_never_stale() {
    let plain = "#include \"h.h\"";
    for (directive, precompiled, arguments) in [
        (plain, "b/h.h.gch/any", "k.c"),
        (plain, "a/h.h.gch", "k.c"),
        ("#define NAME \"h.h\"\n#include NAME", "b/h.h.gch", "k.c"),
        ("#define S(x) #x\n#include S(h.h)", "a/h.h.gch/any", "k.c"),
        ("#include NAME", "a/h.h.gch", "-DNAME='<h.h>' k.c"),
        ("", "b/h.h.gch", "k.c -- --include h.h"),
        (plain, "b/h.h.gch", "main.c -- k.c"),
    ] {
        let sandbox = project();
        sandbox.write("k.c", KERNEL.replace(plain, directive)).write("main.c", "int k;");
        sandbox.write("two.h", header("two")).write("six.h", header("six"));
        let make =
            |from| format!("mkdir -p $(dirname {precompiled}); gcc -fPIC -O2 -c {from}.h -o {precompiled}");
        let steps = [("", "one miss"), (&*make("two"), "two miss"), (&*make("six"), "six miss")];
        assert_steps(&sandbox, &format!("-Ia -Ib {arguments}"), &steps);
    }
    let sandbox = project();
    sandbox.write("k.i", "#pragma GCC pch_preprocess \"h.gch\"\n");
    sandbox.sh("gcc -fPIC -O2 -c b/h.h -o h.gch; kernel-cache k.i").ok().says("names a precompiled header");
    sandbox
        .sh("touch b/h.h.pch; kernel-cache -Ib k.c -- -include b/h.h")
        .ok()
        .says("h.h.pch is a precompiled header");
}

#[test]
fn a_part_or_specs_file_that_the_driver_finds_by_itself_misses() {
    let sandbox = project();
    sandbox
        .write("k.c", "#ifndef V\n#define V \"none\"\n#endif\nchar m[] = \"value=\" V;")
        .write("parts/empty", "");
    sandbox.script("cc1", r#"exec $(gcc -print-prog-name=cc1) "$@" -DV='"part"'"#);
    assert_steps(
        &sandbox,
        "k.c -- -Bparts",
        &[("", "none miss"), ("", "none hit"), ("mv cc1 parts", "part miss")],
    );
    sandbox
        .write("a/outer.specs", "%include <inner.specs>\n")
        .write("a/inner.specs", "*cpp:\n+ -DV=\"one\"\n\n");
    let steps = [("", "one miss"), ("", "one hit"), ("sed -i s/one/two/ a/inner.specs", "two miss")];
    assert_steps(&sandbox, "k.c -- -Ba -specs=outer.specs", &steps);
}

#[test]
fn whatever_the_linker_reads_misses() {
    let sandbox = project();
    sandbox.write("user.c", "extern const char mark[];\nconst char *get(void) { return mark; }\n");
    sandbox.write("a/outer.ld", "INCLUDE inner").write("a/inner", "INPUT(\"with blank\")");
    let build = |value| format!("echo '#define V \"{value}\"' > b/h.h; cc -c -fPIC -Ib k.c -o 'with blank'");
    let steps = [(&*build("one"), "one miss"), ("", "one hit"), (&*build("two"), "two miss")];
    assert_steps(&sandbox, "user.c -- -La -l:outer.ld", &steps);
    // Nobody names the driver's own libraries, and the user's folders come first for them too.
    assert_steps(
        &sandbox,
        "user.c -- -Lb",
        &[("", "miss"), ("", "hit"), ("ar rc b/libgcc.a 'with blank'", "two miss")],
    );
}

#[test]
fn options_that_hide_inputs_are_not_cached() {
    let sandbox = project();
    sandbox.write("flags", "-MMD").write("map.hmap", "");
    for (options, reason) in
        [("@flags", "-MMD reads"), ("-remap", "-remap reads"), ("-Imap.hmap", "header map")]
    {
        let line = format!("for run in 1 2; do value -Ib k.c -- {options}; done");
        sandbox.sh(&line).prints("one miss\none miss\n").says(reason);
    }
}
