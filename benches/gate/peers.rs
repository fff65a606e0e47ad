//! The rules that people use today.

use gpupipe_stats::{Decision, Pair};

fn worse_if(is_worse: bool) -> Decision {
    if is_worse { Decision::Worse } else { Decision::Same }
}

/// One run a side; 11 % slower fails.
pub fn test_perf(pairs: &[Pair]) -> Vec<Decision> {
    pairs.iter().map(|pair| worse_if(pair.values[1][0] - pair.values[0][0] >= 1.11_f64.ln())).collect()
}

/// The exact two-sided Mann-Whitney test at 0.05 for each case, with no least effect.
pub fn benchstat(pairs: &[Pair]) -> Vec<Decision> {
    let ways = orderings(pairs[0].values[0].len());
    let all: f64 = ways.iter().sum();
    let decide = |pair: &Pair| {
        let [old, new] = &pair.values;
        let wins: f64 = new
            .iter()
            .flat_map(|new| old.iter().map(move |old| if new == old { 0.5 } else { f64::from(new > old) }))
            .sum();
        worse_if(2.0 * ways[wins.ceil() as usize..].iter().sum::<f64>() / all <= 0.05)
    };
    pairs.iter().map(decide).collect()
}

/// How many orderings of `count` samples a side give each value of U: a Gaussian binomial's coefficients.
fn orderings(count: usize) -> Vec<f64> {
    let mut ways = vec![0.0; count * count + 1];
    ways[0] = 1.0;
    for factor in 1..=count {
        for u in (count + factor..ways.len()).rev() {
            ways[u] -= ways[u - count - factor];
        }
        for u in factor..ways.len() {
            ways[u] += ways[u - factor];
        }
    }
    ways
}
