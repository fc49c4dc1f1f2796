//! burn's dtype claims, checked by opinfo.
//!
//! Each binding is the call that a user of burn would make. None repairs the library or builds an
//! op that it lacks.

mod backend;
mod data;
mod device;
mod erased;
#[path = "../../locked.rs"]
mod locked;
mod ops;
mod refusal;
mod value;

pub use backend::Burn;
