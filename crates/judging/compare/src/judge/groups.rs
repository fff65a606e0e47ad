//! The rows of a traced job by kernel, and the kernels that replace each other.

use indexmap::IndexMap;

use super::outcome::{has_changed, is_clearly_slower};
use crate::model::{Geometries, Part, Row, Sides, Subject, Work};

/// New and gone kernels with different counts belong together if the lesser have this share of the greater's time.
const CANCELLING_SHARE: f64 = 0.25;

/// One kernel with a row for each of its geometries, or one kind of copy.
pub struct Group<'a> {
    pub rows: Vec<(&'a Row, &'a Work)>,
}

impl<'a> Group<'a> {
    /// The groups of one job. What only runs at start-up has no share in the total, and is left out.
    pub fn all(job: &[&'a Row]) -> Vec<Self> {
        let mut groups: IndexMap<Subject, Self> = IndexMap::new();
        for &row in job {
            if let Some(work) = row.work() {
                groups.entry(subject(row, work)).or_insert(Self { rows: Vec::new() }).rows.push((row, work));
            }
        }
        groups.into_values().filter(|group| group.sum(|work| work.totals) != Sides::default()).collect()
    }

    pub fn subject(&self) -> Subject {
        subject(self.rows[0].0, self.rows[0].1)
    }

    pub fn short_name(&self) -> &'a str {
        &self.rows[0].1.short_name
    }

    /// The full name, if it is a kernel.
    pub fn kernel(&self) -> Option<&'a str> {
        self.rows[0].0.part.kernel()
    }

    /// Whether `part` is the field of one of its records, whatever the geometry.
    pub fn has_part(&self, part: &str) -> bool {
        let name = self.kernel().unwrap_or(self.short_name());
        part.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(" <<<"))
    }

    pub fn sum(&self, of: impl Fn(&Work) -> Sides<f64>) -> Sides<f64> {
        self.rows.iter().map(|(_, work)| of(work)).sum()
    }

    pub fn launches(&self) -> Sides<f64> {
        self.sum(|work| work.launches)
    }

    /// The numbers of launches, if they differ and no harness picks them.
    pub fn changed_launches(&self) -> Option<Sides<f64>> {
        let launches = self.launches();
        let is_chosen = self.rows.iter().any(|(_, work)| work.chosen_count.is_some());
        let is_one_sided = launches.old == 0.0 || launches.new == 0.0;
        (launches.old != launches.new && (is_one_sided || !is_chosen)).then_some(launches)
    }

    /// The geometries that only one side uses.
    pub fn own_geometries(&self) -> Sides<Geometries> {
        Sides::from_fn(|side| {
            self.rows.iter().flat_map(|(_, work)| work.own_geometries[side].clone()).collect()
        })
    }

    /// The geometry in which the figure `of` moved most.
    pub fn most_moved(&self, of: fn(&Work) -> Sides<f64>) -> &'a Work {
        let movement = |work: &Work| of(work).difference().abs();
        let works = self.rows.iter().map(|&(_, work)| work);
        works.max_by(|a, b| movement(a).total_cmp(&movement(b))).unwrap_or(self.rows[0].1)
    }
}

fn subject(row: &Row, work: &Work) -> Subject {
    let name = work.short_name.clone();
    if let Part::Copy(_) = row.part { Subject::Copy(name) } else { Subject::Kernel(name) }
}

/// What one line of a breakdown stands for: one group, or several that take the place of others.
pub struct Change<'a> {
    /// There is at least one, and the costliest is first.
    pub groups: Vec<&'a Group<'a>>,
    pub replaced: Vec<&'a Group<'a>>,
}

impl<'a> Change<'a> {
    /// Puts the groups that gained launches together with those that lost as many. What is new besides goes with
    /// what is gone besides, if their times largely cancel.
    pub fn all(groups: &'a [Group<'a>]) -> Vec<Self> {
        let mut changes = Vec::new();
        let mut by_count: IndexMap<(bool, u64), Self> = IndexMap::new();
        for group in groups {
            match group.changed_launches().map(Sides::difference) {
                Some(gain) => {
                    let key = (group.kernel().is_some(), gain.abs().to_bits());
                    by_count.entry(key).or_insert_with(Self::empty).push(group);
                }
                None => changes.push(Self::of(group)),
            }
        }
        let mut rest = Self::empty();
        for change in by_count.into_values() {
            if !change.groups.is_empty() && !change.replaced.is_empty() {
                changes.push(change);
                continue;
            }
            for group in change.members() {
                let Sides { old, new } = group.launches();
                if group.kernel().is_some() && old.min(new) == 0.0 {
                    rest.push(group);
                } else {
                    changes.push(Self::of(group));
                }
            }
        }
        let Sides { old, new } = rest.totals();
        if old.min(new) > CANCELLING_SHARE * old.max(new) {
            changes.push(rest);
        } else {
            changes.extend(rest.members().map(Self::of));
        }
        changes
    }

    fn empty() -> Self {
        Self { groups: Vec::new(), replaced: Vec::new() }
    }

    fn of(group: &'a Group<'a>) -> Self {
        Self { groups: vec![group], replaced: Vec::new() }
    }

    fn push(&mut self, group: &'a Group<'a>) {
        let movement = |group: &Group<'_>| group.sum(|work| work.totals).difference().abs();
        let side = if group.launches().difference() > 0.0 { &mut self.groups } else { &mut self.replaced };
        side.insert(side.partition_point(|other| movement(other) >= movement(group)), group);
    }

    fn members(&self) -> impl Iterator<Item = &'a Group<'a>> + '_ {
        self.groups.iter().chain(&self.replaced).copied()
    }

    fn any_row(&self, holds: impl Fn(&Row, &Work) -> bool) -> bool {
        self.members().flat_map(|group| &group.rows).any(|(row, work)| holds(row, work))
    }

    pub fn totals(&self) -> Sides<f64> {
        self.members().map(|group| group.sum(|work| work.totals)).sum()
    }

    pub fn has_changed(&self) -> bool {
        self.any_row(|row, work| has_changed(row) || work.is_launched_otherwise() || work.is_reshaped())
    }

    pub fn is_clearly_slower(&self) -> bool {
        self.any_row(|row, _| is_clearly_slower(row))
    }

    /// Whether it keeps the gate from passing.
    pub fn blocks(&self) -> bool {
        self.any_row(|row, _| row.outcome.blocks())
    }
}
