//! What counts as a failure: tolerances and waivers, by case.

use std::cell::Cell;

use rust_decimal::Decimal;
use wildmatch::WildMatch;

use crate::Args;

struct Pattern {
    text: String,
    matcher: WildMatch,
    has_matched: Cell<bool>,
}

impl Pattern {
    fn new(text: &str) -> Self {
        Self { text: text.into(), matcher: WildMatch::new(text), has_matched: Cell::new(false) }
    }

    /// Whether it matches the case, the part, or both as reports show them.
    fn matches(&self, case: &str, part: Option<&str>) -> bool {
        let is_match = self.matcher.matches(case)
            || part.is_some_and(|part| {
                self.matcher.matches(part) || self.matcher.matches(&crate::row::title(case, Some(part)))
            });
        self.has_matched.set(self.has_matched.get() || is_match);
        is_match
    }
}

pub struct Policy {
    pub tolerance: Decimal,
    pub alpha: f64,
    pub fails_on_undecided: bool,
    tolerances: Vec<(Pattern, Decimal)>,
    waivers: Vec<Pattern>,
}

impl Policy {
    pub fn new(args: &Args) -> Self {
        Self {
            tolerance: args.tolerance,
            alpha: args.alpha,
            fails_on_undecided: args.fail_on_undecided,
            tolerances: args
                .tolerance_for
                .iter()
                .map(|(pattern, percent)| (Pattern::new(pattern), *percent))
                .collect(),
            waivers: args.waive.iter().map(|pattern| Pattern::new(pattern)).collect(),
        }
    }

    /// In percent.
    pub fn tolerance_of(&self, case: &str, part: Option<&str>) -> Decimal {
        self.tolerances.iter().fold(
            self.tolerance,
            |so_far, (pattern, own)| if pattern.matches(case, part) { *own } else { so_far },
        )
    }

    pub fn is_waived(&self, case: &str, part: Option<&str>) -> bool {
        self.waivers.iter().filter(|pattern| pattern.matches(case, part)).count() > 0
    }

    /// A warning for each pattern that no case has matched.
    pub fn unused_patterns(&self) -> impl Iterator<Item = String> {
        let unused = self
            .tolerances
            .iter()
            .map(|(pattern, _)| pattern)
            .chain(&self.waivers)
            .filter(|pattern| !pattern.has_matched.get());
        unused.map(|pattern| {
            format!(
                "the pattern \"{}\" matches no case; it must match a whole name, so add * where needed",
                pattern.text
            )
        })
    }
}
