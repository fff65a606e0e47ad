//! What a GPU, its buffers and its kernels share.

use super::driver::{Driver, Handle};

/// The driver, and the one stream in which all work runs.
pub struct Queue {
    pub driver: Driver,
    pub stream: Handle,
}
