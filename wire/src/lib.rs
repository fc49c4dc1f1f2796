//! The frames and messages of opinfo's worker protocol, which docs/reference/protocol.md specifies.
//!
//! The parent process sends a [`Request`](request::Request), and the worker answers it with a
//! [`Response`](response::Response). Each travels in one [frame], from a
//! [`Writer`](writer::Writer) to a [`Reader`](reader::Reader).
//!
//! This crate has no stable API. Every sample passes through it twice, so it is kept apart from the
//! harness: a Cargo profile can then optimize it without the harness, which takes far longer to
//! compile.

mod body;
pub mod error;
pub mod frame;
pub mod header;
pub mod reader;
pub mod request;
pub mod response;
pub mod writer;
