//! Reads the dates that put commits in order.

use chrono::{DateTime, Month, NaiveDate, NaiveDateTime, NaiveTime};
use records::field;

/// Besides these, any column whose name ends in `date` as a word of its own holds dates.
const DATE_COLUMNS: [&str; 7] =
    [field::STARTED, "date", "datetime", "date_time", "timestamp", "commit_time", "created_at"];
/// `01/02/2026` is not among these, since its month depends on the country.
const DAYS: [&str; 6] = ["%d %B %Y", "%B %d, %Y", "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%Y%m%d"];
const CLOCKS: [&str; 5] = ["T%H:%M:%S%.f", " %H:%M:%S%.f", "T%H:%M", " %H:%M", "T%H%M%S"];
/// These are what `git log` and `date -u` print, and Unix time.
const OTHER_FORMS: [&str; 3] = ["%a %b %e %H:%M:%S %Y %z", "%a %b %e %H:%M:%S UTC %Y", "%s%.f"];
/// Unix time has this many digits in the years 2001 to 2286.
const UNIX_DIGITS: usize = 10;

/// A moment, in microseconds since 1970 in UTC.
pub type Instant = i128;

pub fn is_date_column(name: &str) -> bool {
    let ending = name.get(name.len().saturating_sub("_date".len())..).unwrap_or_default();
    field::same_name(ending, "_date") || DATE_COLUMNS.iter().any(|known| field::same_name(known, name))
}

/// The month that `word` names in English, in full or by three letters.
pub fn month(word: &str) -> Option<Month> {
    word.parse().ok()
}

/// The moment that `text` spells. Without a zone it is taken as UTC.
pub fn parse(text: &str) -> Option<Instant> {
    let text = text.trim();
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if digits == text.len() && digits == UNIX_DIGITS + 3 {
        return Some(text.parse::<Instant>().ok()? * 1000);
    }
    let is_number = text.parse::<f64>().is_ok();
    if is_number && digits != UNIX_DIGITS && digits != "YYYYMMDD".len() {
        return None;
    }
    Some(in_any_form(text)?.and_utc().timestamp_micros().into())
}

fn in_any_form(text: &str) -> Option<NaiveDateTime> {
    let in_form = |form: &str| match DateTime::parse_from_str(text, form) {
        Ok(zoned) => Some(zoned.naive_utc()),
        Err(_) => NaiveDateTime::parse_from_str(text, form).ok(),
    };
    for day in DAYS {
        // A number of two digits could be the day as well as the year.
        let has_year = |date: &NaiveDate| date.and_time(NaiveTime::MIN).and_utc().timestamp() >= 0;
        if let Some(date) = NaiveDate::parse_from_str(text, day).ok().filter(has_year) {
            return Some(date.and_time(NaiveTime::MIN));
        }
        for clock in CLOCKS {
            let moment = ["", " %#z", " UTC"].iter().find_map(|zone| in_form(&format!("{day}{clock}{zone}")));
            if let Some(moment) = moment.filter(|moment| has_year(&moment.date())) {
                return Some(moment);
            }
        }
    }
    let from_mail = || DateTime::parse_from_rfc2822(text).ok().map(|zoned| zoned.naive_utc());
    OTHER_FORMS.into_iter().find_map(in_form).or_else(from_mail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_moment_reads_alike() {
        for text in [
            "2024-02-29T23:30:00Z",
            "2024-03-01T01:00:00.000+01:30",
            "2024-02-29 15:30:00 -0800",
            "2024/02/29 23:30",
            "20240229T233000Z",
            "1.3.2024 0:30 +01",
            "Fri Mar 1 00:30:00 2024 +0100",
            "Thu, 29 Feb 2024 23:30:00 GMT",
            "Thu Feb 29 23:30:00 UTC 2024",
            "1709249400",
            "1709249400000",
        ] {
            assert_eq!(parse(text), Some(1_709_249_400_000_000), "{text}");
        }
        assert_eq!(parse("1970-01-02"), Some(86_400_000_000));
    }

    #[test]
    fn what_could_mean_two_moments_is_not_read() {
        for text in
            ["01/02/2026", "2026-13-01", "2026-01-01 10:00 CST", "2026-01-01 3:00 PM", "17", "", "é2345678"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
