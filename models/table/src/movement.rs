//! Ops that index, move, make or convert elements.

use opinfo_core::ops::{self, StandardOp};

use crate::Attribute::{Default, Element, From, Given, Is, Sets, Word};
use crate::Input::{Each, Ints, OffAndOn, Scalar, Unused};
use crate::Output::{Like, Target};
use crate::Value::{Int, Text};
use crate::entry::{AXIS, INDEX, INPUT, data, optional, role};
use crate::{Attribute, Entry, Input};

const PLACES: Input = role("index", "index");
const WRITTEN: &[Input] = &[INPUT, PLACES, data("source")];
const JOINED: &[Input] = &[data("first"), role("second", "other"), optional("third", None)];
const SLICED: &[Input] =
    &[INPUT, Ints(&["start"]), Ints(&["end"]), Ints(&["axis"]), Ints(&["step"])];
const SPLIT: &[Attribute] = &[AXIS, Given("step", Int(1))];
/// From the last element to before the first.
const REVERSED: &[Input] =
    &[INPUT, Each("axes", -1), Each("axes", i64::MIN), Ints(&["axes"]), Each("axes", -1)];

/// A node that needs of a library what this op does, and takes only shapes or axes besides.
const fn like(op: StandardOp, operator: &'static str) -> Entry {
    Entry::new(op, operator, &[INPUT, Unused]).only_read()
}

const fn triangle(op: StandardOp) -> Entry {
    Entry::new(op, "Trilu", &[INPUT, Input::Int("diagonal")])
}

pub(crate) const ENTRIES: &[Entry] = &[
    Entry::new(ops::EMBEDDING, "Gather", &[data("weight"), role("indices", "index")])
        .with(&[Default("axis", Int(0))])
        .of_rank("weight", 2),
    Entry::new(ops::INDEX_SELECT, "Gather", &[INPUT, PLACES]).with(&[AXIS]),
    Entry::new(ops::INDEX_SELECT, "GatherND", &[INPUT, PLACES]).only_read(),
    Entry::new(ops::GATHER, "GatherElements", &[INPUT, PLACES]).with(&[AXIS]),
    Entry::new(ops::SCATTER, "ScatterElements", WRITTEN)
        .with(&[AXIS, Default("reduction", Text("none"))]),
    Entry::new(ops::SCATTER_ADD, "ScatterElements", WRITTEN)
        .with(&[AXIS, Is("reduction", Text("add"))]),
    Entry::new(ops::SCATTER, "ScatterND", WRITTEN)
        .with(&[Default("reduction", Text("none"))])
        .only_read(),
    Entry::new(ops::SCATTER_ADD, "ScatterND", WRITTEN)
        .with(&[Is("reduction", Text("add"))])
        .only_read(),
    Entry::new(ops::MASKED_FILL, "Where", &[role("mask", "mask"), Scalar("value"), INPUT])
        .only_called(),
    Entry::new(ops::ONE_HOT, "OneHot", &[INPUT, Scalar("classes"), OffAndOn]).only_called(),
    Entry::new(ops::ONE_HOT, "OneHot", &[INPUT, Unused, Unused]).gives(&[Like(2)]).only_read(),
    Entry::new(ops::NONZERO, "NonZero", &[INPUT]).gives(&[INDEX]),
    Entry::new(ops::CAST, "Cast", &[INPUT]).with(&[From("to", "to")]).gives(&[Target]),
    like(ops::CAST, "CastLike").gives(&[Target]),
    Entry::new(ops::CAT, "Concat", JOINED).with(&[AXIS]).of_any_number(),
    like(ops::CAT, "ConcatFromSequence").with(&[AXIS]),
    Entry::new(ops::SLICE, "Slice", SLICED),
    like(ops::SLICE, "Split").with(SPLIT),
    like(ops::SLICE, "SplitToSequence").with(SPLIT),
    Entry::new(ops::PERMUTE, "Transpose", &[INPUT]).with(&[From("perm", "axes")]),
    Entry::new(ops::RESHAPE, "Reshape", &[INPUT, Ints(&["shape"])])
        .with(&[Sets("allowzero", Int(1))]),
    like(ops::RESHAPE, "Flatten"),
    like(ops::RESHAPE, "Squeeze"),
    like(ops::RESHAPE, "Unsqueeze"),
    like(ops::PIXEL_SHUFFLE, "SpaceToDepth").with(&[From("blocksize", "factor")]),
    Entry::new(ops::EXPAND, "Expand", &[INPUT, Ints(&["shape"])]),
    Entry::new(ops::REPEAT, "Tile", &[INPUT, Ints(&["repeats"])]),
    Entry::new(ops::FLIP, "Slice", REVERSED).only_called(),
    Entry::new(ops::PAD, "Pad", &[INPUT, Ints(&["before", "after"]), Scalar("value"), Unused])
        .with(&[Word("mode", "mode", &[("edge", "replicate")])]),
    triangle(ops::TRIL).with(&[Is("upper", Int(0))]),
    triangle(ops::TRIU).with(&[Default("upper", Int(1))]),
    Entry::new(ops::ARANGE, "Range", &[Scalar("start"), Scalar("end"), Scalar("step")]),
    Entry::new(ops::FULL, "ConstantOfShape", &[Ints(&["shape"])])
        .with(&[Element("value", "value")]),
];
