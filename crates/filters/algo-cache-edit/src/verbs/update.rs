//! `update`.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result, anyhow, bail, ensure};
use cli::{Exit, note};
use indexmap::IndexMap;
use records::{Record, field, number};

use super::requests::{self, Request};
use super::show::STAMP;
use crate::args::Files;
use crate::cache::{Cache, Role};
use crate::edit::Edit;
use crate::format::{Format, Measured};
use crate::formats::te;
use crate::header::Header;
use crate::row::Row;
use crate::stamp::{contrast, parse_stamp};
use crate::workspace::{Stored, Workspace};
use crate::{formats, parse, problems, storage};

/// An entry of the result.
struct Slot {
    /// The entry's line, unless it is new.
    index: Option<usize>,
    values: Vec<String>,
}

pub fn run(files: &Files, is_forced: bool) -> Result<Exit> {
    let path = files
        .file
        .as_deref()
        .filter(|path| path.as_os_str() != "-")
        .context("update needs -f FILE; the records come on standard input")?;
    cli::refuse_to_overwrite(files.output.as_deref(), ["-"])?;
    // The records can take hours to come, and the cache is not locked meanwhile.
    let requests = requests::read()?;
    if files.in_place && !path.exists() {
        // There must be a file to lock, but records that are refused must not leave one.
        updated(&parse::bytes(&path.display().to_string(), b"")?, &requests, is_forced)?;
        // Another update may have created the file since.
        if let Err(error) = File::create_new(path)
            && !path.exists()
        {
            bail!("cannot write {}: {error}", path.display());
        }
    }
    let mut destination = files.destination(path)?;
    let cache = storage::read(path)?;
    let mut bytes = Vec::new();
    updated(&cache, &requests, is_forced)?.write(&mut bytes)?;
    // New values have decimal points, which can make the decimal commas of a spreadsheet's file ambiguous.
    if cache.headers.iter().any(|header| header.delimiter != b',') {
        parse::bytes(&cache.name, &bytes)
            .context("the updated cache could not be read; run check --fix first")?;
    }
    destination.write_all(&bytes)?;
    destination.finish()?;
    Ok(Exit::Good)
}

fn updated<'a>(cache: &'a Cache, requests: &[Request], is_forced: bool) -> Result<Edit<'a>> {
    let mut edit = Edit::new(cache);
    let is_new = cache.consumer.is_none();
    let new_header;
    let (format, header) = if cache.headers.is_empty() {
        new_header = first_header(cache, requests)?;
        (new_header.0, &new_header.1)
    } else {
        (formats::require(cache)?, cache.header_of(cache.lines.len() - 1))
    };
    let stamp = if is_new {
        parse_stamp(requests[0].entry.text(STAMP).unwrap_or_default())
    } else {
        cache.stamp().clone()
    };
    if is_new {
        for (name, value) in &stamp {
            edit.append(format.stamp_line(name, value));
        }
        if header.consumer.has_one_header() {
            edit.append(header.line(&header.names, b','));
        }
    }

    let mut existing: foldhash::HashMap<Vec<u8>, Vec<usize>> = foldhash::HashMap::default();
    for row in Row::all(cache).filter(|row| row.shape_error().is_none()) {
        existing.entry(row.key()).or_default().push(row.index);
    }
    let mut by_key: IndexMap<Vec<u8>, Vec<&Request>> = IndexMap::new();
    for request in requests {
        by_key
            .entry(header.key_of(|column| cell(&request.entry, &header.names[column]).unwrap_or("")))
            .or_default()
            .push(request);
    }
    let updater = Updater { cache, format, header, is_forced };
    let mut new_lines = Vec::new();
    for (key, requests) in by_key {
        let indices = existing.remove(&key).unwrap_or_default();
        let mut slots: Vec<Slot> = indices
            .iter()
            .map(|&index| Slot { index: Some(index), values: Row::new(cache, index).values() })
            .collect();
        for (turn, request) in requests.iter().enumerate() {
            let own = request.entry.text(STAMP).map(parse_stamp).filter(|own| *own != stamp && !is_forced);
            if let Some(own) = own.filter(|own| indices.iter().all(|&index| cache.stamp_of(index) != own)) {
                bail!(
                    "{} and {} have different version stamps: {}; --force takes it",
                    request.place,
                    cache.name,
                    contrast(&own, &stamp)
                );
            }
            // What show printed of a key with several entries comes back in the same order.
            let position = (requests.len() == indices.len() && header.workspace.is_none()).then_some(turn);
            updater
                .place(request, position, &mut slots)
                .map_err(|cause| anyhow!("{}: {cause}", request.place))?;
        }
        for slot in slots {
            match slot.index {
                Some(index) => edit.replace(index, Row::new(cache, index).with_values(&slot.values)),
                None => new_lines.push(header.line(&slot.values, header.delimiter)),
            }
        }
    }
    let last = cache.with_role(Role::Entry).last().map(|index| cache.stamp_of(index));
    ensure!(
        new_lines.is_empty() || is_forced || last.is_none_or(|last| *last == stamp),
        "{}: the last entries are of another version; see check",
        cache.name
    );
    // A line end after a cut row would hide the cut.
    if let Some(row) = cache.with_role(Role::Entry).last().map(|index| Row::new(cache, index))
        && let Some(cause) =
            problems::cut_short(&row).filter(|_| !new_lines.is_empty() && row.damage().is_none())
        && !edit.changes(row.index)
    {
        bail!("{}; delete --where line={} removes the row", row.error(cause), row.index + 1);
    }
    for line in new_lines {
        if header.consumer.repeats_header() {
            edit.append(header.line(&header.names, header.delimiter));
        }
        edit.append(line);
    }
    Ok(edit)
}

/// The format and header for a cache without entries, from the fields of the records.
fn first_header(cache: &Cache, requests: &[Request]) -> Result<(&'static dyn Format, Header)> {
    let (mut names, request): (Vec<&str>, _) = (Vec::new(), &requests[0]);
    for entry in requests.iter().map(|request| &request.entry) {
        // An empty cell is an absent field, so a later record can show a column, and where it stands.
        let mut next = 0;
        for (name, _) in entry.iter().filter(|(name, _)| ![STAMP, field::STATUS].contains(name)) {
            match names.iter().position(|known| *known == name) {
                Some(position) => next = position,
                None => names.insert(next, name),
            }
            next += 1;
        }
    }
    // An entry from TunableOp's list of untuned GEMMs gains its solution here.
    if names.contains(&"op") && (cache.consumer.is_some() || !request.samples.is_empty()) {
        names.push("solution");
    }
    let mut candidates = formats::ALL
        .iter()
        .copied()
        .filter(|format| cache.consumer.is_none_or(|own| own == format.consumer()));
    let (format, line) = candidates
        .find_map(|format| Some((format, format.header_for(&names)?)))
        .with_context(|| format!("{}: the record is no entry of {}", request.place, cache.name))?;
    let header = format.parse_header(&line).map_err(|cause| anyhow!("{}: {cause}", request.place))?;
    Ok((format, header))
}

fn cell<'a>(entry: &'a Record, column: &str) -> Option<&'a str> {
    entry
        .get(column)
        .or_else(|| entry.iter().find(|(name, _)| field::same_name(name, column)).map(|(_, value)| value))
        .map(|value| value.text)
}

struct Updater<'a> {
    cache: &'a Cache,
    format: &'static dyn Format,
    /// The header that new entries get.
    header: &'a Header,
    is_forced: bool,
}

impl Updater<'_> {
    fn header_of(&self, slot: &Slot) -> &Header {
        slot.index.map_or(self.header, |index| self.cache.header_of(index))
    }

    /// Whether `entry` names no feature in which it differs from the entry in `slot`.
    fn has_features_of(&self, slot: &Slot, entry: &Record) -> bool {
        let header = self.header_of(slot);
        let own = |column: usize| slot.values.get(column).map_or("", String::as_str);
        let wanted = |column: usize| cell(entry, &header.names[column]).unwrap_or(own(column));
        header.features_of(own).eq(header.features_of(wanted))
    }

    /// Puts `request` among `slots`, which are the entries of its key.
    fn place(&self, request: &Request, position: Option<usize>, slots: &mut Vec<Slot>) -> Result<(), String> {
        let is_shown = |slot: &Slot| {
            let mut names = self.header_of(slot).names.iter().enumerate();
            names.all(|(column, name)| {
                cell(&request.entry, name).unwrap_or("") == slot.values.get(column).map_or("", String::as_str)
            })
        };
        let shown = slots.iter().position(is_shown);
        let Some(entry) = self.entry_of(request)? else { return Ok(()) };
        if request.samples.is_empty()
            && shown.is_some()
            && (shown == position
                || position.is_none() && (shown == Some(0) || self.header.workspace.is_some()))
        {
            return Ok(());
        }
        let mut fitting = (0..slots.len()).filter(|&at| self.has_features_of(&slots[at], &entry));
        let own = match self.header.workspace {
            Some(_) => None,
            None => fitting.clone().find(|&at| Some(at) == position).or_else(|| fitting.next()),
        };
        if let Some(at) = shown.filter(|_| !request.samples.is_empty()).or(own) {
            slots[at].values = self.values(&entry, self.header_of(&slots[at]), Some(&slots[at].values))?;
            return Ok(());
        }
        let mut values = self.values(&entry, self.header, None)?;
        if self.header.workspace.is_none() {
            slots.push(Slot { index: None, values });
            return Ok(());
        }
        let range = |header: &Header, values: &[String]| header.workspace_of(|column| &values[column]);
        let algorithm = |header: &Header, values: &[String]| {
            header.algorithm.first().map(|&column| values[column].clone())
        };
        let ranges: Vec<Workspace> =
            slots.iter().map(|slot| range(self.header_of(slot), &slot.values)).collect();
        let wanted = range(self.header, &values);
        if wanted.min > wanted.max {
            return Err("ws_min is above ws_max".into());
        }
        let set_range = |header: &Header, values: &mut [String], new: Workspace| {
            if let Some([min, max]) = header.workspace
                && range(header, values) != new
            {
                values[min] = new.min.to_string();
                values[max] = new.max.to_string();
            }
        };
        match wanted.store(&ranges, |at| {
            algorithm(self.header_of(&slots[at]), &slots[at].values) == algorithm(self.header, &values)
        }) {
            Stored::Replaces(at, new) => {
                let header = self.header_of(&slots[at]);
                let mut old = Record::default();
                for (name, value) in header.names.iter().zip(&slots[at].values) {
                    old.set_text(name, value);
                }
                for rest in ranges[at].around(new) {
                    let mut values = self.values(&old, self.header, None)?;
                    set_range(self.header, &mut values, rest);
                    slots.push(Slot { index: None, values });
                }
                slots[at].values = self.values(&entry, header, Some(&slots[at].values))?;
                set_range(header, &mut slots[at].values, new);
            }
            Stored::Extends(at, new) => set_range(self.header_of(&slots[at]), &mut slots[at].values, new),
            Stored::Appended(new) => {
                set_range(self.header, &mut values, new);
                slots.push(Slot { index: None, values });
            }
        }
        Ok(())
    }

    /// The entry with its measurement, or `None` if the cached entry of another library is faster.
    fn entry_of(&self, request: &Request) -> Result<Option<Record>, String> {
        let (mut entry, format) = (request.entry.clone(), self.format);
        let times: Vec<&str> =
            request.samples.iter().filter_map(|sample| sample.text(field::TIME_MS)).collect();
        let Some(time_ms) = number::median(&times) else { return Ok(Some(entry)) };
        let record = &request.samples[request.samples.len() / 2];
        let solution = record.text(field::SOLVER_ID);
        if solution.is_none()
            && record.text(field::CASE).is_some_and(|case| case.contains("--algo_method all"))
        {
            return Err("the search names no solution; hipblaslt-bench needs --print_kernel_info".into());
        }
        let time = |entry: &Record| {
            number::to_f64(cell(entry, &self.header.names[self.header.time?])?).filter(|&time| time > 0.0)
        };
        let cached_time = time(&entry).filter(|_| format.solution(&entry).is_none() && !self.is_forced);
        format.apply(&Measured { solution, time_ms: &time_ms, record }, &mut entry, self.cache);
        if cached_time.is_some() && cached_time < time(&entry) {
            note!(
                "{}: the cached entry of another library is faster, and stays; --force replaces it",
                request.place
            );
            return Ok(None);
        }
        Ok(Some(entry))
    }

    /// The cells of `entry` under `header`. What it lacks stays as in `old`.
    fn values(&self, entry: &Record, header: &Header, old: Option<&[String]>) -> Result<Vec<String>, String> {
        let is_known = |name: &str| {
            [STAMP, field::STATUS].contains(&name)
                || self.cache.headers.iter().chain([header]).any(|header| header.find(name).is_some())
        };
        if let Some((name, _)) = entry.iter().find(|(name, _)| !is_known(name)) {
            return Err(format!("{} has no column \"{}\"", self.cache.name, cli::excerpt(name, 40)));
        }
        let value = |(column, name): (usize, &String)| {
            let kept = old.and_then(|old| old.get(column)).map(String::as_str);
            let value = cell(entry, name).or(kept).unwrap_or("");
            let is_needed =
                header.key.iter().any(|part| part.column == Some(column)) && !header.consumer.knows_quotes;
            match header.complaint_on_writing(column, value).filter(|_| Some(value) != kept) {
                _ if value.is_empty() && is_needed => Err(format!("the record has no \"{name}\"")),
                Some(complaint) => Err(complaint),
                None => Ok(value.to_owned()),
            }
        };
        let mut values: Vec<String> = header.names.iter().enumerate().map(value).collect::<Result<_, _>>()?;
        if let Some(old) = old {
            te::keep_findable(header, old, &mut values);
        }
        Ok(values)
    }
}
