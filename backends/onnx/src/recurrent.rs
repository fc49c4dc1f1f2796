//! Binds the recurrent layers. Their nodes have an axis for the direction, and another order of gates.

use opinfo::{Args, OpInfo, Tensor, ops};
use ort::value::DynTensor;

use crate::backend::Result;
use crate::model::{Operator, Source};
use crate::{OnnxRuntime, value};

const OPSET: i64 = 22;

/// A node, and the op's gates in the node's order.
struct Layer {
    name: &'static str,
    gates: &'static [usize],
    attributes: &'static [(&'static str, i64)],
    states: &'static [&'static str],
    returns: &'static [usize],
}

const LSTM: Layer = Layer {
    name: "LSTM",
    gates: &[0, 3, 1, 2],
    attributes: &[],
    states: &["hidden", "cell"],
    returns: &[0, 2],
};
const GRU: Layer = Layer {
    name: "GRU",
    gates: &[1, 0, 2],
    attributes: &[("linear_before_reset", 1)],
    states: &["hidden"],
    returns: &[0],
};

opinfo::register! { OnnxRuntime:
    OpInfo::standard(ops::LSTM).run(|args| LSTM.run(args)),
    OpInfo::standard(ops::GRU).run(|args| GRU.run(args)),
}

impl Layer {
    fn run(&self, args: &Args<'_, OnnxRuntime>) -> Result<Vec<DynTensor>> {
        let mut sources = vec![Source::Operand(&args["input"])];
        for names in [&["input_weight"][..], &["hidden_weight"], &["input_bias", "hidden_bias"]] {
            sources.push(joined(args, names, self.gates)?);
        }
        // The lengths of the sequences.
        sources.push(Source::Absent);
        for state in self.states {
            sources.push(joined(args, &[state], &[0])?);
        }
        let width = [("hidden_size", value::shape(&args["hidden_weight"])?[1] as i64)];
        let attributes = self.attributes.iter().chain(&width);
        let attributes = Vec::from_iter(attributes.map(|&(name, value)| (name, value.into())));
        let operator = Operator::new(self.name, OPSET, &attributes)?;
        let operator = Operator { outputs: 1 + self.states.len(), ..operator };
        let outputs = operator.run(sources, args.device())?;
        self.returns.iter().map(|&place| without_direction(&outputs[place])).collect()
    }
}

/// The operands one after another, each with its parts in this order, behind an axis of length 1.
fn joined<'a>(args: &Args<'_, OnnxRuntime>, names: &[&str], order: &[usize]) -> Result<Source<'a>> {
    let mut bytes = Vec::new();
    for &name in names {
        let tensor = value::download(&args[name])?;
        let length = tensor.bytes().len() / order.len();
        bytes.extend(order.iter().flat_map(|part| &tensor.bytes()[part * length..][..length]));
    }
    let mut shape = [vec![1], value::shape(&args[names[0]])?].concat();
    shape[1] *= names.len();
    let tensor = Tensor::from_bytes(value::dtype(&args[names[0]])?, shape, &bytes)?;
    Ok(Source::Made(value::upload(&tensor)?))
}

/// The direction is the third axis from the end of every output.
fn without_direction(output: &DynTensor) -> Result<DynTensor> {
    let tensor = value::download(output)?;
    let mut shape = tensor.shape().to_vec();
    shape.remove(shape.len() - 3);
    value::upload(&Tensor::from_bytes(tensor.dtype(), shape, tensor.bytes())?)
}
