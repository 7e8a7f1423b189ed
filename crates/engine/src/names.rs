//! What parameters and outcomes may be called.

const LONGEST: usize = 200;

/// Names are column headers too, so they must survive a spreadsheet.
pub(crate) fn fault(name: &str) -> Option<String> {
    Some(if name.is_empty() || name.chars().count() > LONGEST {
        format!("give a name of 1 to {LONGEST} characters")
    } else if name.trim() != name {
        format!("a name cannot start or end with a space, which tables drop; use `{}`", name.trim())
    } else if name.starts_with('_') {
        "names that start with `_` are reserved for columns such as `_trial`; remove it".to_owned()
    } else if name.contains(char::is_control) {
        "a name cannot hold a control character, such as a tab or a line break; remove it".to_owned()
    } else {
        return None;
    })
}
