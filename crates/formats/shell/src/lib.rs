//! Command lines as a shell would read them.
//!
//! `words` finds the words and how they are quoted. `syntax` refuses what only a shell could run, and
//! `variables` keeps the values of variables out of whatever is stored or shown. `secrets` says which may be credentials.

mod secrets;
mod syntax;
mod variables;
mod words;

pub use syntax::{check, is_log_prefix};
pub use variables::{HiddenWords, assignment, hide_all, hide_secrets, is_hidden, without_values};
pub use words::{expand, is_in_name, join};

/// The command on a line of a list, which may be a JSON record.
pub fn command_on(line: &[u8]) -> String {
    let record: serde_json::Value = serde_json::from_slice(line).unwrap_or_default();
    let command = record["case_command"].as_str().or(record["case"].as_str());
    command.map_or_else(|| String::from_utf8_lossy(line).into_owned(), str::to_owned)
}
