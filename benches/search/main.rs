//! How good a kernel the search finds for its evaluations, beside other tuners, and what choosing costs.
//!
//! `cargo bench -p gpupipe-search -- FIRST_SEED` uses other seeds, and then leaves the manual's plots alone. The
//! words `cost`, `single`, `kernels`, `jobs`, `shapes` and `transfer` there run only those parts.
//! `left-out FILE...` chooses among settings, as `kernels.rs` describes. Cargo runs the benchmark in the package's
//! folder, so give absolute paths.

mod cost;
mod families;
mod kernels;
mod measured;
mod plot;
mod shapes;
mod single;
mod table;
mod transfer;

use std::env;
use std::io::{self, Write};

fn main() -> io::Result<()> {
    // Cargo adds `--bench`.
    let arguments: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if arguments.first().is_some_and(|word| word == "left-out") {
        return kernels::report_left_out(&arguments[1..]);
    }
    let words: Vec<&str> =
        arguments.iter().map(String::as_str).filter(|word| word.starts_with(char::is_alphabetic)).collect();
    let is_wanted = |part: &str| words.is_empty() || words.contains(&part);
    if is_wanted("cost") {
        cost::report()?;
    }
    let first_seed = arguments.iter().find_map(|argument| argument.parse().ok()).unwrap_or(0);
    type Report = fn(u64) -> io::Result<()>;
    let parts: [(&str, &str, Report); 5] = [
        ("single", "spaces", single::report),
        ("kernels", "spaces", kernels::report),
        ("jobs", "spaces", kernels::report_jobs),
        ("shapes", "shapes", shapes::report),
        ("transfer", "transfer", transfer::report),
    ];
    for (part, data, report) in parts.into_iter().filter(|(part, ..)| is_wanted(part)) {
        if [data, "shapes", "transfer"].iter().all(|name| measured::folder().with_file_name(name).exists()) {
            report(first_seed)?;
        } else {
            writeln!(
                io::stdout(),
                "skipped: the search's part \"{part}\" needs the measured spaces in ../shared/data"
            )?;
        }
    }
    Ok(())
}
