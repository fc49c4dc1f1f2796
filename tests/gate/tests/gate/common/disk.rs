//! Makes the disk full or read-only for one command, and compares the files that commands leave.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

/// What happens to a command that writes past the size limit.
#[derive(Clone, Copy, PartialEq)]
pub enum PastLimit {
    WriteFails,
    Killed,
}

/// Limits the size of each file that a command writes.
pub fn limit_files(command: &mut Command, bytes: usize, past_limit: PastLimit) -> &mut Command {
    let limit = move || {
        let set = |resource, most| {
            // SAFETY: the pointer is to a value that outlives the call.
            unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }) }
        };
        let action = if past_limit == PastLimit::Killed { libc::SIG_DFL } else { libc::SIG_IGN };
        // SAFETY: neither action runs any code.
        unsafe { libc::signal(libc::SIGXFSZ, action) };
        match set(libc::RLIMIT_CORE, 0) | set(libc::RLIMIT_FSIZE, bytes as libc::rlim_t) {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    };
    // SAFETY: the closure makes only system calls.
    unsafe { command.pre_exec(limit) }
}

/// Calls `run` on a command that cannot write to `dir`, even if the tests run as root.
pub fn with_read_only<T>(dir: &Path, command: &mut Command, run: fn(&mut Command) -> T) -> T {
    // SAFETY: both calls take only numbers.
    let unprivileged = || match unsafe {
        libc::geteuid() != 0 || libc::prctl(libc::PR_SET_SECUREBITS, libc::SECBIT_NOROOT) == 0
    } {
        true => Ok(()),
        false => Err(io::Error::last_os_error()),
    };
    fs::set_permissions(dir, Permissions::from_mode(0o555)).unwrap();
    // SAFETY: the closure makes only system calls.
    let outcome = run(unsafe { command.pre_exec(unprivileged) });
    fs::set_permissions(dir, Permissions::from_mode(0o755)).unwrap();
    outcome
}

/// The files below a directory, each with its contents and its modification time.
#[derive(Default)]
pub struct Snapshot(pub BTreeMap<String, (Vec<u8>, SystemTime)>);

impl Snapshot {
    pub fn of(root: &Path) -> Self {
        let (mut snapshot, mut paths) = (Self::default(), vec![root.to_owned()]);
        while let Some(path) = paths.pop() {
            if let Ok(entries) = fs::read_dir(&path) {
                paths.extend(entries.map(|entry| entry.unwrap().path()));
            } else {
                let name = path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
                let time = path.metadata().unwrap().modified().unwrap();
                snapshot.0.insert(name, (fs::read(path).unwrap(), time));
            }
        }
        snapshot
    }

    pub fn text(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(|(text, _)| &text[..])
    }

    pub fn drafts(&self) -> Vec<&String> {
        self.0.keys().filter(|name| is_draft(name)).collect()
    }

    /// Size limits, each of which is just too small for one of the files.
    pub fn too_small_sizes(&self) -> Vec<usize> {
        let mut sizes: Vec<usize> = self.0.values().map(|(text, _)| text.len() * 9 / 10).collect();
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    /// The files under the names that a whole run's files get after a partial run: `X.whole.json`.
    pub fn renamed_as_whole(&self) -> Self {
        Self(
            self.0
                .iter()
                .map(|(name, file)| (name.replacen('.', ".whole.", 1), file.clone()))
                .collect(),
        )
    }

    pub fn restore(&self, root: &Path) {
        for name in Self::of(root).0.keys() {
            fs::remove_file(root.join(name)).unwrap();
        }
        for (name, (text, time)) in &self.0 {
            fs::write(root.join(name), text).unwrap();
            File::open(root.join(name)).unwrap().set_modified(*time).unwrap();
        }
    }

    /// Checks that each file equals the file of that name in one of `others`. Drafts are not
    /// checked.
    #[track_caller]
    pub fn has_only_files_from(&self, others: &[&Self]) {
        for (name, (text, _)) in self.0.iter().filter(|(name, _)| !is_draft(name)) {
            // The page holds the times of the result files.
            let is_whole = match name.ends_with("index.html") {
                true => text.ends_with(b"</html>\n"),
                false => others.iter().any(|other| other.text(name) == Some(text)),
            };
            assert!(is_whole, "{name} is damaged:\n{}", String::from_utf8_lossy(text));
        }
    }

    #[track_caller]
    pub fn has_same_files_as(&self, other: &Self) {
        assert_eq!(Vec::from_iter(self.0.keys()), Vec::from_iter(other.0.keys()));
        self.has_only_files_from(&[other]);
    }
}

fn is_draft(name: &str) -> bool {
    name.ends_with(".opinfo-draft")
}
