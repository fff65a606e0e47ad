//! The options that say how to judge, which every program that judges shares.

use rust_decimal::Decimal;

use crate::model::Side;

const JUDGING: &str = "Finer control of the verdicts";

/// What is compared, and what counts as a failure.
#[derive(Clone, clap::Args)]
#[group(skip)]
pub struct Options {
    /// How much worse a case may get, in percent
    #[arg(long, value_name = "PCT", default_value = "10", value_parser = percent)]
    pub tolerance: Decimal,

    /// Set the tolerance of the cases that match PATTERN; * and ? are wildcards, and the last match wins
    #[arg(long, value_name = "PATTERN=PCT", value_parser = pattern_and_percent, allow_hyphen_values = true, help_heading = JUDGING)]
    pub tolerance_for: Vec<(String, Decimal)>,

    /// Report the cases that match PATTERN, but never fail on them
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true, help_heading = JUDGING)]
    pub waive: Vec<String>,

    /// The column to compare, and its own tolerance; repeat it to compare several
    #[arg(long, value_name = "COL[:PCT]", default_value = records::field::TIME_MS)]
    pub metric: Vec<String>,

    /// Which way a metric improves, if not as the records or its name say [possible values: lower, higher]
    #[arg(long, value_name = "[COL=]WAY", value_parser = column_and_way, help_heading = JUDGING)]
    pub better: Vec<(Option<String>, Better)>,

    /// The chance of any false alarm in a suite where nothing changed
    #[arg(long, default_value_t = 0.05, value_parser = chance, help_heading = JUDGING)]
    pub alpha: f64,

    /// Exit 1 if a case is undecided, as if it had regressed
    #[arg(long, help_heading = JUDGING)]
    pub fail_on_undecided: bool,

    /// Pass even if a case looks worse than its tolerance and is undecided
    #[arg(long, conflicts_with = "fail_on_undecided", help_heading = JUDGING)]
    pub pass_on_undecided: bool,
}

/// The way in which a metric improves.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Better {
    /// A smaller value is better
    Lower,
    /// A larger value is better
    Higher,
}

pub fn percent(text: &str) -> Result<Decimal, &'static str> {
    let number = records::number::to_decimal(text.trim_end_matches('%'));
    number
        .filter(|number| !number.is_sign_negative())
        .ok_or("expected a percentage of 0 or more, such as 2.5")
}

fn pattern_and_percent(text: &str) -> Result<(String, Decimal), &'static str> {
    let (pattern, number) = text.rsplit_once('=').ok_or("expected PATTERN=PCT, such as '*gemm*=5'")?;
    Ok((pattern.to_owned(), percent(number)?))
}

fn column_and_way(text: &str) -> Result<(Option<String>, Better), &'static str> {
    let (column, way) =
        text.rsplit_once('=').map_or((None, text), |(column, way)| (Some(column.into()), way));
    let better = clap::ValueEnum::from_str(way, false).map_err(|_| "expected lower or higher")?;
    Ok((column, better))
}

fn chance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|chance| (1e-9..=0.5).contains(chance))
        .ok_or("expected a number from 1e-9 to 0.5")
}

/// Parses the value of `--label`, such as `old=main`.
pub fn side_and_label(text: &str) -> Result<(Side, String), String> {
    match text.split_once('=').map(|(side, label)| (side.parse(), label)) {
        Some((Ok(side), label)) if !label.is_empty() => Ok((side, label.into())),
        _ => Err("expected old=TEXT or new=TEXT".into()),
    }
}
