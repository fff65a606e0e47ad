//! The `csv-merge` filter.

fn main() -> std::process::ExitCode {
    cli::main(csv_merge::run)
}
