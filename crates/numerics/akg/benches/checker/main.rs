//! Plants faults in the real AKG cases, and counts how many our check catches, beside AKG's own.

mod faults;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use faults::Fault;
use gpupipe_akg::Case;
use rand::Rng;
use rand_distr::StandardNormal;
use tensor::{Tensor, Tolerance};

const TARGET: f64 = 98.0;
/// Each fault takes several evaluations, so larger cases are left out.
const MOST_BYTES: usize = 64 << 20;
/// The most rounds that are run, which is kernel-run's default.
const ROUNDS: usize = 12;

/// Inputs, and what a check wants for them.
struct Check {
    inputs: Vec<Arc<Tensor>>,
    wanted: Vec<(Tensor, Tolerance)>,
}

impl Check {
    fn new(
        case: &Case,
        inputs: Vec<Arc<Tensor>>,
        tolerance: impl Fn(usize, &gpupipe_akg::Expected) -> Tolerance,
    ) -> Self {
        let results = case.evaluate(&inputs, 1.0).into_iter().enumerate();
        let wanted = |(place, own): (usize, gpupipe_akg::Expected)| {
            let tolerance = tolerance(place, &own);
            (own.tensor, tolerance)
        };
        Self { wanted: results.map(wanted).collect(), inputs }
    }

    fn catches(&self, case: &Case, fault: &Fault) -> bool {
        let got = fault.results(case, &self.inputs);
        self.wanted
            .iter()
            .zip(&got)
            .any(|((want, tolerance), got)| tolerance.compare(got, want).mismatches > 0)
    }
}

/// The checks that decide whether a fault can change a result at all.
/// They allow two roundings of the result, on our inputs and on normal ones of three sizes.
fn strict_checks(case: &Case, ours: &[Check]) -> Vec<Check> {
    let normal = |scale: f64| {
        let inputs = ours[0].inputs.iter().zip(case.inputs()).enumerate().map(|(place, (own, input))| {
            let draw = |random: &mut rand::rngs::SmallRng, _, numbers: &mut [f64]| {
                numbers.fill_with(|| scale * random.sample::<f64, _>(StandardNormal))
            };
            let is_kept = input.is_accumulated || !input.dtype.is_float();
            if is_kept {
                Arc::clone(own)
            } else {
                Arc::new(Tensor::random(input.dtype, &input.shape, place as u64, draw))
            }
        });
        inputs.collect()
    };
    let tight = |_, own: &gpupipe_akg::Expected| {
        let relative = 2.0 * own.tensor.dtype().epsilon();
        Tolerance { relative, absolute: relative * own.tensor.typical_size(), slack: None, accepts_nan: true }
    };
    let all = ours.iter().map(|check| check.inputs.clone()).chain([0.01, 1.0, 100.0].map(normal));
    all.map(|inputs| Check::new(case, inputs, tight)).collect()
}

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/data/akg/cases");
    let mut out = io::stdout().lock();
    let Ok(entries) = folder.read_dir() else {
        return writeln!(out, "skipped the AKG checker: it needs ../shared/data/akg");
    };
    let seed = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(0);
    let mut paths: Vec<PathBuf> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|own| own == "info"))
        .collect();
    paths.sort();
    // For each kind: how many faults can change a result, how many we catch, and how many AKG's rule catches.
    let mut counts = BTreeMap::<&str, [u32; 3]>::new();
    let mut cases = 0;
    let mut rounds = 0;
    for case in paths
        .iter()
        .filter_map(|path| Case::read(path).ok())
        .filter(|case| !case.is_dynamic && case.peak_bytes() <= MOST_BYTES)
    {
        let own_tolerance = |_, own: &gpupipe_akg::Expected| own.tolerance.clone();
        let ours: Vec<Check> = case
            .rounds(seed)
            .take(ROUNDS)
            .map(|round| Check::new(&case, case.generate(&round), own_tolerance))
            .collect();
        let akgs = Check::new(&case, case.generate(&case.akg_round(seed)), |place, _| Tolerance {
            accepts_nan: true,
            ..case.akg_tolerances().swap_remove(place)
        });
        let mut strict = None;
        cases += 1;
        rounds += ours.len();
        for fault in faults::of(&case) {
            let caught = [ours.iter().any(|check| check.catches(&case, &fault)), akgs.catches(&case, &fault)];
            if caught.contains(&true)
                || strict
                    .get_or_insert_with(|| strict_checks(&case, &ours))
                    .iter()
                    .any(|check| check.catches(&case, &fault))
            {
                for (count, holds) in
                    counts.entry(fault.kind).or_default().iter_mut().zip([true, caught[0], caught[1]])
                {
                    *count += u32::from(holds);
                }
                if !caught[0] {
                    writeln!(
                        out,
                        "missed: {}, {}, in {}",
                        fault.kind,
                        fault.place,
                        case.path.file_name().unwrap_or_default().display()
                    )?;
                }
            }
        }
    }
    writeln!(
        out,
        "\nAKG checker: {cases} real cases, {:.2} rounds each on average",
        rounds as f64 / f64::from(cases)
    )?;
    writeln!(out, "{:<28} {:>6} {:>9} {:>9}", "planted fault", "count", "ours", "AKG's")?;
    let all = counts.values().fold([0; 3], |sum, own| [0, 1, 2].map(|at| sum[at] + own[at]));
    let percent = |part: u32, whole: u32| 100.0 * f64::from(part) / f64::from(whole);
    for (kind, [count, ours, theirs]) in counts.into_iter().chain([("all", all)]) {
        writeln!(
            out,
            "{kind:<28} {count:>6} {:>7.1} % {:>7.1} %",
            percent(ours, count),
            percent(theirs, count)
        )?;
    }
    writeln!(
        out,
        "target: at least {TARGET} %: {}",
        if percent(all[1], all[0]) >= TARGET { "met" } else { "MISSED" }
    )
}
