//! The lock on an exclusive device, shared by every run on the machine.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::os;

/// Held until dropped.
pub struct DeviceLock(File);

impl DeviceLock {
    /// Waits for as long as another run holds the device.
    pub fn acquire(device: &str) -> Result<Self, String> {
        let path = std::env::temp_dir().join(file_name(device));
        let file = open(&path).and_then(|file| {
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    crate::config::flags::say_on_stderr(&format!(
                        "waiting for device {device:?}, which another run is using"
                    ));
                    file.lock()?;
                }
                Err(TryLockError::Error(error)) => return Err(error),
            }
            Ok(file)
        });
        file.map(Self)
            .map_err(|error| format!("cannot lock device {device:?} at {path:?}: {error}"))
    }

    pub fn file(&self) -> &File {
        &self.0
    }
}

impl Drop for DeviceLock {
    fn drop(&mut self) {
        // Closing is not enough: a daemon that a kernel started may have inherited the file.
        let _ = self.0.unlock();
    }
}

/// Reading is enough for a lock, and is all that another user's file in a shared folder allows.
fn open(path: &Path) -> io::Result<File> {
    match File::create_new(path) {
        Ok(file) => os::let_all_read(&file).map(|()| file),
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
