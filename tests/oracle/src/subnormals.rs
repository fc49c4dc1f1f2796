//! Which kernels may treat a subnormal number as zero.

use opinfo_core::DType::{BF16, F32};
use opinfo_core::judge::CellJudge;
use opinfo_core::ops::{self, StandardOp};
use opinfo_core::{DType, Family, Scalar, Status, Tensor};

use crate::setup::{Setup, ideal, returned};
use crate::tensors::{mapped, with_storages};

fn flushed(tensor: &Tensor) -> Tensor {
    let is_subnormal = |x: f64| x.abs() < f64::from(f32::MIN_POSITIVE);
    mapped(tensor, |x| if is_subnormal(x.to_f64()) { Scalar::Float(0.0) } else { x })
}

fn special(op: StandardOp) -> Setup {
    Setup::standard(op).only(&[Family::Special])
}

fn flushing_operands(setup: &Setup, dtype: DType) -> Status {
    setup.probe(dtype, |judge, call| ideal(judge, &with_storages(call, flushed))).status
}

#[test]
fn a_result_may_be_flushed_unless_it_was_only_moved() {
    let status = |op| {
        let kernel = |judge: &CellJudge<'_>, call: &_| {
            returned(judge.ideal_outputs(call).unwrap().iter().map(flushed).collect())
        };
        special(op).probe(F32, kernel).status
    };
    assert_eq!([ops::LEAKY_RELU, ops::FLIP].map(status), [Status::Ok, Status::Wrong]);
}

#[test]
fn a_factor_of_a_matrix_product_may_be_flushed_in_bf16_alone() {
    let statuses = [BF16, F32].map(|dtype| flushing_operands(&special(ops::MATMUL), dtype));
    assert_eq!(statuses, [Status::Ok, Status::Wrong]);
}

#[test]
fn other_operands_may_be_flushed_only_where_the_device_says_so() {
    for op in [ops::LOG, ops::SIGN, ops::LT, ops::ARGMAX] {
        let mut setup = special(op);
        assert_eq!(flushing_operands(&setup, F32), Status::Wrong, "{}", setup.name());
        setup.device = setup.device.flushes_operands();
        assert_eq!(flushing_operands(&setup, F32), Status::Ok, "{}", setup.name());
    }
}
