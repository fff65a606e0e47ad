//! Who may use which device.
//!
//! A `target` is a device that this pool can lease, and has a `lock` in the lock `folder`. Each lock has a `mark`
//! that outlives its file, and says who its `holder` is. A `group` leases several targets at once, or whichever one
//! is free first, through a `claim` on each.

mod claim;
mod folder;
pub mod group;
pub mod holder;
pub mod lock;
mod mark;
pub mod target;
