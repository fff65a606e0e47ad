//! The `drv-run` filter.

fn main() -> std::process::ExitCode {
    drv_run::main()
}
