//! The workers, gate and test runner behind the opinfo crate.

pub mod worker;
