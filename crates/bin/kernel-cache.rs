//! The `kernel-cache` filter.

fn main() -> std::process::ExitCode {
    kernel_cache::main()
}
