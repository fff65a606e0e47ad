//! What a pool tells a job through its environment.

use crate::label::Label;

/// The variable in which a pool gives a job its device's label, such as `cuda:1`.
pub const LABEL_VARIABLE: &str = "GPU_POOL_DEVICE";
/// The variable in which a pool gives a job its device's model.
pub const NAME_VARIABLE: &str = "GPU_POOL_DEVICE_NAME";
/// The variable in which a pool tells a job which of its line's repeats it is, from 0.
pub const ROUND_VARIABLE: &str = "GPU_POOL_ROUND";
/// The variable in which a pool gives a job the name that Slurm has for its node.
pub const HOST_VARIABLE: &str = "GPU_POOL_HOST";

/// This machine's name.
pub fn host_name() -> String {
    std::env::var(HOST_VARIABLE)
        .unwrap_or_else(|_| rustix::system::uname().nodename().to_string_lossy().into_owned())
}

/// The label of what a pool has leased to this process, if it runs under one.
pub fn leased_label() -> Option<Label> {
    lease_in(&std::env::var(LABEL_VARIABLE).ok()?)
}

/// The label in `text`, unless it is a kind alone. A lease is always of definite devices.
pub(crate) fn lease_in(text: &str) -> Option<Label> {
    Label::parse(text).filter(|label| !label.places().is_empty())
}
