//! The `akg-cases` tool.

#[global_allocator]
static ALLOCATOR: cli::Allocator = cli::Allocator;

fn main() -> std::process::ExitCode {
    akg_cases::main()
}
