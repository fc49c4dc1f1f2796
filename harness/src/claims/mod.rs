//! What a backend claims, and whether the measured cells agree with the claims.
//!
//! Each folder imports only the ones above it in this list:
//!
//! - [`record`] reads and writes `claims.record`, which lists the failing samples of known defects.
//! - [`model`] holds the claims, known entries, skips, constraints and workarounds as data.
//! - [`read`] builds that data from the code and from `claims.toml`.
//! - [`gate`] compares measured cells with the claims.
//! - [`bless`] rewrites `claims.toml` and the record so that they agree with measured cells.
//! - [`support`] derives `SUPPORT.md` from the claims.
//!
//! `docs/reference/claims.md` describes the files and the rules as users see them.

pub mod bless;
#[cfg(any(test, fuzzing))]
pub mod fixtures;
pub mod gate;
pub mod model;
pub mod read;
pub mod record;
pub mod support;
#[cfg(test)]
mod tests;
