//! `kernel-cache`, with real compilers. A kernel holds a text, `value=...`, that shows what it was made from.

mod backends;
mod hidden;
mod hits;
mod misses;
mod requests;
mod store;
mod trouble;

use crate::support::Sandbox;

const KERNEL: &str = "#include \"h.h\"\nconst char mark[] = \"value=\" V;\n";

/// `k.c` includes `h.h`, which is in `b`. `value ARGUMENTS` prints the artefact's text and `hit` or `miss`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.c", KERNEL).write("b/h.h", header("one")).write("a/other.h", "");
    sandbox.script(
        "bin/value",
        r#"record=$(kernel-cache "$@") || exit
        [[ $record =~ \"artifact\":\"([^\"]*)\",\"hit\":(true|false) ]] && hit=${BASH_REMATCH[2]/true/hit}
        echo $(grep -aoE 'value=[[:alnum:]]*' "${BASH_REMATCH[1]}" | cut -d= -f2 | sort -u) ${hit/false/miss}"#,
    );
    sandbox
}

fn header(value: &str) -> String {
    format!("#define V \"{value}\"\n")
}

/// Runs each step's command, then `value ARGUMENTS`, which must print what the step says.
#[track_caller]
fn assert_steps(sandbox: &Sandbox, arguments: &str, steps: &[(&str, &str)]) {
    for (command, expected) in steps {
        sandbox.sh(&format!("set -e\n{command}\nvalue {arguments}")).ok().prints(&format!("{expected}\n"));
    }
}

/// Waits until every file's stat data stands in for its content, which it does from an age of two seconds.
const SETTLE: &str = "while [[ $(find . -newerct '2 seconds ago') ]]; do sleep 0.1; done";
