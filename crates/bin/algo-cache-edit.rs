//! The `algo-cache-edit` filter.

fn main() -> std::process::ExitCode {
    cli::main(algo_cache_edit::run)
}
