//! Block formats, in which a run of elements shares its scales: where each number lies in the bytes
//! of a block, and what it means.
//!
//! An element is the product of its scales and its code, plus the product of its offsets.

use super::{DType, FloatFormat, Scalar};

/// Some bits of a block: the byte, the shift within it, and how many there are.
type Bits = (usize, usize, usize);
const NO_BITS: Bits = (0, 0, 0);

/// One kind of number in a block, of which the block has one for each `span` elements.
pub(crate) struct Field {
    pub span: usize,
    /// The low and the high bits of the number with this index.
    at: fn(usize) -> [Bits; 2],
    pub meaning: Meaning,
}

/// How the bits of a field give its value.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    /// As an element of this dtype.
    As(DType),
    /// As an unsigned number, less this one.
    Less(u32),
    Table(&'static [f64]),
}

pub(crate) struct BlockFormat {
    /// How many elements a block has.
    pub len: usize,
    pub bytes: usize,
    pub code: Field,
    /// The first is a float. A second one is an integer, for a part of the block.
    pub scales: &'static [Field],
    /// None, or as many as there are scales.
    pub offsets: &'static [Field],
    /// Whether the product of the offsets is subtracted.
    pub subtracts: bool,
}

impl Field {
    pub fn width(&self) -> usize {
        (self.at)(0).iter().map(|bits| bits.2).sum()
    }

    /// The bits that hold for the element at this index.
    pub fn bits(&self, block: &[u8], element: usize) -> u32 {
        let [low, high] = (self.at)(element / self.span);
        let read =
            |(byte, shift, width): Bits| u32::from(block[byte]) >> shift & ((1 << width) - 1);
        read(low) | read(high) << low.2
    }

    pub fn set_bits(&self, block: &mut [u8], element: usize, bits: u32) {
        let [low, high] = (self.at)(element / self.span);
        for ((byte, shift, width), part) in [(low, bits), (high, bits >> low.2)] {
            let mask = ((1_u32 << width) - 1) << shift;
            block[byte] = (u32::from(block[byte]) & !mask | part << shift & mask) as u8;
        }
    }

    pub fn value_of(&self, bits: u32) -> f64 {
        match self.meaning {
            Meaning::As(dtype) => Scalar::of_bits(dtype, bits.into()).to_f64(),
            Meaning::Less(middle) => f64::from(bits) - f64::from(middle),
            Meaning::Table(values) => values[bits as usize],
        }
    }

    fn value(&self, block: &[u8], element: usize) -> f64 {
        self.value_of(self.bits(block, element))
    }

    pub fn format(&self) -> Option<&'static FloatFormat> {
        if let Meaning::As(dtype) = self.meaning { dtype.format() } else { None }
    }

    /// Its least and its greatest value.
    pub fn range(&self) -> (f64, f64) {
        match self.meaning {
            Meaning::As(dtype) => dtype.range(),
            _ => (self.value_of(0), self.value_of((1 << self.width()) - 1)),
        }
    }

    /// The bits of the nearest value. NaN counts as zero.
    pub fn nearest(&self, value: f64) -> u32 {
        let (least, greatest) = self.range();
        let value = if value.is_nan() { 0.0_f64 } else { value }.clamp(least, greatest);
        match self.meaning {
            Meaning::As(dtype) if dtype.is_float() => Scalar::Float(value).encode(dtype) as u32,
            Meaning::As(dtype) => Scalar::Float(value.round()).encode(dtype) as u32,
            Meaning::Less(_) => (value - least).round() as u32,
            Meaning::Table(values) => {
                values.windows(2).filter(|pair| pair[0].midpoint(pair[1]) < value).count() as u32
            }
        }
    }

    /// The bits of the least value that is not below `size`, or else of the greatest value.
    fn at_least(&self, size: f64) -> u32 {
        let bits = self.nearest(size);
        bits + u32::from(self.value_of(bits) < size.min(self.range().1))
    }
}

fn product(fields: &[Field], block: &[u8], element: usize) -> f64 {
    fields.iter().map(|field| field.value(block, element)).product()
}

impl BlockFormat {
    /// How many elements share all their scales.
    pub fn group(&self) -> usize {
        self.scales[self.scales.len() - 1].span
    }

    fn offset(&self, block: &[u8], element: usize) -> f64 {
        match self.offsets {
            // Adding this changes no value, not even the sign of a zero.
            [] => -0.0,
            fields if self.subtracts => -product(fields, block, element),
            fields => product(fields, block, element),
        }
    }

    /// For each element of some whole blocks, its scaled code and its offset.
    pub fn terms<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = [f64; 2]> + 'a {
        let (group, starts) = (self.group(), (0..self.len).step_by(self.group()));
        let groups = bytes
            .chunks_exact(self.bytes)
            .flat_map(move |block| starts.clone().map(move |start| (block, start)));
        groups.flat_map(move |(block, start)| {
            let (scale, offset) = (product(self.scales, block, start), self.offset(block, start));
            (start..start + group).map(move |at| [scale * self.code.value(block, at), offset])
        })
    }

    /// Quantizes whole blocks in the plainest way: each scale is the least under which no value is
    /// clipped, and each code is the nearest.
    pub fn encode(&self, values: &[f64]) -> Vec<u8> {
        let mut bytes = vec![0; values.len() / self.len * self.bytes];
        for (block, values) in bytes.chunks_exact_mut(self.bytes).zip(values.chunks(self.len)) {
            let groups = || values.chunks(self.group()).zip((0..).step_by(self.group()));
            let below_zero = |values: &[f64]| values.iter().fold(0.0, |most, x| (-x).max(most));
            self.cover(self.offsets, block, Vec::from_iter(groups().map(|g| below_zero(g.0))));
            if let ([added], false) = (self.offsets, self.subtracts) {
                added.set_bits(block, 0, added.nearest(-added.value(block, 0)));
            }
            let scale = |(values, start): (&[f64], usize)| {
                let offset = self.offset(block, start);
                values.iter().fold(0.0, |most, x| (x - offset).abs().max(most))
                    / self.code.range().1
            };
            let scales = Vec::from_iter(groups().map(scale));
            self.cover(self.scales, block, scales);
            for (at, value) in values.iter().enumerate() {
                let code = (value - self.offset(block, at)) / product(self.scales, block, at);
                self.code.set_bits(block, at, self.code.nearest(code));
            }
        }
        bytes
    }

    /// Sets some fields so that their product is at least the size that each group has.
    fn cover(&self, fields: &[Field], block: &mut [u8], sizes: Vec<f64>) {
        let Some((last, outer)) = fields.split_last() else { return };
        for field in outer {
            let greatest = sizes.iter().copied().fold(0.0, f64::max);
            field.set_bits(block, 0, field.at_least(greatest / last.range().1));
        }
        for (size, start) in sizes.into_iter().zip((0..).step_by(self.group())) {
            let share = if size == 0.0 { 0.0 } else { size / product(outer, block, 0) };
            last.set_bits(block, start, last.at_least(share));
        }
    }
}

const fn field(span: usize, meaning: Meaning, at: fn(usize) -> [Bits; 2]) -> Field {
    Field { span, at, meaning }
}

/// An f16 for the whole block, at this byte.
const fn half<const AT: usize>(span: usize) -> Field {
    field(span, Meaning::As(DType::F16), |_| [(AT, 0, 8), (AT + 1, 0, 8)])
}

/// The bits of the number `index`, where runs of `run` bytes from `start` on first hold as many
/// numbers in their lowest `width` bits, and then as many in their next.
fn planes(start: usize, run: usize, width: usize, index: usize) -> Bits {
    let per_run = run * 8 / width;
    (start + index / per_run * run + index % run, index % per_run / run * width, width)
}

/// The codes of 32 elements in 16 bytes.
const fn nibbles<const AT: usize>(meaning: Meaning) -> Field {
    field(1, meaning, |index| [planes(AT, 16, 4, index), NO_BITS])
}

/// Four bytes with the fifth bits of 32 elements, and then 16 with the other bits.
const fn five_bits<const AT: usize>(meaning: Meaning) -> Field {
    field(1, meaning, |index| [planes(AT + 4, 16, 4, index), planes(AT, 1, 1, index)])
}

const fn bytes<const AT: usize>(span: usize, dtype: DType) -> Field {
    field(span, Meaning::As(dtype), |index| [(AT + index, 0, 8), NO_BITS])
}

/// The eight scales (0) or offsets (1) of q4_k and q5_k. The last four borrow their two high bits
/// from the bytes of the first four.
const fn six_bits<const WHICH: usize>() -> Field {
    field(32, Meaning::Less(0), |index| match index {
        0..4 => [(4 + 4 * WHICH + index, 0, 6), NO_BITS],
        _ => [(8 + index, 4 * WHICH, 4), (4 * WHICH + index, 6, 2)],
    })
}

const IQ4_NL_VALUES: [f64; 16] = [
    -127.0, -104.0, -83.0, -65.0, -49.0, -35.0, -22.0, -10.0, 1.0, 13.0, 25.0, 38.0, 53.0, 69.0,
    89.0, 113.0,
];

impl BlockFormat {
    const fn new(len: usize, bytes: usize, scales: &'static [Field], code: Field) -> Self {
        Self { len, bytes, code, scales, offsets: &[], subtracts: false }
    }

    const fn plus(self, offsets: &'static [Field]) -> Self {
        Self { offsets, ..self }
    }

    const fn minus(self, offsets: &'static [Field]) -> Self {
        Self { offsets, subtracts: true, ..self }
    }
}

use Meaning::{As, Less, Table};

const POWER_OF_TWO: &[Field] = &[bytes::<0>(32, DType::F8E8M0)];
const ONE_HALF: &[Field] = &[half::<0>(32)];
const SECOND_HALF: &[Field] = &[half::<2>(32)];
const K_SCALES: &[Field] = &[half::<0>(256), six_bits::<0>()];
const K_OFFSETS: &[Field] = &[half::<2>(256), six_bits::<1>()];

impl BlockFormat {
    pub const MXFP8: Self = Self::new(32, 33, POWER_OF_TWO, bytes::<1>(1, DType::F8E4M3));
    pub const MXFP4: Self = Self::new(32, 17, POWER_OF_TWO, nibbles::<1>(As(DType::F4E2M1)));
    pub const NVFP4: Self = Self::new(
        64,
        36,
        &[bytes::<0>(16, DType::F8E4M3)],
        field(1, As(DType::F4E2M1), |index| [planes(4, 8, 4, index), NO_BITS]),
    );
    pub const Q4_0: Self = Self::new(32, 18, ONE_HALF, nibbles::<2>(Less(8)));
    pub const Q4_1: Self = Self::new(32, 20, ONE_HALF, nibbles::<4>(Less(0))).plus(SECOND_HALF);
    pub const Q5_0: Self = Self::new(32, 22, ONE_HALF, five_bits::<2>(Less(16)));
    pub const Q5_1: Self = Self::new(32, 24, ONE_HALF, five_bits::<4>(Less(0))).plus(SECOND_HALF);
    pub const Q8_0: Self = Self::new(32, 34, ONE_HALF, bytes::<2>(1, DType::I8));
    pub const IQ4_NL: Self = Self::new(32, 18, ONE_HALF, nibbles::<2>(Table(&IQ4_NL_VALUES)));
    pub const Q2_K: Self = Self::new(
        256,
        84,
        &[half::<80>(256), field(16, Less(0), |index| [(index, 0, 4), NO_BITS])],
        field(1, Less(0), |index| [planes(16, 32, 2, index), NO_BITS]),
    )
    .minus(&[half::<82>(256), field(16, Less(0), |index| [(index, 4, 4), NO_BITS])]);
    pub const Q3_K: Self = Self::new(
        256,
        110,
        &[
            half::<108>(256),
            field(16, Less(32), |index| [planes(96, 8, 4, index), planes(104, 4, 2, index)]),
        ],
        field(1, Less(4), |index| [planes(32, 32, 2, index), planes(0, 32, 1, index)]),
    );
    pub const Q4_K: Self = Self::new(
        256,
        144,
        K_SCALES,
        field(1, Less(0), |index| [planes(16, 32, 4, index), NO_BITS]),
    )
    .minus(K_OFFSETS);
    pub const Q5_K: Self = Self::new(
        256,
        176,
        K_SCALES,
        field(1, Less(0), |index| [planes(48, 32, 4, index), planes(16, 32, 1, index)]),
    )
    .minus(K_OFFSETS);
    pub const Q6_K: Self = Self::new(
        256,
        210,
        &[half::<208>(256), bytes::<192>(16, DType::I8)],
        field(1, Less(32), |index| [planes(0, 64, 4, index), planes(128, 32, 2, index)]),
    );
}
