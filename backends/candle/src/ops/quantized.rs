//! candle's quantized tensors. Blocks are uploaded as the bytes of their rows.

use candle_core::quantized::ggml_file::qtensor_from_ggml;
use candle_core::quantized::{QMatMul, QTensor};
use candle_core::{Result, Tensor, bail};
use opinfo::ops;

use super::{Args, with_attrs};
use crate::Candle;
use crate::element::block_format;

opinfo::register! { Candle:
    with_attrs(ops::QUANTIZE_DYNAMIC, quantize),
    with_attrs(ops::DEQUANTIZE, dequantize),
    with_attrs(ops::QUANTIZED_MATMUL, |input, args| {
        input.apply(&QMatMul::from_qtensor(blocks(&args["weight"], args)?)?)
    }),
}

fn blocks(bytes: &Tensor, args: &Args) -> Result<QTensor> {
    let (format, mut shape) = (block_format(args.target("codes"))?, bytes.dims().to_vec());
    shape[bytes.rank() - 1] *= format.block_size();
    shape[bytes.rank() - 1] /= format.type_size();
    qtensor_from_ggml(format, &bytes.flatten_all()?.to_vec1()?, shape, args.device())
}

fn quantize(input: &Tensor, args: &Args) -> Result<Tensor> {
    let (format, mut shape) = (block_format(args.target("to"))?, input.dims().to_vec());
    shape[input.rank() - 1] /= format.block_size();
    shape[input.rank() - 1] *= format.type_size();
    Tensor::from_slice(&QTensor::quantize(input, format)?.data()?, shape, args.device())
}

fn dequantize(input: &Tensor, args: &Args) -> Result<Tensor> {
    match args.dtype() {
        opinfo::DType::F32 => blocks(input, args)?.dequantize(args.device()),
        opinfo::DType::F16 => blocks(input, args)?.dequantize_f16(args.device()),
        other => bail!("candle does not dequantize to {other}"),
    }
}
