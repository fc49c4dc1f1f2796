//! The entries of ops that index, move, make or convert elements.

use opinfo_core::ops::{self, StandardOp};

use crate::Attribute::{Default, Element, From, Given, Is, Sets, Word};
use crate::Literal::{Int, Text};
use crate::NodeInput::{Each, Ints, OffAndOn, Scalar, Unused};
use crate::NodeOutput::{Data, Like, Target};
use crate::entry::{AXIS, INDEX, INPUT, data, optional, role};
use crate::{Attribute, Entry, NodeInput};

const INDICES: NodeInput = role("index", "index");
const SCATTER_INPUTS: &[NodeInput] = &[INPUT, INDICES, data("source")];
const CONCAT_INPUTS: &[NodeInput] =
    &[data("first"), role("second", "other"), optional("third", None)];
const SLICE_INPUTS: &[NodeInput] =
    &[INPUT, Ints(&["start"]), Ints(&["end"]), Ints(&["axis"]), Ints(&["step"])];
const SPLIT_ATTRIBUTES: &[Attribute] = &[AXIS, Given("step", Int(1))];
/// A slice with step -1, from the last element to before the first.
const FLIP_INPUTS: &[NodeInput] =
    &[INPUT, Each("axes", -1), Each("axes", i64::MIN), Ints(&["axes"]), Each("axes", -1)];

/// A node that is not this op, but would use the same kernel. Its second input, such as a list of
/// axes, is ignored.
const fn checked_as(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT, Unused]).node_to_op_only()
}

const fn triangle(op: StandardOp) -> Entry {
    Entry::new(op, "Trilu", &[INPUT, NodeInput::Int("diagonal")])
}

pub(crate) const ENTRIES: &[Entry] = &[
    Entry::new(ops::EMBEDDING, "Gather", &[data("weight"), role("indices", "index")])
        .with(&[Default("axis", Int(0))])
        .of_rank("weight", 2),
    Entry::new(ops::INDEX_SELECT, "Gather", &[INPUT, INDICES]).with(&[AXIS]),
    Entry::new(ops::INDEX_SELECT, "GatherND", &[INPUT, INDICES]).node_to_op_only(),
    Entry::new(ops::GATHER, "GatherElements", &[INPUT, INDICES]).with(&[AXIS]),
    Entry::new(ops::SCATTER, "ScatterElements", SCATTER_INPUTS)
        .with(&[AXIS, Default("reduction", Text("none"))]),
    Entry::new(ops::SCATTER_ADD, "ScatterElements", SCATTER_INPUTS)
        .with(&[AXIS, Is("reduction", Text("add"))]),
    Entry::new(ops::SCATTER_REDUCE, "ScatterElements", SCATTER_INPUTS).with(&[
        AXIS,
        Word(
            "reduction",
            "reduce",
            &[("add", "sum"), ("mul", "prod"), ("max", "amax"), ("min", "amin")],
        ),
        Given("include_self", Int(1)),
    ]),
    Entry::new(ops::SCATTER, "ScatterND", SCATTER_INPUTS)
        .with(&[Default("reduction", Text("none"))])
        .node_to_op_only(),
    Entry::new(ops::SCATTER_ADD, "ScatterND", SCATTER_INPUTS)
        .with(&[Is("reduction", Text("add"))])
        .node_to_op_only(),
    Entry::new(ops::MASKED_FILL, "Where", &[role("mask", "mask"), Scalar("value"), INPUT])
        .op_to_node_only(),
    Entry::new(ops::ONE_HOT, "OneHot", &[INPUT, Scalar("classes"), OffAndOn]).op_to_node_only(),
    Entry::new(ops::ONE_HOT, "OneHot", &[INPUT, Unused, Unused])
        .with_outputs(&[Like(2)])
        .node_to_op_only(),
    Entry::new(ops::NONZERO, "NonZero", &[INPUT]).with_outputs(&[INDEX]),
    Entry::new(ops::UNIQUE, "Unique", &[INPUT]).with_outputs(&[Data, INDEX]).returning(&[0, 3]),
    Entry::new(ops::CAST, "Cast", &[INPUT]).with(&[From("to", "to")]).with_outputs(&[Target]),
    checked_as(ops::BERNOULLI, "Bernoulli"),
    checked_as(ops::CAST, "CastLike").with_outputs(&[Target]),
    Entry::new(ops::CAT, "Concat", CONCAT_INPUTS).with(&[AXIS]).variadic(),
    checked_as(ops::CAT, "ConcatFromSequence").with(&[AXIS]),
    Entry::new(ops::SLICE, "Slice", SLICE_INPUTS),
    checked_as(ops::SLICE, "Split").with(SPLIT_ATTRIBUTES),
    checked_as(ops::SLICE, "SplitToSequence").with(SPLIT_ATTRIBUTES),
    Entry::new(ops::PERMUTE, "Transpose", &[INPUT]).with(&[From("perm", "axes")]),
    Entry::new(ops::RESHAPE, "Reshape", &[INPUT, Ints(&["shape"])])
        .with(&[Sets("allowzero", Int(1))]),
    checked_as(ops::RESHAPE, "Flatten"),
    checked_as(ops::RESHAPE, "Squeeze"),
    checked_as(ops::RESHAPE, "Unsqueeze"),
    checked_as(ops::PIXEL_SHUFFLE, "SpaceToDepth").with(&[From("blocksize", "factor")]),
    Entry::new(ops::EXPAND, "Expand", &[INPUT, Ints(&["shape"])]),
    Entry::new(ops::REPEAT, "Tile", &[INPUT, Ints(&["repeats"])]),
    Entry::new(ops::FLIP, "Slice", FLIP_INPUTS).op_to_node_only(),
    Entry::new(ops::PAD, "Pad", &[INPUT, Ints(&["before", "after"]), Scalar("value"), Unused])
        .with(&[Word("mode", "mode", &[("edge", "replicate")])]),
    triangle(ops::TRIL).with(&[Is("upper", Int(0))]),
    triangle(ops::TRIU).with(&[Default("upper", Int(1))]),
    Entry::new(ops::ARANGE, "Range", &[Scalar("start"), Scalar("end"), Scalar("step")]),
    Entry::new(ops::FULL, "ConstantOfShape", &[Ints(&["shape"])])
        .with(&[Element("value", "value")]),
];
