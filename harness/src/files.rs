//! Reading and replacing files, so that neither a kill nor a second run leaves one half written.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// The text of a file, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, String> {
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(format!("cannot read {}: {error}", path.display())),
    };
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        format!("{}:{line}: this is not UTF-8; save the file in that encoding", path.display())
    })
}

pub fn create_dir(dir: &Path) -> Result<(), String> {
    fs::create_dir_all(dir)
        .map_err(|error| format!("cannot create the directory {}: {error}", dir.display()))
}

/// The sole right, among runs, to replace the files of a directory.
pub struct DirLock {
    _held: File,
}

impl DirLock {
    /// Waits for the lock, and creates the directory if need be.
    pub fn take(dir: &Path) -> Result<Self, String> {
        create_dir(dir)?;
        let locked = |file: io::Result<File>| file.and_then(|file| file.lock().map(|()| file));
        // Where a directory cannot be locked itself, a file outside the user's tree stands in.
        let stand_in = |_| {
            let mut hasher = DefaultHasher::new();
            dir.canonicalize()?.hash(&mut hasher);
            let name = format!("opinfo-{:016x}.lock", hasher.finish());
            locked(
                File::options()
                    .create(true)
                    .append(true)
                    .read(true)
                    .open(std::env::temp_dir().join(name)),
            )
        };
        let held = locked(File::open(dir)).or_else(stand_in);
        let held = held.map_err(|error| format!("cannot lock {}: {error}", dir.display()))?;
        Ok(Self { _held: held })
    }

    /// Gives a file the first free name of `NAME.1.orig`, `NAME.2.orig` and so on.
    pub fn set_aside(&self, path: &Path) -> Result<PathBuf, String> {
        let mut names = (1..).map(|number| path.with_added_extension(format!("{number}.orig")));
        let free = names.find(|name| !name.exists()).unwrap_or_default();
        fs::rename(path, &free)
            .map_err(|error| format!("cannot move {}: {error}", path.display()))?;
        Ok(free)
    }

    /// Replaces a file in one step. It keeps its permissions, and a link to it stays a link.
    pub fn replace(&self, path: &Path, text: &str) -> Result<(), String> {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        // The name is fixed so that the next write clears away what a killed one left.
        let draft = target.with_added_extension("opinfo-draft");
        let written = write_draft(&draft, &target, text).and_then(|()| fs::rename(&draft, &target));
        written.map_err(|error| {
            let _ = fs::remove_file(&draft);
            format!("cannot write {}: {error}", path.display())
        })
    }
}

fn write_draft(draft: &Path, target: &Path, text: &str) -> io::Result<()> {
    let permissions = fs::metadata(target).map(|metadata| metadata.permissions()).ok();
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let mut file = File::create(draft)?;
    file.write_all(text.as_bytes())?;
    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    file.sync_all()
}
