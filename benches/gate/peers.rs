//! The rules that people use today.

use gpupipe_stats::{Decision, Pair};

use crate::suites::Verdicts;

fn worse_if(pairs: &[Pair], is_worse: impl Fn(&Pair) -> bool) -> Verdicts {
    let decide = |pair| if is_worse(pair) { Decision::Worse } else { Decision::Same };
    Verdicts::of_cases(pairs.iter().map(decide).collect())
}

/// One run a side; 11 % slower fails.
pub fn test_perf(pairs: &[Pair]) -> Verdicts {
    worse_if(pairs, |pair| pair.values[1][0] - pair.values[0][0] >= 1.11_f64.ln())
}

/// The exact two-sided Mann-Whitney test at 0.05 for each case, with no least effect.
pub fn benchstat(pairs: &[Pair]) -> Verdicts {
    let ways = orderings(pairs[0].values[0].len());
    let all: f64 = ways.iter().sum();
    worse_if(pairs, |pair| {
        let [old, new] = &pair.values;
        let wins: f64 = new
            .iter()
            .flat_map(|new| old.iter().map(move |old| if new == old { 0.5 } else { f64::from(new > old) }))
            .sum();
        2.0 * ways[wins.ceil() as usize..].iter().sum::<f64>() / all <= 0.05
    })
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
