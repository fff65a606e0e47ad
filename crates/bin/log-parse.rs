//! The `log-parse` filter.

fn main() -> std::process::ExitCode {
    cli::main(log_parse::run)
}
