//! Copies bytes into and out of the runtime's tensors.

use std::slice;

use opinfo::{DType, Tensor};
use opinfo_onnx_table::code_of;
use ort::memory::Allocator;
use ort::value::{DynTensor, TensorElementType as Element};

use crate::backend::Result;

pub const ELEMENTS: &[(DType, Element)] = &[
    (DType::Bool, Element::Bool),
    (DType::U8, Element::Uint8),
    (DType::U16, Element::Uint16),
    (DType::U32, Element::Uint32),
    (DType::U64, Element::Uint64),
    (DType::I8, Element::Int8),
    (DType::I16, Element::Int16),
    (DType::I32, Element::Int32),
    (DType::I64, Element::Int64),
    (DType::F8E4M3, Element::Float8E4M3FN),
    (DType::F8E5M2, Element::Float8E5M2),
    (DType::F16, Element::Float16),
    (DType::BF16, Element::Bfloat16),
    (DType::F32, Element::Float32),
    (DType::F64, Element::Float64),
    (DType::C64, Element::Complex64),
    (DType::C128, Element::Complex128),
    (DType::F8E4M3FNUZ, Element::Float8E4M3FNUZ),
    (DType::F8E5M2FNUZ, Element::Float8E5M2FNUZ),
    (DType::I4, Element::Int4),
    (DType::U4, Element::Uint4),
];

/// The number by which a model names a dtype.
pub fn code(dtype: DType) -> Result<i32> {
    Ok(code_of(dtype).ok_or_else(|| format!("ONNX has no {dtype}"))?)
}

pub fn dtype(value: &DynTensor) -> Result<DType> {
    let element = value.data_type();
    let pair = ELEMENTS.iter().find(|pair| pair.1 == *element);
    Ok(pair.ok_or_else(|| format!("opinfo has no dtype for {element}"))?.0)
}

pub fn shape(value: &DynTensor) -> Result<Vec<usize>> {
    Ok(value
        .shape()
        .iter()
        .map(|&length| length.try_into())
        .collect::<std::result::Result<_, _>>()?)
}

pub fn upload(tensor: &Tensor) -> Result<DynTensor> {
    let (dtype, bytes) = (tensor.dtype(), tensor.bytes());
    let pair = ELEMENTS.iter().find(|pair| pair.0 == dtype);
    let element = pair.ok_or_else(|| format!("ONNX Runtime has no {dtype}"))?.1;
    let mut value = DynTensor::new(&Allocator::default(), element, tensor.shape())?;
    if !bytes.is_empty() {
        // SAFETY: the default allocator has just made room on the CPU for this dtype and shape.
        unsafe { value.data_ptr_mut().cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
    }
    Ok(value)
}

pub fn download(value: &DynTensor) -> Result<Tensor> {
    let (dtype, shape) = (dtype(value)?, shape(value)?);
    let bytes = match dtype.bytes_for(&shape).ok_or("the tensor is too large")? {
        0 => &[],
        // SAFETY: the CPU provider's tensors are dense, and lie in host memory.
        size => unsafe { slice::from_raw_parts(value.data_ptr().cast::<u8>(), size) },
    };
    Ok(Tensor::from_bytes(dtype, shape, bytes)?)
}
