//! `--commands`: the driver commands that an application's libraries logged.

use std::collections::HashSet;
use std::io::Write;

use anyhow::{Result, ensure};
use cli::{Exit, Output};
use input::{Input, Line};
use records::{Reader, Record};

use crate::args::Args;
use crate::runs::{holds_records, log_of};
use crate::{formats, scanner};

pub fn run(args: &Args) -> Result<Exit> {
    let mut out = Output::stdout()?;
    let mut seen: HashSet<String> = HashSet::new();
    let mut scan = |mut log: Input<'_>| -> Result<()> {
        let mut line = Line::default();
        while log.read(&mut line)? {
            let text = scanner::plain_text(&line);
            let text = scanner::within_limit(&text, &log, &line);
            let mut finders =
                formats::chosen(args.format.as_deref()).filter_map(|format| format.logged_command);
            if let Some(command) = finders.find_map(|find| find(text))
                && seen.insert(command.key)
            {
                // The words are quoted, since gpu-pool may hand the line to a shell.
                writeln!(out, "{}", shell_words::join(command.words))?;
                out.flush()?;
            }
        }
        Ok(())
    };
    for path in input::or_stdin(&args.files) {
        let mut input = Input::open(path)?;
        if !holds_records(&mut input)? {
            scan(input)?;
            continue;
        }
        let mut reader = Reader::new(input)?;
        let mut run = Record::default();
        while reader.read(&mut run)? {
            scan(log_of(&run)?)?;
        }
    }
    ensure!(
        !seen.is_empty(),
        "no driver command was found; run the application with MIOPEN_ENABLE_LOGGING_CMD=1, HIPBLASLT_LOG_MASK=32 or ROCBLAS_LAYER=2"
    );
    Ok(Exit::Good)
}
