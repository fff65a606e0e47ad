//! Results of one name whose logs state different settings. [`records::Settings`] has the two kinds of those.
//!
//! While a side is read, each set of options gets a series of its own. [`settle_names`] then names the series of all
//! sides by the options that vary, so that the order of a log does not matter. Results of one name that did different
//! amounts of work are put in doubt. [`doubt_unmatched`] finds the results that may or may not be the same, since one
//! side states less than the other.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexSet;
use records::{Record, Settings, Variation, field};

use super::cases::Cases;
use super::series::{Series, SeriesByCase};
use crate::model::{Part, Sides};

/// What the records of a series state.
#[derive(PartialEq, Eq)]
pub struct Stated {
    settings: Settings,
    options: Settings,
}

/// What all sides have stated so far.
#[derive(Default)]
pub struct Namesakes {
    /// Many series state the same, and share it.
    by_text: HashMap<[String; 2], Rc<Stated>>,
    /// The names, without options, under which some side has several series.
    shared_names: HashSet<String>,
}

impl Namesakes {
    /// The series in `side` for a record of `case` and `part`, which is created if it is new.
    pub fn series_of<'s>(
        &mut self,
        record: &Record,
        (case, part): (&str, Part<&str>),
        side: &'s mut SeriesByCase,
        cases: &mut Cases,
    ) -> &'s mut Series {
        let texts = [field::SETTINGS, field::OPTIONS].map(|name| record.text(name).unwrap_or_default());
        if texts == [""; 2] {
            return side.series_of(case, part, cases);
        }
        let stated = self.by_text.entry(texts.map(str::to_owned)).or_insert_with(|| {
            let [settings, options] = texts.map(Settings::parse);
            Rc::new(Stated { settings, options })
        });
        let mut name = stated.options.removed_from(case).to_owned();
        if side.series_of(&name, part, cases).stated.as_ref().is_some_and(|own| own.options != stated.options)
        {
            self.shared_names.insert(name.clone());
            name = format!("{name} {}", stated.options);
        }
        let series = side.series_of(&name, part, cases);
        let first = series.stated.get_or_insert_with(|| Rc::clone(stated));
        if let Some(doubt) = unlike_work(["one run", "another"], first, stated) {
            series.doubt.get_or_insert(doubt);
        }
        series
    }

    /// Makes each name stand for one benchmark in all of the `sides`, or puts it in doubt.
    pub fn settle_names(&self, mut sides: Vec<&mut SeriesByCase>, cases: &mut Cases) {
        self.add_varying_options(&mut sides, cases);
        if self.by_text.values().any(|stated| stated.settings.has_amounts()) {
            doubt_unlike_work(&mut sides);
        }
    }

    /// Gives the series that share a name the options in which they differ within any of the `sides`.
    fn add_varying_options(&self, sides: &mut [&mut SeriesByCase], cases: &mut Cases) {
        if self.shared_names.is_empty() {
            return;
        }
        let shared = |series: &Series| {
            let stated = series.stated.clone()?;
            let name = self.shared_names.get(stated.options.removed_from(&series.spelling).trim_end())?;
            Some((name, stated))
        };
        let mut variations: HashMap<&String, Variation> = HashMap::new();
        for side in sides.iter() {
            let mut firsts = HashMap::new();
            for (name, stated) in side.series.values().filter_map(shared) {
                let first = firsts.entry(name).or_insert_with(|| Rc::clone(&stated));
                variations.entry(name).or_default().add(&first.options, &stated.options);
            }
        }
        for side in sides {
            for ((mut case, part), mut series) in std::mem::take(&mut side.series) {
                if let Some((name, stated)) = shared(&series) {
                    (case, series.spelling) =
                        cases.named(&variations[name].pick(&stated.options).added_to(name));
                }
                side.series.insert((case, part), series);
            }
        }
    }
}

/// Warns if two series that are compared were measured with different options.
pub fn note_other_options(sides: Sides<&Series>, warnings: &mut IndexSet<String>) {
    let (Some(old), Some(new)) = (&sides.old.stated, &sides.new.stated) else { return };
    let (old, new) = (old.options.contradicted_by(&new.options), new.options.contradicted_by(&old.options));
    if !old.is_empty() {
        warnings.insert(format!("OLD ran with {old}, and NEW with {new}"));
    }
}

/// Why two results of one name may not be the same, if they did different amounts of work.
fn unlike_work([a_name, b_name]: [&str; 2], a: &Stated, b: &Stated) -> Option<Box<str>> {
    let of_a = a.settings.amounts_unlike(&b.settings);
    if of_a.is_empty() {
        return None;
    }
    let of_b = b.settings.amounts_unlike(&a.settings);
    let cause = "requests were lost, or the runs have other settings, which their logs do not state";
    Some(format!("{a_name} had {of_a}, and {b_name} {of_b}: {cause}").into())
}

/// Puts in doubt all series of each name under which two of the `sides` did different amounts of work.
fn doubt_unlike_work(sides: &mut [&mut SeriesByCase]) {
    let (mut firsts, mut doubts) = (HashMap::new(), HashMap::new());
    for side in sides.iter() {
        for (key, series) in &side.series {
            let Some(stated) = &series.stated else { continue };
            let (first_side, first) = *firsts.entry(key).or_insert((&side.name, stated));
            if let Some(doubt) = unlike_work([first_side, &side.name], first, stated) {
                doubts.insert(key.clone(), doubt);
            }
        }
    }
    for (key, series) in sides.iter_mut().flat_map(|side| &mut side.series) {
        if let Some(doubt) = doubts.get(key) {
            series.doubt = Some(doubt.clone());
        }
    }
}

/// Puts in doubt each series of OLD that has no match, but could be one of NEW's.
pub fn doubt_unmatched(old: &mut SeriesByCase, new: &SeriesByCase) {
    let unmatched: Vec<usize> =
        (0..old.series.len()).filter(|&index| !new.series.contains_key(&old.series.keys()[index])).collect();
    if unmatched.is_empty() {
        return;
    }
    let mut candidates: HashMap<String, Vec<(&Series, bool)>> = HashMap::new();
    for (key, series) in &new.series {
        candidates.entry(stem(series, &key.1)).or_default().push((series, old.series.contains_key(key)));
    }
    let mut numbered_stems = HashSet::new();
    for index in unmatched {
        let Some(((_, part), series)) = old.series.get_index_mut(index) else { continue };
        let own_stem = stem(series, part);
        if series.stated.is_none()
            && let Some(stem) = without_place(&own_stem).filter(|stem| candidates.contains_key(stem))
        {
            let has_options = candidates[&stem].iter().any(|(other, _)| other.stated.is_some());
            if has_options || !own_stem.ends_with(')') {
                series.doubt = Some(KNOWN_BY_PLACE.into());
                numbered_stems.insert(stem);
                continue;
            }
        }
        // Earlier releases put only the settings that varied within a log at the end of a name.
        let stems = [own_stem.as_str(), without_last_settings(&own_stem)];
        let mut others = stems.iter().filter_map(|&stem| candidates.get(stem)).flatten();
        let could_be = |(other, is_matched): &&(&Series, bool)| !is_matched && may_be_the_same(series, other);
        if others.find(could_be).is_some() {
            series.doubt = Some(STATES_OTHER_SETTINGS.into());
        }
    }
    // The first of the numbered results has no number, and so only seems to have a match.
    if !numbered_stems.is_empty() {
        for ((_, part), series) in &mut old.series {
            if series.stated.is_none() && numbered_stems.contains(&stem(series, part)) {
                series.doubt = Some(KNOWN_BY_PLACE.into());
            }
        }
    }
}

const KNOWN_BY_PLACE: &str = "OLD knows this result only by its place among others of its name, as earlier releases \
    did; give its log to log-parse again, or measure it again";
const STATES_OTHER_SETTINGS: &str = "NEW has a result of this name, but one side does not state the settings that tell \
    whether it is the same; give OLD's log to log-parse again, or measure both sides alike";

/// Whether some side states settings, and none that the other contradicts.
fn may_be_the_same(a: &Series, b: &Series) -> bool {
    match (&a.stated, &b.stated) {
        (Some(a), Some(b)) => {
            a.settings.contradicted_by(&b.settings).is_empty()
                && a.options.contradicted_by(&b.options).is_empty()
        }
        (a, b) => a.is_some() || b.is_some(),
    }
}

/// The case and the part as one text, without what the series states.
fn stem(series: &Series, part: &Part) -> String {
    let (mut case, part) = (&*series.spelling, part.text().unwrap_or_default());
    let mut part = &*part;
    if let Some(Stated { settings, options }) = series.stated.as_deref() {
        (case, part) = (settings.removed_from(options.removed_from(case)), settings.removed_from(part));
    }
    format!("{case} {part}").trim_end().to_owned()
}

/// `name` without the mark by which earlier releases told it from its namesakes, if it has one: `#2` or `(program)`
/// at its end, or nvbench's `Device=1`.
fn without_place(name: &str) -> Option<String> {
    let (start, last) = name.rsplit_once(' ')?;
    let is_number = last.strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok());
    if is_number || (last.starts_with('(') && last.ends_with(')')) {
        return Some(without_device(start));
    }
    Some(without_device(name)).filter(|shorter| shorter != name)
}

/// `name` without the number of the device, which earlier releases kept in the names of nvbench's states.
pub fn without_device(name: &str) -> String {
    let is_device = |word: &&str| word.strip_prefix("Device=").is_some_and(|id| id.parse::<u32>().is_ok());
    name.split(' ').filter(|word| !is_device(word)).collect::<Vec<_>>().join(" ")
}

fn without_last_settings(name: &str) -> &str {
    let first_setting = name.find('=').and_then(|at| name[..at].rfind(' '));
    first_setting.map_or(name, |end| &name[..end])
}
