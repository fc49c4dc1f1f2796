//! Asks a worker for the values of an operand whose structure only the worker knows.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Case, Lengths, Rng};
use crate::call::Attrs;
use crate::reference::EvalError;
use crate::tensor::{DType, Tensor};

pub(crate) type AskToDraw =
    Arc<dyn Fn(Draw, &Attrs) -> Result<Vec<Tensor>, EvalError> + Send + Sync>;

/// What a worker needs to know, besides the attributes, to draw one operand.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    operand: String,
    shape: Vec<usize>,
    /// The length of each dimension of the op.
    lengths: BTreeMap<String, usize>,
    seed: u32,
}

impl Case {
    /// The values that the worker draws for the operand at this index, in `dtype`.
    pub(crate) fn drawn(
        &self,
        index: usize,
        dtype: DType,
        rng: &mut Rng,
    ) -> Result<Tensor, EvalError> {
        let (slot, shapes, interface) = (&self.operands[index], self.shapes(), &self.interface);
        let lengths = Lengths::bind(interface, &shapes, &self.attrs).map_err(EvalError::Invalid)?;
        let names = interface.dimensions.iter().map(|dimension| &dimension.name);
        let (operand, shape) = (&slot.operand.name, &slot.shape);
        let draw = Draw {
            operand: operand.clone(),
            shape: shape.clone(),
            lengths: names.map(|name| (name.clone(), lengths.of(name))).collect(),
            seed: rng.below(1 << 31) as u32,
        };
        let tensors =
            interface.draw.as_ref().map_or(Ok(Vec::new()), |ask| ask(draw, &self.attrs))?;
        match &tensors[..] {
            [tensor] if tensor.shape() == shape => {
                Ok(Tensor::from_scalars(dtype, shape, tensor.scalars()))
            }
            _ => Err(EvalError::Panicked(format!(
                "{operand} must be drawn as one tensor of shape {shape:?}"
            ))),
        }
    }
}
