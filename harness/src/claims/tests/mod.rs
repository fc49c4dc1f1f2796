//! Tests that use several folders of `claims` together, on cells that no kernel produced.

mod blessing;
mod cover;
mod unsteady;
