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
const VERY_LONG: usize = 5000;

/// What is new in a recipe, beside the earlier ones of its family.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Novelty {
    /// No earlier recipe makes the same dimension about as long.
    Dimension,
    /// An earlier one does so in another case.
    Case,
    /// An earlier one differs only by a few elements in length.
    Length,
}

impl Recipe {
    /// Whether a cell runs the recipe. A user's own cases, and what is derived from them, run in all.
    pub fn runs_in(&self, pass: Pass, signature: &Signature) -> bool {
        let (dtype, is_forward) = (signature.dtype, pass == Pass::Forward);
        let mut lengths = self.case.operands.iter().flat_map(|slot| &slot.shape);
        match self.fill {
            _ if self.case.is_from_user || !self.case.is_large() => true,
            // f32 is the dtype that nearly every kernel takes, and its bounds are narrow.
            _ if self.novelty == Novelty::Length => dtype == DType::F32,
            // Another case may have more results, and it takes many to show how 16 bits are rounded.
            _ if self.novelty == Novelty::Case => {
                dtype == DType::F32 || matches!(dtype.class(), Class::HalfFloat(_))
            }
            _ if lengths.all(|&length| length <= VERY_LONG) => true,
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
