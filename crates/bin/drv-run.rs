//! The `drv-run` filter.

fn main() -> std::process::ExitCode {
    cli::main(drv_run::run)
}
