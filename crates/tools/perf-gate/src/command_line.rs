//! The shell command that repeats this run, for the heading of its reports.

use anyhow::Result;
use cli::paths::to_text;

use crate::cases::{Cases, Origin};
use crate::options::Options;

/// A list of cases with more bytes than this is only mentioned.
const LONGEST_LIST: usize = 300;
/// The value of each of these options is one variable, whatever blanks it holds.
const VARIABLE_OPTIONS: [&str; 2] = ["--old-env", "--new-env"];

/// The program's own command line, with the `cases` that it has read from standard input. Secrets are hidden.
pub fn of_this_run(options: &Options, cases: &Cases) -> Result<String> {
    let mut words: Vec<String> = std::env::args_os().map(to_text).collect();
    if let Some(program) = words.first_mut() {
        *program = program.rsplit('/').next().unwrap_or_default().to_owned();
    }
    if let Some(at) = words.iter().take_while(|word| *word != "--").position(|word| word == "--resume")
        && options.resume
    {
        words.remove(at);
    }
    let command = on_one_line(&without_secrets(&words)?);
    if cases.origin != Origin::List {
        return Ok(command);
    }
    let lines = cases.lines()?;
    let lines = lines.iter().filter(|line| !line.is_empty());
    let lines: Vec<String> = lines.map(|line| shell::hide_secrets(&String::from_utf8_lossy(line))).collect();
    // A secret in a JSON record would not be found.
    let has_records = lines.iter().any(|line| line.trim_start().starts_with('{'));
    Ok(if has_records || lines.concat().len() > LONGEST_LIST {
        format!("{command} < CASES # the cases came from standard input")
    } else if lines.len() == 1 {
        format!("{command} <<< {}", on_one_line(&lines))
    } else {
        format!(r"printf '%s\n' {} | {command}", on_one_line(&lines))
    })
}

fn without_secrets(words: &[String]) -> Result<Vec<String>> {
    let hide = |words: &[String]| shell_words::split(&shell::hide_secrets(&shell::join(words)));
    let mut apart: Vec<String> = Vec::new();
    for word in words {
        let value = match word.split_once('=') {
            Some((option, value)) if VARIABLE_OPTIONS.contains(&option) => {
                apart.push(option.into());
                value
            }
            _ => word,
        };
        if apart.last().is_some_and(|option| VARIABLE_OPTIONS.contains(&option.as_str())) {
            apart.extend(hide(&[value.into()])?);
        } else {
            apart.push(value.into());
        }
    }
    Ok(hide(&apart)?)
}

/// Quotes `words`. A report cannot show a line break or a tab, so a word that has one is spelt as `$'a\nb'`.
fn on_one_line(words: &[String]) -> String {
    let quote = |word: &String| {
        if word.contains(char::is_control) {
            format!("$'{}'", word.as_bytes().escape_ascii())
        } else {
            shell::join([word])
        }
    };
    Vec::from_iter(words.iter().map(quote)).join(" ")
}
