//! Which cells run a large sample.
//!
//! A large sample costs as much as a hundred small ones, and most show a mistake in the counting of
//! blocks, which does not depend on the dtype. So every cell gets each dimension long once, and the
//! further long samples run only where they can show something new.

use super::pattern::Pattern;
use super::recipe::Fill;
use super::{Manner, Recipe};
use crate::call::{Family, Pass, Signature};
use crate::tensor::{Class, DType};

/// An axis above this length is *very long*.
pub(super) const VERY_LONG: usize = 5000;

/// The cells that a recipe is made for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Any,
    /// Nearly every kernel takes f32, and its bounds are narrow. So it gets the costliest samples.
    F32,
    /// The forward pass in f32. A user's own op gets these in the 16-bit floats too, since it may
    /// take no other.
    Costliest,
    /// The dtypes of models, in which kernels have the most special paths.
    Tuned,
    /// The forward pass in f16, whose range a count can pass.
    F16,
    /// It takes many results to show how 16 bits are rounded.
    HalfFloats,
    /// A sum in 8 bits stops growing after a few terms, so those gradients get shorter samples.
    MiniGradients,
    NoMiniGradients,
}

impl Recipe {
    /// Whether a cell runs the recipe. A user's own cases, and most that is derived from them, run in
    /// all. `is_main` says that the cell is in f32, or stands for f32 in an op that does not take it.
    pub fn runs_in(&self, pass: Pass, signature: &Signature, is_main: bool) -> bool {
        let dtype = signature.dtype;
        let is_mini_gradient = dtype.is_mini_float() && pass == Pass::Backward;
        let (is_forward, is_half) =
            (pass == Pass::Forward, matches!(dtype.class(), Class::HalfFloat(_)));
        match self.scope {
            _ if !self.suits(pass, dtype) => false,
            Scope::Costliest => is_forward && (is_main || is_half && self.case.is_from_user),
            Scope::F16 => is_forward && dtype == DType::F16,
            Scope::MiniGradients => is_mini_gradient,
            Scope::NoMiniGradients if is_mini_gradient => false,
            _ if self.case.is_from_user => true,
            Scope::F32 => is_main,
            Scope::Tuned => is_main || is_half || dtype == DType::I32,
            Scope::HalfFloats => is_half,
            _ => !self.case.is_large() || self.is_worth_its_size(pass, dtype),
        }
    }

    pub(super) fn is_for_any_cell(&self) -> bool {
        matches!(self.scope, Scope::Any | Scope::Tuned | Scope::NoMiniGradients)
    }

    /// Whether the recipe means anything in a cell, whatever it costs.
    pub(crate) fn suits(&self, pass: Pass, dtype: DType) -> bool {
        let is_forward_only = self.case.family == Family::Special
            || self.scalars.is_some()
            || self.layouts.iter().any(|layout| layout.is_copy());
        match self.fill {
            _ if self.manner == Manner::Periodic => dtype.is_float(),
            Fill::Cuts => pass == Pass::Forward && dtype.is_complex(),
            // The narrower floats get every value.
            Fill::Edges => pass == Pass::Forward && matches!(dtype.class(), Class::WideFloat(_)),
            _ => self.manner.suits(pass) && (pass == Pass::Forward || !is_forward_only),
        }
    }

    fn is_worth_its_size(&self, pass: Pass, dtype: DType) -> bool {
        let is_forward = pass == Pass::Forward;
        let mut lengths = self.case.operands.iter().flat_map(|slot| &slot.shape);
        let is_very_long = lengths.any(|&length| length > VERY_LONG);
        match self.fill {
            _ if !is_very_long => true,
            // In 8 bits, hardly any bound is narrow enough at this length.
            _ if dtype.is_mini_float() => false,
            // These show that a count or a sum passes the range of 16 bits, or drifts in 32.
            Fill::All(Pattern::Ones) => dtype != DType::BF16 && (is_forward || dtype != DType::F64),
            Fill::All(Pattern::Constant) => is_forward && matches!(dtype, DType::F16 | DType::F32),
            Fill::All(Pattern::Positive) => is_forward && dtype == DType::F16,
            // Only the narrow bounds of the wide floats show a small fault in a long gradient.
            _ => is_forward || matches!(dtype.class(), Class::WideFloat(_)),
        }
    }
}
