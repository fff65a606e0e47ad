//! The version of the record format.

/// The newest version of the format that this release reads. A record without `gpupipe_format` is version 1.
pub const FORMAT_VERSION: u32 = 1;
