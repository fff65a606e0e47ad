//! The `perf-bisect` tool.

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    perf_bisect::main()
}
