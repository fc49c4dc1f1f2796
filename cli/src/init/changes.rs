//! Writing several files, or none.

use std::fs;
use std::path::Path;

use opinfo_reports::files::{self, DirLock};

use super::directory_of;

pub struct Change<'a> {
    pub path: &'a Path,
    /// `None` if there is no such file yet.
    pub before: Option<&'a str>,
    pub after: String,
}

impl<'a> Change<'a> {
    pub fn new_file(path: &'a Path, text: &str) -> Self {
        Self { path, before: None, after: text.to_owned() }
    }

    fn make(&self, lock: &DirLock) -> Result<(), String> {
        files::create_dir(directory_of(self.path))?;
        lock.replace(self.path, &self.after)
    }

    fn undo(&self, lock: &DirLock) -> Result<(), String> {
        match self.before {
            Some(text) => lock.replace(self.path, text),
            None => lock.remove(self.path),
        }
    }
}

/// Makes the changes in order, and undoes them if one fails or `check` then does.
pub fn apply(
    lock: &DirLock,
    changes: &[Change],
    check: impl FnOnce() -> Result<(), String>,
) -> Result<(), String> {
    let dirs = changes.iter().flat_map(|change| directory_of(change.path).ancestors());
    let new_dirs: Vec<&Path> = dirs.filter(|dir| !dir.exists()).collect();
    let mut made = Vec::new();
    let done = changes.iter().try_for_each(|change| change.make(lock).map(|()| made.push(change)));
    done.and_then(|()| check()).map_err(|error| {
        let undone = made.iter().rev().try_for_each(|change| change.undo(lock));
        for dir in new_dirs {
            // It may never have been made.
            let _ = fs::remove_dir(dir);
        }
        match undone {
            Ok(()) => format!("{error}; nothing was changed"),
            Err(stuck) => format!("{error}; not every change could be undone: {stuck}"),
        }
    })
}
