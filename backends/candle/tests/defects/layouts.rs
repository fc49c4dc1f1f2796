//! Kernels that read an operand as if it had another layout in memory.

use candle_core::{DType, Result, Tensor};
use candle_nn::attention::{AttnMask, flash_attn};

use crate::{assert_defect, flat, ones, tensor};

#[test]
fn conv1d_copies_a_strided_kernel_and_uses_the_original() -> Result<()> {
    let input = tensor(&[[[0f32, 1.], [0., 0.]]]);
    let kernel = tensor(&[[[1f32, 3.], [2., 4.]]]).t()?;
    assert_defect(input.conv1d(&kernel, 0, 1, 1, 1), &[3.0], &[2.0]);
    Ok(())
}

#[test]
fn matmul_merges_the_batch_into_the_rows_of_a_transposed_operand() -> Result<()> {
    let left = tensor(&[[[1f32, 3.], [2., 4.]], [[5., 7.], [6., 8.]]]).t()?;
    let shared = ones(&[2, 1], DType::F32).broadcast_left(2)?;
    let right = [3.0, 7.0, 11.0, 15.0];
    assert_eq!(flat(left.contiguous()?.matmul(&shared)), right);
    assert_defect(left.matmul(&shared), &[3.0, 7.0, 7.0, 11.0], &right);
    Ok(())
}

#[test]
fn conv_transpose1d_of_any_batch_meets_that_matmul() {
    let input = tensor(&[[[1f32], [2.]], [[10.], [20.]]]);
    let output = input.conv_transpose1d(&ones(&[2, 1, 1], DType::F32), 0, 0, 1, 1, 1);
    assert_defect(output, &[3.0, 12.0], &[3.0, 30.0]);
}

#[test]
fn bilinear_upsampling_to_the_same_size_returns_the_storage() -> Result<()> {
    let image = tensor(&[[[[1f32, 3.], [2., 4.]]]]).t()?;
    let output = image.upsample_bilinear2d(2, 2, false);
    assert_defect(output, &[1.0, 3.0, 2.0, 4.0], &[1.0, 2.0, 3.0, 4.0]);
    Ok(())
}

#[test]
fn gather_steps_through_its_input_by_the_shape_of_a_smaller_index() -> Result<()> {
    let input = Tensor::arange(0f32, 4.0, crate::CPU)?.reshape((2, 2, 1))?;
    let index = tensor(&[[[0u32]], [[0]]]);
    assert_defect(input.gather(&index, 2), &[0.0, 1.0], &[0.0, 2.0]);
    Ok(())
}

#[test]
fn flash_attention_reads_the_features_as_if_they_were_contiguous() -> Result<()> {
    let cache = tensor(&[[[[0f32, 0.]], [[0., 1.]]]]);
    let attend = |query: &Tensor| {
        let query = query.unsqueeze(0)?.unsqueeze(0)?;
        flash_attn::<f32>(&query, &cache, &cache, 1.0, AttnMask::None, None, None)
    };
    let strided = tensor(&[[1f32, 2.], [3., 4.]]).t()?.narrow(0, 0, 1)?;
    let [got, right] = [2f32, 3.].map(|second| flat(attend(&tensor(&[[1., second]]))));
    assert_defect(attend(&strided), &got, &right);
    Ok(())
}
