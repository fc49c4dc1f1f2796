//! Checks in which dtypes this library's kernels give right answers.
//!
//! Replace the two kernels below with calls to your own. `opinfo ops` lists the standard ops. A
//! library with a tensor type of its own implements `opinfo::Backend` in place of `Host`.

use opinfo::{DType::F32, Host, ops};

opinfo::register! { Host:
    // A standard op brings its samples and its reference. A kernel refuses a dtype with an error.
    OpInfo::standard(ops::EXP)
        .dtypes("cpu", [F32])
        .run(|args| Ok(args["input"].map(f32::exp)?)),
    // An op of your own states its formula in f64.
    OpInfo::unary("cube", |x| x.powi(3))
        .dtypes("cpu", [F32])
        .run(|args| Ok(args["input"].map(|x: f32| x * x * x)?)),
}

fn main() -> std::process::ExitCode {
    opinfo::main(Host::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
}
