//! Which cells run a large sample.
//!
//! A large sample costs as much as a hundred small ones, and most show a mistake in the counting of
//! blocks, which does not depend on the dtype. So every cell gets each dimension long once, and the
//! further long samples run only where they can show something new.

use super::Recipe;
use super::pattern::Pattern;
use super::recipe::Fill;
use crate::call::{Pass, Signature};
use crate::tensor::{Class, DType};

/// An axis above this length is *very long*.
pub(super) const VERY_LONG: usize = 5000;

/// The cells that a recipe is made for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Any,
    /// Nearly every kernel takes f32, and its bounds are narrow. So it gets the costliest samples.
    F32,
    /// It takes many results to show how 16 bits are rounded.
    HalfFloats,
    /// A sum in 8 bits stops growing after a few terms, so those gradients get shorter samples.
    MiniGradients,
    NoMiniGradients,
}

impl Recipe {
    /// Whether a cell runs the recipe. A user's own cases, and what is derived from them, run in all.
    pub fn runs_in(&self, pass: Pass, signature: &Signature) -> bool {
        let dtype = signature.dtype;
        let is_mini_gradient = dtype.is_mini_float() && pass == Pass::Backward;
        match self.scope {
            Scope::MiniGradients => is_mini_gradient,
            Scope::NoMiniGradients if is_mini_gradient => false,
            _ if self.case.is_from_user => true,
            Scope::F32 => dtype == DType::F32,
            Scope::HalfFloats => matches!(dtype.class(), Class::HalfFloat(_)),
            _ => !self.case.is_large() || self.is_worth_its_size(pass, dtype),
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
            Fill::All(Pattern::Ones) => dtype != DType::BF16,
            Fill::All(Pattern::Constant) => is_forward && matches!(dtype, DType::F16 | DType::F32),
            Fill::All(Pattern::Positive) => is_forward && dtype == DType::F16,
            // Only the narrow bounds of the wide floats show a small fault in a long gradient.
            _ => is_forward || matches!(dtype.class(), Class::WideFloat(_)),
        }
    }
}
