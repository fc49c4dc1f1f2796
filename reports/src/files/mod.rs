//! Reading and replacing files, so that neither a kill nor a second run leaves one half written.

pub(crate) mod names;

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

/// The most bytes of a file that people edit or commit.
const LARGEST_TEXT: u64 = 16 << 20;

/// The bytes of a file or a pipe, unless there are more than `most`.
pub(crate) fn read_at_most(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let (stated, mut bytes) = (file.metadata()?.len(), Vec::new());
    if stated <= most {
        bytes.try_reserve_exact(stated as usize)?;
        file.take(most + 1).read_to_end(&mut bytes)?;
    }
    match stated.max(bytes.len() as u64) > most {
        true => Err(io::Error::other(format!("it is above the limit of {} MiB", most >> 20))),
        false => Ok(bytes),
    }
}

/// The text of a file that may be replaced later, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, String> {
    // Asked before opening, which would wait on a pipe.
    let bytes = fs::metadata(path).and_then(|metadata| match metadata.is_file() {
        true => read_at_most(path, LARGEST_TEXT),
        false => Err(not_regular()),
    });
    let bytes = match bytes {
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

/// A file's text without what depends on the editor and the checkout.
pub fn with_plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// Gives a text the byte-order mark and the line ends of the one that it replaces.
pub fn saved_like(original: &str, text: &str) -> String {
    let mark = if original.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let mostly_crlf = 2 * original.matches("\r\n").count() > original.matches('\n').count();
    format!("{mark}{}", if mostly_crlf { text.replace('\n', "\r\n") } else { text.to_owned() })
}

/// Creates a directory and those above it.
pub fn create_dir(dir: &Path) -> Result<(), String> {
    fs::create_dir_all(dir)
        .map_err(|error| format!("cannot create the directory {}: {error}", dir.display()))
}

/// The sole right, among runs, to replace the files of a directory.
pub struct DirLock {
    dir: PathBuf,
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
        Ok(Self { dir: dir.to_owned(), _held: held })
    }

    /// That of the directory in which a file really lies, so that all links to it share one lock.
    pub fn around(file: &Path) -> Result<Self, String> {
        let target = target(file);
        let parent = target.parent().filter(|dir| !dir.as_os_str().is_empty());
        Self::take(parent.unwrap_or(Path::new(".")))
    }

    /// The directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Gives a file the first free name of `NAME.1.orig`, `NAME.2.orig` and so on.
    pub fn set_aside(&self, path: &Path) -> Result<PathBuf, String> {
        let mut names = (1..).map(|number| path.with_added_extension(format!("{number}.orig")));
        let free = names.find(|name| !name.exists()).unwrap_or_default();
        self.rename(path, &free).map(|()| free)
    }

    /// Moves a file, if it is there.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<(), String> {
        if_present(fs::rename(from, to))
            .map_err(|error| format!("cannot move {} to {}: {error}", from.display(), to.display()))
    }

    /// Removes a file, if it is there.
    pub fn remove(&self, path: &Path) -> Result<(), String> {
        if_present(fs::remove_file(path))
            .map_err(|error| format!("cannot remove {}: {error}", path.display()))
    }

    /// Replaces a file in one step. It keeps its permissions, and a link to it stays a link.
    pub fn replace(&self, path: &Path, text: &str) -> Result<(), String> {
        self.replace_after(path, text, || Ok(()))
    }

    /// The same, with a step that is taken only once the new text is safe on the disk.
    pub fn replace_after(
        &self,
        path: &Path,
        text: &str,
        step: impl FnOnce() -> Result<(), String>,
    ) -> Result<(), String> {
        let draft = Draft::of(path);
        draft.write(text)?.sync_all().map_err(|error| draft.discard(error))?;
        step().inspect_err(|_| draft.clear())?;
        draft.commit()
    }

    /// Replaces a file that can be made again, so it neither waits for the disk nor touches one
    /// that is up to date.
    pub(crate) fn refresh(&self, path: &Path, text: &str) -> Result<(), String> {
        let draft = Draft::of(path);
        let could_be = |present: fs::Metadata| present.len() == text.len() as u64;
        if fs::metadata(path).is_ok_and(could_be)
            && fs::read(path).is_ok_and(|present| present == text.as_bytes())
        {
            draft.clear();
            return Ok(());
        }
        draft.write(text)?;
        draft.commit()
    }
}

/// The next text of a file, beside it.
struct Draft<'a> {
    /// The file, as the user knows it.
    named: &'a Path,
    target: PathBuf,
    path: PathBuf,
}

impl<'a> Draft<'a> {
    fn of(named: &'a Path) -> Self {
        let target = target(named);
        // The name is fixed so that the next write clears away what a killed one left.
        Self { named, path: target.with_added_extension("opinfo-draft"), target }
    }

    fn write(&self, text: &str) -> Result<File, String> {
        let written = || {
            let permissions = match fs::metadata(&self.target) {
                Ok(present) if !present.is_file() => return Err(not_regular()),
                Ok(present) if present.permissions().readonly() => {
                    return Err(io::Error::other("the file is read-only"));
                }
                present => present.ok().map(|present| present.permissions()),
            };
            self.clear();
            let mut file = File::create_new(&self.path)?;
            permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
            file.write_all(text.as_bytes()).map(|()| file)
        };
        written().map_err(|error| self.discard(error))
    }

    fn commit(&self) -> Result<(), String> {
        fs::rename(&self.path, &self.target).map_err(|error| self.discard(error))
    }

    fn discard(&self, error: io::Error) -> String {
        self.clear();
        format!("cannot write {}: {error}", self.named.display())
    }

    fn clear(&self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The file that a path leads to through links, whether it exists yet or not.
fn target(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MOST_LINKS).last().unwrap_or_default()
}

fn not_regular() -> io::Error {
    io::Error::other("it is not a regular file")
}

fn if_present(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
