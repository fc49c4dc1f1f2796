//! What the tests of the standard ops share.

use opinfo::{Device, Host, OpInfo};
use opinfo_core::conventions::{Choice, Conventions, Preset, Rule};
use opinfo_core::ops::StandardOp;
use opinfo_core::probe::{OpProber, SetupError};
use opinfo_core::samples::SampleOptions;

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
