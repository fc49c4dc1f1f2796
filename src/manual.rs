//! The pages of the manual that have Rust examples, so that each is compiled and run as a doctest.

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("../docs/backends.md")]
mod backends {}

#[doc = include_str!("../docs/constraints.md")]
mod constraints {}

#[doc = include_str!("../docs/ops.md")]
mod ops {}

#[doc = include_str!("../docs/signatures.md")]
mod signatures {}

#[doc = include_str!("../docs/workarounds.md")]
mod workarounds {}

#[doc = include_str!("../docs/workers.md")]
mod workers {}
