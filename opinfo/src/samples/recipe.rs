//! A recipe, which makes one sample in any dtype signature.

use super::edges::near_edges;
use super::pattern::{MAX_SHRINK_LEVEL, Pattern, Target, Values};
use super::scalars::Extreme;
use super::scope::Scope;
use super::{Layout, Manner, ReferenceBug, Sample, quantized};
use crate::call::{Attr, Family, Signature};
use crate::declare::Limit;
use crate::op::{Case, Content, Delivery, Domain, Op, Operand, Rng, RoleKind, Slot, TO, Yields};
use crate::reference::{Answer, EvalError, Marks, SharedAnswers, any_marked};
use crate::tensor::{DType, Scalar, Tensor};

/// What making a sample needs to know of its cell.
pub(crate) trait CellReference {
    fn op(&self) -> &Op;

    fn signature(&self) -> &Signature;

    /// The dtype that an operand has in this cell.
    fn dtype_of(&self, operand: &Operand) -> DType;

    /// Runs the op's reference on a sample. An op without a reference gives no answers.
    fn forward_answers(&self, sample: &Sample) -> Result<SharedAnswers, EvalError>;

    /// How much work the reference does on a sample, if it can tell.
    fn work_of(&self, sample: &Sample) -> Option<u64>;

    /// The shape of the output that is delivered or differentiated. Without a description or a
    /// reference, that is taken to be the shape of the first operand.
    fn result_shape(&self, sample: &Sample) -> Vec<usize> {
        sample.case.result_shape().unwrap_or_else(|| {
            let answers = self.forward_answers(sample).unwrap_or_default();
            let first_operand = sample.tensors.first().map_or(&[][..], Tensor::shape);
            answers.first().map_or(first_operand, |answer| answer.shape()).to_vec()
        })
    }
}

/// A case, the values to fill it with, and the layouts of its operands.
#[derive(Debug, Clone)]
pub(crate) struct Recipe {
    pub case: Case,
    pub(super) fill: Fill,
    /// The name that the values are drawn under. The layouts of one case share it, and so have the
    /// same values and the same answer.
    pub(super) stream: String,
    pub layouts: Vec<Layout>,
    pub(super) manner: Manner,
    /// The float attributes that take an extreme value of the cell's dtype.
    pub(super) scalars: Option<(Vec<String>, Extreme)>,
    /// The index of the constraint that the recipe breaks on purpose.
    pub breaks: Option<usize>,
    pub(super) scope: Scope,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fill {
    /// Every operand that may hold extreme values takes the pattern.
    All(Pattern),
    /// The operand at this index takes the pattern, and the others are ordinary.
    One(usize, Pattern),
    /// The only operand holds every value of its dtype.
    Exhaustive,
    /// The only operand holds values near those at which the result leaves the dtype's range.
    Edges,
    /// The operands hold complex numbers on the two axes and just beside them, where branch cuts lie.
    Cuts,
}

impl Recipe {
    pub(super) fn new(case: &Case, family: Family, name: String, fill: Fill) -> Self {
        let layouts = vec![Layout::Contiguous; case.operands.len()];
        let mut case = Case { family, name, ..case.clone() };
        if let Fill::All(Pattern::Crossed(class)) = fill {
            // The operands hold every combination of the class's values once, and then as many more
            // elements as the case has.
            let stressed = case.operands.iter().filter(|slot| slot.operand.stressed).count();
            let lengths = [DType::F32, DType::I64]
                .map(|dtype| class.values(dtype).map_or(0, |list| list.len()));
            let round = lengths[0].max(lengths[1]).pow(stressed as u32);
            case.operands.iter_mut().for_each(|slot| slot.shape[0] += round);
        }
        let (stream, manner, scope) = (case.name.clone(), Manner::Plain, Scope::Any);
        Self { case, fill, stream, layouts, manner, scalars: None, breaks: None, scope }
    }

    pub fn ordinary(case: &Case) -> Self {
        Self::new(case, case.family, case.name.clone(), Fill::All(Pattern::Ordinary))
    }

    /// Whether it is valid, with ordinary values.
    pub(super) fn is_ordinary(&self) -> bool {
        self.fill == Fill::All(Pattern::Ordinary)
            && self.case.family != Family::Invalid
            && self.manner == Manner::Plain
            && self.scalars.is_none()
    }

    /// Whether the library's API can express the recipe's extreme scalars in this dtype.
    pub fn has_scalars_within(&self, limits: &[Limit], dtype: DType) -> bool {
        self.scalars.is_none() || {
            let mut case = self.case.clone();
            self.set_scalars(&mut case, dtype).is_some() && limits.iter().all(|l| l.admits(&case))
        }
    }

    /// `None` if the dtype has no such scalar.
    fn set_scalars(&self, case: &mut Case, dtype: DType) -> Option<()> {
        if let Some((names, extreme)) = &self.scalars {
            let value = extreme.in_dtype(dtype)?;
            names.iter().for_each(|name| case.attrs.set(name, value.clone()));
        }
        Some(())
    }

    /// Whether only a worker that knows the latest revision of the protocol can run it in this dtype.
    pub fn needs_latest_revision(&self, dtype: DType) -> bool {
        let scalar = self.scalars.as_ref().and_then(|(_, extreme)| extreme.in_dtype(dtype));
        matches!(self.manner, Manner::Upstream(_) | Manner::Repeated)
            || self.layouts.iter().any(|layout| layout.is_copy())
            || matches!(scalar, Some(Attr::Int(_)))
    }

    /// The sample, or `None` where the signature has no such values, or no defined answer for them.
    pub fn sample(
        &self,
        cell: &dyn CellReference,
        seed: u64,
    ) -> Result<Option<Sample>, ReferenceBug> {
        let Some(mut first) = self.filled(cell, seed, 0) else { return Ok(None) };
        if let Err(bug @ EvalError::Panicked(_)) = first.draw() {
            return Err(ReferenceBug::new(cell.signature(), &first, bug));
        }
        if !self.can_be_sent(cell, &first) {
            return Ok(None);
        }
        if first.has_no_answer {
            return Ok(Some(first));
        }
        let invalid = self.case.family == Family::Invalid && self.breaks.is_none();
        if invalid && !cell.op().rejects_invalid_calls {
            return Ok(Some(first));
        }
        // In a float cell, the shape rule can say whether the call is valid, unless that depends on
        // given values. In an integer cell, the values must also be kept from overflowing.
        let dtype = cell.signature().dtype.part();
        let by_shapes = || first.case.output_shapes().map(|_| SharedAnswers::default());
        let answers = match dtype.is_float() {
            true if !invalid && !dtype.is_mini_float() => return Ok(Some(first)),
            true if !self.case.has_fixed_values() => by_shapes(),
            _ => cell.forward_answers(&first),
        };
        match answers {
            Err(bug @ EvalError::Panicked(_)) => {
                Err(ReferenceBug::new(cell.signature(), &first, bug))
            }
            // The case's float attributes do not suit this dtype, as a step of 0.5 does not suit
            // integers. It is sent as the user wrote it.
            Err(EvalError::Invalid(_)) if self.case.is_from_user && self.is_ordinary() => {
                let mut sample = Sample { has_no_answer: true, ..first };
                for (name, value) in self.case.attrs.iter() {
                    if matches!(value, Attr::Float(_)) {
                        sample.case.attrs.set(name, value.clone());
                    }
                }
                Ok(Some(sample))
            }
            Err(EvalError::Invalid(_)) => Ok(invalid.then_some(first)),
            Ok(_) if invalid => Ok(None),
            Ok(answers) => Ok(self.without_overflow(cell, seed, first, &answers)),
        }
    }

    /// Whether the sample's manner is possible, and makes a difference, in this cell.
    fn can_be_sent(&self, cell: &dyn CellReference, sample: &Sample) -> bool {
        let is_signed_index = |(operand, tensor, _): (&Operand, &Tensor, _)| {
            matches!(operand.content, Content::IndicesInto(_)) && tensor.dtype().is_signed()
        };
        match self.manner {
            Manner::Upstream(layout) | Manner::Destination(layout) => {
                layout.suits(cell.result_shape(sample).len())
            }
            Manner::NegativeIndices => sample.operands().any(is_signed_index),
            Manner::Repeated => super::huge::can_be_sent(cell, sample),
            _ => true,
        }
    }

    /// Keeps integers in range in ordinary samples, and away from undefined behaviour in all.
    fn without_overflow(
        &self,
        cell: &dyn CellReference,
        seed: u64,
        first: Sample,
        answers: &[Answer],
    ) -> Option<Sample> {
        let out_of_range = Marks::UNDEFINED | Marks::LEFT_RANGE;
        let ordinary = matches!(self.fill, Fill::All(Pattern::Ordinary | Pattern::Whole));
        if ordinary && any_marked(answers, out_of_range) {
            let mut smaller =
                (1..=MAX_SHRINK_LEVEL).filter_map(|level| self.drawn(cell, seed, level));
            let in_range = |sample: &Sample| {
                cell.forward_answers(sample).is_ok_and(|a| !any_marked(&a, out_of_range))
            };
            if let Some(sample) = smaller.find(in_range) {
                return Some(sample);
            }
        }
        if !any_marked(answers, Marks::UNDEFINED) {
            return Some(first);
        }
        let results = &answers[0].array;
        let flat =
            results.rank() == 1 && first.tensors.iter().all(|t| t.shape() == results.shape());
        if self.case.family == Family::Basic {
            // A `basic` sample is sent anyway, to learn whether the dtype runs at all.
            self.drawn(cell, seed, MAX_SHRINK_LEVEL)
        } else if cell.op().elementwise && flat {
            let defined = |index: &usize| !results.at(*index).marks().intersects(Marks::UNDEFINED);
            let kept: Vec<usize> = (0..results.dim(0)).filter(defined).collect();
            let tensors = first.tensors.iter().map(|t| t.pick(&[kept.len()], &kept));
            (!kept.is_empty())
                .then(|| Sample::new(first.case.clone(), tensors.collect(), self.layouts.clone()))
        } else {
            None
        }
    }

    /// As [`Self::filled`], with the operands that a worker draws too.
    pub(super) fn drawn(
        &self,
        cell: &dyn CellReference,
        seed: u64,
        level: usize,
    ) -> Option<Sample> {
        let mut sample = self.filled(cell, seed, level)?;
        sample.draw().is_ok().then_some(sample)
    }

    /// The case, filled with values. `None` if the dtype has none of the pattern's values, or the op
    /// is not defined for them.
    pub(super) fn filled(
        &self,
        cell: &dyn CellReference,
        seed: u64,
        shrink_level: usize,
    ) -> Option<Sample> {
        let (mut case, layouts) = self.fitted_to_dtype(cell)?;
        let tensors = (0..case.operands.len())
            .map(|index| self.operand(&case, index, cell, seed, shrink_level));
        let mut tensors = tensors.collect::<Option<Vec<Tensor>>>()?;
        let is_in_domain = |(slot, tensor): (&Slot, &Tensor)| {
            let is_finite = || tensor.in_parts().floats().iter().all(|value| value.is_finite());
            !slot.operand.is_finite || slot.given.is_some() || is_finite()
        };
        case.operands.iter().zip(&tensors).all(is_in_domain).then_some(())?;
        if let (Manner::Overlapping(index, overlap), Delivery::InPlace) =
            (self.manner, cell.op().delivery)
        {
            tensors[index] = overlap.operand_values(&tensors[case.in_place_operand()?]);
        }
        for (_, value) in &mut case.attrs.0 {
            if let Attr::Float(float) = value {
                *float = cell.op().scalar_in(cell.signature().dtype, *float);
            }
        }
        self.set_scalars(&mut case, cell.signature().dtype)?;
        // A library may keep codes as plain bytes, and must then be told what they are.
        if cell.op().roles.iter().any(|role| role.kind == RoleKind::Codes && role.name != TO) {
            case.attrs.set("codes", cell.op().codes_dtype(cell.signature()).into());
        }
        if matches!(cell.op().first_yields(), Yields::Target | Yields::Chosen)
            || cell.signature().with.contains_key(TO)
        {
            case.attrs.set(TO, cell.signature().with.get(TO).copied().unwrap_or(DType::F32).into());
        }
        let is_random = matches!(self.fill, Fill::All(Pattern::Ordinary | Pattern::Positive))
            // A quantized tensor has few different values, whose roundings do not cancel in a sum of one sign.
            && !(cell.op().is_quantized() && self.fill == Fill::All(Pattern::Positive))
            && case.operands.iter().all(|slot| slot.given.is_none())
            && !self
                .layouts
                .iter()
                .copied()
                .chain(self.manner.result_layout())
                .any(Layout::repeats)
            && !matches!(self.manner, Manner::Overlapping(..))
            && self.scalars.is_none();
        let (breaks, stream) = (self.breaks, self.stream.clone());
        Some(Sample {
            breaks,
            is_random,
            stream,
            seed,
            manner: self.manner,
            has_no_answer: matches!(self.scalars, Some((_, Extreme::Fraction))),
            ..Sample::new(case, tensors, layouts)
        })
    }

    fn operand(
        &self,
        case: &Case,
        index: usize,
        cell: &dyn CellReference,
        seed: u64,
        shrink_level: usize,
    ) -> Option<Tensor> {
        let slot = &case.operands[index];
        let (operand, count) = (&slot.operand, slot.shape.iter().product());
        let dtype = cell.dtype_of(operand);
        // A misplaced bool often changes nothing, so each layout gets its own chance to show it.
        let stream = if cell.signature().dtype == DType::Bool { &case.name } else { &self.stream };
        let names = [&cell.op().name, dtype.name(), case.family.name(), stream, &operand.name];
        let rng = &mut Rng::new(seed, &names);
        let indices = |indices: Vec<usize>| {
            let greatest = dtype.exact_integers().1;
            Values::Integers(indices.into_iter().map(|index| greatest.min(index as i128)).collect())
        };
        let values = match (&slot.given, &operand.content) {
            (Some(given), _) => Values::Floats(given.clone()),
            (None, Content::Mask) => indices(rng.many_below(count, 2)),
            (None, Content::IndicesBelow(bound)) => indices(rng.many_below(count, *bound)),
            (None, Content::IndicesInto(dimension)) => {
                indices(rng.many_below(count, case.length_of(dimension).unwrap_or(1)))
            }
            (None, Content::Indices(draw)) => indices(draw(case, count, rng)),
            (None, Content::Data) if let Some(draw) = operand.structure => {
                let points = draw(&slot.shape, dtype, rng).into_iter();
                if dtype.is_complex() {
                    let values = points.map(|z| Scalar::Complex(z.0, z.1));
                    return Some(Tensor::from_scalars(dtype, &slot.shape, values));
                }
                Values::Floats(points.map(|z| z.0).collect())
            }
            (None, Content::Data) if self.fill == Fill::Cuts => {
                return dtype.is_complex().then(|| beside_cuts(dtype, &slot.shape, index));
            }
            (None, Content::Data) if self.fill == Fill::Edges => {
                // Most values are ordinary, so that errors are held against the usual results.
                let (edges, Domain { low, high, .. }) = (near_edges(case, cell)?, operand.domain);
                let value = |at: usize| match at % 3 {
                    0 => edges[at / 3 % edges.len()],
                    _ => rng.between(low, high),
                };
                Values::Floats((0..count).map(value).collect())
            }
            (None, Content::Data) => {
                let Some(pattern) = self.pattern(index, operand, cell) else {
                    return every_value(dtype, &slot.shape);
                };
                let order =
                    case.operands[..index].iter().filter(|slot| slot.operand.stressed).count();
                let target = Target {
                    dtype: dtype.part(),
                    domain: operand.domain,
                    count,
                    order,
                    shrink_level,
                };
                if let Some(part) = operand.quantized {
                    let codes = cell.op().codes_dtype(cell.signature());
                    return quantized::draw(part, codes, pattern, &target, &slot.shape, rng);
                }
                let values = pattern.values(&target, rng)?;
                if dtype.is_complex() {
                    return paired(dtype, &slot.shape, [values, pattern.values(&target, rng)?]);
                }
                values
            }
        };
        let values = match values {
            Values::Floats(floats) if operand.is_unsigned && slot.given.is_none() => {
                Values::Floats(floats.into_iter().map(f64::abs).collect())
            }
            values => values,
        };
        Some(values.into_tensor(dtype, &slot.shape))
    }

    /// The pattern of one operand. `None` stands for every value of its dtype.
    fn pattern(
        &self,
        index: usize,
        operand: &Operand,
        cell: &dyn CellReference,
    ) -> Option<Pattern> {
        let op = cell.op();
        let is_test = op.first_yields() == Yields::Bool;
        let is_predicate =
            is_test || op.role_dtype(RoleKind::Target, cell.signature()) == Some(DType::Bool);
        let tests_positions = matches!(self.case.family, Family::Shape | Family::Layout);
        Some(match self.fill {
            Fill::All(Pattern::Ordinary) if is_predicate && tests_positions => Pattern::Kinds {
                non_finite: is_test && op.elementwise && op.interface.operands.len() == 1,
            },
            Fill::Exhaustive => return None,
            Fill::All(Pattern::Whole) => Pattern::Whole,
            Fill::All(pattern) if operand.stressed => pattern,
            Fill::One(chosen, pattern) if chosen == index => pattern,
            Fill::One(_, Pattern::Sparse) => Pattern::Whole,
            _ => Pattern::Ordinary,
        })
    }
}

/// A complex tensor of real and imaginary parts. The imaginary parts are shifted by one element,
/// since some patterns give the same list twice.
fn paired(dtype: DType, shape: &[usize], parts: [Values; 2]) -> Option<Tensor> {
    let [Values::Floats(real), Values::Floats(mut imaginary)] = parts else { return None };
    imaginary.rotate_left(real.len().min(1));
    let pairs: Vec<[f64; 2]> = real.into_iter().zip(imaginary).map(Into::into).collect();
    let parts = Tensor::from_floats(dtype.part(), &[pairs.len(), 2], pairs.as_flattened());
    Tensor::from_bytes(dtype, shape, parts.bytes()).ok()
}

/// Numbers on both sides of each axis, inside the unit circle and outside. Each operand starts at
/// another one.
fn beside_cuts(dtype: DType, shape: &[usize], operand: usize) -> Tensor {
    let (along, across) =
        ([0.5, -0.5, 1.5, -1.5, 3.0, -3.0], [0.0, -0.0, 1e-20, -1e-20, 1e-3, -1e-3]);
    let number = |at: usize| match (along[at % 6], across[at / 6 % 6]) {
        (x, y) if (at / 36).is_multiple_of(2) => Scalar::Complex(x, y),
        (y, x) => Scalar::Complex(x, y),
    };
    Tensor::from_scalars(
        dtype,
        shape,
        (0..shape.iter().product()).map(|at| number(at + 7 * operand)),
    )
}

/// A tensor with every value of a dtype of at most 16 bits along its last axis. It keeps the rank
/// of `shape`, which a constraint may have asked for.
fn every_value(dtype: DType, shape: &[usize]) -> Option<Tensor> {
    if dtype == DType::Bool || dtype.bits() > 16 {
        return None;
    }
    let count = 1usize << dtype.bits();
    let bytes =
        (0..count).flat_map(|bits| (bits as u16).to_le_bytes().into_iter().take(dtype.size()));
    let shape = [&vec![1; shape.len().checked_sub(1)?][..], &[count]].concat();
    let whole = |dtype| Tensor::from_bytes(dtype, shape, &Vec::from_iter(bytes)).ok();
    if dtype.is_packed() { Some(whole(DType::U8)?.packed_as(dtype)) } else { whole(dtype) }
}
