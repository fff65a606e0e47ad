//! The reports that the command line asks for, and the files that they go to.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use cli::{Output, ignore_closed_pipe, note, would_overwrite};

use super::best::Best;
use super::emit;
use super::format::{Report, Results};
use super::html::Html;
use super::summary::{picks, summary};
use super::t4::T4;
use crate::args::{Args, Format};
use crate::space::Problem;

pub struct Reports<'a>(Vec<(&'static str, &'a Path, Box<dyn Report>)>);

impl<'a> Reports<'a> {
    /// Checks that each report can be written and would overwrite nothing else. No file is created yet, so a
    /// run that is killed leaves none behind.
    pub fn open(args: &'a Args, problem: &Problem) -> Result<Self> {
        let mut formats: Vec<(&str, Option<&PathBuf>, Box<dyn Report>)> = vec![
            ("--best", args.best.as_ref(), Box::new(Best)),
            ("--t4", args.t4.as_ref(), Box::new(T4)),
            ("--html", args.html.as_ref(), Box::new(Html)),
        ];
        for (format, path) in &args.emit {
            if *format == Format::Vllm && path.as_os_str().as_encoded_bytes().ends_with(b"/") {
                std::fs::create_dir_all(path)
                    .map_err(|error| anyhow!("cannot make {}: {error}", path.display()))?;
            }
            formats.push(("--emit", Some(path), emit::report(*format, path)));
        }
        let mut taken = vec![("the space", args.space.as_path())];
        taken.extend(args.journal.as_deref().map(|journal| ("--journal", journal)));
        taken.extend(args.groups.as_deref().map(|groups| ("--groups", groups)));
        taken.extend(args.command.iter().map(|word| ("a file of the command", Path::new(word))));
        let mut reports = Vec::new();
        for (option, path, report) in formats {
            let Some(path) = path.map(PathBuf::as_path) else { continue };
            report.check(problem).map_err(|cause| anyhow!("{option} {}: {cause}", path.display()))?;
            reports.push((option, path, report));
            // A stream is not tried, since opening and closing a named pipe would end its reader.
            if is_stream(path) {
                continue;
            }
            if path.is_dir()
                && args.emit.iter().any(|(format, folder)| *format == Format::Vllm && folder == path)
            {
                Output::create(Some(&path.join("table.json")))?;
                continue;
            }
            Output::create(Some(path))?;
            if let Some((other, _)) = taken.iter().find(|(_, other)| would_overwrite(path, other)) {
                bail!("{option} {} would overwrite {other}; name another file", path.display());
            }
            // Only `--best` keeps the winners that a run does not replace.
            if option != "--best" && args.start.iter().any(|start| would_overwrite(path, start)) {
                bail!("{option} {} would overwrite --start; name another file", path.display());
            }
            taken.push((option, path));
        }
        Ok(Self(reports))
    }

    /// Writes every report, even after one has failed, and returns the first error. A reader that has left is
    /// no error, so that it can hide neither a failed search nor another report's trouble.
    pub fn write(self, results: Results<'_>) -> Result<()> {
        for index in 0..results.groups.len() {
            note!("{}", summary(results, index));
        }
        if results.winners.are_picked {
            for line in picks(results) {
                note!("{line}");
            }
        }
        let mut outcome = Ok(());
        for (option, path, report) in self.0 {
            if report.needs_a_winner() && results.winners.of_groups.is_empty() {
                note!("{} is not written, since there is no winner", path.display());
                continue;
            }
            let written = ignore_closed_pipe(report.file(path, results).and_then(|file| {
                if option == "--emit" && !results.is_complete && file.is_file() {
                    note!("{} is left as it was, since the search did not end", file.display());
                    return Ok(());
                }
                write_whole(&file, &*report, results)
            }));
            if outcome.is_ok() {
                outcome = written;
            }
        }
        outcome
    }
}

fn write_whole(path: &Path, report: &dyn Report, results: Results<'_>) -> io::Result<()> {
    let mut out = Output::create(Some(path))?;
    report.write(results, &mut out)?;
    out.finish()
}

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-" || (path.exists() && !path.is_file() && !path.is_dir())
}
