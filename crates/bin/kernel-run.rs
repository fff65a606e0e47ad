//! The `kernel-run` filter.

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    kernel_run::main()
}
