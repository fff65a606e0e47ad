//! `python -m timeit`, whose time is the best of its repeats, and IPython's `%timeit`, whose time is their mean.

use super::units;
use crate::identity::{Namesakes, remedy_for_runs};
use crate::parser::{Format, Found, Parse};

pub const FORMAT: Format = Format::text::<Parser>("timeit", &[" per loop", "-m timeit ", "%timeit "]);

#[derive(Default)]
pub struct Parser {
    /// The arguments of the coming result, if a shell or a notebook has shown them.
    arguments: Option<String>,
    /// The results wait for the end of the log, so that namesakes are named alike.
    results: Vec<Found>,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, _: &mut Vec<Found>) -> bool {
        if let Some((_, arguments)) = line.split_once("-m timeit ").or_else(|| line.split_once("%timeit ")) {
            self.arguments = Some(arguments.into());
        }
        let Some((head, rest)) = line.split_once(" per loop") else { return false };
        let figure = match head.split_once(", best of ") {
            Some((_, best)) => best.split_once(": ").map(|(_, figure)| figure),
            None => Some(head).filter(|_| rest.starts_with(" (mean ")),
        };
        let Some((time, unit)) = figure.map(units::split_time) else { return false };
        let mut found = Found::timed("timeit", &time, unit);
        found.options.set("statement", &self.arguments.take().unwrap_or_default());
        self.results.push(found);
        true
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        let mut namesakes = Namesakes::default();
        let remedy = remedy_for_runs("show each command above its result");
        for (number, one) in self.results.drain(..).enumerate() {
            let place = if one.options.is_empty() { number + 1 } else { 0 };
            found.push(namesakes.check(one, place, &remedy));
        }
    }
}
