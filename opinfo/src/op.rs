//! An op apart from any library: its operands, cases and reference.

use std::sync::Arc;

use crate::samples::{Operand, Samples};
use crate::{Attrs, DType, Family, Operands, Pass, Signature, Tensor};

pub(crate) type Cases = Arc<dyn Fn(&mut Samples<'_>) + Send + Sync>;
pub(crate) type PlainReference = Arc<dyn Fn(&Operands<Tensor>) -> Vec<Tensor> + Send + Sync>;

/// The definition of an op.
#[derive(Clone)]
pub struct Op {
    /// Its name, without a variant.
    pub name: String,
    /// The heading that reports list it under: `unary`, `reduction`, or `own` for a user's op.
    pub group: &'static str,
    pub(crate) operands: Vec<Operand>,
    pub(crate) attrs: Attrs,
    pub(crate) cases: Cases,
    pub(crate) derived: Vec<Family>,
    pub(crate) reference: Option<PlainReference>,
}

impl Op {
    pub(crate) fn new(name: &str, group: &'static str) -> Self {
        Self {
            name: name.into(),
            group,
            operands: vec![],
            attrs: Attrs::default(),
            cases: Arc::new(|_| {}),
            derived: vec![],
            reference: None,
        }
    }

    /// Every signature that is probed in this pass, in order. For `cast` none is plain.
    pub fn signatures(&self, pass: Pass) -> Vec<Signature> {
        let plain = DType::ALL.iter().copied().map(Signature::plain);
        plain.filter(|s| pass == Pass::Forward || s.dtype.is_float()).collect()
    }
}
