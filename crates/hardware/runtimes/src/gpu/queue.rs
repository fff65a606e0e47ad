//! What a GPU, its buffers and its kernels share.

use std::cell::RefCell;

use super::driver::{Driver, Handle};

/// The driver, and the one stream in which all work runs.
pub struct Queue {
    pub driver: Driver,
    pub stream: Handle,
    /// The host's memory through which all copies go. It is pinned, unless the driver refused that.
    pub room: RefCell<&'static mut [u8]>,
}
