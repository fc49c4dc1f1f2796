//! Reads a library's version from `Cargo.lock`, for libraries that do not export it. The adapters
//! share this file.

/// The version in `Cargo.lock`, with `+local` for a working copy and `+git` for a repository.
pub fn version(package: &str) -> String {
    let name = format!("name = \"{package}\"");
    let mut entry = include_str!("../Cargo.lock").lines().skip_while(|line| *line != name).skip(1);
    let mut next = |key| entry.next()?.strip_prefix(key)?.strip_prefix(" = \"")?.strip_suffix('"');
    let version = next("version").expect("Cargo.lock has every dependency");
    match next("source") {
        None => format!("{version}+local"),
        Some(source) if source.starts_with("git+") => format!("{version}+git"),
        Some(_) => version.to_owned(),
    }
}
