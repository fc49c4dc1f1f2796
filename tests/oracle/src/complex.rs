//! Complex kernels that are written from the textbook pass, and the usual slips in them do not.

use opinfo_core::ops::{self, StandardOp};
use opinfo_core::{Call, Cell, DType, Family, Scalar, Status, SymptomKind, Tensor};

use crate::setup::{Setup, returned};
use crate::tensors::{broadcast, spread, viewed};

type Complex = (f64, f64);

/// Arithmetic that rounds every real step to the dtype of a part.
#[derive(Clone, Copy)]
struct Steps(DType);

impl Steps {
    fn round(self, value: f64) -> f64 {
        if self.0 == DType::C64 { f64::from(value as f32) } else { value }
    }

    fn add(self, (a, b): Complex, (c, d): Complex) -> Complex {
        (self.round(a + c), self.round(b + d))
    }

    fn mul(self, (a, b): Complex, (c, d): Complex) -> Complex {
        self.add((self.round(a * c), self.round(a * d)), (self.round(-b * d), self.round(b * c)))
    }

    fn div(self, z: Complex, (c, d): Complex) -> Complex {
        let ((a, b), (squared, _)) = (self.mul(z, (c, -d)), self.mul((c, d), (c, -d)));
        (self.round(a / squared), self.round(b / squared))
    }
}

fn operand(call: &Call, index: usize) -> (Vec<usize>, Vec<Complex>) {
    let input = &call.inputs[index];
    let pair = |scalar| match scalar {
        Scalar::Complex(real, imaginary) => (real, imaginary),
        real => panic!("{real} is not complex"),
    };
    let (stored, (shape, positions)) = (Vec::from_iter(input.storage.scalars()), viewed(input));
    (shape, positions.into_iter().map(|index| pair(stored[index])).collect())
}

/// Probes a kernel that is given the operands' elements, broadcast against each other.
fn probe(
    op: StandardOp,
    dtype: DType,
    families: &[Family],
    kernel: impl Fn(&Call, Vec<(Complex, Complex)>) -> Vec<Complex>,
) -> Cell {
    Setup::standard(op).only(families).probe(dtype, |_, call| {
        let (left, right) = (operand(call, 0), operand(call, call.inputs.len() - 1));
        let shape = broadcast(&left.0, &right.0);
        let positions = spread(&left.0, &shape).into_iter().zip(spread(&right.0, &shape));
        let results = kernel(call, positions.map(|(a, b)| (left.1[a], right.1[b])).collect());
        let shape = if call.op == "dot" { Vec::new() } else { shape };
        let values = results.into_iter().map(|(real, imaginary)| Scalar::Complex(real, imaginary));
        returned(vec![Tensor::from_scalars(dtype, &shape, values)])
    })
}

fn elementwise(
    op: StandardOp,
    dtype: DType,
    formula: impl Fn(Complex, Complex) -> Complex,
) -> Cell {
    probe(op, dtype, VALID, |_, pairs| pairs.into_iter().map(|(a, b)| formula(a, b)).collect())
}

const VALID: &[Family] = {
    use Family::*;
    &[Basic, Exact, Shape, Layout, Long, Range, Special]
};

fn dot(dtype: DType, term: impl Fn(Complex, Complex) -> Complex) -> Cell {
    probe(ops::DOT, dtype, VALID, |_, pairs| {
        vec![pairs.into_iter().fold((0.0, 0.0), |sum, (a, b)| Steps(dtype).add(sum, term(a, b)))]
    })
}

fn add_scalar(dtype: DType, as_complex: fn(f64) -> Complex) -> Cell {
    probe(ops::ADD_SCALAR, dtype, VALID, |call, pairs| {
        let value = as_complex(call.attrs.float("value"));
        pairs.into_iter().map(|(z, _)| Steps(dtype).add(z, value)).collect()
    })
}

#[test]
fn textbook_kernels_are_ok() {
    for dtype in [DType::C64, DType::C128] {
        let steps = Steps(dtype);
        for cell in [
            elementwise(ops::ADD, dtype, |a, b| steps.add(a, b)),
            elementwise(ops::MUL, dtype, |a, b| steps.mul(a, b)),
            elementwise(ops::SQUARE, dtype, |a, b| steps.mul(a, b)),
            dot(dtype, |a, b| steps.mul(a, b)),
            add_scalar(dtype, |value| (value, 0.0)),
        ] {
            assert_eq!(cell.status, Status::Ok, "{} {dtype}: {:?}", cell.op, cell.findings);
            assert!(cell.passed > cell.unjudged, "{} {dtype} is hardly judged", cell.op);
        }
    }
}

#[test]
fn a_division_that_squares_its_divisor_fails_only_at_the_ends_of_the_range() {
    let cell = elementwise(ops::DIV, DType::C64, |a, b| Steps(DType::C64).div(a, b));
    let of_overflow = cell.findings.iter().find(|f| f.symptom == Some(SymptomKind::Overflow));
    assert_eq!((of_overflow.unwrap().status, cell.works), (Status::Imprecise, Some(true)));
    let at_ends = |family| matches!(family, Family::Range | Family::Special);
    assert!(cell.findings.iter().all(|finding| at_ends(finding.family)), "{:?}", cell.findings);
}

#[test]
fn the_usual_slips_are_wrong() {
    let (dtype, steps) = (DType::C64, Steps(DType::C64));
    for cell in [
        elementwise(ops::MUL, dtype, |(a, b), (c, d)| (a * c, b * d)),
        elementwise(ops::NEG, dtype, |(a, b), _| (-a, b)),
        elementwise(ops::DIV, dtype, |a, (c, d)| steps.div(a, (c, -d))),
        dot(dtype, |(a, b), other| steps.mul((a, -b), other)),
        add_scalar(dtype, |value| (value, value)),
        elementwise(ops::MUL, DType::C128, |a, b| steps.mul(a, b)),
    ] {
        assert_eq!((cell.status, cell.works), (Status::Wrong, Some(false)), "{}", cell.op);
    }
}

#[test]
fn a_finding_names_the_part_and_shows_complex_operands() {
    let cell = elementwise(ops::NEG, DType::C64, |(a, b), _| (-a, b));
    let finding = &cell.findings[0];
    assert!(finding.message.contains("in the imaginary part"), "{}", finding.message);
    assert!(finding.smallest.as_ref().unwrap().ends_with("i]]]"), "{:?}", finding.smallest);
}

#[test]
fn a_root_on_the_wrong_side_of_its_cut_is_wrong() {
    let root = |side: fn(f64) -> f64| {
        let kernel = |(a, b): Complex, _| {
            let greater = (a.abs().midpoint(a.hypot(b))).sqrt();
            let lesser = if greater == 0.0 { 0.0 } else { b.abs() / greater / 2.0 };
            if a < 0.0 { (lesser, greater * side(b)) } else { (greater, lesser * side(b)) }
        };
        elementwise(ops::SQRT, DType::C64, kernel)
    };
    let honest = root(f64::signum);
    assert_eq!(honest.status, Status::Ok, "{:?}", honest.findings);
    assert_eq!(root(|b| if b < 0.0 { -1.0 } else { 1.0 }).status, Status::Wrong);
}

#[test]
fn an_op_without_a_meaning_in_complex_numbers_is_unchecked() {
    assert_eq!(elementwise(ops::RELU, DType::C64, |z, _| z).status, Status::Unchecked);
}
