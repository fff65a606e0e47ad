//! Divides the suite's false-alarm rate among its cases, and among the rounds of measuring each.

/// A quiet case gets at least this much of a noisy one's share.
const LEAST_WEIGHT: f64 = 0.05;
/// In a suite this large, some case is always settled in the first round.
const LARGE_SUITE: usize = 50;

/// The p-value that each case must get below, from its noise and its samples a side.
///
/// It is Bonferroni's rule with weights. A quiet case that changes by more than the tolerance is
/// significant at any level, so the budget goes to the noisy ones.
pub fn levels(alpha: f64, deviations: &[f64], samples: &[usize]) -> Vec<f64> {
    let mut sorted = deviations.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let Some(&noisy) = sorted.get(sorted.len() * 3 / 4) else { return Vec::new() };
    let weights: Vec<f64> =
        deviations.iter().map(|deviation| (deviation / noisy).powi(2).clamp(LEAST_WEIGHT, 1.0)).collect();
    let total: f64 = weights.iter().sum();
    let fewest = samples.iter().copied().min().filter(|_| samples.len() >= LARGE_SUITE);
    weights
        .iter()
        .zip(samples)
        .map(|(weight, count)| alpha * weight / total * share_of_look(*count, fewest))
        .collect()
}

/// A case that is measured again gets another chance of a false alarm at each look, and we keep no
/// state between looks. So the share falls with the number of samples, fast enough that the looks at
/// 5, 10, ... 30 together stay within the budget; `make bench` checks that by simulation. A large
/// suite shows which cases are at their first look, those with the `fewest` samples, so it can fall slowly.
fn share_of_look(samples: usize, fewest: Option<usize>) -> f64 {
    let fall = (3.0 / samples as f64).min(1.0);
    match fewest {
        Some(fewest) if samples == fewest => 0.95 * fall.sqrt(),
        Some(_) => 0.6 * fall.sqrt(),
        None => 0.85 * fall,
    }
}
