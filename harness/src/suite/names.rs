//! Checks the names of backends, devices and ops, and looks up names that people typed.

use opinfo_core::UnknownName;

/// A name with a character that is not allowed.
#[derive(Debug, Clone, thiserror::Error)]
#[error(
    "{name:?} cannot be the name of the {kind}: use ASCII letters, digits, `_` and, after the \
     first character, `-`"
)]
pub struct InvalidName {
    kind: &'static str,
    name: String,
}

/// Checks that a name can be used unquoted in file names, shell commands and TOML keys.
/// `kind` says what is named, such as "device".
pub fn check_name(kind: &'static str, name: &str) -> Result<(), InvalidName> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if name.is_empty() || name.starts_with('-') || !name.chars().all(is_allowed) {
        return Err(InvalidName { kind, name: name.to_owned() });
    }
    Ok(())
}

/// Finds `given` among the `valid` names, ignoring case and surrounding spaces.
pub fn find_name<'a>(
    kind: &'static str,
    given: &str,
    valid: impl IntoIterator<Item = &'a (impl AsRef<str> + ?Sized + 'a)> + Clone,
) -> Result<&'a str, UnknownName> {
    let names = || valid.clone().into_iter().map(AsRef::as_ref);
    let found = names().find(|name| name.eq_ignore_ascii_case(given.trim()));
    found.ok_or_else(|| UnknownName::new(kind, given, names()))
}
