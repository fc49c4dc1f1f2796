//! Tells a process of a nextest run whether others are still at work.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use super::Session;

/// A shared lock that every process of one run holds while it probes.
pub struct Company {
    file: File,
    path: PathBuf,
}

impl Company {
    /// `None` outside nextest, and where there is no lock to be had.
    pub fn join(session: &Session) -> Option<Self> {
        let mut hasher = DefaultHasher::new();
        (session.nextest_run.as_ref()?, &session.suite.backend, &session.out_dir).hash(&mut hasher);
        let path = env::temp_dir().join(format!("opinfo-run-{:016x}.lock", hasher.finish()));
        let file = File::options().create(true).append(true).read(true).open(&path).ok()?;
        file.lock_shared().ok()?;
        Some(Self { file, path })
    }

    /// Whether no other is at work. That is so for the last process, and seldom for an earlier one.
    pub fn leave(self) -> bool {
        let _ = self.file.unlock();
        let is_alone = self.file.try_lock().is_ok();
        if is_alone {
            let _ = fs::remove_file(&self.path);
        }
        is_alone
    }
}
