//! Keeps a spreadsheet from running text as a formula, reversibly.

/// Whether `text` needs a leading `'`. Text that already looks guarded gets another, or reading it
/// back would take its own away.
pub fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// The text behind a guard, if `cell` has one.
pub fn unguard(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|text| needs_guard(text))
}
