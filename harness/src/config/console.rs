//! Prints opinfo's own lines.

use std::io::{self, Write};

use super::progress::Progress;

/// The stream that opinfo's own lines go to.
#[derive(Clone, Copy)]
pub enum Console {
    Stdout,
    Stderr,
}

impl Console {
    /// Prints a line. Unlike `println!`, this does not panic when a reader such as `head` has gone.
    pub fn print(self, text: &str) {
        Progress::make_way_for(|| {
            let _ = match self {
                Self::Stdout => writeln!(io::stdout(), "{text}"),
                Self::Stderr => writeln!(io::stderr(), "{text}"),
            };
        });
    }
}
