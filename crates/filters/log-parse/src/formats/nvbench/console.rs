//! The log of the states as they run, and the tables below it. Either may be there alone.
//!
//! Only the log says which columns are axes, and which states failed. Only the tables have the rates.

use std::collections::HashMap;

use records::{Record, Status, field};

use super::{REMEDY, end_state, state_name};
use crate::formats::printed::{self, Printed};
use crate::formats::table::Row;
use crate::formats::units;
use crate::identity::Namesakes;
use crate::parser::Found;

/// The first of these that a table has is the time.
const TIMES: [&str; 3] = ["GPU Time", "Batch GPU", "CPU Time"];

#[derive(Default)]
pub struct Console {
    /// The results of the runs of nvbench that have ended.
    done: Vec<Found>,
    run: Run,
}

#[derive(Default)]
struct Run {
    /// Each state, with the number of its device.
    states: Vec<(Found, Option<u32>)>,
    /// Where in `states` the log has each name and device.
    logged: HashMap<(String, Option<u32>), usize>,
    /// Whether the log has counted more states than it has shown.
    lacks_states: bool,
    device_names: HashMap<u32, String>,
    /// The benchmark and the device of the tables that follow.
    benchmark: String,
    device: Option<u32>,
    table: Option<Printed>,
    has_tables: bool,
}

impl Console {
    /// Takes a trimmed line, and says whether it was certainly nvbench's.
    pub fn line(&mut self, line: &str) -> bool {
        let state = logged_state(line);
        let is_first_state = line.starts_with("Run:  [1/");
        if line == "# Devices"
            || (state.is_some() && (self.run.has_tables || (is_first_state && !self.run.states.is_empty())))
        {
            self.end_run();
        }
        let run = &mut self.run;
        if let Some((name, device, is_last)) = state {
            run.logged.insert((name.clone(), device), run.states.len());
            run.states
                .push((Found::failure(Some(name), Status::Incomplete, "the state has no time"), device));
            run.lacks_states = !is_last;
            return true;
        }
        run.take_outcome(line) || run.take_heading(line) || run.take_table_line(line)
    }

    pub fn finish(&mut self) -> Vec<Found> {
        self.end_run();
        std::mem::take(&mut self.done)
    }

    fn end_run(&mut self) {
        let run = std::mem::take(&mut self.run);
        let mut namesakes = Namesakes::default();
        let mut counts: HashMap<_, usize> = HashMap::new();
        for (mut one, device) in run.states {
            let model = device.and_then(|device| run.device_names.get(&device));
            units::set_text(&mut one.record, field::DEVICE_NAME, model.map(String::as_str));
            // The same state on another device is a repetition.
            let count = counts.entry((one.name.clone(), device)).or_default();
            *count += 1;
            self.done.push(namesakes.check(one, *count, REMEDY));
        }
        if run.lacks_states && !run.has_tables {
            self.done.push(Found::failure(None, Status::Incomplete, "the log ends before the last state"));
        }
    }
}

impl Run {
    /// Reads a line such as `Pass: Cold: 0.26ms GPU, 0.27ms CPU, ...`, which is of the latest state.
    fn take_outcome(&mut self, line: &str) -> bool {
        let (Some((state, _)), Some((tag, text))) = (self.states.last_mut(), line.split_once(": ")) else {
            return false;
        };
        let record = &mut state.record;
        match (tag, text.split_once(": ")) {
            _ if self.has_tables => return false,
            ("Fail" | "Skip", _) => end_state(record, text.trim()),
            ("Pass", Some((kind, figures))) => {
                let mut times = figures.split(", ").map(units::split_figure);
                let (time, unit) = times.next().unwrap_or_default();
                if record.status() == Status::Incomplete {
                    record.clear();
                    units::set_time(record, field::TIME_MS, time, unit);
                }
                match (kind, times.next()) {
                    ("Cold", Some((time, unit))) => units::set_other_time(record, field::WALL_MS, time, unit),
                    ("Batch", _) => units::set_other_time(record, "batch_ms", time, unit),
                    _ => {}
                }
            }
            _ => return false,
        }
        true
    }

    /// Reads `## benchmark`, or a device as in `### [0] NVIDIA H100`. Other Markdown has such headings too.
    fn take_heading(&mut self, line: &str) -> bool {
        let Some(heading) = line.strip_prefix("## ").or_else(|| line.strip_prefix("### ")) else {
            return false;
        };
        let numbered = heading.strip_prefix('[').and_then(|rest| rest.split_once("] "));
        self.table = None;
        match numbered.and_then(|(number, name)| Some((number.parse().ok()?, name))) {
            Some((number, name)) => {
                self.device = Some(number);
                self.device_names.insert(number, name.trim_matches('`').into());
            }
            None => (self.benchmark, self.device) = (heading.into(), None),
        }
        false
    }

    fn take_table_line(&mut self, line: &str) -> bool {
        if let Some(header) = Printed::header(line, &["Samples"]).filter(Printed::has_bars) {
            let has_time = header.names.iter().any(|name| TIMES.iter().any(|time| name.ends_with(time)));
            self.table = Some(header).filter(|_| has_time);
            self.has_tables |= has_time;
            return has_time;
        }
        let Some(table) = self.table.take() else { return false };
        let row = table.row(line);
        // A line with bars and no number is the header of another table.
        let is_ours = row.as_ref().is_some_and(|_| line.contains(|letter: char| letter.is_ascii_digit()));
        if printed::is_ellipsis(line) {
            self.states
                .push((Found::failure(None, Status::Incomplete, "a table is shortened with \"...\""), None));
        } else if let Some(row) = &row {
            if !is_ours {
                return false;
            }
            self.add_row(row);
        }
        self.table = Some(table);
        is_ours
    }

    fn add_row(&mut self, row: &Row<'_>) {
        if let Some(failure) = row.damage() {
            return self.states.push((failure, None));
        }
        // The axes come first, then figures that the benchmark added. Without the log, only a unit shows where.
        let mut name = self.benchmark.clone();
        let mut logged = self.logged.get(&(name.clone(), self.device)).copied();
        let mut name_before_figures = None;
        let leading = row.iter().take_while(|(column, _)| *column != "Samples");
        // A power of two is `2^20 = 1048576`, or in the first releases has a second column, `(Name)`.
        for (axis, cell) in leading.filter(|(axis, _)| !axis.starts_with('(')) {
            if is_figure(cell) {
                name_before_figures.get_or_insert_with(|| name.clone());
            }
            name = format!("{name} {axis}={}", cell.split(" = ").next().unwrap_or_default()).trim().into();
            logged = self.logged.get(&(name.clone(), self.device)).copied().or(logged);
        }
        let name = name_before_figures.unwrap_or(name);
        let index = logged.unwrap_or_else(|| {
            let name = if name.is_empty() { "nvbench".into() } else { name };
            self.states.push((Found::named(name, times(row)), self.device));
            self.states.len() - 1
        });
        let record = &mut self.states[index].0.record;
        let (bandwidth, unit) = units::split_figure(row.get("GlobalMem BW"));
        units::set_rate(record, bandwidth, unit);
        let (items, prefix) = units::split_figure(row.get("Elem/s"));
        units::set_rate(record, items, &format!("{prefix}elem/s"));
    }
}

/// Whether `cell` is a figure as nvbench writes one, such as `12.50%` or `4.000 MiB`. An axis may have `10%`.
fn is_figure(cell: &str) -> bool {
    let (figure, unit) = units::split_figure(cell);
    let decimals = figure.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    if unit == "%" { decimals == 2 } else { decimals == 3 && cell.contains(' ') }
}

fn times(row: &Row<'_>) -> Record {
    let mut record = Record::default();
    let Some(time) = TIMES.into_iter().map(|name| row.get(name)).find(|cell| !cell.is_empty()) else {
        record.fail(Status::Incomplete, "the table has no mean time");
        return record;
    };
    let (time, unit) = units::split_figure(time);
    units::set_time(&mut record, field::TIME_MS, time, unit);
    for (column, name) in [("CPU Time", field::WALL_MS), ("Batch GPU", "batch_ms")] {
        let (time, unit) = units::split_figure(row.get(column));
        units::set_other_time(&mut record, name, time, unit);
    }
    record
}

/// Reads `Run:  [1/13] benchmark [Device=0 Size=2^1]` as a name, a device, and whether no state is to follow.
fn logged_state(line: &str) -> Option<(String, Option<u32>, bool)> {
    let text = line.strip_prefix("Run:  ")?.strip_suffix(']')?;
    let counted = text.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    let (count, text) = counted.map_or((None, text), |(count, rest)| (count.split_once('/'), rest));
    let start = text.find(" [Device=").or_else(|| count.and(text.find(" [")))?;
    let (name, device) = state_name(&text[..start], &text[start + 2..]);
    Some((name, device, count.is_none_or(|(number, all)| number == all)))
}
