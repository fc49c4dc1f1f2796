//! Decides which tensors a conversion changes, and which nodes stay in f32.

use std::collections::{BTreeMap, HashSet};

use opinfo_core::DType;
use opinfo_onnx_table::dtype_of;

use super::options::{ConversionError, ConversionOptions, NamePattern};
use crate::model::{Graph, Model, Node, TensorInfo};
use crate::onnx::KERNELS;

pub struct Conversion<'m> {
    /// The dtype to convert to, or `None` if the model is checked as it is.
    pub target: Option<DType>,
    /// The float dtype that the model is meant to compute in: the target, or else the dtype of most
    /// weights. Where operands disagree, those of another dtype are blamed.
    pub intended: Option<DType>,
    /// The inputs and weights that `--keep` matches, in the model's order.
    pub kept: Vec<&'m str>,
    /// The tensors in `kept`, and those that the conversion leaves alone by its own rules.
    unchanged: HashSet<&'m str>,
    /// The dtypes that are converted to the target.
    converted_dtypes: &'static [DType],
    converts_constants: bool,
    kept_ops: Vec<NamePattern>,
    /// Which input of a `Resize` holds the scale factors. ONNX takes those only as f32.
    resize_factors_position: usize,
}

impl<'m> Conversion<'m> {
    pub fn new(model: &'m Model, options: &ConversionOptions) -> Result<Self, ConversionError> {
        if let Some(dtype) = options.dtype.filter(|dtype| !dtype.is_float()) {
            return Err(ConversionError::NotAFloat { dtype });
        }
        let graphs = model.graph.with_subgraphs();
        let nodes = || graphs.iter().flat_map(|graph| &graph.nodes);
        let weights = graphs.iter().flat_map(|graph| &graph.weights);
        let tensors = model.graph.inputs.iter().chain(weights);
        let floats: Vec<_> = tensors.filter(|tensor| float_dtype(tensor).is_some()).collect();
        let is_f32_model = floats.is_empty()
            || floats.iter().any(|tensor| float_dtype(tensor) == Some(DType::F32));
        let is_to_f16 = options.dtype == Some(DType::F16);

        let kept = kept_tensors(&floats, &options.keep)?;
        let labels: Vec<&str> = nodes().flat_map(|node| [&node.operator, node.label()]).collect();
        let kept_ops = NamePattern::parse_all(
            &options.keep_ops,
            &labels,
            NamePattern::matches_whole,
            |pattern, names| ConversionError::NoSuchNode { pattern, names },
        )?;
        let mut conversion = Self {
            target: options.dtype,
            intended: options.dtype.or_else(|| commonest_float_dtype(&graphs)),
            unchanged: kept.iter().copied().collect(),
            kept,
            // `float16.py` converts only f32. It would do nothing to a model without f32, so such a
            // model has all its floats converted.
            converted_dtypes: if is_to_f16 && is_f32_model { &[DType::F32] } else { DType::FLOATS },
            converts_constants: options.convert_constants,
            kept_ops,
            resize_factors_position: if matches!(model.opset, Some(..11)) { 1 } else { 2 },
        };
        if is_to_f16 {
            conversion.unchanged.extend(conversion.weights_used_only_in_f32(&graphs));
        } else {
            let resizes =
                nodes().filter(|node| matches!(node.onnx_operator(), Some("Resize" | "Upsample")));
            let factors = resizes.flat_map(|node| node.inputs.iter().skip(1));
            conversion.unchanged.extend(factors.map(String::as_str));
        }
        Ok(conversion)
    }

    /// `float16.py` does not convert a weight that every user would cast back to f32.
    fn weights_used_only_in_f32(&self, graphs: &[&'m Graph]) -> HashSet<&'m str> {
        let weights = graphs.iter().flat_map(|graph| &graph.weights);
        let mut weights: HashSet<&str> = weights.map(|weight| weight.name.as_str()).collect();
        for graph in graphs {
            for output in &graph.outputs {
                weights.remove(output.name.as_str());
            }
            for node in &graph.nodes {
                for (position, input) in node.inputs.iter().enumerate() {
                    if !self.casts_input_to_f32(node, position, self.target) {
                        weights.remove(input.as_str());
                    }
                }
            }
        }
        weights
    }

    /// Whether this is a conversion that `float16.py` can make. The script has no way to keep
    /// single tensors.
    pub fn is_float16_script(&self) -> bool {
        self.target == Some(DType::F16) && self.kept.is_empty()
    }

    /// The dtype that an input or a weight has after the conversion.
    pub fn tensor_dtype(&self, name: &str, original: DType) -> DType {
        let is_converted = self.converted_dtypes.contains(&original) && !self.is_unchanged(name);
        self.target.filter(|_| is_converted).unwrap_or(original)
    }

    /// The dtype that a constant, a fill or a cast gives after the conversion.
    pub fn constant_dtype(&self, node: &Node, original: DType) -> DType {
        // `float16.py` converts the `value` of a `Constant`, but not other forms like
        // `value_float`.
        let is_missed = node.operator == "Constant" && node.attribute("value").is_none();
        let is_converted = self.converts_constants || self.target == Some(DType::F16) && !is_missed;
        match node.outputs.first() {
            Some(output) if is_converted => self.tensor_dtype(output, original),
            _ => original,
        }
    }

    pub fn is_unchanged(&self, name: &str) -> bool {
        self.unchanged.contains(name)
    }

    /// If the node is kept in f32 between casts, returns the dtype outside those casts.
    pub fn dtype_around(&self, node: &Node) -> Option<DType> {
        let is_kept = self.kept_ops.iter().any(|pattern| {
            pattern.matches_whole(&node.operator) || pattern.matches_whole(node.label())
        });
        let is_on_block_list =
            self.target == Some(DType::F16) && KERNELS.float16_block_list.contains(&node.operator);
        self.target.filter(|&target| target != DType::F32 && (is_kept || is_on_block_list))
    }

    /// Whether the conversion puts a cast to f32 before this input of a node, given its dtype.
    pub fn casts_input_to_f32(&self, node: &Node, position: usize, dtype: Option<DType>) -> bool {
        let is_resize_factors =
            node.onnx_operator() == Some("Resize") && position == self.resize_factors_position;
        dtype.is_some_and(|dtype| {
            self.dtype_around(node) == Some(dtype)
                || is_resize_factors && dtype == DType::F16 && self.target == Some(dtype)
        })
    }
}

/// The names of the tensors that the patterns of `--keep` match, each once.
fn kept_tensors<'m>(
    floats: &[&'m TensorInfo],
    keep: &[String],
) -> Result<Vec<&'m str>, ConversionError> {
    let mut seen = HashSet::new();
    let mut names: Vec<&str> = floats.iter().map(|tensor| tensor.name.as_str()).collect();
    names.retain(|name| seen.insert(*name));
    let patterns =
        NamePattern::parse_all(keep, &names, NamePattern::matches_part, |pattern, names| {
            ConversionError::NoSuchTensor { pattern, names }
        })?;
    names.retain(|name| patterns.iter().any(|pattern| pattern.matches_part(name)));
    Ok(names)
}

fn float_dtype(tensor: &TensorInfo) -> Option<DType> {
    dtype_of(tensor.type_code).filter(|dtype| DType::FLOATS.contains(dtype))
}

/// The float dtype of most weights or, if there is no float weight, of most inputs.
///
/// Embedding tables are not counted. A model can have more tables than layers, and the tables are
/// what people typically leave in another dtype.
fn commonest_float_dtype(graphs: &[&Graph]) -> Option<DType> {
    let nodes = graphs.iter().flat_map(|graph| &graph.nodes);
    let lookups = nodes.filter(|node| node.onnx_operator() == Some("Gather"));
    let tables: HashSet<&String> = lookups.filter_map(|node| node.inputs.first()).collect();
    let commonest = |tensors: &mut dyn Iterator<Item = &TensorInfo>| {
        let mut counts: BTreeMap<DType, usize> = BTreeMap::new();
        let counted = tensors.filter(|tensor| !tables.contains(&tensor.name));
        for dtype in counted.filter_map(float_dtype) {
            *counts.entry(dtype).or_default() += 1;
        }
        counts.into_iter().rev().max_by_key(|&(_, count)| count).map(|(dtype, _)| dtype)
    };
    commonest(&mut graphs.iter().flat_map(|graph| &graph.weights))
        .or_else(|| commonest(&mut graphs[0].inputs.iter()))
}
