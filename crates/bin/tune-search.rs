//! The `tune-search` filter.

fn main() -> std::process::ExitCode {
    tune_search::main()
}
