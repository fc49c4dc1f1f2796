//! Finds the standard ops that a node can be checked as.

use std::collections::HashMap;
use std::sync::LazyLock;

use opinfo_core::{DType, OpTraits, ops};
use opinfo_onnx_table::{Attribute, Direction, Entry, Literal, entries};

use super::node_call::NodeCall;
use crate::model::Node;
use crate::values::Value;

/// A standard op, with the table's entry that maps a node to it.
pub struct MappedOp {
    pub entry: Entry,
    pub name: String,
    pub is_elementwise: bool,
    pub is_quantized: bool,
}

impl MappedOp {
    fn new(entry: Entry) -> Self {
        let definition = entry.op.definition();
        let OpTraits { is_elementwise, is_quantized, .. } = definition.traits();
        Self { entry, is_elementwise, is_quantized, name: definition.name }
    }
}

static BY_OPERATOR: LazyLock<HashMap<&str, Vec<MappedOp>>> = LazyLock::new(|| {
    let mut by_operator: HashMap<_, Vec<_>> = HashMap::new();
    for entry in entries().filter(|entry| entry.direction != Direction::ToNode) {
        by_operator.entry(entry.operator).or_default().push(MappedOp::new(*entry));
    }
    by_operator
});

/// ONNX has no operator for `embedding_bag`, and spells it as a lookup followed by a reduction. The
/// lookup has the operands, so this reuses the entry of `embedding`.
pub static EMBEDDING_BAG: LazyLock<MappedOp> = LazyLock::new(|| {
    let lookup = entries().find(|entry| entry.op.name() == ops::EMBEDDING.name());
    MappedOp::new(Entry { op: ops::EMBEDDING_BAG, ..*lookup.expect("the table has `embedding`") })
});

/// Every standard op that the node computes, the closest match first.
pub fn matching_ops(call: NodeCall<'_, '_>) -> Vec<&'static MappedOp> {
    let Node { domain, operator, .. } = call.node;
    let is_in_its_domain = match &**operator {
        "MatMulNBits" => domain == "com.microsoft",
        _ => call.node.onnx_operator().is_some(),
    };
    let candidates =
        is_in_its_domain.then_some(&**operator).and_then(|operator| BY_OPERATOR.get(operator));
    candidates.into_iter().flatten().filter(|op| matches(call, &op.entry)).collect()
}

pub fn why_no_op_matches(node: &Node) -> String {
    let Node { domain, operator, .. } = node;
    match node.onnx_operator() {
        None => format!("{operator} of the domain {domain:?} is no standard op"),
        Some(operator) if BY_OPERATOR.contains_key(operator) => {
            format!("{operator} is no standard op with these attributes or ranks")
        }
        Some(_) => format!("{operator} is no standard op"),
    }
}

/// Whether the node has the attributes, the dtype and the rank that the entry requires.
fn matches(call: NodeCall<'_, '_>, entry: &Entry) -> bool {
    let has_attribute = |attribute: &Attribute| match *attribute {
        Attribute::Is(name, value) => attribute_equals(call.node, name, value) == Some(true),
        Attribute::Default(name, value) => attribute_equals(call.node, name, value) != Some(false),
        _ => true,
    };
    let has_dtype = |dtypes: &[DType]| {
        call.input(0).and_then(Value::dtype).is_some_and(|dtype| dtypes.contains(&dtype))
    };
    entry.attributes.iter().all(has_attribute)
        && entry.dtypes.is_none_or(has_dtype)
        && entry.rank.is_none_or(|(operand, rank)| call.rank_of(entry, operand) == Some(rank))
}

/// Returns `None` if the node lacks the attribute.
fn attribute_equals(node: &Node, name: &str, value: Literal) -> Option<bool> {
    node.attribute(name)?;
    Some(match value {
        Literal::Int(value) => node.integer(name) == Some(value),
        Literal::Text(word) => node.text(name) == Some(word),
        Literal::Ints(_) | Literal::Float(_) => unreachable!("no entry requires such a value"),
    })
}
