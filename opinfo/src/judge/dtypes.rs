//! Which dtypes go into a cell's calls, and which may come out.

use crate::backend::Settled;
use crate::backend::conventions::{Choice, Conventions, Promotion};
use crate::call::{Call, Pass, Signature};
use crate::op::{Content, Delivery, Numbers, Op, Operand, Output, RoleKind, TO, Yields, promote};
use crate::tensor::{DType, Tensor};

/// The dtypes of one cell, as its signature and the backend's conventions decide them.
pub(crate) struct CellDTypes<'a> {
    pub op: &'a Op,
    pub pass: Pass,
    pub signature: Signature,
    pub settled: Settled,
    /// The outputs that the kernel returns, and then the operands that it writes.
    pub outputs: Vec<Output>,
    /// For each output, the dtypes that it may have.
    allowed: Vec<Vec<DType>>,
    /// The dtype of the data after promotion.
    data: DType,
}

impl<'a> CellDTypes<'a> {
    pub fn new(op: &'a Op, pass: Pass, signature: &Signature, settled: Settled) -> Self {
        let (mut outputs, data, signature) =
            (op.interface.all_outputs(), signature.dtype, signature.clone());
        // A reduction that is given a dtype converts its operand to that, as a cast does.
        if signature.with.contains_key(TO)
            && matches!(outputs[0].yields, Yields::Sum | Yields::Float)
        {
            outputs[0].yields = Yields::Target;
        }
        for output in outputs.iter_mut().filter(|output| output.yields == Yields::Chosen) {
            output.yields = Yields::Fixed(signature.with.get(TO).copied().unwrap_or(DType::F32));
        }
        let mut dtypes = Self { op, pass, signature, settled, outputs, allowed: Vec::new(), data };
        let promoted = dtypes.promoted();
        dtypes.allowed =
            dtypes.outputs.iter().map(|output| dtypes.yielded(output, &promoted)).collect();
        for (index, operand) in (op.interface.outputs.len()..).zip(op.interface.written()) {
            dtypes.allowed[index] = vec![dtypes.of_operand(operand)];
        }
        if let Some(result) = dtypes.stated_result().filter(|_| !promoted.is_empty()) {
            dtypes.allowed[0] = vec![result];
        }
        let in_place = op.interface.operands.iter().find(|operand| operand.is_data());
        let destination = match op.delivery {
            Delivery::InPlace => Some(in_place.map_or(data, |operand| dtypes.of_operand(operand))),
            _ => dtypes.role_dtype(RoleKind::Destination),
        };
        if let Some(dtype) = destination.filter(|_| !promoted.is_empty()) {
            dtypes.allowed[0] = vec![dtype];
        }
        dtypes.data = promoted.first().copied().unwrap_or(data);
        dtypes
    }

    pub fn conventions(&self) -> Conventions {
        self.settled.conventions
    }

    /// The dtype of the data after promotion, by which rules are looked up.
    pub fn promoted_data(&self) -> DType {
        let dtype = self.signature.dtype;
        let Some(other) = self.role_dtype(RoleKind::Promoted) else { return dtype };
        // NumPy turns each of two integers into a float, and promotes those.
        let is_by_each = self.conventions().promotion == Promotion::NumPy
            && self.outputs[0].yields == Yields::Float
            && !(dtype.part().is_float() || other.part().is_float());
        match is_by_each {
            true => std::cmp::max_by_key(dtype, other, |dtype| dtype.size()),
            false => self.data,
        }
    }

    fn stated_result(&self) -> Option<DType> {
        let stated = self.settled.stated(|choice| match choice {
            Choice::Result(dtype) => Some(*dtype),
            _ => None,
        });
        stated.filter(|_| self.op.interface.written_as(0).is_none())
    }

    /// Whether a rule or the call itself says which dtypes an output may have. If nothing does, one
    /// that is not among [`Self::of_output`] is only unusual.
    pub fn is_stated(&self, index: usize) -> bool {
        let Some(output) = self.outputs.get(index) else { return false };
        let states = |is_meant: fn(&Choice) -> bool| self.settled.states(is_meant);
        let is_given = self.op.delivery != Delivery::Returned
            || self.op.interface.written_as(index).is_some()
            || index == 0 && self.stated_result().is_some();
        let is_promoted = self.role_dtype(RoleKind::Promoted).is_some();
        let is_float = self.data.part().is_float();
        match output.yields {
            _ if is_given => true,
            Yields::Fixed(_) | Yields::Target => true,
            Yields::Bool => states(|choice| matches!(choice, Choice::Comparisons(_))),
            Yields::Index => states(|choice| matches!(choice, Choice::Indices(_))),
            // Libraries differ in how they choose a float for two integers.
            yields if is_promoted => {
                (is_float || yields == Yields::Same)
                    && states(|choice| matches!(choice, Choice::Promotion(_)))
            }
            Yields::Same if self.op.describes_own(output) => true,
            yields if is_float || yields == Yields::Same => {
                let keeps = |choice: &Choice| match choice {
                    Choice::KeepsDtype(keeps) => Some(*keeps),
                    _ => None,
                };
                self.settled.stated(keeps).unwrap_or(false)
            }
            Yields::Sum => states(|choice| matches!(choice, Choice::IntegerSums(_))),
            Yields::Quotient => states(|choice| matches!(choice, Choice::IntegerDivision(_))),
            _ => states(|choice| matches!(choice, Choice::IntegerFunctions(_))),
        }
    }

    /// Whether the op computes in `dtype` only because it has returned an unusual result that does
    /// not hold its data.
    pub fn narrows_data_to(&self, dtype: DType) -> bool {
        let is_usual = |&result: &DType| self.computing(Some(result)) == dtype;
        !dtype.holds_all_of(self.data.part()) && !self.of_output(0).iter().any(is_usual)
    }

    pub fn of_operand(&self, operand: &Operand) -> DType {
        let roles = self.op.roles.iter().filter(|role| role.operands.contains(&operand.name));
        let varied = roles.filter_map(|role| self.signature.with.get(&role.name)).next();
        varied.copied().or(operand.dtype).unwrap_or(match operand.content {
            Content::Data => self.signature.dtype,
            Content::Mask => self.conventions().comparisons,
            _ => self.conventions().indices,
        })
    }

    /// The dtypes that an output may have, the likeliest first. An empty list means that the call
    /// must be refused.
    pub fn of_output(&self, index: usize) -> &[DType] {
        &self.allowed[index.min(self.allowed.len() - 1)]
    }

    /// The dtype that an output must have because a plain reference returned it. A float stands for
    /// the cell's dtype, and a complex number for one of the cell's precision. And the description has the last word.
    pub fn given_by_reference(&self, index: usize, returned: DType) -> Option<DType> {
        let is_described = self.outputs.get(index).is_some_and(|output| {
            matches!(output.yields, Yields::Fixed(_) | Yields::Index | Yields::Bool)
        });
        let dtype = if returned.is_complex() { Numbers::Complex.of(self.data) } else { returned };
        Some(dtype).filter(|dtype| !dtype.is_float() && !is_described)
    }

    /// The dtype that the signature gives the role of this kind, if it gives it one of its own.
    pub fn role_dtype(&self, kind: RoleKind) -> Option<DType> {
        self.op.role_dtype(kind, &self.signature)
    }

    pub fn is_complex(&self) -> bool {
        self.signature.dtypes().any(DType::is_complex)
            || self.outputs.iter().any(|output| output.numbers == Numbers::Complex)
    }

    /// Whether the cell is complex but the op has no complex answers, so that its results are not
    /// judged.
    pub fn lacks_complex_rule(&self) -> bool {
        self.is_complex() && self.op.complex.is_none()
    }

    /// Whether a result of real data holds complex numbers as their two parts, along a last axis.
    /// A library without complex dtypes gives them so.
    pub fn holds_parts(&self, call: &Call, index: usize, result: &Tensor) -> bool {
        call.upstream.is_none()
            && self.outputs.get(index).is_some_and(|output| output.numbers == Numbers::Complex)
            && self.data.is_float()
            && result.dtype() == self.data
            && result.shape().last() == Some(&2)
    }

    /// The real dtype that the op computes in when its first output has dtype `result`.
    pub fn computing(&self, result: Option<DType>) -> DType {
        let is_unusual = result.is_some_and(|result| !self.of_output(0).contains(&result))
            || self.stated_result().is_some();
        let result = result.or(self.of_output(0).first().copied()).unwrap_or(self.data);
        let (data, result) = (self.data.part(), result.part());
        match self.outputs[0].yields {
            Yields::Bool | Yields::Index => data,
            Yields::Target if !result.is_float() => data,
            _ if self.role_dtype(RoleKind::Destination).is_some() => coarser(data, result),
            // A gradient passes through both dtypes of a cast, so the coarser one counts.
            Yields::Target if self.pass == Pass::Backward => coarser(data, result),
            // A kernel may compute in the dtype of its data or of its output, but not in 8 bits
            // where it has more.
            Yields::Fixed(_)
                if data.is_float() && (!result.is_float() || result.is_mini_float()) =>
            {
                data
            }
            Yields::Fixed(_) if !data.is_mini_float() => coarser(result, data),
            // A kernel may widen its result only at the end.
            _ if is_unusual && data.is_float() => coarser(result, data),
            _ => result,
        }
    }

    /// The dtypes that the op may compute in, the likeliest first.
    fn promoted(&self) -> Vec<DType> {
        let dtype = self.signature.dtype;
        let wider = |other| promote(Promotion::PyTorch, dtype, other);
        match (self.role_dtype(RoleKind::Floats), self.role_dtype(RoleKind::Promoted)) {
            (Some(other), _) => [dtype, other].into_iter().chain(wider(other)).collect(),
            (_, Some(_)) if self.conventions().promotion == Promotion::None => Vec::new(),
            (_, Some(other)) => match promote(self.conventions().promotion, dtype, other) {
                Some(promoted) => vec![promoted],
                None => {
                    let reals = DType::ALL.iter().rev().filter(|dtype| !dtype.is_complex());
                    wider(other).into_iter().chain(reals.copied()).collect()
                }
            },
            (None, None) => vec![dtype],
        }
    }

    fn yielded(&self, &Output { yields, numbers, .. }: &Output, promoted: &[DType]) -> Vec<DType> {
        let conventions = self.conventions();
        let result = |data: DType, yields| match yields {
            Yields::Fixed(dtype) => dtype,
            Yields::Bool => conventions.comparisons,
            Yields::Index => conventions.indices,
            Yields::Target | Yields::Chosen => self.signature.with.get(TO).copied().unwrap_or(data),
            _ if data.part().is_float() => data,
            Yields::Same => data,
            Yields::Float | Yields::Distance => conventions.integer_functions.unwrap_or(data),
            Yields::Sum => conventions.integer_sums.unwrap_or(data),
            Yields::Quotient => conventions.integer_division.unwrap_or(data),
        };
        let ways = match yields {
            Yields::Distance => &[Yields::Float, Yields::Same, Yields::Sum][..],
            _ => &[yields],
        };
        let of_data = |&data| ways.iter().map(move |&yields| numbers.of(result(data, yields)));
        let mut dtypes: Vec<DType> = promoted.iter().flat_map(of_data).collect();
        dtypes.dedup();
        dtypes
    }
}

/// The dtype with fewer significant bits, or else the first. An integer counts as exact.
pub(super) fn coarser(a: DType, b: DType) -> DType {
    let precision = |dtype: DType| dtype.format().map_or(i32::MAX, |format| format.precision);
    if precision(b) < precision(a) { b } else { a }
}
