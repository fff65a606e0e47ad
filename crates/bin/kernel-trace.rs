//! The `kernel-trace` filter.

fn main() -> std::process::ExitCode {
    cli::main(kernel_trace::run)
}
