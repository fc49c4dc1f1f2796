//! Reads a node as a call of a standard op.

use std::collections::HashMap;
use std::fmt;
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

/// An input of a node, as an operand of the op.
pub struct Operand<'a, 'm> {
    /// The op's name for it.
    pub name: &'static str,
    pub value: &'a Value<'m>,
    /// Its shape as the op has it.
    pub shape: Option<Shape>,
    /// It may follow from the operator where the shape is not known.
    pub rank: Option<usize>,
}

impl<'m> Operand<'_, 'm> {
    /// Whether it is a `weight` or another `tensor`, and the model's name for it.
    pub fn label(&self) -> (&'static str, &'m str) {
        self.value.weight.map_or(("tensor", self.value.name), |name| ("weight", name))
    }

    /// Whether an open length is zero is up to the model's caller, so it does not count.
    pub fn is_known_to_be_empty(&self) -> bool {
        self.shape.as_ref().is_some_and(|shape| shape.contains(&Some(0)))
    }
}

impl fmt::Display for Operand<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, name) = self.label();
        write!(f, "{kind} {name:?}")
    }
}

/// A node with its inputs.
#[derive(Clone, Copy)]
pub struct Call<'a, 'm> {
    pub node: &'m Node,
    pub inputs: &'a [Option<ValueId>],
    pub values: &'a Values<'m>,
    /// The model's operator set.
    pub opset: Option<i64>,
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

    /// The operands that the node passes, in its order.
    pub fn operands(&self, entry: &Entry) -> Vec<Operand<'a, 'm>> {
        let operand = |position| {
            let input = entry.inputs.get(position).or(entry.input(position))?;
            let (name, value) = (input.operand()?.name, self.input(position)?);
            let mut shape = value.shape.clone();
            match (input, &mut shape) {
                (Input::Transposed(_), Some(shape)) => shape.reverse(),
                (Input::PerChannel(_), Some(shape)) => shape.truncate(1),
                _ => {}
            }
            let rank = shape.as_ref().map(Vec::len).or(self.implied_rank(entry, name));
            Some(Operand { name, value, shape, rank })
        };
        (0..self.inputs.len()).filter_map(operand).collect()
    }

    pub fn operand(&self, entry: &Entry, name: &str) -> Option<Operand<'a, 'm>> {
        self.operands(entry).into_iter().find(|operand| operand.name == name)
    }

    /// The rank of the operand whose axes the attributes name.
    pub fn first_rank(&self, entry: &Entry) -> Option<usize> {
        self.operands(entry).first()?.rank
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
        self.implied_rank(entry, operand).or_else(|| self.operand(entry, operand)?.rank)
    }

    /// The rank that the operator or its attributes demand of an operand.
    fn implied_rank(&self, entry: &Entry, operand: &str) -> Option<usize> {
        match (entry.operator, self.node.attribute("kernel_shape")) {
            // A third input is a bias, which has a rank of its own.
            _ if entry.operands().nth(2).is_some_and(|bias| bias.name == operand) => None,
            ("Gemm", _) => Some(2),
            (_, Some(kernel)) => Some(kernel.integers.len() + 2),
            _ => None,
        }
    }
}
