//! The conventions that PyTorch, NumPy, JAX and the Array API standard document.
//!
//! Apart from PyTorch's, a preset states the dtype of a result only for the ops that the library has
//! as one function, and only in the dtypes that its documentation covers.

use std::sync::LazyLock;

use super::conventions::{Conventions, DivisionByZero, NanInSort, Overflow, Promotion};
use super::rule::Choice::{self, *};
use super::rule::{Preset, Rule};
use crate::tensor::DType::{self, *};

/// Functions of reals, which turn integers into floats.
const FUNCTIONS: &str = "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh \
    cosh tanh asinh acosh atanh atan2 hypot copysign logaddexp logaddexp2";
/// Ops that keep the dtype of floats and of integers.
const ARITHMETIC: &str = "abs neg square add sub mul floor_divide remainder fmod pow maximum minimum \
    bitwise_not bitwise_and bitwise_or bitwise_xor shift_left shift_right amax amin dot matmul outer";
const MOVES: &str = "cat stack slice permute reshape expand repeat flip roll tril triu";
const SUMS: &str = "sum prod";
const SCANS: &str = "cumsum cumprod";
const AVERAGES: &str = "mean var std";
const SEARCHES: &str = "argmax argmin argsort";
const TESTS: &str = "eq ne lt le gt ge isnan isinf isfinite logical_not logical_and logical_or \
    logical_xor all any";

const SIGNED: [DType; 5] = [Bool, I8, I16, I32, I64];
const UNSIGNED: [DType; 4] = [U8, U16, U32, U64];

impl Preset {
    pub(super) fn rules(self) -> &'static [Rule] {
        static ALL: [LazyLock<Vec<Rule>>; 4] = [
            LazyLock::new(pytorch),
            LazyLock::new(numpy),
            LazyLock::new(jax),
            LazyLock::new(array_api),
        ];
        match self {
            Self::None => &[],
            Self::PyTorch => &ALL[0],
            Self::NumPy => &ALL[1],
            Self::Jax => &ALL[2],
            Self::ArrayApi => &ALL[3],
        }
    }
}

/// A rule for the ops in some lists.
fn of(ops: &[&str], choices: impl IntoIterator<Item = Choice>) -> Rule {
    Rule::new(choices).ops(ops.iter().flat_map(|names| names.split_whitespace()))
}

fn defines(samples: &str) -> Choice {
    Defines(samples.split_whitespace().map(str::to_owned).collect())
}

fn pytorch() -> Vec<Rule> {
    vec![Rule::new(Conventions::default().choices().into_iter().chain([KeepsDtype(true)]))]
}

/// What the three others agree on. `keeping` has the dtypes that are known to be kept.
fn shared(promotion: Promotion, keeping: &[DType]) -> Vec<Rule> {
    let ops = [FUNCTIONS, ARITHMETIC, MOVES, SUMS, SCANS, AVERAGES, "div"];
    vec![
        Rule::new([Promotion(promotion)]),
        of(&ops, [KeepsDtype(true)]).dtypes(keeping),
        of(&[TESTS], [Comparisons(Bool)]),
        of(&["sort argsort topk"], [NanInSort(NanInSort::LastIfAscending)]),
    ]
}

/// Sums of integers take the widest dtype of their sign.
fn widening(ops: &[&str]) -> [Rule; 2] {
    [
        of(ops, [IntegerSums(Some(I64))]).dtypes(SIGNED),
        of(ops, [IntegerSums(Some(U64))]).dtypes(UNSIGNED),
    ]
}

/// Input that NumPy and JAX give a meaning to, though PyTorch refuses it.
fn defined_as_in_numpy() -> [Rule; 3] {
    [
        of(&["outer"], [defines("matrix")]),
        of(&["pad"], [defines("reflects-too-far")]),
        of(&["tril triu"], [defines("vector")]),
    ]
}

fn numpy() -> Vec<Rule> {
    let keeping = [DType::INTS, &[F16, F32, F64, C64, C128]].concat();
    let mut rules = shared(Promotion::NumPy, &keeping);
    rules.extend(widening(&[SUMS, SCANS]));
    rules.extend(defined_as_in_numpy());
    rules.extend([
        // A function takes the smallest float that holds every value of the integer.
        of(&[FUNCTIONS], [IntegerFunctions(Some(F16))]).dtypes([Bool, I4, U4, I8, U8]),
        of(&[FUNCTIONS], [IntegerFunctions(Some(F32))]).dtypes([I16, U16]),
        of(&[FUNCTIONS], [IntegerFunctions(Some(F64))]).dtypes([I32, U32, I64, U64]),
        of(&[AVERAGES], [IntegerFunctions(Some(F64))]),
        of(&["reciprocal"], [IntegerFunctions(None)]).dtypes(DType::INTS),
        of(&["reciprocal"], [IntegerFunctions(Some(I8))]).dtypes([Bool]),
        of(&["div"], [IntegerDivision(Some(F64))]),
        of(&[SEARCHES], [Indices(I64)]),
        of(&["floor_divide remainder fmod"], [DivisionByZero(DivisionByZero::Zero)]),
    ]);
    rules
}

fn jax() -> Vec<Rule> {
    let keeping = [DType::INTS, DType::FLOATS, &[C64, C128]].concat();
    let mut rules = shared(Promotion::Jax, &keeping);
    let to_float = |float| [IntegerFunctions(Some(float)), IntegerDivision(Some(float))];
    rules.extend(widening(&[SUMS]));
    rules.extend(defined_as_in_numpy());
    rules.extend([
        of(&[SCANS], [IntegerSums(None)]).dtypes(DType::INTS),
        of(&[FUNCTIONS, AVERAGES, "div"], to_float(F32)).dtypes([Bool, I8, U8, I16, U16, I32, U32]),
        of(&[FUNCTIONS, AVERAGES, "div"], to_float(F64)).dtypes([I64, U64]),
        of(&["argmax argmin"], [Indices(I64)]),
        // XLA flushes subnormals, and `jax.image.resize` samples at the centres of pixels.
        Rule::new([FlushesOperands(true), NearestByCentres(true)]),
        // Compiled code cannot raise, so an index that is out of range is clamped or dropped. A
        // window that does not fit gives no results.
        Rule::new([defines(
            "out-of-range no-such-row no-such-class kernel-too-large kernel-just-too-large",
        )]),
    ]);
    rules
}

/// The standard leaves the default dtypes to each library, so it says little about integers.
fn array_api() -> Vec<Rule> {
    let keeping = [DType::INTS, &[F32, F64, C64, C128]].concat();
    let mut rules = shared(Promotion::ArrayApi, &keeping);
    rules.extend([
        Rule::new([IntegerOverflow(Overflow::Undefined)]),
        Rule::new([defines("out-of-range no-such-row empty-axis")]),
        of(&["sort argsort topk"], [NanInMax(super::conventions::NanInMax::Undefined)]),
    ]);
    rules
}
