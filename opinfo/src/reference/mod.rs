//! Numbers that know how far a correct kernel may be from them, and arrays of those.
//!
//! A *reference* computes an op's right answer. It is written once, over [`Num`]. Running it under
//! a [`Model`] of the kernel's precision gives every output element its value, its own error bound
//! and, on request, its gradient.

mod answer;
mod array;
mod functions;
mod integer;
mod marks;
mod model;
mod narrow;
mod num;
mod packed;
mod real;
mod sum;
mod tape;

pub use answer::EvalError;
pub(crate) use answer::{
    Answer, Answers, Inputs, Positions, SharedAnswers, any_marked, catch, require,
};
pub(crate) use array::{Array, broadcast_shape};
pub(crate) use integer::wrap;
pub(crate) use marks::Marks;
pub(crate) use model::{Emulation, Model};
pub(crate) use packed::{Num, NumKind};
pub(crate) use real::Real;
pub(crate) use sum::{average, dot, mean, running_sums, sum};
pub(crate) use tape::gradients;
