//! `--verdicts`: records as the lines that AKG's py_benchmark.py prints.

use std::io::{self, Write};

use anyhow::Result;
use cli::{Exit, Output};
use devices::{Kind, Label};
use input::Input;
use records::{Reader, Record, Status, field};

use crate::args::Verdicts;

/// The field with a case's `op`.
pub const KERNEL: &str = "kernel";

/// Prints each verdict as soon as its record comes.
pub fn print(options: &Verdicts) -> Result<Exit> {
    let (mut reader, mut out) = (Reader::new(Input::stdin())?, Output::stdout()?);
    let (mut record, mut status) = (Record::default(), 0);
    while reader.read(&mut record)? {
        let written = out.write_all(lines(&record, options).as_bytes()).and_then(|()| out.flush());
        // A reader that leaves must not turn a failed run into a good one.
        cli::ignore_closed_pipe(written)?;
        if record.status().is_failure() {
            status = 1;
            if options.say_failed_files {
                let case = cli::printable(record.text(field::CASE).unwrap_or_default());
                let _ = writeln!(io::stderr(), "dir test fail : {case}");
            }
        }
    }
    Ok(Exit::Status(status))
}

fn lines(record: &Record, options: &Verdicts) -> String {
    let name = cli::printable(record.text(KERNEL).or(record.text(field::CASE)).unwrap_or_default());
    let mut lines = vec![format!("Start running {name}")];
    if options.say_profiling {
        lines.push(format!("profiling  {name}"));
    }
    lines.push(match record.status() {
        Status::Ok if record.text("checked") == Some("false") => format!("{name} precision not checked"),
        Status::Ok => format!("{name} precision correct"),
        Status::Wrong => format!("{name} precision error"),
        Status::Skipped => {
            format!("{name} skipped: {}", cli::printable(record.text(field::ERROR).unwrap_or_default()))
        }
        // This number is py_benchmark.py's code for a case that it could not run.
        _ => format!("{name} precision error = 9999999997ms"),
    });
    if let Some(time) = record.text(field::TIME_MS).and_then(|text| text.parse::<f64>().ok()) {
        let kind = record.text(field::DEVICE).and_then(Label::kind_in).unwrap_or(Kind::Cpu);
        let count = record.text("samples").unwrap_or("1");
        lines.push(if kind == Kind::Cpu {
            format!("{name} : Running  {count}  times, the average execution time is  [{time}]  ms.")
        } else if kind.is_gpu() {
            format!("average latency = {time:.10}ms")
        } else {
            format!("{name} Task Duration(us) : {}", crate::timing::significant(time * 1e3))
        });
    }
    lines.join("\n") + "\n"
}
