//! The reports that the command line asks for, and the files that they go to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail};
use cli::{Output, TakenFiles, ignore_closed_pipe, note, would_overwrite};

use super::best::Best;
use super::emit;
use super::format::{Purpose, Report, Results};
use super::html::Html;
use super::summary::{picks, summary};
use super::t4::T4;
use crate::args::Args;
use crate::space::Problem;

pub struct Reports<'a>(Vec<(&'a Path, Box<dyn Report>)>);

impl<'a> Reports<'a> {
    /// Checks that each report can be written and would overwrite nothing else. No file is created yet, so a
    /// run that is killed leaves none behind.
    pub fn open(args: &'a Args, problem: &Problem) -> Result<Self> {
        let mut formats: Vec<(&str, Option<&PathBuf>, Box<dyn Report>)> = vec![
            ("--best", args.best.as_ref(), Box::new(Best)),
            ("--t4", args.t4.as_ref(), Box::new(T4)),
            ("--html", args.html.as_ref(), Box::new(Html)),
        ];
        formats.extend(
            args.emit.iter().map(|(format, path)| ("--emit", Some(path), emit::report(*format, path))),
        );
        let mut taken = TakenFiles::default();
        taken.add("the space", [&args.space]);
        taken.add("--journal", &args.journal);
        taken.add("--groups", &args.groups);
        taken.add("a file of the command", &args.command);
        let mut reports = Vec::new();
        for (option, path, report) in formats {
            let Some(path) = path.map(PathBuf::as_path) else { continue };
            report.check(problem).map_err(|cause| anyhow!("{option} {}: {cause}", path.display()))?;
            if report.is_for_folder() {
                fs::create_dir_all(path).with_context(|| format!("cannot make {}", path.display()))?;
                Output::create(Some(&path.join("table.json")))?;
            } else {
                taken.claim(option, path)?;
            }
            if report.purpose() != Purpose::Store
                && args.start.iter().any(|start| would_overwrite(path, start))
            {
                bail!("{option} {} would overwrite --start; name another file", path.display());
            }
            reports.push((path, report));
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
        for (path, report) in self.0 {
            if report.purpose() != Purpose::Account && results.winners.of_groups.is_empty() {
                note!("{} is not written, since there is no winner", path.display());
                continue;
            }
            let written = ignore_closed_pipe(report.file(path, results).and_then(|file| {
                if report.purpose() == Purpose::Code && !results.is_complete && file.is_file() {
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
