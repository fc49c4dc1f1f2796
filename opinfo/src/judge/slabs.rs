//! Judges a model-sized result in slabs that stay in the CPU's cache.
//!
//! The reference of a whole such sample has many intermediate arrays of many megabytes each, and
//! most of its time goes to getting that memory from the system. Along a batch or a channel
//! dimension, a slab of the operands gives a slab of the result. If every slab is right, so is the
//! whole. Anything else is left to a judgement of the whole, which is also the only one that an op
//! gets whose results depend on their positions.

use super::{CellJudge, ErrorCurve, Verdict};
use crate::call::{Call, Input};
use crate::op::{Case, DimensionRole, TiedAxes};
use crate::result::Accuracy;
use crate::samples::Sample;
use crate::tensor::{Tensor, Window};

/// About how many elements of the operands a slab has.
const SLAB_ELEMENTS: usize = 1 << 15;

/// How a call is cut into slabs.
pub(super) struct Cut {
    dimension: TiedAxes,
    /// For each output, its axis of that dimension.
    output_axes: Vec<usize>,
    thickness: usize,
}

impl Cut {
    /// The cut into the smallest slabs, if the case is model-sized and the outputs have their shapes.
    pub fn thinnest(case: &Case, outputs: &[Option<Tensor>]) -> Option<Self> {
        let shapes = case.is_model_sized().then(|| case.output_shapes().ok())??;
        let has_shape = |(output, shape): (&Option<Tensor>, &Option<Vec<usize>>)| {
            output.as_ref().map(Tensor::shape) == shape.as_deref()
        };
        if outputs.len() > shapes.len() || !outputs.iter().zip(&shapes).all(has_shape) {
            return None;
        }
        let cuts = TiedAxes::free(case).into_iter().filter_map(|tied| Cut::along(case, tied));
        cuts.min_by_key(|cut| cut.slab_of(case).elements())
    }

    pub fn slab_of(&self, case: &Case) -> Case {
        self.dimension.resized(case, self.thickness)
    }

    /// The axis of the first output along which it is cut.
    pub fn axis(&self) -> usize {
        self.output_axes[0]
    }

    /// The cut along this dimension, if every output has it as one of its axes.
    fn along(case: &Case, dimension: TiedAxes) -> Option<Self> {
        let is_whole_axis = |&(operand, axis): &(usize, usize)| {
            case.operands[operand].shape[axis] == dimension.length
        };
        let mixes = !matches!(dimension.role?, DimensionRole::Batch | DimensionRole::Channel);
        if mixes || dimension.step > 1 || !dimension.axes.iter().all(is_whole_axis) {
            return None;
        }
        // Operands without the dimension are read again for each slab.
        let shared = dimension.resized(case, 0).elements();
        let per_index = (case.elements() - shared) / dimension.length;
        // An odd thickness is no kernel's block size, so a kernel that counts positions from the
        // start of each block does not pass for right.
        let thickness = (SLAB_ELEMENTS.max(shared) / per_index.max(1)).max(3) | 1;
        let wholes = case.output_shapes().ok()?;
        let slabs = dimension.resized(case, thickness).output_shapes().ok()?;
        let axis = |(whole, slab): (Option<Vec<usize>>, Option<Vec<usize>>)| {
            let (mut whole, slab) = (whole?, slab?);
            let axis = whole.iter().zip(&slab).position(|(whole, slab)| whole != slab)?;
            let length = std::mem::replace(&mut whole[axis], thickness);
            (length == dimension.length && whole == slab).then_some(axis)
        };
        let output_axes = wholes.into_iter().zip(slabs).map(axis).collect::<Option<_>>()?;
        (2 * thickness <= dimension.length).then_some(Self { dimension, output_axes, thickness })
    }

    /// The call of the slab that starts at this index.
    pub fn call(&self, whole: &Call, start: usize) -> Call {
        let input = |(index, input): (usize, &Input)| {
            let axes = self.dimension.axes.iter().filter(|axis| axis.0 == index);
            let window = axes.fold(input.window(), |window, axis| {
                window.narrowed(axis.1, start, self.thickness)
            });
            Input { storage: window.read(&input.storage), view: None, ..input.clone() }
        };
        Call { inputs: whole.inputs.iter().enumerate().map(input).collect(), ..whole.clone() }
    }

    pub fn outputs(&self, whole: &[Option<Tensor>], start: usize) -> Vec<Option<Tensor>> {
        let slab = |(output, &axis): (&Option<Tensor>, &usize)| {
            let output = output.as_ref()?;
            Some(Window::whole(output.shape()).narrowed(axis, start, self.thickness).read(output))
        };
        whole.iter().zip(&self.output_axes).map(slab).collect()
    }

    /// Where each slab starts. The last overlaps the one before it, so that all are equally thick.
    pub fn starts(&self) -> impl Iterator<Item = usize> {
        let last = self.dimension.length - self.thickness;
        (0..last).step_by(self.thickness).chain([last])
    }
}

impl CellJudge<'_> {
    /// The verdict on a model-sized forward call, if it can be cut into slabs and all are right.
    pub(super) fn right_in_slabs(
        &self,
        Sample { case, is_random, .. }: &Sample,
        call: &Call,
        outputs: &[Option<Tensor>],
        curve: &mut Option<&mut ErrorCurve>,
    ) -> Option<Verdict> {
        if call.upstream.is_some() || self.decodes() {
            return None;
        }
        let cut = Cut::thinnest(case, outputs)?;
        let mut accuracies = Vec::new();
        for start in cut.starts() {
            let (call, outputs) = (cut.call(call, start), cut.outputs(outputs, start));
            match self.compare(&call, &outputs, *is_random, curve.as_deref_mut()) {
                Ok(Verdict::Right(accuracy)) => accuracies.extend(accuracy),
                _ => return None,
            }
        }
        Some(Verdict::Right(accuracies.into_iter().reduce(Accuracy::worst)))
    }
}
