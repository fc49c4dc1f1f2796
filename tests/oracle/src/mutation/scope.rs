//! Facts about a cell's op and dtypes, which decide which mutants apply to it.

use opinfo_core::judge::CellJudge;
use opinfo_core::{Call, DType, Input, Op, Pass, Signature};

pub struct Scope<'a> {
    op: &'a Op,
    pub dtype: DType,
    /// The dtype of the first output.
    pub result: DType,
    /// The calls of the `basic` samples, which name the operands and attributes.
    pub basics: Vec<Call>,
}

impl<'a> Scope<'a> {
    pub fn new(
        op: &'a Op,
        signature: &Signature,
        judge: &CellJudge<'_>,
        basics: Vec<Call>,
    ) -> Self {
        let result = match &basics[0].upstream {
            Some(upstream) => upstream.dtype(),
            None => judge.ideal_outputs(&basics[0]).unwrap()[0].dtype(),
        };
        Self { op, dtype: signature.dtype, result, basics }
    }

    /// Whether the op's name is among these words.
    pub fn is(&self, ops: &str) -> bool {
        ops.split_whitespace().any(|op| op == self.op.name)
    }

    pub fn is_of(&self, groups: &str) -> bool {
        groups.split_whitespace().any(|group| group == self.op.group)
    }

    /// Whether the op is a user's op that only lists its cases, and derives no larger shapes.
    pub fn has_only_small_samples(&self) -> bool {
        self.is_of("own") && self.is("matmul layer_norm")
    }

    /// Whether the op's work grows so fast with a length that it has no very long axis.
    pub fn has_no_long_axis(&self) -> bool {
        self.is_of("linalg recurrent") || self.is("ctc_loss einsum fold max_unpool2d stft")
    }

    /// Whether the gradient is zero wherever it is defined.
    pub fn is_flat(&self) -> bool {
        self.is("sign floor ceil round trunc angle imag")
    }

    pub fn has_kernel(&self) -> bool {
        crate::kernels::exists(&self.op.name, Pass::Forward)
    }

    pub fn is_unsigned(&self) -> bool {
        self.dtype == DType::Bool || self.dtype.name().starts_with('u')
    }

    pub fn operands(&self) -> Vec<&Input> {
        let fullest = self.basics.iter().max_by_key(|call| call.inputs.len());
        fullest.map_or(Vec::new(), |call| call.inputs.iter().collect())
    }

    /// Whether the op has an answer in this dtype. Bitwise ops have none in floats.
    pub fn is_defined(&self) -> bool {
        let on_bits = "bitwise_not bitwise_and bitwise_or bitwise_xor shift_left shift_right";
        !(self.dtype.is_float() && self.is(on_bits))
    }

    /// Whether the answer is the same for every value of the dtype.
    pub fn is_constant(&self) -> bool {
        let never_special = !self.dtype.is_float() && self.is("isnan isinf isfinite");
        never_special || self.is("imag") || self.dtype == DType::F8E4M3 && self.is("isinf")
    }

    /// Whether results are copies of operands, or whole numbers, so that nothing is rounded.
    pub fn never_rounds(&self) -> bool {
        let copies = "abs neg sign floor ceil round trunc nan_to_num clamp relu hardtanh maximum \
            minimum copysign where amax amin cummax sort topk max_pool1d max_pool2d \
            upsample_nearest2d pixel_shuffle fmod floor_divide fmax fmin frac hardshrink threshold \
            heaviside ldexp real imag conj histc max_pool3d adaptive_max_pool2d max_unpool2d unfold \
            pixel_unshuffle";
        let moves =
            self.is_of("shape indexing") && !self.is("cast index_add scatter_add embedding_bag");
        self.is(copies) || moves || !self.result.is_float()
    }

    /// Whether the answer depends only on an operand's sign, or on its being zero or NaN.
    pub fn ignores_magnitude(&self) -> bool {
        let tests =
            "sign isnan logical_not logical_and logical_or logical_xor all any nonzero signbit";
        self.is(tests) || self.is("cast") && self.result == DType::Bool
    }
}
