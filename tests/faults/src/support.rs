//! What the faulty kernels and the faulty starts share.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

/// Hangs for longer than any test waits. It does end, in case a test fails to kill this process.
pub fn stall() -> ! {
    std::thread::sleep(Duration::from_secs(600));
    std::process::exit(1)
}

/// Tells the test the id of a process, by appending it to the file `name` in `$PID_FOLDER`.
pub fn report_pid(name: &str, pid: u32) {
    if let Some(folder) = std::env::var_os("PID_FOLDER") {
        let path = Path::new(&folder).join(name);
        let mut file = File::options().create(true).append(true).open(path).unwrap();
        file.write_all(format!("{pid}\n").as_bytes()).unwrap();
    }
}
