//! The `run-folder` helper of the shell flows.

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    run_folder::main()
}
