//! Answers and default bounds from a user's plain `f64` reference.

use crate::conventions::Overflow;
use crate::oracle::{Answer, Answers, Array, Marks, Model, Num, Real};
use crate::samples::view_positions;
use crate::{Call, DType, Misuse, Operands, Scalar, Tensor};

type Reference<'a> = &'a dyn Fn(&Operands<Tensor>) -> Vec<Tensor>;

/// The default bound: this many roundings in the dtype, and at least this many in the wide format.
const ROUNDINGS: f64 = 4.0;
const WIDE_ROUNDINGS: f64 = 64.0;
/// Gradients come from differences, at two calls of the reference for each element and step.
const MOST_DIFFERENTIATED: usize = 512;

pub(super) fn answers(
    reference: Reference<'_>,
    call: &Call,
    dtype: DType,
    model: &Model,
) -> Vec<Answer> {
    let storages: Vec<Tensor> = call.inputs.iter().map(|input| input.storage.clone()).collect();
    let outputs = evaluate(reference, call, &storages);
    let Some(upstream) = &call.upstream else {
        let answer = |output: &Tensor| Answer {
            array: bounded(output, &storages, dtype, model),
            positions: None,
            dtype: Some(output.dtype()).filter(|dtype| !dtype.is_float()),
        };
        return outputs.iter().map(answer).collect();
    };
    let upstream = upstream.to_f64();
    let gradient = |place: usize| {
        let weighted = |storage: Tensor| {
            let mut storages = storages.clone();
            storages[place] = storage;
            evaluate(reference, call, &storages)[0]
                .to_f64()
                .iter()
                .zip(&upstream)
                .map(|(y, w)| y * w)
                .sum()
        };
        let (slopes, doubts) = differences(&storages[place], weighted);
        let mut doubts = doubts.into_iter();
        let slopes = bounded(&slopes, &storages, dtype, model).map(|slope| {
            let (slope, doubt) = (slope.real(), doubts.next().unwrap_or_default());
            if doubt.is_finite() {
                Num::Real(Real::near(slope.value, slope.error + doubt))
            } else {
                Num::UNKNOWN
            }
        });
        slopes.into_vec()
    };
    (0..storages.len())
        .filter(|&place| call.inputs[place].wants_gradient)
        .flat_map(gradient)
        .collect()
}

fn evaluate(reference: Reference<'_>, call: &Call, storages: &[Tensor]) -> Vec<Tensor> {
    let viewed = call.inputs.iter().zip(storages).map(|(input, storage)| {
        let view = input.view.as_ref().map(|view| view_positions(storage.shape(), view));
        let tensor = view.map_or_else(
            || storage.clone(),
            |(shape, places)| storage.pick(&shape, places.into_iter()),
        );
        (input.name.clone(), tensor)
    });
    let outputs = reference(&Operands::new(call.dtype, viewed.collect(), call.attrs.clone()));
    if outputs.is_empty() {
        Misuse::raise("it returned no tensor");
    }
    outputs
}

/// Central differences of `function`, and how far the two one-sided ones disagree.
fn differences(at: &Tensor, function: impl Fn(Tensor) -> f64) -> (Tensor, Vec<f64>) {
    let values = at.to_f64();
    let moved = |place: usize, step: f64| {
        let moved = values
            .iter()
            .enumerate()
            .map(|(at, value)| if at == place { value + step } else { *value });
        function(Tensor::from_scalars(DType::F64, at.shape(), moved))
    };
    let centre = moved(0, 0.0);
    let slope = |place: usize| {
        if values.len() > MOST_DIFFERENTIATED {
            return (f64::NAN, f64::NAN);
        }
        let step = 1e-6 * values[place].abs().max(1e-2);
        let [right, left] = [step, -step].map(|step| (moved(place, step) - centre) / step);
        let noise = WIDE_ROUNDINGS * f64::EPSILON * centre.abs().max(1.0) / step;
        ((right + left) / 2.0, (right - left).abs() + noise)
    };
    let (slopes, doubts): (Vec<f64>, Vec<f64>) = (0..values.len()).map(slope).unzip();
    (Tensor::from_scalars(DType::F64, at.shape(), slopes), doubts)
}

/// Nothing is known of the formula, so a result near zero is allowed the error of one as large as
/// the others, up to 1, and a reduction an error that grows with its length.
fn bounded(output: &Tensor, inputs: &[Tensor], dtype: DType, model: &Model) -> Array {
    let finite =
        output.scalars().map(|scalar| scalar.to_f64().abs()).filter(|value| value.is_finite());
    let scale = finite.fold(0.0, f64::max).min(1.0);
    let terms = inputs.iter().map(Tensor::len).max().unwrap_or(0) / output.len().max(1);
    let relative =
        ROUNDINGS * model.steps.unit + WIDE_ROUNDINGS.max(terms as f64) * model.wide().unit;
    let all_inputs =
        |test: fn(f64) -> bool| inputs.iter().flat_map(Tensor::scalars).all(|s| test(s.to_f64()));
    let is_exact = |value: f64| value.abs() < 2f64.powi(53);
    let (inputs_are_finite, inputs_are_exact) = (all_inputs(f64::is_finite), all_inputs(is_exact));
    let (low, high) = dtype.exact_integers();
    let number = |scalar| match scalar {
        Scalar::Int(value) => Num::int(value),
        // The reference's own overflow looks the same as a pole or a domain error.
        Scalar::Float(value) if !value.is_finite() && inputs_are_finite => Num::UNKNOWN,
        Scalar::Float(value) if !value.is_finite() => Num::Real(Real::exact(value)),
        Scalar::Float(value) if dtype.is_float() => {
            let flushed =
                if value.abs() < model.steps.min_normal { model.steps.min_normal } else { 0.0 };
            Num::Real(Real::near(value, relative * (value.abs() + scale) + flushed))
        }
        Scalar::Float(value) if !(low as f64..=high as f64).contains(&value) => {
            let marks = if model.overflow == Overflow::Undefined {
                Marks::UNDEFINED
            } else {
                Marks::LEFT_RANGE
            };
            Num::Real(Num::Int(0, marks).real())
        }
        Scalar::Float(value) if inputs_are_exact && is_exact(value) => {
            Num::Real(Real::exact(value))
        }
        Scalar::Float(_) => Num::UNKNOWN,
    };
    Array::new(output.shape(), output.scalars().map(number).collect())
}
