//! Follows one regressed row through the rounds, and gathers its evidence.

use bisect::{Difference, Evidence};
use indexmap::IndexMap;
use records::field;

use super::range::Range;
use super::rounds::Round;
use compare::Scale;
use compare::load::{CaseId, PlaceId, Places, RunKey, Series, SeriesByCase};
use compare::metric::Metric;
use compare::model::{Comparison, Part, Row, Side, Sides};

/// A commit counts as broken for a case after this many runs without a result, so that one flake cannot skip it.
const FAILURES_TO_SKIP: usize = 2;

pub struct Track<'a> {
    pub row: &'a Row,
    pub metric: &'a Metric,
    pub case: CaseId,
    /// For each kernel whose launches a harness counts out by time, the count at which commits are compared.
    chosen_counts: IndexMap<&'a Part, f64>,
}

/// The values of one process, and where it ran.
type Runs = IndexMap<RunKey, (PlaceId, Vec<f64>)>;

impl<'a> Track<'a> {
    /// `row` is one of `ends`.
    pub fn new(row: &'a Row, case: CaseId, ends: &'a Comparison) -> Self {
        let mut chosen_counts = IndexMap::new();
        for other in ends.rows.iter().filter(|other| (&other.case, other.metric) == (&row.case, row.metric)) {
            if let Some(kernel) = &other.kernel
                && kernel.has_chosen_count
                && kernel.launches.old > 0.0
            {
                chosen_counts.insert(&other.part, kernel.launches.old);
            }
        }
        Self { row, metric: ends.metric_of(row), case, chosen_counts }
    }

    pub fn is_total(&self) -> bool {
        self.row.part == Part::Gpu
    }

    /// The first of `rounds` holds all samples of the ends.
    pub fn evidence(&self, rounds: &[Round], range: &Range, places: &Places, most_rounds: usize) -> Evidence {
        let own: Vec<&Round> = rounds.iter().filter(|round| self.is_in(round)).collect();
        let runs: Vec<Sides<Runs>> =
            own.iter().map(|round| Sides::from_fn(|side| self.runs(self.side(round, side)))).collect();
        let centres = [&self.row.sides.old, &self.row.sides.new].map(|side| side.centre.unwrap_or_default());
        let values = runs
            .iter()
            .flat_map(|runs| [&runs.old, &runs.new])
            .flat_map(Runs::values)
            .flat_map(|(_, values)| values);
        let scale = Scale::new(self.metric, values.chain(&centres));
        let levels = scale.to_logs(&centres);
        let mut evidence = Evidence {
            whole_change: (levels[1] - levels[0]).max(f64::EPSILON),
            tolerance: scale.tolerance(self.row.tolerance.as_f64(), &centres[..1]).worse,
            broken: range.unbuildable.clone(),
            is_out_of_rounds: own.len() > most_rounds,
            differences: Vec::new(),
        };
        // A slowdown on one model of device need not show on another, so rounds on others tell nothing.
        let model = self.row.device_model.as_deref().or_else(|| {
            let (place, _) = runs.first()?.old.values().next()?;
            places.model(*place)
        });
        let is_on_model =
            |place: PlaceId| model.is_none() || places.model(place).is_none_or(|own| Some(own) == model);
        let mut failures: IndexMap<usize, usize> = IndexMap::new();
        for (round, runs) in own.iter().zip(&runs) {
            for change in differences(runs, &scale, is_on_model) {
                evidence.differences.push(Difference { commits: round.commits, change });
            }
            for side in Side::BOTH {
                if runs[side].is_empty() && !self.is_disturbed(self.side(round, side)) {
                    *failures.entry(Sides::from(round.commits)[side]).or_default() += 1;
                }
            }
        }
        failures.retain(|_, count| *count >= FAILURES_TO_SKIP);
        evidence.broken.extend(failures.keys());
        evidence
    }

    /// How much longer each kernel of this case took, summed over the `rounds` that compare `commits`.
    pub fn kernel_losses<'r>(&self, rounds: &'r [Round], commits: [usize; 2]) -> IndexMap<&'r str, f64> {
        let mut losses = IndexMap::new();
        for round in rounds.iter().filter(|round| round.commits == commits) {
            let sides = Side::BOTH.map(|side| self.side(round, side));
            if sides.iter().any(|side| self.runs(side).is_empty()) {
                continue;
            }
            for (side, sign) in sides.into_iter().zip([-1.0, 1.0]) {
                for (part, series) in self.parts(side) {
                    if let Some(kernel) = part.kernel() {
                        let total: f64 = self.weighed(part, series).sum();
                        *losses.entry(kernel).or_default() += sign * total;
                    }
                }
            }
        }
        losses
    }

    fn side<'r>(&self, round: &'r Round, side: Side) -> &'r SeriesByCase {
        &round.sides[side][self.row.metric]
    }

    fn is_in(&self, round: &Round) -> bool {
        let has_case = |side: &SeriesByCase| {
            side.series.contains_key(&(self.case, self.row.part.clone())) || self.parts(side).next().is_some()
        };
        Side::BOTH.into_iter().any(|side| has_case(self.side(round, side)))
    }

    fn is_disturbed(&self, side: &SeriesByCase) -> bool {
        self.parts(side).any(|(_, series)| !series.disturbed.is_empty())
    }

    fn parts<'s>(&self, side: &'s SeriesByCase) -> impl Iterator<Item = (&'s Part, &'s Series)> {
        let of_case = side.series.iter().filter(|((case, _), _)| *case == self.case);
        of_case.map(|((_, part), series)| (part, series))
    }

    fn runs(&self, side: &SeriesByCase) -> Runs {
        // A harness that runs for a set time keeps the total level, however slow its kernels are.
        let is_summed = self.is_total() && !self.chosen_counts.is_empty();
        let mut runs = Runs::new();
        for (part, series) in self.parts(side) {
            let counts = if is_summed { part.kernel().is_some() } else { *part == self.row.part };
            if !counts {
                continue;
            }
            for (index, (sample, value)) in series.samples().zip(self.weighed(part, series)).enumerate() {
                let (_, values) =
                    runs.entry(sample.source.run_key(index)).or_insert((sample.place, Vec::new()));
                match values.first_mut() {
                    Some(sum) if is_summed => *sum += value,
                    _ => values.push(value),
                }
            }
        }
        runs
    }

    /// The values of `series`. A kernel's times are totals, so that more launches count as a slowdown.
    fn weighed<'s>(&self, part: &Part, series: &'s Series) -> impl Iterator<Item = f64> + use<'s> {
        let is_mean = self.metric.name == field::TIME_MS;
        let is_kernel_time = part.kernel().is_some() && (is_mean || self.metric.name == field::TOTAL_MS);
        let chosen = self.chosen_counts.get(part).copied().filter(|_| is_kernel_time);
        series.samples().map(move |sample| {
            let launches = sample.source.launches.max(1) as f64;
            let total = if is_kernel_time && is_mean { sample.value * launches } else { sample.value };
            chosen.map_or(total, |count| total / launches * count)
        })
    }
}

/// Pairs the runs of the two sides in order, on each device that `counts` apart.
fn differences(runs: &Sides<Runs>, scale: &Scale, counts: impl Fn(PlaceId) -> bool) -> Vec<f64> {
    let mut by_place: IndexMap<PlaceId, Sides<Vec<f64>>> = IndexMap::new();
    for side in Side::BOTH {
        for (place, values) in runs[side].values().filter(|(place, _)| counts(*place)) {
            by_place.entry(*place).or_default()[side].push(stats::process_value(&scale.to_logs(values)));
        }
    }
    by_place.values().flat_map(|Sides { old, new }| old.iter().zip(new).map(|(old, new)| new - old)).collect()
}
