//! The `gpu-pool` filter.

fn main() -> std::process::ExitCode {
    cli::main(gpu_pool::run)
}
