//! Binds the random ops.

use opinfo::{Args, Attr, Limit, OpInfo, Tensor, ops};
use ort::value::DynTensor;

use crate::OnnxRuntime;
use crate::attributes::{attr, named};
use crate::backend::Result;
use crate::model::{Model, Operator, Source};

/// The newest operator set under which the runtime has the kernels of `RandomUniform`.
const OPSET: i64 = 21;

opinfo::register! { OnnxRuntime:
    OpInfo::standard(ops::UNIFORM)
        .run(|args| filled(args, "RandomUniform", [("low", "low"), ("high", "high")])),
    OpInfo::standard(ops::NORMAL)
        .run(|args| filled(args, "RandomNormal", [("mean", "mean"), ("scale", "std")])),
    OpInfo::standard(ops::BERNOULLI).run(|args| {
        run(args, "Bernoulli", vec![float_seed(args)], vec![Source::Operand(&args["input"])])
    }),
    OpInfo::standard(ops::DROPOUT).limit(Limit::single_precision("p")).run(|args| {
        let ratio = Source::Constant(Tensor::new([], &[args.float("p") as f32])?);
        let is_training = Source::Constant(Tensor::new([], &[true])?);
        let sources = vec![Source::Operand(&args["input"]), ratio, is_training];
        run(args, "Dropout", vec![("seed", args.int("seed").into())], sources)
    }),
}

fn float_seed(args: &Args<'_, OnnxRuntime>) -> (&'static str, Attr) {
    ("seed", (args.int("seed") as f64).into())
}

/// Each parameter is the node's name and the op's.
fn filled(
    args: &Args<'_, OnnxRuntime>,
    name: &str,
    parameters: [(&'static str, &'static str); 2],
) -> Result<Vec<DynTensor>> {
    let given = parameters.into_iter().chain([("shape", "shape")]);
    let given = given.map(|(name, own)| (name, attr(args, own).clone()));
    let attributes = given.chain([float_seed(args), ("dtype", Attr::DType(args.dtype()))]);
    run(args, name, attributes.collect(), Vec::new())
}

fn run(
    args: &Args<'_, OnnxRuntime>,
    name: &str,
    attributes: Vec<(&str, Attr)>,
    sources: Vec<Source<'_>>,
) -> Result<Vec<DynTensor>> {
    let attributes = attributes.iter().map(|(name, value)| named(name, value));
    let attributes = attributes.collect::<Result<_>>()?;
    let operator = Operator { name, domain: None, opset: OPSET, attributes, outputs: 1 };
    // A node is seeded once, when its model is loaded.
    args.device().forget_sessions();
    Model::of_node(operator, sources, &[0])?.run(args.device())
}
