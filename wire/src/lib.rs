//! The frames and messages of opinfo's worker protocol. It has no stable API.
//!
//! Every sample passes through this code twice. It is a crate of its own so that a profile can
//! optimize it without the harness, which takes far longer to compile.

#![expect(missing_docs, reason = "the manual's page on the protocol explains every message")]

pub mod answer;
pub mod frame;
pub mod message;
pub mod request;
