//! The parts of an op whose dtype can differ from that of its data.

use crate::backend::conventions::Promotion;
use crate::call::Signature;
use crate::tensor::DType;

/// Operands that share a dtype, such as the weight, bias and statistics of a norm.
#[derive(Debug, Clone)]
pub(crate) struct Role {
    pub name: String,
    pub kind: RoleKind,
    pub operands: Vec<String>,
    /// Whether a pair of data dtype and role dtype occurs in practice, and so gets a cell.
    pub pairs: Pairs,
}

pub(crate) type Pairs = fn(DType, DType) -> bool;

/// The role whose dtype the kernel also gets as an attribute, since it is that of the result.
pub(crate) const TO: &str = "to";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum RoleKind {
    /// Weights or parameters, which may be of another float dtype.
    Floats,
    /// The second operand of a binary op, which promotion applies to.
    Promoted,
    Index,
    Mask,
    /// The dtype that a cast gives.
    Target,
    /// The operand `out`, which may be of another float dtype than the result.
    Destination,
    /// The dtype or the block format of a quantized tensor's codes.
    Codes,
    /// Another dtype that a quantized op can vary.
    Other,
}

impl RoleKind {
    /// Whether an op with such a role has no signature without it.
    pub fn is_required(self) -> bool {
        matches!(self, Self::Target | Self::Codes)
    }

    /// The pairs of a role that lists none of its own. An extra dtype pairs with a few others only,
    /// so that each new dtype adds the same number of cells.
    pub(super) fn usual_pairs(self) -> Pairs {
        fn float(dtype: DType) -> bool {
            DType::FLOATS.contains(&dtype)
        }
        fn whole(dtype: DType) -> bool {
            dtype == DType::Bool || DType::INTS.contains(&dtype)
        }
        match self {
            Self::Promoted => |data, role| {
                let promotes = |dtype: DType| float(dtype) || whole(dtype);
                let wide = |dtype: DType| matches!(dtype.part(), DType::F32 | DType::F64);
                data != role && (promotes(data) && promotes(role) || wide(data) && wide(role))
            },
            Self::Index => |data, role| !data.is_extra() && DType::INTS.contains(&role),
            Self::Mask => |data, role| !data.is_extra() && whole(role),
            Self::Target => |data, role| {
                let is_partner = |extra: DType, other: DType| match other {
                    _ if extra.blocks().is_some() => false,
                    DType::F32 => true,
                    DType::F16 | DType::BF16 => extra.is_float(),
                    _ => extra.is_integer() && matches!(other, DType::I8 | DType::I32),
                };
                !data.is_extra() && !role.is_extra()
                    || is_partner(data, role)
                    || is_partner(role, data)
            },
            _ => |data, role| data != role && float(data) && float(role),
        }
    }
}

/// The plain signatures, and those in which one role varies. `takes` says which data the op takes.
pub(crate) fn signatures(roles: &[Role], takes: fn(DType) -> bool) -> Vec<Signature> {
    let is_required = roles.iter().any(|role| role.kind.is_required());
    let mut signatures = Vec::new();
    for &dtype in DType::KNOWN.iter().filter(|&&dtype| takes(dtype)) {
        // A dtype of scales has no zero and no sign, so nothing is computed in it.
        if !is_required && !dtype.format().is_some_and(|format| format.is_scale()) {
            signatures.push(Signature::plain(dtype));
        }
        for role in roles.iter().filter(|role| role.kind.is_required() == is_required) {
            let others = DType::KNOWN.iter().filter(|&&other| (role.pairs)(dtype, other));
            signatures.extend(others.map(|&other| Signature::plain(dtype).with(&role.name, other)));
        }
    }
    signatures.sort();
    signatures
}

/// The dtype that a rule gives two different dtypes, if it gives any.
pub(crate) fn promote(rule: Promotion, a: DType, b: DType) -> Option<DType> {
    let holds = |wide: DType, narrow: DType| {
        wide.part().is_float() == narrow.part().is_float() && wide.holds_all_of(narrow)
    };
    let is_complex = a.is_complex() || b.is_complex();
    let of_kind = DType::ALL.iter().copied().filter(|dtype| dtype.is_complex() == is_complex);
    let holding_both = of_kind.filter(|&wide| holds(wide, a) && holds(wide, b));
    let smallest = holding_both.min_by_key(|&dtype| (dtype.size(), dtype.is_signed()));
    let in_standard = |dtype| !matches!(dtype, DType::Bool | DType::F16 | DType::BF16);
    match rule {
        Promotion::None => None,
        Promotion::First => Some(a),
        Promotion::PyTorch | Promotion::Jax if !is_complex && a.is_float() != b.is_float() => {
            Some(if a.is_float() { a } else { b })
        }
        Promotion::PyTorch => smallest,
        Promotion::Jax => smallest.or(Some(DType::F64)),
        // NumPy itself has no bf16.
        Promotion::NumPy if a == DType::BF16 || b == DType::BF16 => None,
        Promotion::NumPy if !is_complex && a.is_float() != b.is_float() => {
            let holds_both = |wide: &DType| wide.holds_all_of(a) && wide.holds_all_of(b);
            [DType::F16, DType::F32].into_iter().find(holds_both).or(Some(DType::F64))
        }
        Promotion::NumPy => smallest.or(Some(DType::F64)),
        Promotion::ArrayApi => smallest.filter(|_| in_standard(a) && in_standard(b)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use DType::*;

    #[test]
    fn promotion_follows_each_rule() {
        let cases = [
            (F16, BF16, Some(F32), None),
            (U8, I8, Some(I16), Some(I16)),
            (U8, U32, Some(U32), Some(U32)),
            (I64, F16, Some(F16), None),
            (Bool, I8, Some(I8), None),
            (F32, F64, Some(F64), Some(F64)),
            (U64, I8, None, None),
            (F32, C64, Some(C64), Some(C64)),
            (C64, F64, Some(C128), Some(C128)),
        ];
        for (a, b, pytorch, array_api) in cases {
            assert_eq!(promote(Promotion::PyTorch, a, b), pytorch, "{a} {b}");
            assert_eq!(promote(Promotion::ArrayApi, b, a), array_api, "{a} {b}");
        }
        for (a, b, numpy, jax) in
            [(I8, F16, F16, F16), (I16, F16, F32, F16), (I32, F32, F64, F32), (U64, I8, F64, F64)]
        {
            let promoted = [Promotion::NumPy, Promotion::Jax].map(|rule| promote(rule, a, b));
            assert_eq!(promoted, [Some(numpy), Some(jax)], "{a} {b}");
        }
    }
}
