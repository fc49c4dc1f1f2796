//! ggml's dtype claims, checked by opinfo.
//!
//! Each binding builds the node that a user of ggml would, and has the CPU backend compute it. None
//! repairs the library or builds an op that it lacks.

mod backend;
mod bindings;
mod library;
mod node;

pub use backend::Ggml;
pub use library::library_path;
