//! The lock that makes processes take turns at changing the files of a directory.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::draft::{Draft, follow_links};
use super::error::FileError;

/// Creates a directory and its parents.
pub fn create_dir(dir: &Path) -> Result<(), FileError> {
    fs::create_dir_all(dir).map_err(|error| FileError::CreateDir { dir: dir.to_owned(), error })
}

/// An exclusive lock on a directory. Files are changed through its methods, so that no code
/// changes one without holding the lock.
pub struct DirectoryLock {
    dir: PathBuf,
    /// Closing this file releases the lock.
    _locked_file: File,
}

impl DirectoryLock {
    /// Creates the directory if need be, and waits for its lock.
    pub fn take(dir: &Path) -> Result<Self, FileError> {
        create_dir(dir)?;
        let lock = |file: File| file.lock().map(|()| file);
        let locked = File::open(dir).and_then(lock).or_else(|_| lock(open_lock_file(dir)?));
        let locked = locked.map_err(|error| FileError::Lock { dir: dir.to_owned(), error })?;
        Ok(Self { dir: dir.to_owned(), _locked_file: locked })
    }

    /// Locks the directory that holds a file. Links are followed, so that all paths to one file
    /// share one lock.
    pub fn around(file: &Path) -> Result<Self, FileError> {
        let target = follow_links(file);
        let parent = target.parent().filter(|dir| !dir.as_os_str().is_empty());
        Self::take(parent.unwrap_or(Path::new(".")))
    }

    /// The locked directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Renames a file to the first free name of `NAME.1.orig`, `NAME.2.orig` and so on, and
    /// returns that name.
    pub fn set_aside(&self, path: &Path) -> Result<PathBuf, FileError> {
        let mut names = (1..).map(|number| path.with_added_extension(format!("{number}.orig")));
        let free = names.find(|name| !name.exists()).unwrap_or_default();
        self.rename(path, &free).map(|()| free)
    }

    /// Moves a file, if it exists.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<(), FileError> {
        ignore_not_found(fs::rename(from, to)).map_err(|error| FileError::Move {
            from: from.to_owned(),
            to: to.to_owned(),
            error,
        })
    }

    /// Removes a file, if it exists.
    pub fn remove(&self, path: &Path) -> Result<(), FileError> {
        ignore_not_found(fs::remove_file(path))
            .map_err(|error| FileError::Remove { path: path.to_owned(), error })
    }

    /// Replaces a file in one step. The file keeps its permissions, and a link to it stays a link.
    pub fn replace(&self, path: &Path, text: &str) -> Result<(), FileError> {
        self.replace_after(path, text, || Ok(()))
    }

    /// Like [`replace`](Self::replace), but runs `step` once the new text is safe on the disk and
    /// before it takes the old text's place. If `step` fails, the file is not replaced.
    pub fn replace_after<E: From<FileError>>(
        &self,
        path: &Path,
        text: &str,
        step: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let draft = Draft::of(path);
        draft.write_durably(text)?;
        step().inspect_err(|_| draft.remove())?;
        Ok(draft.commit()?)
    }

    /// Replaces a file unless it already has this content. This does not wait for the disk, so it is
    /// only for files that can be made again, such as reports.
    pub(crate) fn refresh(&self, path: &Path, content: &impl AsRef<[u8]>) -> Result<(), FileError> {
        let (draft, content) = (Draft::of(path), content.as_ref());
        if fs::metadata(path).is_ok_and(|existing| existing.len() == content.len() as u64)
            && fs::read(path).is_ok_and(|existing| existing == content)
        {
            draft.remove();
            return Ok(());
        }
        draft.write(content)?;
        draft.commit()
    }
}

/// Opens the file to lock on systems that cannot lock a directory. It lies outside the user's tree.
fn open_lock_file(dir: &Path) -> io::Result<File> {
    let mut hasher = DefaultHasher::new();
    dir.canonicalize()?.hash(&mut hasher);
    let path = std::env::temp_dir().join(format!("opinfo-{:016x}.lock", hasher.finish()));
    File::options().create(true).append(true).read(true).open(path)
}

fn ignore_not_found(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
