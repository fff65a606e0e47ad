//! log-parse on the other tools' output.

mod blas;
mod consoles;
mod exit_status;
mod gbench;
mod identity;
mod json;
mod mixed;
mod models;
mod prefixes;
mod primbench;
mod profilers;
mod rule;
mod suites;
mod timelines;
mod triton;

use crate::support::Sandbox;

/// The `fields` of each record of the raw `log`.
fn parse(log: &str, fields: &str) -> Vec<String> {
    Sandbox::new().write("log", log).sh("log-parse log").ok().rows(fields)
}

/// The `fields` of each record of a file of the public data, however it was saved.
fn parse_shared(path: &str, fields: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    let rows = sandbox.sh(&format!("log-parse < $DATA/{path}")).ok().rows(fields);
    let saved =
        format!("(printf '\\xef\\xbb\\xbfNightly run\\n\\n'; cat $DATA/{path}) | sed 's/$/\\r/' | log-parse");
    assert_eq!(sandbox.sh(&saved).ok().rows(fields), rows, "{path}");
    rows
}
