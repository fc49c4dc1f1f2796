//! The judge of one cell, and the parts that it works with.

use std::borrow::Cow;

use super::calls::CallBuilder;
use super::dtypes::CellDTypes;
use super::emulate::LikeliestFaults;
use super::from_end::for_reference;
use super::runner::ReferenceRunner;
use crate::backend::DeviceSettings;
use crate::backend::conventions::Conventions;
use crate::call::{Call, Pass, Signature};
use crate::declare::{Declaration, Limit, Tolerance};
use crate::op::{Delivery, Op};
use crate::reference::EvalError;
use crate::samples::Sample;
use crate::tensor::Tensor;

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
    pub(crate) reference: ReferenceRunner<'a>,
    pub(super) likeliest: LikeliestFaults,
}

impl<'a> CellJudge<'a> {
    pub(crate) fn new(
        declaration: &'a Declaration,
        device: &DeviceSettings,
        conventions: Conventions,
        pass: Pass,
        signature: &Signature,
    ) -> Self {
        let (op, tolerance) =
            (&declaration.op, declaration.tolerance(&device.name, signature.dtype));
        let dtypes = CellDTypes::new(op, pass, signature, conventions);
        Self {
            op,
            name: declaration.name(),
            pass,
            signature: signature.clone(),
            tolerance,
            outputs: match op.delivery {
                Delivery::Returned => declaration.limits.iter().find_map(Limit::output_count),
                _ => Some(1),
            },
            reference: ReferenceRunner::new(dtypes, device.precision),
            likeliest: LikeliestFaults::default(),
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
        let mut outputs = self.reference.ideal_outputs(&self.for_reference(call))?;
        if self.op.delivery != Delivery::Returned {
            outputs.truncate(1);
        }
        Ok(outputs)
    }

    pub(super) fn for_reference<'c>(&self, call: &'c Call) -> Cow<'c, Call> {
        for_reference(self.op, call, self.dtypes().conventions.counts_from_end)
    }
}
