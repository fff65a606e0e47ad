//! Which results are the same benchmark. They are known by their name and the settings that the log states, and never
//! by their place in it.
//!
//! A format gives each result its `settings` and `options`, which [`records::Settings`] explains. [`Identities`] puts
//! them into the name. Where a format knows that two results of one name are no repetitions, and nothing tells them
//! apart, [`Namesakes`] refuses them.

use std::collections::HashMap;
use std::rc::Rc;

use records::{Settings, Status, Variation, field};

use crate::parser::Found;

/// The results so far, in one log or several, by their names with their settings.
#[derive(Default)]
pub struct Identities {
    families: HashMap<String, Family>,
    /// The options of the latest result. Most results have the same, and share them.
    latest: Rc<Settings>,
}

/// The results of one name and the same settings.
struct Family {
    first: Rc<Settings>,
    variation: Variation,
    /// Whether the first was written before any namesake had come, and so without its options.
    is_first_bare: bool,
}

impl Identities {
    /// Names the results of raw logs as they come. A later log may still bring a namesake, so each record keeps its
    /// options, by which perf-diff matches it.
    pub fn name_so_far(&mut self, found: &mut [Found]) {
        self.name(found, false);
    }

    /// Names all results of one command. It states the options that do not vary among them.
    pub fn name_all(found: &mut [Found]) {
        Self::default().name(found, true);
    }

    fn name(&mut self, found: &mut [Found], is_all: bool) {
        for one in found.iter().filter(|one| !one.options.is_empty()) {
            if *self.latest != one.options {
                self.latest = Rc::new(one.options.clone());
            }
            let family = self.families.entry(name_with_settings(one)).or_insert_with(|| Family {
                first: Rc::clone(&self.latest),
                variation: Variation::default(),
                is_first_bare: false,
            });
            family.variation.add(&family.first, &one.options);
        }
        // A result without options may be a namesake too.
        for one in found.iter().filter(|one| one.options.is_empty()) {
            if let Some(family) = self.families.get_mut(&name_with_settings(one)) {
                family.variation.add(&family.first, &one.options);
            }
        }
        for one in found {
            self.name_one(one, is_all);
        }
    }

    fn name_one(&mut self, one: &mut Found, is_all: bool) {
        if one.settings.is_empty() && one.options.is_empty() {
            return;
        }
        let mut shown = Settings::default();
        if let Some(family) = self.families.get_mut(&name_with_settings(one)) {
            shown = family.variation.pick(&one.options);
            if *family.first == one.options && (family.is_first_bare || shown.is_empty()) {
                family.is_first_bare = true;
                shown = Settings::default();
            }
        }
        if is_all || one.name.is_none() {
            one.settings = one.settings.iter().chain(shown.iter()).collect();
            one.name = Some(name_with_settings(one)).filter(|name| !name.is_empty());
        } else {
            one.name = Some(shown.added_to(&name_with_settings(one)));
            set_stated(one, field::OPTIONS, &one.options.to_string());
        }
        set_stated(one, field::SETTINGS, &one.settings.to_string());
    }
}

fn name_with_settings(one: &Found) -> String {
    one.settings.added_to(one.name.as_deref().unwrap_or_default())
}

fn set_stated(one: &mut Found, name: &str, text: &str) {
    if !text.is_empty() {
        one.record.set_text(name, text);
    }
}

/// The first result of each name in one run of a program: its place in that run, and its settings.
#[derive(Default)]
pub struct Namesakes(HashMap<String, (String, Settings)>);

/// The remedy for runs in one log that may or may not be repetitions. `otherwise` would tell them apart.
pub fn remedy_for_runs(otherwise: &str) -> String {
    format!("if they are repetitions, keep each in a file of its own; otherwise {otherwise}")
}

impl Namesakes {
    /// Refuses `found` if a result at another `place` states just the same. Repetitions have the same place, and did
    /// the same amount of work. Its figures are kept. `remedy` says what would tell the two apart.
    pub fn check(&mut self, mut found: Found, place: impl ToString, remedy: &str) -> Found {
        let place = place.to_string();
        let stated = found.options.added_to(&name_with_settings(&found));
        let (first_place, first) =
            self.0.entry(stated).or_insert_with(|| (place.clone(), found.settings.clone()));
        let is_repetition = *first_place == place && first.amounts_unlike(&found.settings).is_empty();
        if !is_repetition && found.record.status() == Status::Ok {
            let cause = format!(
                "another result has this name, and the log states nothing that tells them apart; {remedy}"
            );
            found.record.fail(Status::Incomplete, &cause);
            found.record.set_flag(field::AMBIGUOUS, true);
        }
        found
    }
}
