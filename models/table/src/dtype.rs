//! Converts between dtypes and the numbers that ONNX gives its element types.

use opinfo_core::DType;

/// The element types in the order of `TensorProto.DataType`, which starts at 1. A type for which
/// opinfo has a dtype carries that dtype's name.
#[rustfmt::skip]
const TYPE_NAMES: [&str; 26] = [
    "f32", "u8", "i8", "u16", "i16", "i32", "i64", "string", "bool", "f16", "f64", "u32", "u64",
    "c64", "c128", "bf16", "f8e4m3", "f8e4m3fnuz", "f8e5m2", "f8e5m2fnuz", "u4", "i4", "f4e2m1",
    "f8e8m0", "u2", "i2",
];

/// The name of an element type, whether opinfo has it or not.
pub fn element_name(code: i32) -> Option<&'static str> {
    TYPE_NAMES.get(usize::try_from(code).ok()?.checked_sub(1)?).copied()
}

/// The dtype of an element type, if opinfo has one.
pub fn dtype_of(code: i32) -> Option<DType> {
    let name = element_name(code)?;
    DType::KNOWN.iter().copied().find(|dtype| dtype.name() == name)
}

/// ONNX's number for a dtype.
pub fn code_of(dtype: DType) -> Option<i32> {
    (1..).zip(TYPE_NAMES).find(|&(_, name)| name == dtype.name()).map(|(code, _)| code)
}
