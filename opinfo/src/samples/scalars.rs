//! Scalar attributes at the limits of a dtype, or of a kind that it does not hold.

use super::Recipe;
use super::pattern::Pattern;
use super::recipe::Fill;
use crate::call::{Attr, Family};
use crate::op::{Case, Op};
use crate::tensor::DType;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Extreme {
    Greatest,
    Least,
    Zero,
    /// With this or with zero, a kernel may take a short cut and return its operand.
    One,
    /// The least normal float.
    Tiny,
    /// 2^53 + 1, the first integer that `f64` does not hold.
    PastF64,
    /// One half, in an integer cell. No answer is right, but the kernel must survive it.
    Fraction,
}

impl Extreme {
    /// The attribute in a cell of this dtype, if the dtype has such a value.
    pub fn in_dtype(self, dtype: DType) -> Option<Attr> {
        if let Some(format) = dtype.format() {
            return Some(Attr::Float(match self {
                Self::Greatest => format.max,
                Self::Least => -format.max,
                Self::Zero => 0.0,
                Self::One => 1.0,
                Self::Tiny => format.min_normal,
                Self::PastF64 | Self::Fraction => return None,
            }));
        }
        let (least, greatest) = dtype.is_integer().then(|| dtype.exact_integers())?;
        let whole = match self {
            Self::Greatest => greatest.min(i64::MAX.into()),
            Self::Least if least < 0 => least,
            Self::Zero => 0,
            Self::One => 1,
            Self::PastF64 if dtype.bits() == 64 => (1 << 53) + 1,
            Self::Fraction => return Some(Attr::Float(0.5)),
            _ => return None,
        };
        Some(if whole.abs() > 1 << 53 {
            Attr::Int(whole as i64)
        } else {
            Attr::Float(whole as f64)
        })
    }
}

/// The case with the op's free scalars at each extreme, and with each float attribute a fraction.
pub(super) fn scalars(op: &Op, case: &Case) -> Vec<Recipe> {
    let recipe = |suffix: String, names: Vec<String>, extreme| {
        let name = format!("{}-{suffix}", case.name);
        let recipe = Recipe::new(case, Family::Range, name, Fill::All(Pattern::Ordinary));
        Recipe { scalars: Some((names, extreme)), ..recipe }
    };
    let extremes = [
        ("greatest", Extreme::Greatest),
        ("least", Extreme::Least),
        ("zero", Extreme::Zero),
        ("one", Extreme::One),
        ("tiny", Extreme::Tiny),
        ("past-f64", Extreme::PastF64),
    ];
    let free = Vec::from_iter(op.any_scalars.iter().map(|&name| name.to_owned()));
    let extremes = extremes.into_iter().filter(|_| !free.is_empty());
    let extremes =
        extremes.map(|(name, extreme)| recipe(format!("scalar-{name}"), free.clone(), extreme));
    let floats = case.attrs.iter().filter(|attr| matches!(attr.1, Attr::Float(_)));
    let fractions = floats.map(|(name, _)| {
        recipe(format!("{name}-fraction"), vec![name.to_owned()], Extreme::Fraction)
    });
    extremes.chain(fractions).collect()
}
