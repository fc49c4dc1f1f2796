//! Prints what a subcommand has to say.

use std::io::{self, ErrorKind, Write};

use crate::error::Error;

pub fn print(text: &str) -> Result<(), Error> {
    match io::stdout().write_all(text.as_bytes()) {
        // A reader such as `head` closes the pipe once it has seen enough, which is no error.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(Error::Print),
    }
}
