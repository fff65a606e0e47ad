//! The `gpu-pool` filter.

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    gpu_pool::main()
}
