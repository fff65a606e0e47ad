//! One sample a side: the change against the tolerance, in exact decimals.

use std::cmp::Ordering;

use records::number;
use rust_decimal::Decimal;

/// Whether `new` lies above `old` by more than `percent`, below it by more, or within that.
pub fn beyond(old: &str, new: &str, percent: Decimal) -> Ordering {
    let exact = || {
        let (old, new) = (number::to_decimal(old)?, number::to_decimal(new)?);
        Some(outside(new.checked_sub(old)?.checked_mul(Decimal::ONE_HUNDRED)?, old.checked_mul(percent)?))
    };
    // Numbers that do not fit in 28 digits are no one's hand-picked boundary.
    exact().unwrap_or_else(|| {
        let [old, new] = [old, new].map(|text| number::to_f64(text).unwrap_or(0.0));
        outside(new - old, old * (percent.as_f64() / 100.0))
    })
}

fn outside<T: PartialOrd + std::ops::Neg<Output = T> + Copy>(change: T, limit: T) -> Ordering {
    (change > limit).cmp(&(change < -limit))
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
