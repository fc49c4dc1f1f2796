//! Tests `opinfo check-model` on models and results that the tests write themselves.
//!
//! `models/check/tests` compares the command with real results, real models and a real runtime.

mod backend;
mod bad_input;
mod cells;
mod command;
mod constant_range;
mod constraints;
mod conversion;
mod fixtures;
mod graph;
mod limits;
mod mismatches;
mod operator_sets;
mod subgraphs;
