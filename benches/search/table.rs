//! The benchmark's lines of text.

use std::io::{self, Write};

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

pub fn heading(title: &str, budgets: &[usize]) -> io::Result<()> {
    let budgets: String = budgets.iter().map(|budget| format!("{budget:7}")).collect();
    writeln!(io::stdout(), "\n{title}\n\n{:32}{budgets}", "evaluations")
}

pub fn print(name: &str, figures: &[f64], note: &str) -> io::Result<()> {
    // Scores are at most 1, and anything larger is a count.
    let spell = |figure: &f64| if *figure > 1.5 { format!("{figure:7.0}") } else { format!("{figure:7.3}") };
    let figures: String = figures.iter().map(spell).collect();
    writeln!(io::stdout(), "{}", format!("{name:32}{figures:28}  {note}").trim_end())
}

/// Says of each score whether it reaches its target. A target of 0 is none.
pub fn against(scores: &[f64], targets: &[f64]) -> String {
    let pairs = scores.iter().zip(targets).filter(|(_, target)| **target > 0.0);
    pairs
        .map(|(score, target)| format!("{target} {}", verdict(score >= target)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Says whether `loss` is within `most`.
pub fn losing(loss: f64, most: f64) -> String {
    format!("loses {loss:.3}, at most {most} {}", verdict(loss <= most))
}
