//! `round-trip COUNT` sends a small message to a child process and waits for its echo, COUNT times.

use std::env;
use std::io::{self, ErrorKind, Read, Write};
use std::process::{Command, Stdio};

/// A message of about the size of a `basic` call. Its only newline is the last byte, so that
/// line-buffered stdout sends it in one write.
const MESSAGE: [u8; 512] = {
    let mut message = [b'.'; 512];
    message[511] = b'\n';
    message
};

fn main() -> io::Result<()> {
    match env::args().nth(1) {
        Some(count) => send(count.parse().map_err(io::Error::other)?),
        None => echo(),
    }
}

fn send(count: usize) -> io::Result<()> {
    let (from_parent, mut to_child) = io::pipe()?;
    let mut command = Command::new(env::current_exe()?);
    let mut child = command.stdin(from_parent).stdout(Stdio::piped()).spawn()?;
    let mut from_child = child.stdout.take().expect("it is piped");
    let mut echoed = MESSAGE;
    for _ in 0..count {
        to_child.write_all(&MESSAGE)?;
        from_child.read_exact(&mut echoed)?;
    }
    drop(to_child);
    child.wait().map(drop)
}

fn echo() -> io::Result<()> {
    let (mut input, mut output, mut message) = (io::stdin().lock(), io::stdout().lock(), MESSAGE);
    loop {
        match input.read_exact(&mut message) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            read => read.and_then(|()| output.write_all(&message))?,
        }
    }
}
