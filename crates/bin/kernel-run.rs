//! The `kernel-run` filter.

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    compile::serve_if_asked().unwrap_or_else(|| cli::main(kernel_run::run))
}
