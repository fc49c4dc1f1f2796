//! What the tests of the standard ops share.

use opinfo::{Device, Host, OpInfo};
use opinfo_core::conventions::{Choice, Conventions, Preset, Rule};
use opinfo_core::ops::StandardOp;
use opinfo_core::probe::{OpProber, SetupError};
use opinfo_core::samples::SampleOptions;
use opinfo_core::{DType, Pass, Signature};

/// The prober of a standard op that is declared without limits.
pub fn prober(
    op: StandardOp,
    conventions: Conventions,
    options: &SampleOptions,
) -> Result<OpProber, SetupError> {
    let (declaration, _) = OpInfo::<Host>::standard(op).into_parts();
    OpProber::new(
        &declaration,
        &Device::new("cpu").into(),
        &[Rule::new([Choice::Preset(Preset::PyTorch)]), conventions.into()],
        options,
    )
}

/// The op's plain signature in a dtype. If it has none, its role is in f32, or else in i8. An op that
/// does not take the dtype gets its first plain signature.
pub fn signature(op: StandardOp, dtype: DType) -> Signature {
    let all = op.definition().signatures(Pass::Forward);
    let with = |role: DType| {
        all.iter().find(|s| s.dtype == dtype && s.with.values().all(|&own| own == role))
    };
    let plain = all.iter().find(|signature| signature.with.is_empty());
    with(DType::F32).or(with(DType::I8)).or(plain).expect("every op has one of those").clone()
}
