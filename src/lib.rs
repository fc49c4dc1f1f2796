//! Checks which ops of a tensor library give right answers in which dtypes on which device, and
//! fails when that differs from what the library claims.
//!
//! Add a test target that opinfo runs:
//!
//! ```toml
//! [[test]]
//! name = "conformance"
//! harness = false
//! ```
//!
//! In `tests/conformance.rs`, declare each op with [`register!`] and call [`main`]:
//!
//! ```standalone_crate
//! use opinfo::{DType, Host, ops};
//!
//! opinfo::register! { Host:
//!     // A standard op brings its samples and its reference.
//!     OpInfo::standard(ops::EXP)
//!         .dtypes("cpu", [DType::F32])
//!         .run(|args| Ok(args["input"].map(f32::exp)?)),
//!     // An op of your own needs a reference to be compared with.
//!     OpInfo::unary("cube", |x| x.powi(3))
//!         .dtypes("cpu", [DType::F32])
//!         .run(|args| Ok(args["input"].map(|x: f32| x * x * x)?)),
//! }
//!
//! fn main() -> std::process::ExitCode {
//! #   unsafe { std::env::set_var("OPINFO_OUT", "target/doctests/crate") };
//!     opinfo::main(Host::new("kernels", "1.0.0"))
//! }
//! ```
//!
//! `.dtypes(..)` is a *claim* that the op works in those dtypes. `cargo test --test conformance`
//! runs both ops in every dtype, claimed or not, and fails if a claim is untrue or a result is
//! wrong. This test is called the *gate*. Kernels run in worker processes, so a crash or a hang
//! does not end it.
//!
//! | To | Start at |
//! |---|---|
//! | check kernels over slices | [`Host`], [`Tensor`], [`dispatch!`] |
//! | check a library with a tensor type of its own | [`Backend`], [`Autograd`] |
//! | check a library in another language | [`Worker`] |
//! | declare an op and its claims | [`OpInfo`], [`Args`] |
//! | find a standard op, its operands and attributes | [`ops`] |
//! | give an op samples and a bound | [`Samples`], [`Case`], [`Tolerance`] |
//! | say what a library's API cannot express | [`Limit`] |
//! | say what a kernel needs of shapes, and check a call against it | [`Constraint`] |
//! | claim a dtype that works only by a cast or a switch | [`Workaround`] |
//! | describe a slow, exclusive or approximate device | [`Device`] |
//! | state choices on which correct libraries differ | [`conventions`] |
//!
//! Everything that these pages show keeps working in later releases. Hidden items, and the crates
//! that this one is built from, may change at any time.

mod dispatch;
mod host;
#[cfg(doctest)]
mod manual;
mod registry;
mod remote;

use std::process::ExitCode;

use opinfo_harness::Suite;
use opinfo_harness::worker;

/// The `f16` and `bf16` that a [`Tensor`] holds. If you depend on `half` 2, they are the same
/// types.
pub use half;
pub use host::Host;
pub use opinfo_core::{
    Access, Args, Array, Attr, Attrs, Autograd, Backend, Case, Constraint, DType, Device,
    Dimension, Element, Family, Hardware, Lengths, Limit, OpInfo, Operand, Operands, Output,
    Outputs, Samples, Tensor, TensorError, Tolerance, UnknownName, View, Violation, Workaround,
    conventions, ops,
};
pub use opinfo_harness::saved_sample;
pub use remote::{Worker, skipped};

/// What [`register!`] expands to. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::registry::{Registration, erase};
    pub use inventory;
}

/// Checks every op that is [registered](register!) for this backend. Return it from the `main` of
/// a test with `harness = false`.
///
/// It takes libtest's filters and flags. The exit status is 0 if the gate passed, 101 if it
/// failed, and 2 if the run could not be made.
///
/// The program starts itself again for each worker, with the same environment and no arguments.
/// So the code before this call runs in every worker too, and must build the same backend each
/// time. Do not initialize a driver before [`Backend::open`].
///
/// With the argument `--worker`, the program is a worker for `opinfo run`, which may be on another
/// machine. They talk over stdin and stdout.
///
/// The [front page](crate) has an example.
pub fn main<B: Backend>(backend: B) -> ExitCode {
    if worker::is_worker() {
        return worker::serve(&backend, PROFILE, registry::build_ops::<B>);
    }
    match registry::build_ops::<B>() {
        Ok(infos) => opinfo_harness::run(suite(&backend, infos)),
        Err(error) => {
            opinfo_harness::fail(backend.name(), registry::package::<B>().as_ref(), error)
        }
    }
}

const PROFILE: &str = if cfg!(debug_assertions) { "dev" } else { "release" };

fn suite<B: Backend>(backend: &B, infos: Vec<OpInfo<B>>) -> Suite {
    let declarations = infos.into_iter().map(|info| info.into_parts().0).collect();
    Suite { package: registry::package::<B>(), ..Suite::new(backend, declarations, PROFILE) }
}

#[cfg(test)]
mod tests;
