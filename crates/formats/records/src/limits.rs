//! The limits of what is read, beyond those of `input` on a line.

/// The most fields that a record may have.
pub const FIELD_LIMIT: usize = 4096;
/// The longest header of a CSV, in bytes.
pub const HEADER_LIMIT: usize = 4 << 20;

/// Refuses a header of this many bytes if it is too long.
pub fn check_header_size(bytes: usize) -> Result<(), String> {
    if bytes > HEADER_LIMIT {
        return Err(format!("the header is longer than the limit of {} MiB", HEADER_LIMIT >> 20));
    }
    Ok(())
}
