//! Follows one regressed row through the rounds, and gathers its evidence.

use bisect::{Difference, Evidence};
use indexmap::IndexMap;

use super::range::Range;
use super::rounds::Round;
use compare::load::{CaseId, PlaceId, Places, Results, RunKey, Sample, Series, SeriesByCase};
use compare::metric::Metric;
use compare::model::{Comparison, Part, Provenance, Row, Side, Sides, Work, is_work};
use compare::{Scale, Sums};

/// A commit counts as broken for a case after this many runs without a result, so that one flake cannot skip it.
const FAILURES_TO_SKIP: usize = 2;

pub struct Track<'a> {
    pub row: &'a Row,
    pub metric: &'a Metric,
    pub case: CaseId,
    /// The rows of the kernels and copies of its case.
    work: Vec<(&'a Part, &'a Work)>,
}

/// The values of one process, and where it ran.
type Runs = IndexMap<RunKey, (PlaceId, Vec<f64>)>;

impl<'a> Track<'a> {
    /// `row` is one of `ends`.
    pub fn new(row: &'a Row, case: CaseId, ends: &'a Comparison) -> Self {
        let of_case = ends.rows.iter().filter(|other| (&other.case, other.metric) == (&row.case, row.metric));
        let work = of_case.filter_map(|other| Some((&other.part, other.work()?))).collect();
        Self { row, metric: ends.metric_of(row), case, work }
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

    /// All that the `rounds` measured of this case at `commit`, for each metric.
    pub fn samples_at(&self, commit: usize, rounds: &[Round]) -> Results {
        let mut sides: Vec<SeriesByCase> =
            (0..rounds[0].sides.old.len()).map(|metric| SeriesByCase::new(String::new(), metric)).collect();
        for (number, round) in rounds.iter().enumerate() {
            for side in Side::BOTH.into_iter().filter(|&side| Sides::from(round.commits)[side] == commit) {
                for (all, own) in sides.iter_mut().zip(&round.sides[side]) {
                    for (part, series) in self.parts(own) {
                        all.series.entry((self.case, part.clone())).or_default().append(series, number);
                    }
                }
            }
        }
        Results { provenance: Provenance::default(), sides }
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
        let mut runs = Runs::new();
        for (index, sample) in self.samples(side).into_iter().enumerate() {
            runs.entry(sample.source.run_key(index))
                .or_insert((sample.place, Vec::new()))
                .1
                .push(sample.value);
        }
        runs
    }

    /// The samples of the row at one commit. A kernel's times are totals, so that more launches count as a slowdown.
    fn samples(&self, side: &SeriesByCase) -> Vec<Sample> {
        if let Some(work) = self.row.work() {
            let series = self.work_of(side).swap_remove(&self.row.part).unwrap_or_default();
            let total =
                |sample| Sample { value: series.total_of(&sample, work.chosen_count, self.metric), ..sample };
            return series.samples().map(total).collect();
        }
        // A harness that runs for a set time keeps the total level, however slow its kernels are.
        if self.row.traced.is_some() && self.work.iter().any(|(_, work)| work.chosen_count.is_some()) {
            let mut sums = Sums::default();
            for (part, series) in self.work_of(side) {
                let count =
                    self.work.iter().find(|(own, _)| *own == part).and_then(|(_, work)| work.chosen_count);
                sums.add(Side::New, part, &series, count, self.metric);
            }
            return sums.of(&self.row.part).new;
        }
        side.series
            .get(&(self.case, self.row.part.clone()))
            .map_or_else(Vec::new, |series| series.samples().collect())
    }

    /// The kernels and copies of one commit, each under the part of the row that stands for it.
    fn work_of<'s>(&'s self, side: &'s SeriesByCase) -> IndexMap<&'s Part, Series> {
        let mut by_row: IndexMap<&Part, Vec<&Series>> = IndexMap::new();
        for (part, series) in self.parts(side).filter(|(part, _)| is_work(part)) {
            let same = self.work.iter().find(|(own, _)| *own == part);
            let reshaped =
                || self.work.iter().find(|(own, work)| work.is_reshaped() && own.kernel() == part.kernel());
            by_row.entry(same.or_else(reshaped).map_or(part, |(own, _)| own)).or_default().push(series);
        }
        by_row.into_iter().map(|(part, geometries)| (part, Series::joined(geometries, self.metric))).collect()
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
