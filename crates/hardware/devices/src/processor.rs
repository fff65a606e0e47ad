//! This machine's processor.

use std::fs::File;
use std::io::{BufRead, BufReader};

/// The kernel describes only as many cores as a read has room for, and the first core's model fits in this.
const READ_SIZE: usize = 256;

/// The processor's model, if the kernel names it.
pub fn cpu_name() -> Option<String> {
    let listing = BufReader::with_capacity(READ_SIZE, File::open("/proc/cpuinfo").ok()?);
    let line = listing.lines().map_while(Result::ok).find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}
