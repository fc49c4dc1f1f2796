//! Includes the pages of the manual that have Rust examples, so that each example is a doctest.
//!
//! The tutorial is not among them, because its examples are files of a crate of their own.
//! `cli/tests/tutorial` builds that crate.

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("../docs/guide/backends.md")]
mod backends {}

#[doc = include_str!("../docs/guide/constraints.md")]
mod constraints {}

#[doc = include_str!("../docs/guide/conventions.md")]
mod conventions {}

#[doc = include_str!("../docs/guide/formulas.md")]
mod formulas {}

#[doc = include_str!("../docs/guide/ops.md")]
mod ops {}

#[doc = include_str!("../docs/guide/quantized.md")]
mod quantized {}

#[doc = include_str!("../docs/guide/signatures.md")]
mod signatures {}

#[doc = include_str!("../docs/guide/workarounds.md")]
mod workarounds {}

#[doc = include_str!("../docs/reference/workers.md")]
mod workers {}
