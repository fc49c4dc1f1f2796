//! Converts between opinfo's host tensors and burn's, without any of burn's casts.

use burn::tensor::{BoolStore, DType, TensorData, bf16, f16};
use opinfo::DType as Host;

use crate::refusal::refuse;

const NUMBERS: [(Host, DType); 12] = [
    (Host::U8, DType::U8),
    (Host::U16, DType::U16),
    (Host::U32, DType::U32),
    (Host::U64, DType::U64),
    (Host::I8, DType::I8),
    (Host::I16, DType::I16),
    (Host::I32, DType::I32),
    (Host::I64, DType::I64),
    (Host::F16, DType::F16),
    (Host::BF16, DType::BF16),
    (Host::F32, DType::F32),
    (Host::F64, DType::F64),
];

/// burn's name for a dtype, if it has the dtype.
pub fn find_dtype(dtype: Host) -> Option<DType> {
    let number = NUMBERS.iter().find(|pair| pair.0 == dtype).map(|pair| pair.1);
    number.or((dtype == Host::Bool).then_some(DType::Bool(BoolStore::Native)))
}

/// burn's name for a dtype. A dtype that burn lacks is refused.
pub fn burn_dtype(dtype: Host) -> DType {
    find_dtype(dtype).unwrap_or_else(|| refuse(format_args!("burn has no {dtype}")))
}

/// burn has no rank 0: a scalar is a vector of one.
pub fn burn_shape(shape: &[usize]) -> &[usize] {
    if shape.is_empty() { &[1] } else { shape }
}

pub fn to_burn(tensor: &opinfo::Tensor, shape: &[usize]) -> TensorData {
    // These are vectors of the element type and not of bytes, because burn keeps their alignment.
    fn of<T: opinfo::Element + burn::tensor::Element>(
        tensor: &opinfo::Tensor,
        shape: &[usize],
    ) -> TensorData {
        let values = tensor.as_slice::<T>().expect("the element type follows the dtype");
        TensorData::new(values.to_vec(), burn_shape(shape))
    }
    match burn_dtype(tensor.dtype()) {
        DType::U8 => of::<u8>(tensor, shape),
        DType::U16 => of::<u16>(tensor, shape),
        DType::U32 => of::<u32>(tensor, shape),
        DType::U64 => of::<u64>(tensor, shape),
        DType::I8 => of::<i8>(tensor, shape),
        DType::I16 => of::<i16>(tensor, shape),
        DType::I32 => of::<i32>(tensor, shape),
        DType::I64 => of::<i64>(tensor, shape),
        DType::F16 => of::<f16>(tensor, shape),
        DType::BF16 => of::<bf16>(tensor, shape),
        DType::F32 => of::<f32>(tensor, shape),
        DType::F64 => of::<f64>(tensor, shape),
        _ => of::<bool>(tensor, shape),
    }
}

pub fn to_host(data: &TensorData, shape: &[usize]) -> Result<opinfo::Tensor, String> {
    let host = match data.dtype() {
        // A device stores its booleans in one byte or in four.
        dtype @ DType::Bool(_) => {
            let elements = data.as_bytes().chunks_exact(dtype.size());
            let bytes: Vec<u8> =
                elements.map(|bytes| (bytes != &[0; 4][..bytes.len()]).into()).collect();
            opinfo::Tensor::from_bytes(Host::Bool, shape, &bytes)
        }
        dtype => {
            let pair = NUMBERS.iter().find(|pair| pair.1 == dtype);
            let (host, _) = pair.ok_or_else(|| format!("opinfo has no {dtype:?}"))?;
            opinfo::Tensor::from_bytes(*host, shape, data.as_bytes())
        }
    };
    host.map_err(|error| error.to_string())
}
