//! Numbers as text: their syntax, and arithmetic that keeps their digits.

use std::borrow::Cow;

use rust_decimal::Decimal;

/// A decimal number as programs and people write it: `-1.5e3`, but also `+2`, `.5`, `10.` and `007`.
struct Parts<'a> {
    sign: &'a str,
    whole: &'a str,
    fraction: Option<&'a str>,
    /// The exponent with its `e`, or nothing.
    exponent: &'a str,
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let signed = |text: &'a str| text.split_at(usize::from(text.starts_with(['+', '-'])));
        let (sign, rest) = signed(text);
        let (whole, rest) = digits(rest);
        let (fraction, exponent) = match rest.strip_prefix('.').map(digits) {
            Some((fraction, rest)) => (Some(fraction), rest),
            None => (None, rest),
        };
        let is_exponent = |text: &'a str| {
            text.strip_prefix(['e', 'E']).is_some_and(|power| {
                let (power, rest) = digits(signed(power).1);
                !power.is_empty() && rest.is_empty()
            })
        };
        let has_digits = !whole.is_empty() || fraction.is_some_and(|fraction| !fraction.is_empty());
        (has_digits && (exponent.is_empty() || is_exponent(exponent))).then_some(Self {
            sign,
            whole,
            fraction,
            exponent,
        })
    }

    fn is_json(&self) -> bool {
        self.sign != "+"
            && self.fraction != Some("")
            && matches!(self.whole.as_bytes(), [b'0'] | [b'1'..=b'9', ..])
    }
}

/// Whether `text` is a number in JSON's syntax.
pub fn is_json(text: &str) -> bool {
    Parts::of(text).is_some_and(|parts| parts.is_json())
}

/// `text` in JSON's syntax, with the digits it has, if it is a decimal number.
pub fn to_json(text: &str) -> Option<Cow<'_, str>> {
    let text = text.trim();
    let parts = Parts::of(text)?;
    if parts.is_json() {
        return Some(text.into());
    }
    let sign = parts.sign.trim_start_matches('+');
    let whole = Some(parts.whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    let fraction = parts.fraction.unwrap_or("");
    let point = if fraction.is_empty() { "" } else { "." };
    Some(format!("{sign}{whole}{point}{fraction}{}", parts.exponent).into())
}

/// Whether the one mark in `text` could separate thousands as well as decimals, as in `1,234` and `1.900`.
pub(crate) fn could_have_thousands(text: &str) -> bool {
    match text.strip_prefix(['+', '-']).unwrap_or(text).as_bytes() {
        [whole @ .., b',' | b'.', a, b, c] => {
            matches!(whole, [b'1'..=b'9', ..])
                && whole.len() <= 3
                && whole.iter().chain([a, b, c]).all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// The two readings of a number that could have a thousands separator, as in `1.234 or 1234`.
pub(crate) fn readings(text: &str) -> String {
    format!("{} or {}", text.replace(',', "."), text.replace([',', '.'], ""))
}

/// Says why `text` will not do as a number in `column`.
pub fn complaint(column: &str, text: &str) -> String {
    let advice = "use \".\" for decimals, and no thousands separator";
    let hint = if could_have_thousands(text) {
        format!(" ({advice}): it could be {}", readings(text))
    } else if text.contains(',') {
        format!(" ({advice})")
    } else {
        String::new()
    };
    format!("column \"{column}\": \"{}\" is not a finite number{hint}", cli::excerpt(text, 40))
}

/// The finite value of `text`.
pub fn to_f64(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite())
}

/// The exact value of `text`, if 28 digits hold it.
pub fn to_decimal(text: &str) -> Option<Decimal> {
    Decimal::from_str_exact(&shift(text, 0)?).ok()
}

/// `text` times 10 to the `power`, exactly: the way to change units. No trailing zeros remain.
pub fn shift(text: &str, power: i32) -> Option<String> {
    let parts = Parts::of(text.trim())?;
    let exponent: i32 = parts.exponent.get(1..).map_or(Some(0), |power| power.parse().ok())?;
    let all = [parts.whole, parts.fraction.unwrap_or("")].concat();
    let unpadded = all.trim_start_matches('0');
    let digits = unpadded.trim_end_matches('0');
    if digits.is_empty() {
        return Some("0".into());
    }
    // How many of `digits` stand before the decimal point.
    let point = parts.whole.len() as i64 - (all.len() - unpadded.len()) as i64
        + i64::from(exponent)
        + i64::from(power);
    let count = digits.len() as i64;
    let zeros = |count: i64| "0".repeat(count as usize);
    let magnitude = match point {
        -24..=0 => format!("0.{}{digits}", zeros(-point)),
        1..=24 if point >= count => format!("{digits}{}", zeros(point - count)),
        1..=24 => format!("{}.{}", &digits[..point as usize], &digits[point as usize..]),
        _ => format!("{digits}e{}", point - count),
    };
    Some(format!("{}{magnitude}", parts.sign.trim_start_matches('+')))
}

/// The median of numbers given as text: one of them as it is, or the exact mean of the middle two.
pub fn median(numbers: &[&str]) -> Option<String> {
    let mut sorted: Vec<(f64, &str)> =
        numbers.iter().filter_map(|&text| Some((to_f64(text)?, text))).collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (low, high) = (sorted.get(sorted.len().checked_sub(1)? / 2)?, sorted[sorted.len() / 2]);
    if low.0 == high.0 {
        return Some(low.1.to_owned());
    }
    let exact = || to_decimal(low.1)?.checked_add(to_decimal(high.1)?)?.checked_div(Decimal::TWO);
    Some(
        exact().map_or_else(|| (low.0 / 2.0 + high.0 / 2.0).to_string(), |mean| mean.normalize().to_string()),
    )
}

/// `value` to three digits, with an exponent only if it is very small or very large.
pub fn rounded(value: f64) -> String {
    let scientific = format!("{value:.2e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) => rounded.to_string(),
        _ => scientific,
    }
}

/// `number` to six digits, which is more than any timer resolves.
pub fn significant(number: f64) -> f64 {
    format!("{number:.5e}").parse().unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loose_spellings_become_json() {
        for (loose, json) in
            [("10.", "10"), (".5", "0.5"), ("+1.50", "1.50"), ("-007.e+3", "-7e+3"), (" 1E2 ", "1E2")]
        {
            assert_eq!(to_json(loose).as_deref(), Some(json));
        }
        for junk in ["", ".", "-", "nan", "inf", "1e", "1,5", "0x10", "1 ms", "1.2.3"] {
            assert_eq!(to_json(junk), None, "{junk}");
        }
    }

    #[test]
    fn shifting_is_exact() {
        let cases = [
            ("990", -6, "0.00099"),
            ("1.1", -3, "0.0011"),
            ("2.0000000000000000e+00", 0, "2"),
            ("0.005883021", 3, "5.883021"),
            ("-1.25e+06", 0, "-1250000"),
            ("0.000", 3, "0"),
            ("1.5e300", 3, "15e302"),
        ];
        for (text, power, shifted) in cases {
            assert_eq!(shift(text, power).as_deref(), Some(shifted));
        }
    }

    #[test]
    fn medians_keep_digits() {
        assert_eq!(median(&["3", "0.100", "0.250"]).as_deref(), Some("0.250"));
        assert_eq!(median(&["0.1", "0.2"]).as_deref(), Some("0.15"));
        assert_eq!(median(&[]), None);
    }
}
