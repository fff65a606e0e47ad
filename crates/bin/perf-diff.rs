//! The `perf-diff` filter.

fn main() -> std::process::ExitCode {
    cli::main(perf_diff::run)
}
