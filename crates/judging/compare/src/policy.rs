//! What counts as a failure: tolerances and waivers, by case.

use std::cell::Cell;

use rust_decimal::Decimal;
use wildmatch::WildMatch;

use crate::model::{Outcome, Part, Verdict, title};
use crate::options::Options;

struct Pattern {
    text: String,
    matcher: WildMatch,
    has_matched: Cell<bool>,
}

impl Pattern {
    fn new(text: &str) -> Self {
        Self { text: text.into(), matcher: WildMatch::new(text), has_matched: Cell::new(false) }
    }

    /// Whether it matches the case, the part, or both as reports show them. A match is remembered.
    fn matches(&self, case: &str, part: &Part) -> bool {
        let is_match = self.matcher.matches(case)
            || part.text().is_some_and(|part| {
                self.matcher.matches(&part) || self.matcher.matches(&title(case, Some(&part)))
            });
        self.has_matched.set(self.has_matched.get() || is_match);
        is_match
    }
}

/// The user's rules. It remembers which patterns have matched, so it serves one comparison.
pub struct Policy {
    /// The default tolerance, in percent.
    pub tolerance: Decimal,
    /// The chance of any false alarm in a suite where nothing changed.
    pub alpha: f64,
    /// What an undecided case means for the gate if it looks worse than its tolerance.
    if_looks_worse: Outcome,
    /// What any other undecided case means.
    if_undecided: Outcome,
    tolerances: Vec<(Pattern, Decimal)>,
    waivers: Vec<Pattern>,
}

impl Policy {
    /// The rules that `options` give.
    pub fn new(options: &Options) -> Self {
        let (if_looks_worse, if_undecided) = if options.fail_on_undecided {
            (Outcome::Fails, Outcome::Fails)
        } else if options.pass_on_undecided {
            (Outcome::Excused, Outcome::Excused)
        } else {
            (Outcome::CannotTell, Outcome::Excused)
        };
        Self {
            tolerance: options.tolerance,
            alpha: options.alpha,
            if_looks_worse,
            if_undecided,
            tolerances: options
                .tolerance_for
                .iter()
                .map(|(pattern, percent)| (Pattern::new(pattern), *percent))
                .collect(),
            waivers: options.waive.iter().map(|pattern| Pattern::new(pattern)).collect(),
        }
    }

    /// What `verdict` means for the gate.
    pub fn outcome_of(&self, verdict: Verdict, is_waived: bool) -> Outcome {
        match verdict {
            Verdict::Improved | Verdict::New | Verdict::Gone | Verdict::Same => Outcome::Passes,
            Verdict::SlightlyWorse | Verdict::SlightlyBetter => Outcome::Passes,
            _ if is_waived => Outcome::Excused,
            Verdict::Untrusted => Outcome::CannotTell,
            Verdict::LooksWorse => self.if_looks_worse,
            Verdict::Undecided => self.if_undecided,
            Verdict::Regressed | Verdict::Failed | Verdict::Missing => Outcome::Fails,
        }
    }

    /// The tolerance of a case in percent.
    pub fn tolerance_of(&self, case: &str, part: &Part) -> Decimal {
        self.own_tolerance_of(case, part).unwrap_or(self.tolerance)
    }

    /// The tolerance that `--tolerance-for` gives a case, for every metric. The last pattern that matches wins.
    pub fn own_tolerance_of(&self, case: &str, part: &Part) -> Option<Decimal> {
        let mut tolerance = None;
        for (pattern, percent) in &self.tolerances {
            if pattern.matches(case, part) {
                tolerance = Some(*percent);
            }
        }
        tolerance
    }

    /// Whether `--waive` covers the case.
    pub fn is_waived(&self, case: &str, part: &Part) -> bool {
        // Every pattern is tried, so that none is reported as unused because another matched first.
        let mut is_waived = false;
        for pattern in &self.waivers {
            is_waived |= pattern.matches(case, part);
        }
        is_waived
    }

    /// A warning for each pattern that no case has matched. It is an error if that pattern was meant to tighten
    /// the tolerance, since its cases would pass under the wider one.
    pub fn unused_patterns(&self) -> anyhow::Result<Vec<String>> {
        let tolerances =
            self.tolerances.iter().map(|(pattern, percent)| (pattern, *percent < self.tolerance));
        let mut warnings = Vec::new();
        for (pattern, is_stricter) in tolerances.chain(self.waivers.iter().map(|pattern| (pattern, false))) {
            if !pattern.has_matched.get() {
                let message = format!(
                    "the pattern \"{}\" matches no case; it must match a whole name, so add * where needed",
                    pattern.text
                );
                anyhow::ensure!(!is_stricter, message);
                warnings.push(message);
            }
        }
        Ok(warnings)
    }
}
