//! Keeps users' text from running as a formula when a spreadsheet program opens our CSV.

/// A program set to another separator starts a new cell after each of these.
const CELL_BREAKS: [char; 4] = [';', '\t', '\r', '\n'];

fn needs_guard(part: &str) -> bool {
    let start =
        part.trim_start_matches(|letter: char| letter.is_whitespace() || matches!(letter, '"' | '\0'));
    // Text that itself starts with the guard gets one too, or reading could not tell them apart.
    part.starts_with('\'') || start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Puts an apostrophe wherever a formula could start.
pub(super) fn guard(text: &str) -> String {
    text.split_inclusive(CELL_BREAKS)
        .flat_map(|part| [if needs_guard(part) { "'" } else { "" }, part])
        .collect()
}

/// The inverse of [`guard`].
pub(super) fn unguard(text: &str) -> String {
    text.split_inclusive(CELL_BREAKS)
        .map(|part| part.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(part))
        .collect()
}
