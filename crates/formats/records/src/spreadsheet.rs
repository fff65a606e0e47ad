//! Keeps a spreadsheet from running text as a formula, reversibly.

/// Whether `text` needs a leading `'`. Text that already looks guarded gets another, or reading it
/// back would take its own away.
pub fn needs_guard(text: &str) -> bool {
    matches!(text.bytes().find(|&byte| byte != b'\''), Some(b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r'))
}

/// The text behind a guard, if `cell` has one.
pub fn unguard(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|text| needs_guard(text))
}
