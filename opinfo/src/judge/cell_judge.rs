//! The judge of one cell, and the parts that it works with.

use std::borrow::Cow;
use std::cell::Cell;

use super::calls::CallBuilder;
use super::complex::hermitian_part;
use super::dtypes::CellDTypes;
use super::emulate::LikeliestFaults;
use super::from_end::for_reference;
use super::runner::ReferenceRunner;
use crate::backend::conventions::{Choice, Rule};
use crate::backend::{DeviceSettings, Settled};
use crate::call::{Call, Pass, Signature};
use crate::declare::{Declaration, Limit, Tolerance};
use crate::op::{Delivery, Op};
use crate::reference::EvalError;
use crate::samples::{CellReference, Sample};
use crate::tensor::{DType, Tensor};

/// Judges what a kernel returns in one cell.
pub struct CellJudge<'a> {
    pub(crate) op: &'a Op,
    /// The op's name with its variant.
    pub(crate) name: String,
    pub(crate) pass: Pass,
    pub(crate) signature: Signature,
    pub(crate) tolerance: Option<Tolerance>,
    /// How many outputs the library has, where that is fewer than the op has.
    pub(crate) outputs: Option<usize>,
    /// Whether the library can be asked if it supports a call.
    pub(crate) answers_support: bool,
    pub(crate) reference: ReferenceRunner<'a>,
    pub(super) likeliest: LikeliestFaults,
    /// Whether a result has had another dtype than the conventions give, without breaking a rule.
    pub(crate) has_seen_unusual_dtype: Cell<bool>,
}

impl<'a> CellJudge<'a> {
    pub(crate) fn new(
        declaration: &'a Declaration,
        device: &DeviceSettings,
        rules: &[Rule],
        pass: Pass,
        signature: &Signature,
    ) -> Self {
        let (op, tolerance) =
            (&declaration.op, declaration.tolerance(&device.name, signature.dtype));
        let name = declaration.name();
        let dtypes_for =
            |dtype| CellDTypes::new(op, pass, signature, Settled::new(rules, device, &name, dtype));
        let mut dtypes = dtypes_for(signature.dtype);
        if dtypes.promoted_data() != signature.dtype {
            // The promotion itself is the one that was looked up by the first operand.
            let (data, promotion) = (dtypes.promoted_data(), dtypes.conventions().promotion);
            let mut settled = Settled::new(rules, device, &name, data);
            settled.conventions.promotion = promotion;
            dtypes = CellDTypes::new(op, pass, signature, settled);
        }
        Self {
            op,
            name,
            pass,
            signature: signature.clone(),
            tolerance,
            outputs: match op.delivery {
                Delivery::Returned => declaration.limits.iter().find_map(Limit::output_count),
                _ => Some(1),
            },
            answers_support: declaration.answers_support,
            reference: ReferenceRunner::new(dtypes),
            likeliest: LikeliestFaults::default(),
            has_seen_unusual_dtype: Cell::new(false),
        }
    }

    /// The judge that the cell would have if the backend also made this choice.
    pub(crate) fn with(&self, choice: Choice) -> Self {
        let settled = self.dtypes().settled.clone().with(choice);
        Self {
            name: self.name.clone(),
            signature: self.signature.clone(),
            reference: ReferenceRunner::new(CellDTypes::new(
                self.op,
                self.pass,
                &self.signature,
                settled,
            )),
            likeliest: LikeliestFaults::default(),
            has_seen_unusual_dtype: Cell::new(false),
            ..*self
        }
    }

    pub(crate) fn dtypes(&self) -> &CellDTypes<'a> {
        &self.reference.dtypes
    }

    /// The call that runs a sample.
    pub fn call(&self, sample: &Sample) -> Call {
        CallBuilder { name: &self.name, reference: &self.reference }.call(sample)
    }

    /// What a kernel that rounds once would return for any call, or why it must be refused.
    pub fn ideal_outputs(&self, call: &Call) -> Result<Vec<Tensor>, EvalError> {
        if self.decodes() {
            return self.quantized_ideally(call);
        }
        let mut outputs = self.reference.ideal_outputs(&self.for_reference(call))?;
        if self.op.delivery != Delivery::Returned {
            outputs.truncate(1);
        }
        Ok(outputs)
    }

    /// Whether a plain reference makes a complex result of real operands. No gradient of one is judged.
    pub(super) fn has_complex_result(&self, sample: &Sample) -> bool {
        let is_open = self.reference.is_plain() && !self.dtypes().outputs[0].is_shaped();
        let by_reference =
            || self.reference.forward_answers(sample).is_ok_and(|all| all[0].is_complex);
        !self.dtypes().is_complex()
            && (self.dtypes().of_output(0).iter().any(|dtype| dtype.is_complex())
                && self.reference.is_plain()
                || is_open && by_reference())
    }

    /// The outputs in the form that the reference's answers have.
    pub(super) fn as_judged<'o>(
        &self,
        sample: &Sample,
        call: &Call,
        outputs: &'o [Option<Tensor>],
    ) -> Cow<'o, [Option<Tensor>]> {
        let of_gradient = |gradient: &Tensor| hermitian_part(gradient, &call.inputs[0]);
        match self.op.is_hermitian && self.pass == Pass::Backward {
            true => outputs.iter().map(|output| output.as_ref().map(of_gradient)).collect(),
            false => self.as_packed(sample, outputs),
        }
    }

    /// The outputs, in which a packed result may have come back as the bytes of its rows. Libraries
    /// that lack its dtype keep it so.
    fn as_packed<'o>(
        &self,
        sample: &Sample,
        outputs: &'o [Option<Tensor>],
    ) -> Cow<'o, [Option<Tensor>]> {
        let due =
            |index: usize| self.dtypes().of_output(index).first().filter(|due| due.is_packed());
        if (0..outputs.len()).all(|index| due(index).is_none()) {
            return outputs.into();
        }
        let shapes = sample.case.output_shapes().unwrap_or_default();
        let packed = |index: usize, bytes: &Tensor| {
            let (&dtype, shape) = (due(index)?, shapes.get(index)?.as_ref()?);
            let (&last, rows) = shape.split_last()?;
            let row_bytes = dtype.bytes_for(&[last]).filter(|&count| count > 0)?;
            (bytes.dtype() == DType::U8 && bytes.shape() == [rows, &[row_bytes]].concat())
                .then_some(())?;
            if dtype.blocks().is_some() {
                return Tensor::from_bytes(dtype, shape, bytes.bytes()).ok();
            }
            // Zeros may fill the last byte of each row.
            let rows = bytes
                .bytes()
                .chunks(row_bytes)
                .flat_map(|row| Tensor::from_bytes(dtype, [last], row));
            Some(Tensor::from_floats(
                dtype,
                shape,
                &Vec::from_iter(rows.flat_map(|row| row.floats())),
            ))
        };
        let output = |(index, output): (usize, &Option<Tensor>)| {
            output.as_ref().map(|tensor| packed(index, tensor).unwrap_or_else(|| tensor.clone()))
        };
        outputs.iter().enumerate().map(output).collect()
    }

    pub(super) fn for_reference<'c>(&self, call: &'c Call) -> Cow<'c, Call> {
        for_reference(self.op, call, self.dtypes().conventions().counts_from_end)
    }
}
