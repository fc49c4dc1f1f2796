//! The types that describe one entry of the table, and the builders that the entries use.

use opinfo_core::DType;
use opinfo_core::ops::StandardOp;

/// The newest operator set that ONNX Runtime 1.32 takes.
const OPSET: i64 = 28;

/// A standard op, and one node that computes it.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// The standard op.
    pub op: StandardOp,
    /// The node's `op_type`, in ONNX's own domain. `MatMulNBits` is ONNX Runtime's.
    pub operator: &'static str,
    /// The operator set under which the backend builds the node.
    pub opset: i64,
    /// Whether the entry maps the op to the node, the node to the op, or both.
    pub direction: Direction,
    /// The node's inputs, by position.
    pub inputs: &'static [NodeInput],
    /// Whether the node takes any number of inputs, each further one like the second.
    pub variadic: bool,
    /// The node's attributes.
    pub attributes: &'static [Attribute],
    /// The node's outputs, by position. Further ones are like the last.
    pub outputs: &'static [NodeOutput],
    /// The positions of the node's outputs that the op returns.
    pub returns: &'static [usize],
    /// An operand, and the rank that it must have.
    pub rank: Option<(&'static str, usize)>,
    /// The dtypes in which the node is this op; `None` means all.
    pub dtypes: Option<&'static [DType]>,
}

/// The directions in which an [`Entry`] may be followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// The op is measured with this node, and such a node is checked as the op.
    Both,
    /// Only from op to node: `square` is a `Mul`, but not every `Mul` a square.
    ToNode,
    /// Only from node to op: `Flatten` is checked as `reshape`, but `reshape` is not measured by
    /// it.
    ToOp,
}

/// A tensor that the standard op takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Operand {
    /// Its name in the op.
    pub name: &'static str,
    /// The role under which a signature can give the operand a dtype of its own, such as `weight`.
    pub role: Option<&'static str>,
    /// Whether the node can leave the operand out.
    pub optional: bool,
}

/// What a node takes at one position. A `&str` is the name of one of the op's attributes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeInput {
    /// An operand, unchanged.
    Tensor(Operand),
    /// A vector with unit axes appended, so that it broadcasts along axis 1 of the first operand.
    PerChannel(Operand),
    /// A matrix operand, transposed.
    Transposed(Operand),
    /// A number attribute, as a scalar in the dtype of the data.
    Scalar(&'static str),
    /// An integer attribute, as an i64 scalar.
    Int(&'static str),
    /// Integer and list attributes, joined into one i64 vector.
    Ints(&'static [&'static str]),
    /// An i64 vector that repeats this value once for each entry of a list attribute.
    Each(&'static str, i64),
    /// The length of the first operand along the axis that an attribute names, as an i64 vector.
    Length(&'static str),
    /// The vector `[0, 1]` in the dtype of the data, which `OneHot` takes as its values.
    OffAndOn,
    /// The token positions 0, 1, 2 and so on, for each batch entry of the first operand.
    Positions,
    /// A running mean or variance that the node requires and the op lacks. It has the shape and
    /// dtype of `weight`.
    Statistic,
    /// Scale factors, which ONNX takes as f32 whatever the data is. The backend leaves them out.
    Factors,
    /// An input that the backend leaves out, and that may have any dtype in a model.
    Unused,
}

/// How an attribute of the node relates to the op. Where a variant has two names, the first is the
/// node's and the second the op's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Attribute {
    /// The node's attribute has the value of the op's attribute. ONNX holds floats as f32.
    From(&'static str, &'static str),
    /// The node has the op's list twice, for the start and for the end of each axis: the padding
    /// `[1, 2]` becomes `[1, 2, 1, 2]`.
    Twice(&'static str, &'static str),
    /// The node has the op's text. The pairs list the words that differ, the node's word first.
    Word(&'static str, &'static str, &'static [(&'static str, &'static str)]),
    /// The node has the op's number as a tensor of one element, in the dtype of the data.
    Element(&'static str, &'static str),
    /// The node is this op only if the attribute has this value.
    Is(&'static str, Literal),
    /// The node is this op only if the attribute has this value or is left out, which means the
    /// same.
    Default(&'static str, Literal),
    /// The backend sets this value, but a node with another value is still checked as this op.
    Sets(&'static str, Literal),
    /// The op's attribute of this name must have this value, because the node offers no other.
    Given(&'static str, Literal),
}

/// The value of an attribute.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Literal {
    /// An integer, or a flag as 0 or 1.
    Int(i64),
    /// A list of integers.
    Ints(&'static [usize]),
    /// A float.
    Float(f32),
    /// The name of a mode.
    Text(&'static str),
}

/// The dtype that ONNX gives an output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeOutput {
    /// The dtype that the node computes in.
    Data,
    /// Always this dtype.
    Of(DType),
    /// The dtype in the attribute `dtype`, or else this one.
    Named(DType),
    /// The dtype that the node computes in, which holds the parts of the op's complex result.
    Parts,
    /// The dtype of the input at this position.
    Like(usize),
    /// The target of a cast.
    Target,
}

impl NodeInput {
    /// The operand that this input passes, if any.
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
        self.inputs.iter().filter_map(NodeInput::operand)
    }

    /// What the node takes at a position.
    pub fn input(&self, position: usize) -> Option<&'static NodeInput> {
        self.inputs.get(if self.variadic { position.min(1) } else { position })
    }

    pub(crate) const fn new(
        op: StandardOp,
        operator: &'static str,
        inputs: &'static [NodeInput],
    ) -> Self {
        Self {
            op,
            operator,
            opset: OPSET,
            direction: Direction::Both,
            inputs,
            variadic: false,
            attributes: &[],
            outputs: &[NodeOutput::Data],
            returns: &[0],
            rank: None,
            dtypes: None,
        }
    }

    pub(crate) const fn with(self, attributes: &'static [Attribute]) -> Self {
        Self { attributes, ..self }
    }

    pub(crate) const fn with_outputs(self, outputs: &'static [NodeOutput]) -> Self {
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

    pub(crate) const fn variadic(self) -> Self {
        Self { variadic: true, ..self }
    }

    pub(crate) const fn op_to_node_only(self) -> Self {
        Self { direction: Direction::ToNode, ..self }
    }

    pub(crate) const fn node_to_op_only(self) -> Self {
        Self { direction: Direction::ToOp, ..self }
    }
}

/// A required operand that always has the signature's main dtype.
pub(crate) const fn data(name: &'static str) -> NodeInput {
    NodeInput::Tensor(Operand { name, role: None, optional: false })
}

/// A required operand that may have a dtype of its own.
pub(crate) const fn role(name: &'static str, role: &'static str) -> NodeInput {
    NodeInput::Tensor(Operand { name, role: Some(role), optional: false })
}

pub(crate) const fn optional(name: &'static str, role: Option<&'static str>) -> NodeInput {
    NodeInput::Tensor(Operand { name, role, optional: true })
}

pub(crate) const INPUT: NodeInput = data("input");
pub(crate) const OTHER: NodeInput = role("other", "other");
pub(crate) const BOOL: NodeOutput = NodeOutput::Of(DType::Bool);
pub(crate) const INDEX: NodeOutput = NodeOutput::Of(DType::I64);
pub(crate) const AXIS: Attribute = Attribute::From("axis", "axis");
