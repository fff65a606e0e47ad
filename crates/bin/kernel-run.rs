//! The `kernel-run` filter.

fn main() -> std::process::ExitCode {
    compile::serve_if_asked().unwrap_or_else(|| cli::main(kernel_run::run))
}
