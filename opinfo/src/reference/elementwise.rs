//! The loop behind every elementwise step on reals.
//!
//! It goes through the result in blocks that stay in the CPU's cache. A step's short formula runs
//! on a whole block. The few elements that were not ordinary are then done again by the step's
//! general formula.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use super::array::Array;
use super::elements::{Elements, Reals};
use super::marks::Marks;
use super::model::{Emulation, Model};
use super::ordinary::{Ordinary, squared};
use super::real::Real;
use crate::call::Misuse;
use crate::tensor::{Strided, broadcast_shape};

const BLOCK: usize = 512;
static ZEROS: [f64; BLOCK] = [0.0; BLOCK];

/// Consecutive elements of one operand. All lists are equally long, unless `marks` is empty.
#[derive(Clone, Copy, Default)]
struct Block<'a> {
    values: &'a [f64],
    errors: &'a [f64],
    variances: &'a [f64],
    marks: &'a [Marks],
}

/// Fills the values, errors and variances of a block of the result, from the operands' blocks.
type ShortFormula<'a> = &'a dyn Fn(&[Block<'_>], &mut [f64], &mut [f64], &mut [f64]);
type GeneralFormula<'a> = &'a dyn Fn(&[Real]) -> Real;

/// The most operands of one step.
const OPERANDS: usize = 3;

/// What a step does with operands that have marks.
#[derive(Clone, Copy, PartialEq)]
enum MarkedOperands {
    /// The general formula decides.
    AreGeneral,
    /// Where the short formula gives a nonzero result, that result just inherits the marks.
    PassTheirMarks,
}

impl Array {
    /// Applies one step to the elements of operands that broadcast. No gradient flows through it.
    #[inline(always)]
    pub(super) fn elementwise<const N: usize>(
        operands: [&Self; N],
        short: impl Fn([Ordinary; N]) -> Ordinary,
        general: impl Fn([Real; N]) -> Real,
    ) -> Self {
        Self::step(operands, short, general, MarkedOperands::AreGeneral)
    }

    /// As [`Self::elementwise`], for a step whose result depends on all its operands.
    #[inline(always)]
    pub(super) fn arithmetic<const N: usize>(
        operands: [&Self; N],
        short: impl Fn([Ordinary; N]) -> Ordinary,
        general: impl Fn([Real; N]) -> Real,
    ) -> Self {
        let marked = match Model::current().emulation {
            Emulation::DivisorOverflow => MarkedOperands::AreGeneral,
            _ => MarkedOperands::PassTheirMarks,
        };
        Self::step(operands, short, general, marked)
    }

    #[inline(always)]
    fn step<const N: usize>(
        operands: [&Self; N],
        short: impl Fn([Ordinary; N]) -> Ordinary,
        general: impl Fn([Real; N]) -> Real,
        marked: MarkedOperands,
    ) -> Self {
        let on_block = |blocks: &[Block<'_>], values: &mut _, errors: &mut _, variances: &mut _| {
            fill_widely(
                std::array::from_fn(|which| blocks[which]),
                values,
                errors,
                variances,
                &short,
            );
        };
        run(
            &operands,
            &on_block,
            &|reals| general(std::array::from_fn(|which| reals[which])),
            marked,
        )
    }

    /// As [`Self::elementwise`], for a step that has only a general formula. Its typical error is
    /// taken to be its worst.
    pub(crate) fn zip_reals<const N: usize>(
        operands: [&Self; N],
        general: impl Fn([Real; N]) -> Real,
    ) -> Self {
        let general = |reals: &[Real]| general(std::array::from_fn(|which| reals[which]));
        run(
            &operands,
            &|_, _, errors, _| errors.fill(f64::NAN),
            &general,
            MarkedOperands::AreGeneral,
        )
    }

    /// The shape that the arrays broadcast to.
    pub(super) fn common_shape(arrays: &[&Self]) -> Rc<[usize]> {
        let combine = |shape: Rc<[usize]>, other: &&Self| match other.rank() {
            0 => shape,
            _ if shape.is_empty() || shape == other.shape => other.shape.clone(),
            _ => broadcast_shape(&shape, &other.shape).map(Rc::from).unwrap_or_else(|| {
                let other = other.shape();
                Misuse::raise(format_args!("the shapes {shape:?} and {other:?} do not broadcast"))
            }),
        };
        arrays[1..].iter().fold(arrays[0].shape.clone(), combine)
    }
}

/// Runs a short formula on a block, with the widest vectors that the CPU has. The results are the
/// same with any width.
#[inline(always)]
fn fill_widely<const N: usize>(
    blocks: [Block<'_>; N],
    values: &mut [f64],
    errors: &mut [f64],
    variances: &mut [f64],
    formula: &impl Fn([Ordinary; N]) -> Ordinary,
) {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<const N: usize>(
            blocks: [Block<'_>; N],
            values: &mut [f64],
            errors: &mut [f64],
            variances: &mut [f64],
            formula: &impl Fn([Ordinary; N]) -> Ordinary,
        ) {
            fill(blocks, values, errors, variances, formula);
        }
        // SAFETY: the CPU has AVX2.
        return unsafe { with_avx2(blocks, values, errors, variances, formula) };
    }
    fill(blocks, values, errors, variances, formula);
}

#[inline(always)]
fn fill<const N: usize>(
    blocks: [Block<'_>; N],
    values: &mut [f64],
    errors: &mut [f64],
    variances: &mut [f64],
    formula: &impl Fn([Ordinary; N]) -> Ordinary,
) {
    let count = values.len();
    let (errors, variances) = (&mut errors[..count], &mut variances[..count]);
    let mut lists = [[&[][..]; 3]; N];
    for (lists, block) in lists.iter_mut().zip(blocks) {
        *lists = [&block.values[..count], &block.errors[..count], &block.variances[..count]];
    }
    for at in 0..count {
        let mut operands = [Ordinary::ZERO; N];
        for which in 0..N {
            let [values, errors, variances] = lists[which];
            operands[which] =
                Ordinary { value: values[at], error: errors[at], variance: variances[at] };
        }
        let result = formula(operands);
        (values[at], errors[at], variances[at]) = (result.value, result.error, result.variance);
    }
}

fn run(
    operands: &[&Array],
    short: ShortFormula<'_>,
    general: GeneralFormula<'_>,
    marked: MarkedOperands,
) -> Array {
    let shape = Array::common_shape(operands);
    let count = shape.iter().product();
    let mut sources: Vec<Source<'_>> =
        operands.iter().map(|array| Source::new(array, &shape)).collect();
    let mut result = Reals::with_capacity(count);
    for start in (0..count).step_by(BLOCK) {
        let range = start..count.min(start + BLOCK);
        let mut blocks = [Block::default(); OPERANDS];
        for (block, source) in blocks.iter_mut().zip(&mut sources) {
            *block = source.block(range.clone());
        }
        let blocks = &blocks[..operands.len()];
        let Reals { values, errors, variances, marks } = &mut result;
        let [values, errors, variances] = [values, errors, variances].map(|list| {
            list.resize(range.end, 0.0);
            &mut list[start..]
        });
        short(blocks, values, errors, variances);

        let any_declined = errors.iter().fold(false, |any, error| any | error.is_nan());
        if !any_declined && blocks.iter().all(|block| block.marks.is_empty()) {
            continue;
        }
        let mut inherited = [Marks::NONE; BLOCK];
        for block in blocks {
            inherited.iter_mut().zip(block.marks).for_each(|(inherited, own)| *inherited |= *own);
        }
        let mut reals = [Real::ZERO; OPERANDS];
        for (at, inherited) in inherited[..range.len()].iter_mut().enumerate() {
            let passes = marked == MarkedOperands::PassTheirMarks
                && values[at] != 0.0
                && !inherited.intersects(Marks::PAST_F64);
            if !errors[at].is_nan() && (*inherited == Marks::NONE || passes) {
                continue;
            }
            for (real, block) in reals.iter_mut().zip(blocks) {
                let marks = block.marks.get(at).copied().unwrap_or_default();
                *real = Real { value: block.values[at], error: block.errors[at], marks };
            }
            let real = general(&reals);
            (values[at], errors[at], variances[at]) = (real.value, real.error, squared(real.error));
            *inherited = real.marks;
        }
        if inherited != [Marks::NONE; BLOCK] {
            marks.resize(count, Marks::NONE);
            marks[range.clone()].copy_from_slice(&inherited[..range.len()]);
        }
    }
    Array::of(shape, Elements::Reals(result.trimmed()))
}

/// One operand, read in the order of the result.
struct Source<'a> {
    reals: Cow<'a, Reals>,
    /// Where each element of the result reads the operand. `None` unless the operand is broadcast.
    broadcast: Option<Strided>,
    /// The latest block of a broadcast operand.
    copied: Reals,
}

impl<'a> Source<'a> {
    fn new(array: &'a Array, shape: &[usize]) -> Self {
        let is_broadcast = array.len() != shape.iter().product();
        let broadcast = is_broadcast.then(|| Strided::broadcast(array.shape(), shape));
        Self { reals: array.reals(), broadcast, copied: Reals::default() }
    }

    fn block(&mut self, range: Range<usize>) -> Block<'_> {
        let Some(strided) = &self.broadcast else { return block_of(&self.reals, range) };
        let (from, to) = (&*self.reals, &mut self.copied);
        // Every block of a scalar is the same.
        if range.start == 0 || from.values.len() > 1 {
            strided.copy(&from.values, range.clone(), &mut to.values);
            strided.copy(&from.errors, range.clone(), &mut to.errors);
            strided.copy(&from.variances, range.clone(), &mut to.variances);
            strided.copy(&from.marks, range.clone(), &mut to.marks);
        }
        block_of(to, 0..range.len())
    }
}

fn block_of(reals: &Reals, range: Range<usize>) -> Block<'_> {
    let zeros = &ZEROS[..range.len()];
    Block {
        values: &reals.values[range.clone()],
        errors: reals.errors.get(range.clone()).unwrap_or(zeros),
        variances: reals.variances.get(range.clone()).unwrap_or(zeros),
        marks: reals.marks.get(range).unwrap_or_default(),
    }
}
