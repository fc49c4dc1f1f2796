//! Every 8- and 16-bit value goes through every unary op and cast.

use std::collections::HashSet;

use opinfo_core::judge::CellJudge;
use opinfo_core::{Call, DType, Family, Pass, Scalar, Status, ops};
use rayon::prelude::*;

use crate::setup::*;
use crate::tensors::{mapped, with_storages};

#[test]
fn every_value_is_sent() {
    let mut setups = standard_ops();
    setups.retain(|setup| {
        let by_group = ["unary", "activation"].contains(&setup.declaration.op.group);
        let by_name = setup.name() == "cast" || setup.name().ends_with("_scalar");
        by_name || by_group && !["prelu", "glu"].contains(&setup.name())
    });
    setups.par_iter().for_each(|setup| {
        let prober = setup.prober();
        let mut signatures = setup.declaration.op.signatures(Pass::Forward);
        signatures.retain(|s| s.dtype.size() <= 2 && s.dtype != DType::Bool);
        assert!(signatures.len() >= 2, "{} has too few narrow dtypes", setup.name());
        for signature in signatures {
            let judge = prober.judge(Pass::Forward, &signature);
            let bits = signature.dtype.bytes_for(&[8]).unwrap();
            let mut sent = HashSet::new();
            for sample in samples(&prober, &judge, &[Family::Exhaustive]) {
                let call = judge.call(&sample);
                let (storage, size) = (&call.inputs[0].storage, signature.dtype.size());
                match signature.dtype.is_packed() {
                    true => {
                        sent.extend(storage.to_f64().into_iter().map(|x| x.to_le_bytes().to_vec()))
                    }
                    false => sent.extend(storage.bytes().chunks(size).map(<[u8]>::to_vec)),
                }
            }
            assert_eq!(sent.len(), 1 << bits, "{} in {signature}", setup.name());
        }
    });
}

#[test]
fn a_fault_at_one_value_is_found_and_shown() {
    for (dtype, value) in [(DType::F16, 1234.0), (DType::BF16, -77.5), (DType::I16, 31_007.0)] {
        let kernel = |judge: &CellJudge<'_>, call: &Call| {
            let misread = |x: Scalar| if x.to_f64() == value { Scalar::Int(1) } else { x };
            ideal(judge, &with_storages(call, |tensor| mapped(tensor, misread)))
        };
        let cell = Setup::standard(ops::NEG).only(&[Family::Exhaustive]).probe(dtype, kernel);
        assert_eq!(cell.status, Status::Wrong);
        assert_eq!(cell.findings[0].smallest, Some(format!("[{value}]")));
    }
}
