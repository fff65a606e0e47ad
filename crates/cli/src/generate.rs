//! `--generate man|bash|zsh|fish`: the man page and shell completions, made from the argument parser.

use std::io::{self, Write};

use anyhow::{Result, anyhow};
use clap_complete::Shell;

use crate::Exit;

/// Runs the generator if it is what the command line asks for.
pub fn if_asked(command: clap::Command) -> Option<Result<Exit>> {
    let mut words = std::env::args_os().skip(1);
    (words.next()? == "--generate")
        .then(|| print(command, &words.next().unwrap_or_default().to_string_lossy()))
}

fn print(mut command: clap::Command, what: &str) -> Result<Exit> {
    let mut text = Vec::new();
    if what == "man" {
        clap_mangen::Man::new(command).render(&mut text)?;
    } else {
        let shell: Shell = what.parse().map_err(|_| anyhow!("--generate takes man, bash, zsh or fish"))?;
        let name = command.get_name().to_owned();
        clap_complete::generate(shell, &mut command, name, &mut text);
    }
    io::stdout().write_all(&text)?;
    Ok(Exit::Good)
}
