//! The entries of matrix products, convolutions, pools, norms and attention.

use opinfo_core::DType;
use opinfo_core::ops::{self, StandardOp};

use crate::Attribute::{Default, From, Given, Is, Sets, Twice, Word};
use crate::Literal::{Float, Int, Ints, Text};
use crate::NodeInput::{Factors, Positions, Statistic, Transposed, Unused};
use crate::NodeOutput::{Data, Like, Of};
use crate::entry::{AXIS, INDEX, INPUT, OTHER, data, optional, role};
use crate::{Attribute, Entry, NodeInput, Operand};

const WEIGHT: NodeInput = role("weight", "weight");
const TRANSPOSED_WEIGHT: NodeInput =
    Transposed(Operand { name: "weight", role: Some("weight"), optional: false });
const BIAS: NodeInput = optional("bias", Some("weight"));
const SCALE: NodeInput = role("weight", "params");
const SHIFT: NodeInput = role("bias", "params");
const STATISTICS: [NodeInput; 2] = [role("running_mean", "params"), role("running_var", "params")];
const ADDMM_INPUTS: &[NodeInput] = &[data("mat1"), role("mat2", "weight"), INPUT];
const ATTENTION_INPUTS: &[NodeInput] =
    &[data("query"), role("key", "cache"), role("value", "cache"), optional("mask", None)];
const ROPE_INPUTS: &[NodeInput] = &[INPUT, role("cos", "params"), role("sin", "params"), Positions];
const RESIZE_INPUTS: &[NodeInput] = &[INPUT, Unused, Factors, NodeInput::Ints(&["size"])];

const STRIDES: Attribute = From("strides", "stride");
const PADS: Attribute = Twice("pads", "padding");
const DILATIONS: Attribute = From("dilations", "dilation");
const GROUP: Attribute = From("group", "groups");
const KERNEL: Attribute = From("kernel_shape", "kernel");
const CEIL: Attribute = From("ceil_mode", "ceil_mode");
const EPSILON: Attribute = From("epsilon", "eps");
const IMAGE_AXES: Attribute = Sets("axes", Ints(&[2, 3]));
const NEAREST: Attribute = Default("mode", Text("nearest"));
const LINEAR: Attribute = Is("mode", Text("linear"));
const COORDINATES: &str = "coordinate_transformation_mode";
const CORNERS: Attribute =
    Word(COORDINATES, "align_corners", &[("align_corners", "true"), ("half_pixel", "false")]);
/// The parameters have an axis for the direction, which those of the ops lack.
const RECURRENT_INPUTS: &[NodeInput] =
    &[INPUT, Unused, Unused, Unused, Unused, Unused, Unused, Unused];
const FOLD_INPUTS: &[NodeInput] =
    &[INPUT, NodeInput::Ints(&["size"]), NodeInput::Ints(&["kernel"])];

const fn convolution(op: StandardOp, axes: usize) -> Entry {
    Entry::new(op, "Conv", &[INPUT, WEIGHT, BIAS])
        .with(&[STRIDES, PADS, DILATIONS, GROUP])
        .of_rank("weight", axes + 2)
}

const fn transposed_convolution(op: StandardOp, axes: usize) -> Entry {
    Entry::new(op, "ConvTranspose", &[INPUT, WEIGHT, BIAS])
        .with(&[STRIDES, PADS, DILATIONS, GROUP, From("output_padding", "output_padding")])
        .of_rank("weight", axes + 2)
}

const fn max_pool(op: StandardOp, axes: usize) -> Entry {
    Entry::new(op, "MaxPool", &[INPUT])
        .with(&[KERNEL, STRIDES, PADS, DILATIONS, CEIL])
        .with_outputs(&[Data, INDEX])
        .of_rank("input", axes + 2)
}

const fn avg_pool(op: StandardOp, axes: usize) -> Entry {
    Entry::new(op, "AveragePool", &[INPUT])
        .with(&[KERNEL, STRIDES, PADS, CEIL, From("count_include_pad", "count_include_pad")])
        .of_rank("input", axes + 2)
}

pub(crate) const ENTRIES: &[Entry] = &[
    Entry::new(ops::DOT, "MatMul", &[INPUT, OTHER]).op_to_node_only(),
    Entry::new(ops::MATMUL, "MatMul", &[INPUT, OTHER]),
    Entry::new(ops::LINEAR, "MatMul", &[INPUT, TRANSPOSED_WEIGHT])
        .of_rank("weight", 2)
        .node_to_op_only(),
    Entry::new(ops::LINEAR, "Gemm", &[INPUT, WEIGHT, BIAS])
        .with(&[Is("transB", Int(1))])
        .of_rank("input", 2),
    Entry::new(ops::ADDMM, "Gemm", ADDMM_INPUTS).with(&[
        Default("transB", Int(0)),
        From("alpha", "alpha"),
        From("beta", "beta"),
    ]),
    Entry::new(ops::LINEAR, "Gemm", &[INPUT, TRANSPOSED_WEIGHT, BIAS])
        .with(&[Default("transB", Int(0))])
        .node_to_op_only(),
    Entry::new(ops::OUTER, "Einsum", &[INPUT, OTHER]).with(&[Is("equation", Text("i,j->ij"))]),
    Entry::new(ops::EINSUM, "Einsum", &[INPUT, data("other")])
        .with(&[From("equation", "equation")]),
    Entry::new(ops::LSTM, "LSTM", RECURRENT_INPUTS).node_to_op_only(),
    Entry::new(ops::GRU, "GRU", RECURRENT_INPUTS).node_to_op_only(),
    Entry::new(ops::DET, "Det", &[INPUT]),
    convolution(ops::CONV1D, 1),
    convolution(ops::CONV2D, 2),
    convolution(ops::CONV3D, 3),
    transposed_convolution(ops::CONV_TRANSPOSE1D, 1),
    transposed_convolution(ops::CONV_TRANSPOSE2D, 2),
    transposed_convolution(ops::CONV_TRANSPOSE3D, 3),
    max_pool(ops::MAX_POOL1D, 1),
    max_pool(ops::MAX_POOL2D, 2),
    max_pool(ops::MAX_POOL3D, 3),
    Entry::new(ops::MAX_POOL2D, "GlobalMaxPool", &[INPUT])
        .with(&[
            Given("padding", Ints(&[0, 0])),
            Given("dilation", Ints(&[1, 1])),
            Given("ceil_mode", Int(0)),
        ])
        .node_to_op_only(),
    Entry::new(ops::ADAPTIVE_MAX_POOL2D, "GlobalMaxPool", &[INPUT])
        .with(&[Given("size", Ints(&[1, 1]))])
        .op_to_node_only(),
    avg_pool(ops::AVG_POOL1D, 1),
    avg_pool(ops::AVG_POOL2D, 2),
    avg_pool(ops::AVG_POOL3D, 3),
    Entry::new(ops::ADAPTIVE_AVG_POOL1D, "GlobalAveragePool", &[INPUT])
        .with(&[Given("size", Ints(&[1]))])
        .op_to_node_only(),
    Entry::new(ops::ADAPTIVE_AVG_POOL3D, "GlobalAveragePool", &[INPUT])
        .with(&[Given("size", Ints(&[1, 1, 1]))])
        .op_to_node_only(),
    Entry::new(ops::ADAPTIVE_AVG_POOL2D, "GlobalAveragePool", &[INPUT])
        .with(&[Given("size", Ints(&[1, 1]))]),
    Entry::new(ops::MEAN, "GlobalAveragePool", &[INPUT])
        .with(&[Given("keepdim", Int(1))])
        .node_to_op_only(),
    Entry::new(ops::UPSAMPLE_NEAREST2D, "Resize", RESIZE_INPUTS).with(&[
        NEAREST,
        IMAGE_AXES,
        Sets(COORDINATES, Text("asymmetric")),
        Sets("nearest_mode", Text("floor")),
    ]),
    Entry::new(ops::UPSAMPLE_BILINEAR2D, "Resize", RESIZE_INPUTS)
        .with(&[LINEAR, IMAGE_AXES, CORNERS]),
    Entry::new(ops::UPSAMPLE_LINEAR1D, "Resize", RESIZE_INPUTS)
        .with(&[LINEAR, Sets("axes", Ints(&[2])), CORNERS])
        .of_rank("input", 3),
    Entry::new(ops::UPSAMPLE_TRILINEAR3D, "Resize", RESIZE_INPUTS)
        .with(&[LINEAR, Sets("axes", Ints(&[2, 3, 4])), CORNERS])
        .of_rank("input", 5),
    Entry::new(ops::UPSAMPLE_BICUBIC2D, "Resize", RESIZE_INPUTS).with(&[
        Is("mode", Text("cubic")),
        IMAGE_AXES,
        CORNERS,
    ]),
    Entry::new(ops::UPSAMPLE_NEAREST2D, "Upsample", &[INPUT, Factors])
        .with(&[NEAREST])
        .node_to_op_only(),
    Entry::new(ops::UPSAMPLE_BILINEAR2D, "Upsample", &[INPUT, Factors])
        .with(&[LINEAR])
        .node_to_op_only(),
    Entry::new(ops::GRID_SAMPLE, "GridSample", &[INPUT, data("grid")]).with(&[
        Word("mode", "mode", &[("linear", "bilinear")]),
        From("padding_mode", "padding_mode"),
        From("align_corners", "align_corners"),
    ]),
    Entry::new(ops::PIXEL_SHUFFLE, "DepthToSpace", &[INPUT])
        .with(&[From("blocksize", "factor"), Sets("mode", Text("CRD"))]),
    Entry::new(ops::PIXEL_UNSHUFFLE, "SpaceToDepth", &[INPUT])
        .with(&[From("blocksize", "factor"), Sets("mode", Text("CRD"))]),
    Entry::new(ops::FOLD, "Col2Im", FOLD_INPUTS).with(&[STRIDES, PADS, DILATIONS]),
    Entry::new(ops::NORMALIZE, "LpNormalization", &[INPUT]).with(&[
        AXIS,
        From("p", "ord"),
        Given("eps", Float(0.0)),
    ]),
    Entry::new(ops::LOCAL_RESPONSE_NORM, "LRN", &[INPUT]).with(&[
        From("size", "size"),
        From("alpha", "alpha"),
        From("beta", "beta"),
        From("bias", "k"),
    ]),
    Entry::new(
        ops::BATCH_NORM,
        "BatchNormalization",
        &[INPUT, SCALE, SHIFT, STATISTICS[0], STATISTICS[1]],
    )
    .with(&[EPSILON, Default("training_mode", Int(0))]),
    Entry::new(
        ops::BATCH_NORM_TRAIN,
        "BatchNormalization",
        &[INPUT, SCALE, SHIFT, Statistic, Statistic],
    )
    .with(&[EPSILON, Is("training_mode", Int(1))])
    .with_outputs(&[Data, Like(3), Like(4)]),
    Entry::new(ops::INSTANCE_NORM, "InstanceNormalization", &[INPUT, SCALE, SHIFT])
        .with(&[EPSILON]),
    Entry::new(
        ops::LAYER_NORM,
        "LayerNormalization",
        &[INPUT, SCALE, optional("bias", Some("params"))],
    )
    .with(&[AXIS, EPSILON])
    .with_outputs(&[Data, Of(DType::F32)]),
    Entry::new(ops::GROUP_NORM, "GroupNormalization", &[INPUT, SCALE, SHIFT])
        .with(&[From("num_groups", "groups"), EPSILON]),
    Entry::new(ops::RMS_NORM, "RMSNormalization", &[INPUT, SCALE]).with(&[AXIS, EPSILON]),
    Entry::new(ops::SCALED_DOT_PRODUCT_ATTENTION, "Attention", ATTENTION_INPUTS)
        .with(&[From("scale", "scale"), From("is_causal", "causal")]),
    Entry::new(ops::ROPE, "RotaryEmbedding", ROPE_INPUTS)
        .with(&[From("interleaved", "interleaved")]),
];
