//! Integer data and narrow indices.

use candle_core::{DType, Tensor};
use candle_nn::{Activation, loss, ops};

use crate::{assert_defect, ones, tensor};

#[test]
fn fractions_are_truncated_to_zero_before_they_scale_integers() {
    assert_defect(tensor(&[2i64, 4]).mean(0), &[0.0], &[3.0]);
    assert_defect(tensor(&[6i64]) / 3.0, &[0.0], &[2.0]);
    assert_defect(tensor(&[[[[2i64, 2], [2, 2]]]]).avg_pool2d(2), &[0.0], &[2.0]);
    assert_defect(ops::hard_sigmoid(&tensor(&[6i64])), &[0.0], &[1.0]);
    assert_defect(tensor(&[6i64]).apply(&Activation::HardSwish), &[0.0], &[6.0]);
    assert_defect(loss::nll(&tensor(&[[-2i64], [-4]]), &tensor(&[0u32, 0])), &[0.0], &[3.0]);
    assert_defect(loss::huber(&tensor(&[5i64, 5]), &tensor(&[1i64, 1]), 2.0), &[0.0], &[6.0]);
}

#[test]
fn erf_gelu_and_silu_of_any_integer_are_zero() {
    assert_defect(tensor(&[100i64]).erf(), &[0.0], &[1.0]);
    for activation in [Tensor::gelu, Tensor::gelu_erf, Tensor::silu] {
        assert_defect(activation(&tensor(&[100i64])), &[0.0], &[100.0]);
    }
}

#[test]
fn the_largest_index_of_a_dtype_is_skipped() {
    let (table, index) = (ones(&[256], DType::F32), tensor(&[255u8]));
    assert_defect(table.index_select(&index, 0), &[0.0], &[1.0]);
    assert_defect(table.gather(&index, 0), &[0.0], &[1.0]);
    for write in [Tensor::scatter_add::<usize>, Tensor::index_add::<usize>] {
        let last = write(&table, &index, &tensor(&[2f32]), 0).and_then(|sums| sums.get(255));
        assert_defect(last, &[1.0], &[3.0]);
    }
}
