//! The `triton-tune` tool.

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    triton_tune::main()
}
