//! Measures the cells of one trial on the workers of a device.
//!
//! `opinfo_core`'s `OpProber` makes the samples of a cell and judges the results. This folder adds
//! what depends on real workers. A kernel can damage its worker's memory and still return, so a
//! cell that fails is probed again on a fresh worker (`retry`). If it passes there, the earlier
//! cell that did the damage is searched for (`damage`).

mod cell;
mod confirm;
mod damage;
mod expected;
mod first_error;
mod guard;
mod probers;
mod proposals;
mod retry;
mod trial;

pub use first_error::FirstError;
pub use probers::ProberFactory;
pub use trial::{Measurement, Measurer};
