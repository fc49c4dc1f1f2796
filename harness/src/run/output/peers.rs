//! Tells a process of a nextest or pytest run whether others of that run are still probing.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use crate::config::Invocation;

/// A shared lock on a temporary file, which each process of one run holds while it probes.
pub struct RunPeers {
    file: File,
    path: PathBuf,
}

impl RunPeers {
    /// Returns `None` if the run has only this process, and if the file cannot be locked.
    pub fn join(invocation: &Invocation, backend: &str) -> Option<Self> {
        let mut hasher = DefaultHasher::new();
        (invocation.shared_run.as_ref()?, backend, &invocation.out_dir).hash(&mut hasher);
        let path = env::temp_dir().join(format!("opinfo-run-{:016x}.lock", hasher.finish()));
        let file = File::options().create(true).append(true).read(true).open(&path).ok()?;
        file.lock_shared().ok()?;
        Some(Self { file, path })
    }

    /// Releases the lock, and returns whether no other process holds it. That is always so for the
    /// last process of a run, and now and then for an earlier one.
    pub fn leave(&self) -> bool {
        let _ = self.file.unlock();
        let is_alone = self.file.try_lock().is_ok();
        if is_alone {
            let _ = fs::remove_file(&self.path);
        }
        is_alone
    }
}
