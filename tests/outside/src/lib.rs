//! What the tests of the standard ops share.

use opinfo::{Device, Host, OpInfo};
use opinfo_core::conventions::Conventions;
use opinfo_core::ops::StandardOp;
use opinfo_core::probe::{Prober, Search};

/// The prober of an op as a backend gets it that binds the op without limits.
pub fn prober(op: StandardOp, conventions: Conventions, search: &Search) -> Result<Prober, String> {
    let (declaration, _) = OpInfo::<Host>::standard(op).into_parts();
    Prober::new(&declaration, &Device::new("cpu").into(), conventions, search)
}
