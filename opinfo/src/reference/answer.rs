//! What a reference is given, and what the judge gets from it.

use std::ops::Deref;
use std::rc::Rc;

use super::array::Array;
use super::complex::Complex;
use super::marks::Marks;
use super::real::Real;
use crate::backend::conventions::Conventions;
use crate::call::{Attr, Operands};
use crate::tensor::DType;

/// The operands and attributes of a sample, and the backend's conventions.
pub(crate) struct Inputs {
    /// Of a complex operand, this is the real part.
    pub operands: Operands<Array>,
    /// The imaginary part of each complex operand.
    pub imaginary: Vec<(String, Array)>,
    pub conventions: Conventions,
    /// Whether the op computes in integers, so that scalars are integers too.
    pub integral: bool,
    /// The dtype or the block format of the op's codes.
    pub codes: DType,
    /// The dtype that the device quantizes activations to.
    pub activations: Option<DType>,
}

impl Inputs {
    /// An operand with its imaginary part, if it has one.
    pub fn complex(&self, name: &str) -> Complex {
        let imaginary =
            self.imaginary.iter().find(|part| part.0 == name).map(|part| part.1.clone());
        Complex { real: self[name].clone(), imaginary }
    }

    /// A float attribute.
    pub fn scalar(&self, name: &str) -> Array {
        if let Some(&Attr::Int(whole)) = self.find(name) {
            return Array::of_integers(&[], vec![whole.into()]);
        }
        let value = self.float(name);
        if self.integral { value.into() } else { Array::of_real(Real::constant(value)) }
    }
}

impl Deref for Inputs {
    type Target = Operands<Array>;

    fn deref(&self) -> &Self::Target {
        &self.operands
    }
}

/// One output of a reference, or one gradient.
#[derive(Clone)]
pub(crate) struct Answer {
    /// The right values; for indices, one right choice among ties.
    pub array: Array,
    pub positions: Option<Positions>,
    /// The output's dtype, where the reference and not the op's description decides it.
    pub dtype: Option<DType>,
    /// Whether its bounds are measured, so that further rounds can widen them.
    pub is_measured: bool,
    /// Whether it holds complex numbers, whose parts lie along one more axis.
    pub is_complex: bool,
}

impl Answer {
    /// The shape of the result, without the axis of the parts.
    pub fn shape(&self) -> &[usize] {
        &self.array.shape()[..self.array.rank() - usize::from(self.is_complex)]
    }
}

impl From<Array> for Answer {
    fn from(array: Array) -> Self {
        Self { array, positions: None, dtype: None, is_measured: false, is_complex: false }
    }
}

/// The answers of one run of a reference, which a cache may hold too.
pub(crate) type SharedAnswers = Rc<Vec<Answer>>;

pub(crate) fn any_marked(answers: &[Answer], marks: Marks) -> bool {
    let mut all = answers.iter().flat_map(|answer| answer.array.elements.marks());
    all.any(|present| present.intersects(marks))
}

/// Marks an output as indices into an operand. Where values tie, any index that points at an equal
/// value is right.
#[derive(Clone)]
pub(crate) struct Positions {
    /// What the indices point into, along `axis`.
    pub source: Array,
    pub axis: usize,
    /// Whether the indices of a row must all differ, as those of a sort do. If not, they are those
    /// of a scan such as `cummax`, and none may point past its own position.
    pub distinct: bool,
}
