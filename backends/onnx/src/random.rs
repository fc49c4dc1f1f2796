//! Binds the random ops.

use opinfo::{Args, Attr, DType, Limit, OpInfo, Tensor, ops};
use ort::value::DynTensor;

use crate::OnnxRuntime;
use crate::attributes::attr;
use crate::backend::Result;
use crate::model::{Operator, Source};

/// The newest operator set under which the runtime has the kernels of `RandomUniform`.
const OPSET: i64 = 21;

opinfo::register! { OnnxRuntime:
    OpInfo::standard(ops::UNIFORM)
        .run(|args| filled(args, "RandomUniform", [("low", "low"), ("high", "high")])),
    OpInfo::standard(ops::NORMAL)
        .run(|args| filled(args, "RandomNormal", [("mean", "mean"), ("scale", "std")])),
    OpInfo::standard(ops::BERNOULLI).run(|args| {
        run(args, "Bernoulli", &[float_seed(args)], vec![Source::Operand(&args["input"])])
    }),
    OpInfo::standard(ops::MULTINOMIAL).limit(Limit::fixed("replacement", true)).run(multinomial),
    OpInfo::standard(ops::DROPOUT).limit(Limit::single_precision("p")).run(|args| {
        let ratio = Source::Constant(Tensor::new([], &[args.float("p") as f32])?);
        let is_training = Source::Constant(Tensor::new([], &[true])?);
        let sources = vec![Source::Operand(&args["input"]), ratio, is_training];
        run(args, "Dropout", &[("seed", args.int("seed").into())], sources)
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
    run(args, name, &Vec::from_iter(attributes), Vec::new())
}

/// The node takes the logarithms of the weights.
fn multinomial(args: &Args<'_, OnnxRuntime>) -> Result<Vec<DynTensor>> {
    let logarithms = run(args, "Log", &[], vec![Source::Operand(&args["input"])])?;
    let count = ("sample_size", args.int("count").into());
    let attributes = [count, float_seed(args), ("dtype", Attr::DType(DType::I64))];
    run(args, "Multinomial", &attributes, logarithms.into_iter().map(Source::Made).collect())
}

fn run(
    args: &Args<'_, OnnxRuntime>,
    name: &str,
    attributes: &[(&str, Attr)],
    sources: Vec<Source<'_>>,
) -> Result<Vec<DynTensor>> {
    // A node is seeded once, when its model is loaded.
    args.device().forget_sessions();
    Operator::new(name, OPSET, attributes)?.run(sources, args.device())
}
