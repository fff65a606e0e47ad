//! With one sample a side, the change is held against the tolerance in exact decimals.

use std::cmp::Ordering;

use records::number;
use rust_decimal::Decimal;

use crate::metric::Metric;
use crate::model::Verdict;

/// The verdict on two samples as their files spell them, with a tolerance in `percent`.
pub fn verdict(old: &str, new: &str, percent: Decimal, metric: &Metric) -> Verdict {
    let rise = beyond(old, new, percent);
    let worsening = if metric.is_higher_better { rise.reverse() } else { rise };
    match worsening {
        Ordering::Greater => Verdict::Regressed,
        Ordering::Equal => Verdict::Same,
        Ordering::Less => Verdict::Improved,
    }
}

/// Whether `new` lies above `old` by more than `percent`, below it by more, or within that.
fn beyond(old: &str, new: &str, percent: Decimal) -> Ordering {
    if let Some(exact) = beyond_in_decimals(old, new, percent) {
        return exact;
    }
    // Numbers that do not fit in a decimal's 28 digits are compared as floats.
    let [old, new] = [old, new].map(|text| number::to_f64(text).unwrap_or(0.0));
    outside(new - old, old * (percent.as_f64() / 100.0))
}

fn beyond_in_decimals(old: &str, new: &str, percent: Decimal) -> Option<Ordering> {
    let (old, new) = (number::to_decimal(old)?, number::to_decimal(new)?);
    Some(outside(new.checked_sub(old)?.checked_mul(Decimal::ONE_HUNDRED)?, old.checked_mul(percent)?))
}

fn outside<T: PartialOrd + std::ops::Neg<Output = T> + Copy>(change: T, limit: T) -> Ordering {
    if change > limit {
        Ordering::Greater
    } else if change < -limit {
        Ordering::Less
    } else {
        Ordering::Equal
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_boundary_is_exact() {
        let cases = [
            ("0.7", "0.77", Ordering::Equal),
            ("1.1e-3", "0.00121", Ordering::Equal),
            ("0.7", "0.77000000000000000001", Ordering::Greater),
            ("0.7", "0.63", Ordering::Equal),
            ("0.7", "0.6299", Ordering::Less),
            ("0", "0.0", Ordering::Equal),
            ("0", "1e-9", Ordering::Greater),
            ("1e300", "2e300", Ordering::Greater),
        ];
        for (old, new, wanted) in cases {
            assert_eq!(beyond(old, new, Decimal::TEN), wanted, "{old} to {new}");
        }
    }
}
