//! candle's dtype claims, checked by opinfo.
//!
//! Each binding is the call that a user of candle would make. None repairs the library or builds
//! an op that it lacks.

mod backend;
mod element;
#[path = "../../locked.rs"]
mod locked;
mod ops;

pub use backend::Candle;
