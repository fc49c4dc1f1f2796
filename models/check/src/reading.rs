//! Reads a node as a call of a standard op.

use std::collections::HashMap;
use std::sync::LazyLock;

use opinfo_core::{DType, ops};
use opinfo_onnx_table::{Attribute, Direction, Entry, Input, Value as Fixed, entries};

use crate::model::{Node, Shape};
use crate::value::{Value, ValueId, Values};

/// An entry of the table, with what its op's definition says.
pub struct Reading {
    pub entry: Entry,
    pub op: String,
    pub group: &'static str,
}

impl Reading {
    fn of(entry: Entry) -> Self {
        let definition = entry.op.definition();
        Self { entry, op: definition.name, group: definition.group }
    }
}

static BY_OPERATOR: LazyLock<HashMap<&str, Vec<Reading>>> = LazyLock::new(|| {
    let mut readings: HashMap<_, Vec<_>> = HashMap::new();
    for entry in entries().filter(|entry| entry.direction != Direction::ToNode) {
        readings.entry(entry.operator).or_default().push(Reading::of(*entry));
    }
    readings
});

/// ONNX has no node for `embedding_bag`. It is a lookup, with a reduction after it.
pub static BAG: LazyLock<Reading> = LazyLock::new(|| {
    let lookup = entries().find(|entry| entry.op.name() == ops::EMBEDDING.name());
    Reading::of(Entry { op: ops::EMBEDDING_BAG, ..*lookup.expect("the table has `embedding`") })
});

/// A node with its inputs.
#[derive(Clone, Copy)]
pub struct Call<'a, 'm> {
    pub node: &'m Node,
    pub inputs: &'a [Option<ValueId>],
    pub values: &'a Values<'m>,
}

impl<'a, 'm> Call<'a, 'm> {
    pub fn input(&self, position: usize) -> Option<&'a Value<'m>> {
        Some(&self.values[(*self.inputs.get(position)?)?])
    }

    /// Every standard op that the node is, the closest first.
    pub fn readings(&self) -> Vec<&'static Reading> {
        let all = self.node.standard().and_then(|operator| BY_OPERATOR.get(operator));
        all.into_iter().flatten().filter(|reading| self.fits(&reading.entry)).collect()
    }

    /// Why it has no reading.
    pub fn why_unread(&self) -> String {
        let Node { domain, operator, .. } = self.node;
        match self.node.standard() {
            None => format!("{operator} of the domain {domain:?} is no standard op"),
            Some(own) if BY_OPERATOR.contains_key(own) => {
                format!("{operator} is no standard op with these attributes or ranks")
            }
            Some(_) => format!("{operator} is no standard op"),
        }
    }

    /// The input that is this operand of the op, and its shape as the op has it.
    pub fn operand(&self, entry: &Entry, name: &str) -> Option<(&'a Value<'m>, Option<Shape>)> {
        let is_named = |input: &Input| input.operand().is_some_and(|operand| operand.name == name);
        let position = entry.inputs.iter().position(is_named)?;
        let value = self.input(position)?;
        let mut shape = value.shape.clone();
        match (entry.inputs[position], &mut shape) {
            (Input::Transposed(_), Some(shape)) => shape.reverse(),
            (Input::PerChannel(_), Some(shape)) => shape.truncate(1),
            _ => {}
        }
        Some((value, shape))
    }

    fn fits(&self, entry: &Entry) -> bool {
        let is_in = |dtypes: &[DType]| {
            self.input(0).and_then(Value::dtype).is_some_and(|dtype| dtypes.contains(&dtype))
        };
        let has = |attribute: &Attribute| match *attribute {
            Attribute::Is(name, value) => self.has(name, value) == Some(true),
            Attribute::Default(name, value) => self.has(name, value) != Some(false),
            _ => true,
        };
        entry.attributes.iter().all(has)
            && entry.dtypes.is_none_or(is_in)
            && entry.rank.is_none_or(|(operand, rank)| self.rank(entry, operand) == Some(rank))
    }

    /// `None` if the node lacks the attribute.
    fn has(&self, name: &str, value: Fixed) -> Option<bool> {
        let attribute = self.node.attribute(name)?;
        Some(match value {
            Fixed::Int(value) => self.node.integer(name) == Some(value),
            Fixed::Text(word) => attribute.text.as_deref() == Some(word),
            Fixed::Ints(_) | Fixed::Float(_) => unreachable!("no entry is told apart by these"),
        })
    }

    fn rank(&self, entry: &Entry, operand: &str) -> Option<usize> {
        match (entry.operator, self.node.attribute("kernel_shape")) {
            ("Gemm", _) => Some(2),
            (_, Some(kernel)) => Some(kernel.integers.len() + 2),
            _ => self.operand(entry, operand)?.0.rank(),
        }
    }
}
