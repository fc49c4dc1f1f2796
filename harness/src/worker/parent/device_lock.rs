//! The file lock that keeps two runs on one machine from using an exclusive device at the same
//! time.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::error::StartError;
use crate::config::Console;
use crate::worker::os;

/// The lock on one device. It is held until it is dropped.
pub struct DeviceLock(File);

impl DeviceLock {
    /// Takes the lock, waiting for as long as another run holds it.
    pub fn acquire(device: &str) -> Result<Self, StartError> {
        let path = std::env::temp_dir().join(file_name(device));
        Self::acquire_at(&path, device).map_err(|error| StartError::Lock {
            device: device.to_owned(),
            path,
            error,
        })
    }

    fn acquire_at(path: &Path, device: &str) -> io::Result<Self> {
        let file = open_or_create(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                Console::Stderr
                    .print(&format!("waiting for device {device:?}, which another run is using"));
                file.lock()?;
            }
            Err(TryLockError::Error(error)) => return Err(error),
        }
        Ok(Self(file))
    }

    pub fn file(&self) -> &File {
        &self.0
    }
}

impl Drop for DeviceLock {
    fn drop(&mut self) {
        // Closing the file is not enough, because a daemon that a kernel started may have inherited
        // it.
        let _ = self.0.unlock();
    }
}

/// An existing file is opened only for reading. That is enough for a lock, and works on a file that
/// another user created.
fn open_or_create(path: &Path) -> io::Result<File> {
    match File::create_new(path) {
        Ok(file) => os::make_readable_by_all(&file).map(|()| file),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => File::open(path),
        Err(error) => Err(error),
    }
}

fn file_name(device: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => char::from(byte).to_string(),
        _ => format!("%{byte:02x}"),
    };
    format!("opinfo-device-{}.lock", device.bytes().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_device_name_cannot_leave_the_folder() {
        assert_eq!(super::file_name("../cuda:0"), "opinfo-device-%2e%2e%2fcuda%3a0.lock");
    }
}
