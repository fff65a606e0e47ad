//! How far apart two devices are. Only the order of these numbers has a meaning.

/// The distance over a vendor's own link between devices, such as NVLink or XGMI.
pub const DIRECT_LINK: u32 = 20;
/// The distance between devices of one NUMA node.
pub const SAME_NODE: u32 = 60;
/// The distance between devices of different NUMA nodes, and between those of which nothing is known.
pub const FAR: u32 = 70;
/// The distance that is added for devices of different models, of which the slower would hold up the faster.
pub const UNLIKE: u32 = 100;
