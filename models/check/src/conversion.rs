//! What converting the model to a dtype would change.

use std::collections::{BTreeMap, HashSet};

use glob::Pattern;
use opinfo_core::DType;
use opinfo_onnx_table::dtype_of;
use opinfo_reports::text::short_list;

use crate::Options;
use crate::model::{Graph, Model, Node, Tensor};

pub struct Conversion<'m> {
    target: Option<DType>,
    converts_constants: bool,
    /// The inputs and weights that `--keep` matches, in the model's order.
    pub kept: Vec<&'m str>,
    unchanged: HashSet<&'m str>,
    kept_ops: Vec<Filter>,
    /// The float dtype that the model is meant to compute in.
    pub intended: Option<DType>,
    /// The model's operator set, which a conversion leaves as it is.
    pub opset: Option<i64>,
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
        let mut kept: Vec<&str> = floats.map(|tensor| tensor.name.as_str()).collect();
        kept.retain(|name| seen.insert(*name));
        let keeps = filters("--keep", &options.keep, "float input or weight", &kept)?;
        kept.retain(|name| keeps.iter().any(|filter| filter.matches(name)));

        let labels: Vec<&str> = nodes().flat_map(|node| [&node.operator, node.label()]).collect();
        // No conversion touches the factors of a resize, which ONNX takes only as f32.
        let resizes = nodes().filter(|node| matches!(node.standard(), Some("Resize" | "Upsample")));
        let factors = resizes.flat_map(|node| node.inputs.iter().skip(1)).map(String::as_str);
        Ok(Self {
            target: options.dtype,
            converts_constants: options.convert_constants,
            unchanged: factors.chain(kept.iter().copied()).collect(),
            kept,
            kept_ops: filters("--keep-op", &options.keep_ops, "operator or node", &labels)?,
            intended: options.dtype.or_else(|| commonest_float(&graphs)),
            opset: model.opset,
        })
    }

    pub fn target(&self) -> Option<DType> {
        self.target
    }

    /// The dtype that an input or a weight gets.
    pub fn of_tensor(&self, name: &str, dtype: DType) -> DType {
        let is_converted = DType::FLOATS.contains(&dtype) && !self.unchanged.contains(name);
        self.target.filter(|_| is_converted).unwrap_or(dtype)
    }

    /// The dtype that a node gives if the model names this one for it.
    pub fn of_constant(&self, node: &Node, dtype: DType) -> DType {
        match node.outputs.first() {
            Some(output) if self.converts_constants => self.of_tensor(output, dtype),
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
        self.target.filter(|&target| target != DType::F32 && self.kept_ops.iter().any(matches))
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
