//! Keeps the start and the end of what a worker prints, however much that is.

/// This many bytes are kept of the start, and as many of the end.
const KEPT_LEN: usize = 4096;

/// The start and the end of a worker's output.
#[derive(Default)]
pub struct Printed {
    bytes: Vec<u8>,
    /// Whether bytes were dropped after the first [`KEPT_LEN`].
    has_gap: bool,
}

impl Printed {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() > 2 * KEPT_LEN {
            self.bytes.drain(KEPT_LEN..self.bytes.len() - KEPT_LEN);
            self.has_gap = true;
        }
    }

    /// Returns the text that was pushed since the last `take`.
    pub fn take(&mut self) -> String {
        if self.bytes.is_empty() {
            return String::new();
        }
        let Self { mut bytes, has_gap } = std::mem::take(self);
        if has_gap {
            bytes.splice(KEPT_LEN..KEPT_LEN, *b"\n[...]\n");
        }
        String::from_utf8_lossy(&bytes).split_inclusive('\n').map(without_run_details).collect()
    }
}

/// Removes the thread id or the address from a message of the Rust runtime. They differ from run to
/// run, and result files must not.
fn without_run_details(line: &str) -> String {
    if line.starts_with("thread '")
        && let Some((name, rest)) = line.split_once("' (")
        && let Some((id, event)) = rest.split_once(')')
        && id.bytes().all(|byte| byte.is_ascii_digit())
    {
        return format!("{name}'{event}");
    }
    if line.contains("misaligned pointer dereference")
        && let Some((start, address)) = line.rsplit_once(" but is 0x")
    {
        return format!("{start}{}", address.trim_start_matches(|c: char| c.is_ascii_hexdigit()));
    }
    line.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(text: &str, chunk: usize) -> String {
        let mut printed = Printed::default();
        text.as_bytes().chunks(chunk).for_each(|bytes| printed.push(bytes));
        printed.take()
    }

    #[test]
    fn what_is_kept_does_not_depend_on_how_it_arrives() {
        let text: String = (0..9000).map(|n| format!("{n} ")).collect();
        let expected = format!("{}\n[...]\n{}", &text[..KEPT_LEN], &text[text.len() - KEPT_LEN..]);
        for chunk in [1, 1000, 1 << 16] {
            assert_eq!(kept(&text, chunk), expected);
        }
    }

    #[test]
    fn ids_and_addresses_are_removed_only_from_messages_of_the_runtime() {
        let misaligned = "misaligned pointer dereference: address must be a multiple of 0x4";
        assert_eq!(kept(&format!("{misaligned} but is 0x7ffc01\n"), 9), format!("{misaligned}\n"));
        assert_eq!(kept("thread 'main' (812) panicked at", 9), "thread 'main' panicked at");
        assert_eq!(kept("thread 'a' (busy) 0x7ffc01 (3)", 9), "thread 'a' (busy) 0x7ffc01 (3)");
    }
}
