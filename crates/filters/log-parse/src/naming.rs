//! Gives what the parsers found its `case` and `part`, and reconciles its status with how the command ended.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use records::{Record, Status, field};

use crate::identity::Identities;
use crate::parser::Found;

/// The `run_id` of each process in one raw log.
#[derive(Default)]
pub struct Processes(HashMap<usize, String>);

impl Processes {
    /// The id comes from the file's name and the process's first result, so reading a log twice gives it again.
    pub fn identify(&mut self, found: &mut Found, file_name: &str) {
        let Some(process) = found.process else { return };
        let id = self.0.entry(process).or_insert_with(|| {
            let mut hasher = DefaultHasher::new();
            let fields: Vec<&str> = found.record.iter().map(|(_, value)| value.text).collect();
            (file_name, process, &found.name, fields).hash(&mut hasher);
            format!("r{:016x}", hasher.finish())
        });
        found.record.set_text(field::RUN_ID, id);
    }
}

/// In a raw log the case is the command if the log shows it, else the benchmark's name.
pub fn in_raw_log(found: Found, file_name: &str) -> Record {
    let (case, part) = match (&found.command, &found.name) {
        (Some(command), name) => (command.as_str(), name.as_deref()),
        (None, Some(name)) if !found.is_single_problem => (name.as_str(), None),
        (None, name) => (file_name, name.as_deref()),
    };
    named(case, part, &found.record)
}

/// The records of one `drv-run` record, `run`, whose fields pass through. `hint` follows the error of finding nothing.
pub fn in_run(mut found: Vec<Found>, run: &Record, hint: &str) -> Vec<Record> {
    let case = run.text(field::CASE).unwrap_or_default();
    Identities::name_all(&mut found);
    // A script can run several drivers, whose results must not become repeats of each other.
    let mut first_command: HashMap<Option<&str>, Option<&str>> = HashMap::new();
    let has_clash = found.iter().filter(|one| !one.is_own_case).any(|one| {
        let command = one.command.as_deref();
        *first_command.entry(one.name.as_deref()).or_insert(command) != command
    });
    let part_of = |one: &Found| {
        let words: Vec<&str> = one
            .command
            .iter()
            .filter(|_| has_clash || one.is_own_case)
            .chain(&one.name)
            .map(String::as_str)
            .collect();
        Some(words.join(" ")).filter(|part| !part.is_empty())
    };
    let mut records: Vec<Record> =
        found.iter().map(|one| named(case, part_of(one).as_deref(), &one.record)).collect();

    // A script that starts a program several times has made as many samples.
    let processes: HashSet<usize> = found.iter().filter_map(|one| one.process).collect();
    for (one, record) in found.iter().zip(&mut records) {
        let inner = one.process.filter(|_| processes.len() > 1).map(|process| process.to_string());
        let inner = inner.as_deref().or(one.record.text(field::RUN_ID));
        if let (Some(inner), Some(id)) = (inner, run.text(field::RUN_ID)) {
            record.set_text(field::RUN_ID, &format!("{id}.{inner}"));
        }
    }

    let status = run.status();
    let reason = run.text(field::ERROR).unwrap_or("the command failed");
    if status.is_failure() {
        let is_single_problem = !found.is_empty() && found.iter().all(|one| one.is_single_problem);
        let is_explained = records.iter().any(|record| record.status().is_failure());
        for record in &mut records {
            // A failed command explains a missing result. It also fails the result of a single-problem driver.
            let has_own_cause = trace::is_trace_record(record) || record.get(field::AMBIGUOUS).is_some();
            if (record.status() == Status::Incomplete && !has_own_cause)
                || (is_single_problem && !is_explained)
            {
                record.fail(status, reason);
            }
        }
        if !is_single_problem
            && records.iter().all(|record| record.status() != status || record.get(field::PART).is_some())
        {
            records.push(run.clone());
        }
    } else if records.is_empty() {
        let mut record = run.clone();
        if status == Status::Ok {
            record
                .fail(Status::Incomplete, &format!("the command printed no result in a known format{hint}"));
        }
        records.push(record);
    }

    // The fields are copied one by one, since a clone of `run` would also copy the bytes of its removed log.
    let mut shared = Record::default();
    shared.fill_from(run);
    shared.remove(field::STATUS);
    shared.remove(field::ERROR);
    for record in &mut records {
        // A driver sees only its mask and not the physical device, and no program knows which side it is.
        for name in [field::DEVICE, field::COMMIT, field::BUILD] {
            if shared.get(name).is_some() {
                record.remove(name);
            }
        }
        // The case is a command, which no options can be added to.
        record.remove(field::OPTIONS);
        record.fill_from(&shared);
    }
    records
}

fn named(case: &str, part: Option<&str>, fields: &Record) -> Record {
    let mut record = Record::default();
    record.set_text(field::CASE, case);
    if let Some(part) = part {
        record.set_text(field::PART, part);
    }
    record.set_text(field::STATUS, fields.status().name());
    record.fill_from(fields);
    record
}
