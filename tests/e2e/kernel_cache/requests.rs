//! The command line, and requests on stdin.

use super::project;

#[test]
fn answers_come_in_order_and_a_bad_request_stops_no_other() {
    let sandbox = project();
    sandbox.write("bad.c", "int f( {").write(
        "requests",
        r#"{"id":1,"source":"k.c","defines":{"A":1.50,"B":null},"output":"out.so"}
{"id":2,"source":"bad.c"}
{"id":3,"source":"absent.c"}
{"id":4,"source":"k.c","compiler":"tcc"}
{"id":5}
{"id":6,"source":"k.c","options":["-O1"],"status":"failed","error":"from an earlier answer"}
"#,
    );
    let run = sandbox
        .sh("kernel-cache -Ib -j4 <requests")
        .exits(1)
        .says("bad.c:1:8: error")
        .says(":3: cannot read absent.c");
    assert_eq!(run.rows("id status"), ["1 ok", "2 failed", "3 failed", "4 failed", "5 failed", "6 ok"]);
    run.says(":4: field \"compiler\": expected cc").says(":5: the request has no \"source\"");
    let table =
        "printf 'Source;Defines;Include dirs\\r\\nk.c;B A=1.50;b\\r\\n' | kernel-cache && test -s out.so";
    assert_eq!(sandbox.sh(table).ok().rows("hit"), ["true"]);
}

#[test]
fn requests_compile_at_once() {
    let sandbox = project();
    sandbox.script("bin/cc", "[[ $* = *-MD* ]] && touch met/$$ && $FIXTURES/wait-until sh -c 'test $(ls met | wc -l) = 3'; exec gcc \"$@\"");
    let run =
        sandbox.sh(r#"mkdir met; printf '{"source":"k.c","defines":"N=%d"}\n' 1 2 3 | kernel-cache -Ib -j3"#);
    assert_eq!(run.ok().rows("status"), ["ok"; 3]);
}

#[test]
fn a_server_answers_at_once_and_sees_edits_between_requests() {
    let line = r#"coproc kernel-cache -Ib
        ask() { echo '{"source":"k.c","output":"k.so"}' >&${COPROC[1]}; read -r <&${COPROC[0]}; grep -ao 'value=...' k.so; }
        ask; ask; sed -i s/one/two/ b/h.h; ask; sed -i s/value=/value=x/ k.c; ask"#;
    project().sh(line).ok().prints("value=one\nvalue=one\nvalue=two\nvalue=xtw\n");
}

#[test]
fn a_dump_shows_the_command_the_defines_and_the_source_of_a_failure_too() {
    let sandbox = project();
    let run = sandbox.sh("kernel-cache --dump dumps -DB=2 -DA k.c -- -O1").exits(1);
    let dump = sandbox.read(&run.rows("dump")[0]);
    assert!(
        dump.contains(" -O1 k.c\n#define A 1\n#define B 2\n#line 1 \"k.c\"\n#include \"h.h\"\n"),
        "{dump}"
    );
}

#[test]
fn what_cannot_be_asked_is_exit_2() {
    let sandbox = project();
    for (line, message) in [
        ("kernel-cache absent.c", "cannot read absent.c"),
        ("kernel-cache b", "b is not a plain file"),
        ("CC=no-such-cc kernel-cache k.c", "CC=no-such-cc was not found"),
        ("NVRTC_LIBRARY=./k.c kernel-cache --compiler nvrtc --arch sm_90 k.c", "cannot use"),
        ("kernel-cache -D =1 k.c", "is not a name"),
        ("kernel-cache --name 't<int>' k.c", "needs nvrtc or hiprtc"),
        ("kernel-cache k.c -- -o x", "-o cannot be used"),
        ("kernel-cache -Ib -o k.c k.c", "would overwrite the input k.c"),
        ("KERNEL_CACHE_SIZE=lots kernel-cache k.c", "KERNEL_CACHE_SIZE=lots: expected a size"),
    ] {
        sandbox.sh(line).refuses(message);
    }
}
