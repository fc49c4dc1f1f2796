//! The form of an entry.

use opinfo_core::DType;
use opinfo_core::ops::StandardOp;

/// The newest operator set that ONNX Runtime 1.32 takes.
const OPSET: i64 = 28;

/// A standard op, and one node that computes it.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// The standard op.
    pub op: StandardOp,
    /// The node's `op_type`, in ONNX's own domain.
    pub operator: &'static str,
    /// The operator set that a call is written in.
    pub opset: i64,
    /// The ways in which the entry holds.
    pub direction: Direction,
    /// The node's inputs, by position.
    pub inputs: &'static [Input],
    /// Whether the node takes any number of inputs, each further one like the second.
    pub variadic: bool,
    /// The node's attributes.
    pub attributes: &'static [Attribute],
    /// The node's outputs, by position. Further ones are like the last.
    pub outputs: &'static [Output],
    /// The outputs that are the op's.
    pub returns: &'static [usize],
    /// An operand, and the rank that it must have.
    pub rank: Option<(&'static str, usize)>,
    /// The dtypes in which the node is this op; `None` is all.
    pub dtypes: Option<&'static [DType]>,
}

/// The ways in which an entry holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// The op is called as this node, and such a node is read as the op.
    Both,
    /// Only from op to node: `square` is a `Mul`, but not every `Mul` a square.
    ToNode,
    /// Only from node to op: `Flatten` needs of a library what `reshape` does.
    ToOp,
}

/// A tensor of the standard op.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Operand {
    /// Its name in the op.
    pub name: &'static str,
    /// The role in which it may have a dtype of its own.
    pub role: Option<&'static str>,
    /// Whether the node can do without it.
    pub optional: bool,
}

/// What a node takes at one position. Names are those of the op's attributes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// An operand as it is.
    Tensor(Operand),
    /// A vector with unit axes appended, so that it broadcasts along axis 1 of the first operand.
    PerChannel(Operand),
    /// A matrix with its axes exchanged.
    Transposed(Operand),
    /// A number in the dtype of the data.
    Scalar(&'static str),
    /// An integer as an i64 scalar.
    Int(&'static str),
    /// Integers and lists, one after the other, as an i64 vector.
    Ints(&'static [&'static str]),
    /// An i64 vector with this value for each entry of a list.
    Each(&'static str, i64),
    /// The length of the first operand along an axis, as an i64 vector.
    Length(&'static str),
    /// Zero and one in the dtype of the data.
    OffAndOn,
    /// For each batch entry of the first operand, the numbers of its positions.
    Positions,
    /// A running statistic that the op has no use for. It is like `weight`.
    Statistic,
    /// Factors, which ONNX takes as f32 whatever the data is. Calls leave them out.
    Factors,
    /// Left out in calls, and of any dtype in models.
    Unused,
}

/// One attribute of a node, or of the op. A node's name comes first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Attribute {
    /// The node's attribute has the value of the op's. ONNX holds floats as f32.
    From(&'static str, &'static str),
    /// The same, with the op's list once for the start of each axis and once for its end.
    Twice(&'static str, &'static str),
    /// The same for text, with the words that differ: the node's, then the op's.
    Word(&'static str, &'static str, &'static [(&'static str, &'static str)]),
    /// The same, as a tensor of one element in the dtype of the data.
    Element(&'static str, &'static str),
    /// The node has this value.
    Is(&'static str, Value),
    /// The node has this value, which is ONNX's default.
    Default(&'static str, Value),
    /// A call sets this value, and a node with another is read as the op all the same.
    Sets(&'static str, Value),
    /// The op's attribute has this value, since the node offers no other.
    Given(&'static str, Value),
}

/// The value of an attribute.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value {
    /// An integer or a switch.
    Int(i64),
    /// A list.
    Ints(&'static [usize]),
    /// A scalar.
    Float(f32),
    /// The name of a mode.
    Text(&'static str),
}

/// The dtype that ONNX gives an output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// That of the data.
    Data,
    /// Always this one.
    Of(DType),
    /// That of the input at this position.
    Like(usize),
    /// The target of a cast.
    Target,
}

impl Input {
    /// The operand that it passes, if any.
    pub fn operand(&self) -> Option<&Operand> {
        match self {
            Self::Tensor(operand) | Self::PerChannel(operand) | Self::Transposed(operand) => {
                Some(operand)
            }
            _ => None,
        }
    }
}

impl Entry {
    /// The operands, in the node's order.
    pub fn operands(&self) -> impl Iterator<Item = &'static Operand> + use<> {
        self.inputs.iter().filter_map(Input::operand)
    }

    /// What the node takes at a position.
    pub fn input(&self, position: usize) -> Option<&'static Input> {
        self.inputs.get(if self.variadic { position.min(1) } else { position })
    }

    pub(crate) const fn new(
        op: StandardOp,
        operator: &'static str,
        inputs: &'static [Input],
    ) -> Self {
        Self {
            op,
            operator,
            opset: OPSET,
            direction: Direction::Both,
            inputs,
            variadic: false,
            attributes: &[],
            outputs: &[Output::Data],
            returns: &[0],
            rank: None,
            dtypes: None,
        }
    }

    pub(crate) const fn with(self, attributes: &'static [Attribute]) -> Self {
        Self { attributes, ..self }
    }

    pub(crate) const fn gives(self, outputs: &'static [Output]) -> Self {
        Self { outputs, ..self }
    }

    pub(crate) const fn returning(self, returns: &'static [usize]) -> Self {
        Self { returns, ..self }
    }

    pub(crate) const fn of_rank(self, operand: &'static str, rank: usize) -> Self {
        Self { rank: Some((operand, rank)), ..self }
    }

    pub(crate) const fn only_in(self, dtypes: &'static [DType]) -> Self {
        Self { dtypes: Some(dtypes), ..self }
    }

    pub(crate) const fn in_opset(self, opset: i64) -> Self {
        Self { opset, ..self }
    }

    pub(crate) const fn of_any_number(self) -> Self {
        Self { variadic: true, ..self }
    }

    pub(crate) const fn only_called(self) -> Self {
        Self { direction: Direction::ToNode, ..self }
    }

    pub(crate) const fn only_read(self) -> Self {
        Self { direction: Direction::ToOp, ..self }
    }
}

pub(crate) const fn data(name: &'static str) -> Input {
    Input::Tensor(Operand { name, role: None, optional: false })
}

pub(crate) const fn role(name: &'static str, role: &'static str) -> Input {
    Input::Tensor(Operand { name, role: Some(role), optional: false })
}

pub(crate) const fn optional(name: &'static str, role: Option<&'static str>) -> Input {
    Input::Tensor(Operand { name, role, optional: true })
}

pub(crate) const INPUT: Input = data("input");
pub(crate) const OTHER: Input = role("other", "other");
pub(crate) const BOOL: Output = Output::Of(DType::Bool);
pub(crate) const INDEX: Output = Output::Of(DType::I64);
pub(crate) const AXIS: Attribute = Attribute::From("axis", "axis");
