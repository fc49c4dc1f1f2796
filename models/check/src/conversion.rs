//! What converting the model to a dtype would change.
//!
//! To f16 it is what ONNX Runtime's `float16.py` does by default. Other dtypes have no such script,
//! and only the inputs and weights are converted, as by PyTorch's `Module.to`.

use std::collections::{BTreeMap, HashSet};

use glob::Pattern;
use opinfo_core::DType;
use opinfo_onnx_table::dtype_of;
use opinfo_reports::text::short_list;

use crate::Options;
use crate::model::{Graph, Model, Node, Tensor};
use crate::onnx::kernels::KERNELS;

pub struct Conversion<'m> {
    target: Option<DType>,
    /// The dtypes that become the target.
    sources: &'static [DType],
    converts_constants: bool,
    /// The inputs and weights that `--keep` matches, in the model's order.
    pub kept: Vec<&'m str>,
    unchanged: HashSet<&'m str>,
    kept_ops: Vec<Filter>,
    /// The float dtype that the model is meant to compute in.
    pub intended: Option<DType>,
    /// The position of a `Resize`'s factors, which ONNX takes only as f32.
    factors: usize,
}

impl<'m> Conversion<'m> {
    pub fn of(model: &'m Model, options: &Options) -> Result<Self, String> {
        if let Some(dtype) = options.dtype.filter(|dtype| !dtype.is_float()) {
            return Err(format!("--dtype must be a float, and {dtype} is none"));
        }
        let graphs = model.graph.all();
        let nodes = || graphs.iter().flat_map(|graph| &graph.nodes);
        let weights = graphs.iter().flat_map(|graph| &graph.weights);
        let mut seen = HashSet::new();
        let floats = model.graph.inputs.iter().chain(weights).filter(|one| float(one).is_some());
        let floats: Vec<&Tensor> = floats.collect();
        let is_f32_model =
            floats.is_empty() || floats.iter().any(|one| float(one) == Some(DType::F32));
        let is_to_f16 = options.dtype == Some(DType::F16);
        let mut kept: Vec<&str> = floats.iter().map(|tensor| tensor.name.as_str()).collect();
        kept.retain(|name| seen.insert(*name));
        let keeps = filters("--keep", &options.keep, "float input or weight", &kept)?;
        kept.retain(|name| keeps.iter().any(|filter| filter.matches(name)));

        let labels: Vec<&str> = nodes().flat_map(|node| [&node.operator, node.label()]).collect();
        let mut conversion = Self {
            target: options.dtype,
            // The script leaves other floats, but would do nothing to a model that has only those.
            sources: if is_to_f16 && is_f32_model { &[DType::F32] } else { DType::FLOATS },
            converts_constants: options.convert_constants,
            unchanged: kept.iter().copied().collect(),
            kept,
            kept_ops: filters("--keep-op", &options.keep_ops, "operator or node", &labels)?,
            intended: options.dtype.or_else(|| commonest_float(&graphs)),
            factors: if model.opset.is_some_and(|opset| opset < 11) { 1 } else { 2 },
        };
        if is_to_f16 {
            conversion.unchanged.extend(conversion.weights_used_only_in_f32(&graphs));
        } else {
            let resizes =
                nodes().filter(|node| matches!(node.standard(), Some("Resize" | "Upsample")));
            let factors = resizes.flat_map(|node| node.inputs.iter().skip(1));
            conversion.unchanged.extend(factors.map(String::as_str));
        }
        Ok(conversion)
    }

    fn weights_used_only_in_f32(&self, graphs: &[&'m Graph]) -> HashSet<&'m str> {
        let weights = graphs.iter().flat_map(|graph| &graph.weights);
        let mut weights: HashSet<&str> = weights.map(|weight| weight.name.as_str()).collect();
        for graph in graphs {
            graph.outputs.iter().for_each(|output| _ = weights.remove(output.name.as_str()));
            for node in &graph.nodes {
                for (position, input) in node.inputs.iter().enumerate() {
                    if !self.widens(node, position, self.target) {
                        weights.remove(input.as_str());
                    }
                }
            }
        }
        weights
    }

    /// Whether `float16.py` makes this conversion. It cannot keep single tensors.
    pub fn is_float16_script(&self) -> bool {
        self.target == Some(DType::F16) && self.kept.is_empty()
    }

    pub fn target(&self) -> Option<DType> {
        self.target
    }

    /// The dtype that an input or a weight gets.
    pub fn of_tensor(&self, name: &str, dtype: DType) -> DType {
        let is_converted = self.sources.contains(&dtype) && !self.unchanged.contains(name);
        self.target.filter(|_| is_converted).unwrap_or(dtype)
    }

    /// The dtype that a node gives if the model names this one for it.
    pub fn of_constant(&self, node: &Node, dtype: DType) -> DType {
        // The script converts only a dense tensor of a `Constant`, and not a `value_float`.
        let is_missed = node.operator == "Constant" && node.attribute("value").is_none();
        let is_converted = self.converts_constants || self.target == Some(DType::F16) && !is_missed;
        match node.outputs.first() {
            Some(output) if is_converted => self.of_tensor(output, dtype),
            _ => dtype,
        }
    }

    pub fn is_kept(&self, name: &str) -> bool {
        self.unchanged.contains(name)
    }

    /// The dtype that a node's operands are cast from, if it is kept in f32.
    pub fn around(&self, node: &Node) -> Option<DType> {
        let matches =
            |filter: &Filter| filter.is_exactly(&node.operator) || filter.is_exactly(node.label());
        let is_blocked =
            self.target == Some(DType::F16) && KERNELS.float16_block_list.contains(&node.operator);
        self.target.filter(|&target| {
            target != DType::F32 && (is_blocked || self.kept_ops.iter().any(matches))
        })
    }

    /// Whether an input of this dtype is cast to f32 for a node.
    pub fn widens(&self, node: &Node, position: usize, dtype: Option<DType>) -> bool {
        let is_factors = (node.standard(), position) == (Some("Resize"), self.factors);
        dtype.is_some_and(|dtype| {
            self.around(node) == Some(dtype)
                || is_factors && dtype == DType::F16 && self.target == Some(dtype)
        })
    }
}

fn float(tensor: &Tensor) -> Option<DType> {
    dtype_of(tensor.element).filter(|dtype| DType::FLOATS.contains(dtype))
}

/// Of the weights that are computed with, or else of the inputs. Tables do not count: there may be
/// many, and they are what is left in another dtype.
fn commonest_float(graphs: &[&Graph]) -> Option<DType> {
    let lookups = graphs.iter().flat_map(|graph| &graph.nodes);
    let lookups = lookups.filter(|node| node.standard() == Some("Gather"));
    let tables: HashSet<&String> = lookups.filter_map(|node| node.inputs.first()).collect();
    let commonest = |tensors: &mut dyn Iterator<Item = &Tensor>| {
        let mut counts: BTreeMap<DType, usize> = BTreeMap::new();
        for dtype in tensors.filter(|tensor| !tables.contains(&tensor.name)).filter_map(float) {
            *counts.entry(dtype).or_default() += 1;
        }
        counts.into_iter().rev().max_by_key(|count| count.1).map(|count| count.0)
    };
    commonest(&mut graphs.iter().flat_map(|graph| &graph.weights))
        .or_else(|| commonest(&mut graphs[0].inputs.iter()))
}

struct Filter {
    text: String,
    pattern: Option<Pattern>,
}

impl Filter {
    /// The whole name, as it is or by the pattern.
    fn is_exactly(&self, name: &str) -> bool {
        name == self.text || self.pattern.as_ref().is_some_and(|pattern| pattern.matches(name))
    }

    fn matches(&self, name: &str) -> bool {
        self.is_exactly(name) || name.contains(&self.text)
    }
}

/// A filter that matches nothing is a mistake, and would change the verdict unseen.
fn filters(
    flag: &str,
    texts: &[String],
    what: &str,
    names: &[&str],
) -> Result<Vec<Filter>, String> {
    let test = if flag == "--keep" { Filter::matches } else { Filter::is_exactly };
    let filter = |text: &String| {
        let filter = Filter { text: text.clone(), pattern: Pattern::new(text).ok() };
        if !text.is_empty() && names.iter().any(|name| test(&filter, name)) {
            return Ok(filter);
        }
        let names = short_list(names.iter().map(|name| format!("{name:?}")), 8);
        let names = if names.is_empty() { "none" } else { &names };
        Err(format!("{flag} {text:?} matches no {what}; the model has {names}"))
    };
    texts.iter().map(filter).collect()
}
