//! Arrays whose elements know how far a correct kernel may be from them.
//!
//! A *reference* computes an op's right answer. It is written once, over [`Array`]. Running it
//! under a [`Model`] of the kernel's precision gives every output element its value, its worst-case
//! error, its typical error and, on request, its gradient.
//!
//! | primitive | files |
//! |---|---|
//! | elementwise | `arithmetic.rs`, `functions.rs`, `choice.rs` and `alternatives.rs`, through the loop in `elementwise.rs` |
//! | reduce | `reduce.rs`, with the bound of a sum in `sum.rs` |
//! | scan | `scan.rs` |
//! | contract | `contract.rs` and `bulk_product.rs` |
//! | gather and view | `moves.rs` |
//! | special functions | `special.rs` |
//! | complex numbers | `complex.rs`, with the functions of `analytic.rs` |
//! | steps in plain code, with a bound on the whole | `fourier.rs`, `running_logs.rs` and `matrix.rs`, with `factors.rs` and `point.rs` |
//!
//! Each primitive states its own gradient rule, and `gradient.rs` applies the rules in turn. Nearly
//! all elements take the short formulas of `ordinary.rs`. Those that are not finite, or are near
//! overflow, take the general ones of `real.rs`.

mod alternatives;
mod analytic;
mod answer;
mod arithmetic;
mod array;
mod bulk_product;
mod choice;
mod complex;
mod contract;
mod elements;
mod elementwise;
mod factors;
mod fourier;
mod functions;
mod gradient;
mod integer;
mod marks;
mod matrix;
mod model;
mod moves;
mod narrow;
mod noise;
mod number;
mod ordinary;
mod point;
mod quantization;
mod real;
mod reduce;
mod rejection;
mod remote;
mod running_logs;
mod scan;
mod series;
mod softmax;
mod special;
mod sum;

pub(crate) use answer::{Answer, Inputs, Positions, SharedAnswers, any_marked};
pub use array::Array;
pub(crate) use complex::Complex;
pub(crate) use elements::{Elements, Reals};
pub(crate) use factors::Svd;
pub(crate) use gradient::gradients;
pub(crate) use integer::{Integer, wrap};
pub(crate) use marks::Marks;
pub(crate) use matrix::{Bounded, Matrix};
pub(crate) use model::{Emulation, Model};
pub(crate) use moves::ABSENT;
pub(crate) use narrow::{count_sum, longest_sum_in};
pub use noise::Noise;
pub(crate) use number::Number;
pub(crate) use point::Point;
pub(crate) use real::Real;
pub use rejection::EvalError;
pub(crate) use rejection::{catch, reject, require};
pub use remote::FormulaSettings;
