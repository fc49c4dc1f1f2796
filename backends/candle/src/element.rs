//! Maps opinfo's dtypes to candle's, and to the Rust types behind them.

use candle_core::quantized::GgmlDType;
use candle_core::{DType, Result, bail};

/// candle's name for a dtype. A dtype that candle lacks is refused.
pub fn candle_dtype(dtype: opinfo::DType) -> Result<DType> {
    use opinfo::DType as Host;
    Ok(match dtype {
        Host::U8 => DType::U8,
        Host::U32 => DType::U32,
        Host::I16 => DType::I16,
        Host::I32 => DType::I32,
        Host::I64 => DType::I64,
        Host::F8E4M3 => DType::F8E4M3,
        Host::F16 => DType::F16,
        Host::BF16 => DType::BF16,
        Host::F32 => DType::F32,
        Host::F64 => DType::F64,
        _ => bail!("candle has no {dtype}"),
    })
}

pub const BLOCK_FORMATS: [(opinfo::DType, GgmlDType); 10] = {
    use opinfo::DType::*;
    [
        (Q4_0, GgmlDType::Q4_0),
        (Q4_1, GgmlDType::Q4_1),
        (Q5_0, GgmlDType::Q5_0),
        (Q5_1, GgmlDType::Q5_1),
        (Q8_0, GgmlDType::Q8_0),
        (Q2K, GgmlDType::Q2K),
        (Q3K, GgmlDType::Q3K),
        (Q4K, GgmlDType::Q4K),
        (Q5K, GgmlDType::Q5K),
        (Q6K, GgmlDType::Q6K),
    ]
};

pub fn block_format(dtype: opinfo::DType) -> Result<GgmlDType> {
    match BLOCK_FORMATS.iter().find(|pair| pair.0 == dtype) {
        Some(pair) => Ok(pair.1),
        None => bail!("candle has no quantized tensor of {dtype}"),
    }
}

/// Evaluates `$body` with `$T` as the element type of a candle dtype, for the calls that are
/// generic over it. `f8 => ...` gives that dtype a body of its own.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_element!($dtype, $T => $body, f8 => {
            type $T = float8::F8E4M3;
            $body
        })
    };
    ($dtype:expr, $T:ident => $body:expr, f8 => $f8:expr) => {
        with_element!(@each $dtype, $T, $body, $f8,
            U8 u8, U32 u32, I16 i16, I32 i32, I64 i64,
            F16 opinfo::half::f16, BF16 opinfo::half::bf16, F32 f32, F64 f64)
    };
    (@each $dtype:expr, $T:ident, $body:expr, $f8:expr, $($name:ident $element:ty),+) => {
        match $dtype {
            $(candle_core::DType::$name => {
                type $T = $element;
                $body
            })+
            candle_core::DType::F8E4M3 => $f8,
            other => candle_core::bail!("opinfo has no {other:?}"),
        }
    };
}
pub(crate) use with_element;
