//! `--generate man|bash|zsh|fish`: the man page and shell completions, made from the argument parser.

use std::io::{self, Write};

use anyhow::{Result, anyhow};
use clap_complete::Shell;
use clap_mangen::Man;

/// The kind of page that the command line asks for, if it starts with `--generate`.
pub fn asked_for() -> Option<String> {
    let mut words = std::env::args_os().skip(1);
    if words.next()? != "--generate" {
        return None;
    }
    Some(words.next().unwrap_or_default().to_string_lossy().into_owned())
}

/// Prints the man page, or the completions for the shell that `what` names.
pub fn print(mut command: clap::Command, what: &str) -> Result<()> {
    let mut text = Vec::new();
    if what == "man" {
        write_man(command, &mut text)?;
    } else {
        let shell: Shell = what.parse().map_err(|_| anyhow!("--generate takes man, bash, zsh or fish"))?;
        let name = command.get_name().to_owned();
        clap_complete::generate(shell, &mut command, name, &mut text);
        text = without_hidden_options(&String::from_utf8_lossy(&text), &command).into_bytes();
    }
    io::stdout().write_all(&text)?;
    Ok(())
}

/// The generator offers hidden options too. Bash lists all options on one line, and zsh and fish one on each.
fn without_hidden_options(script: &str, command: &clap::Command) -> String {
    let hidden =
        command.get_arguments().filter(|option| option.is_hide_set()).filter_map(clap::Arg::get_long);
    let mut lines: Vec<String> = script.lines().map(str::to_owned).collect();
    for name in hidden {
        let own_lines = [format!("--{name}["), format!("--{name}=["), format!(" -l {name} ")];
        lines.retain(|line| !own_lines.iter().any(|mark| line.contains(mark)));
        for line in &mut lines {
            *line = line.replace(&format!(" --{name} "), " ");
        }
    }
    lines.join("\n") + "\n"
}

/// One page, with the options of each verb in a section of its own.
fn write_man(mut command: clap::Command, text: &mut Vec<u8>) -> io::Result<()> {
    command.build();
    let verbs: Vec<clap::Command> =
        command.get_subcommands().filter(|verb| verb.get_name() != "help").cloned().collect();
    Man::new(command.mut_subcommands(|verb| verb.hide(true))).render(text)?;
    for verb in verbs {
        let mut options = Vec::new();
        writeln!(text, ".SH \"VERB {}\"", verb.get_name())?;
        let page = Man::new(verb);
        page.render_description_section(&mut options)?;
        page.render_options_section(&mut options)?;
        text.extend(String::from_utf8_lossy(&options).replace("\n.SH ", "\n.SS ").bytes());
    }
    Ok(())
}
