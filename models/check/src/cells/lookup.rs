//! Finds the cells that decide whether one call runs.
//!
//! A cell's signature has a main dtype, and may give a *role* another one, as in `bf16,weight=f32`.
//! A call with several such roles needs one cell for each.

use std::cmp::Reverse;

use opinfo_core::{Cell, DType, Signature};
use opinfo_onnx_table::NodeInput;

use super::behavior;
use super::device::DeviceCells;
use crate::call::MappedOp;
use crate::onnx::Schema;

/// An input of a node whose dtype is part of the signature.
#[derive(Clone, Copy)]
pub struct TypedInput {
    pub position: usize,
    /// `None` for an input that always has the signature's main dtype.
    pub role: Option<&'static str>,
    pub dtype: DType,
}

impl TypedInput {
    /// Whether an input with this dtype is part of the signature. Shapes and axes are not.
    pub fn is_in_signature(input: &NodeInput, dtype: Option<DType>) -> bool {
        match input.operand() {
            // Attention adds a float mask to its scores, but only selects by a bool mask.
            Some(operand) if (operand.name, operand.role) == ("mask", None) => {
                dtype != Some(DType::Bool)
            }
            Some(_) => true,
            None => matches!(input, NodeInput::Scalar(_) | NodeInput::Statistic),
        }
    }

    pub fn new(position: usize, input: &NodeInput, dtype: DType) -> Self {
        let role = match input {
            NodeInput::Statistic => Some("params"),
            _ => input.operand().and_then(|operand| operand.role),
        };
        Self { position, role, dtype }
    }

    /// Whether the op computes with the input's elements, as it does not with indices or a mask.
    pub fn is_data(&self) -> bool {
        !matches!(self.role, Some("index" | "mask"))
    }
}

/// A call of an op, described by its dtypes.
pub struct CellLookup<'a> {
    pub op: &'a MappedOp,
    pub inputs: &'a [TypedInput],
    /// The dtype of the first input that has no role.
    pub dtype: DType,
    /// The dtype that a cast converts to.
    pub cast_target: Option<DType>,
    /// The dtype that the model is meant to compute in. It wins where inputs disagree.
    pub intended: Option<DType>,
    /// The operator, as the model's operator set defines it.
    pub schema: Option<&'a Schema>,
}

/// The answer to a [`CellLookup`].
pub struct NeededCells<'r> {
    /// The main dtype of the call, once the stray inputs are cast.
    pub dtype: DType,
    /// The positions of the inputs that must be cast to `dtype`.
    pub strays: Vec<usize>,
    /// The first cell gives the dtypes of the outputs.
    pub cells: Vec<&'r Cell>,
    /// A sentence for each needed cell that was not measured.
    pub missing: Vec<String>,
}

impl CellLookup<'_> {
    pub fn find<'r>(&self, cells: &DeviceCells<'r>) -> NeededCells<'r> {
        let op = &self.op.name;
        let mut needed = NeededCells::none(self.dtype);
        let mut signatures = Vec::new();
        match self.mixed_signatures(cells) {
            Some(mixed) => {
                if self.data().any(|input| input.dtype != self.dtype) {
                    needed.missing.extend(self.unmeasured_mix());
                }
                signatures = mixed;
            }
            None => {
                let is_present = |&dtype: &DType| self.data().any(|input| input.dtype == dtype);
                needed.dtype = self.intended.filter(is_present).unwrap_or(self.dtype);
                let strays = self.data().filter(|input| input.dtype != needed.dtype);
                needed.strays = strays.map(|input| input.position).collect();
            }
        }

        let plain = Signature::plain(needed.dtype);
        // If the op refuses the main dtype, a refusal of its index dtype would repeat that cause.
        let is_plain_refused = signatures.is_empty() && cells.runs(op, &plain) == Some(false);
        for input in self.inputs.iter().filter(|input| !input.is_data()) {
            let signature = plain.clone().with(input.role.unwrap_or_default(), input.dtype);
            let is_needed = match cells.runs(op, &signature) {
                Some(runs) => runs || !is_plain_refused,
                // The plain cell was measured with i64 indices and bool masks, so it covers those.
                None => !matches!(input.dtype, DType::I64 | DType::Bool),
            };
            signatures.extend(is_needed.then_some(signature));
        }
        if signatures.is_empty() {
            signatures.push(match self.cast_target {
                Some(to) => plain.with("to", to),
                None => plain,
            });
        }

        for signature in signatures {
            match cells.get(op, &signature) {
                Some(cell) => needed.cells.push(cell),
                None => needed.missing.push(cells.why_missing(op, &signature)),
            }
        }
        needed
    }

    fn data(&self) -> impl Iterator<Item = &TypedInput> {
        self.inputs.iter().filter(|input| input.is_data())
    }

    /// A signature for each role whose data differs from the main dtype, the widest dtype first.
    /// Returns `None` if the backend does not take this mix, so that some inputs must be cast.
    fn mixed_signatures(&self, cells: &DeviceCells<'_>) -> Option<Vec<Signature>> {
        let main = self.data().find(|input| input.dtype == self.dtype);
        let mut others: Vec<_> = self.data().filter(|input| input.dtype != self.dtype).collect();
        others.sort_by_key(|input| Reverse((input.dtype.is_float(), input.dtype.size())));
        others.dedup_by_key(|input| (input.role, input.dtype));
        let mut signatures = Vec::new();
        for input in others {
            let onnx_allows = self.schema.zip(main).is_some_and(|(schema, main)| {
                !schema.must_share_dtype(main.position, input.position)
            });
            // ONNX's rule binds only ONNX Runtime. For other libraries it decides only where the
            // mix was not measured.
            if cells.is_onnx_runtime() && !onnx_allows {
                return None;
            }
            let signature =
                input.role.map(|role| Signature::plain(self.dtype).with(role, input.dtype));
            let runs = signature.as_ref().and_then(|mixed| cells.runs(&self.op.name, mixed));
            if !runs.unwrap_or(onnx_allows) {
                return None;
            }
            signatures.extend(signature);
        }
        Some(signatures)
    }

    /// A signature gives each role one dtype, so no cell covers two inputs of one role that differ.
    /// The inputs of a variadic op such as `cat` are the exception.
    fn unmeasured_mix(&self) -> Option<String> {
        let differ = |a: &TypedInput, b: &TypedInput| a.role == b.role && a.dtype != b.dtype;
        let has_mixed_role = self.inputs.iter().any(|a| self.inputs.iter().any(|b| differ(a, b)));
        (has_mixed_role && !self.op.entry.variadic)
            .then(|| format!("{} was not measured with this mix of dtypes", self.op.name))
    }
}

impl NeededCells<'_> {
    /// The answer for a call that needs no kernel.
    pub fn none(dtype: DType) -> Self {
        Self { dtype, strays: Vec::new(), cells: Vec::new(), missing: Vec::new() }
    }

    /// The dtype that the backend gave for the op's output at `index`, when it was measured.
    pub fn output_dtype(&self, index: usize) -> Option<DType> {
        self.cells.first().filter(|cell| behavior::runs(cell))?.outputs.get(index).copied()
    }
}
