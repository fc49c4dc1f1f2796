//! ONNX's element types, which files give by number.

use opinfo_core::DType;

/// In the order of `TensorProto.DataType`, from 1. Those that opinfo has carry its name.
#[rustfmt::skip]
const ELEMENTS: [&str; 26] = [
    "f32", "u8", "i8", "u16", "i16", "i32", "i64", "string", "bool", "f16", "f64", "u32", "u64",
    "c64", "c128", "bf16", "f8e4m3", "f8e4m3fnuz", "f8e5m2", "f8e5m2fnuz", "u4", "i4", "f4e2m1",
    "f8e8m0", "u2", "i2",
];

/// The name of an element type, whether opinfo has it or not.
pub fn element_name(code: i32) -> Option<&'static str> {
    ELEMENTS.get(usize::try_from(code).ok()?.checked_sub(1)?).copied()
}

/// The dtype of an element type.
pub fn dtype_of(code: i32) -> Option<DType> {
    let name = element_name(code)?;
    DType::ALL.iter().copied().find(|dtype| dtype.name() == name)
}

/// The element type of a dtype.
pub fn code_of(dtype: DType) -> Option<i32> {
    (1..).zip(ELEMENTS).find(|element| element.1 == dtype.name()).map(|element| element.0)
}
