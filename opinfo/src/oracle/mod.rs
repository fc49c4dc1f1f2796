//! Numbers that know how far a correct kernel may be from them, and arrays of those.
//!
//! A reference is written once over [`Num`]. Running it under a [`Model`] gives every output
//! element its value, its own error bound and, on request, its gradient.
//!
//! The steps that every element takes are `inline(always)`: a number that is written to memory field
//! by field and read back whole stalls the processor for longer than the step takes.

mod array;
mod functions;
mod integer;
mod model;
mod num;
mod real;
mod reference;
mod sum;
mod tape;

pub(crate) use array::{Array, broadcast_shape, for_each_index, strided_positions, strides};
pub(crate) use model::{Emulation, Model};
pub(crate) use num::{Marks, Num};
pub(crate) use real::Real;
pub(crate) use reference::{Answer, Answers, Fault, Inputs, Positions, any_marked, catch, require};
pub(crate) use sum::{average, dot, mean, running_sums, sum};
pub(crate) use tape::gradients;
