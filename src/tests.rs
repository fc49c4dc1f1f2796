//! Tests of the suite that `register!` and `main` hand to the harness.

use crate::{DType, Device, Host, registry, suite};

/// The macro must not make an import of `OpInfo` look unused.
#[deny(unused_imports)]
mod with_an_import {
    use crate::{DType, Host, OpInfo};

    crate::register! { Host:
        OpInfo::new("zeta").run(|args| Ok(args["input"].clone())),
        OpInfo::new("alpha")
            .variant("fused")
            .dtypes("cpu", [DType::F32])
            .run(|args| Ok(args["input"].clone())),
    }
}

crate::register! { Host: OpInfo::new("alpha").run(|args| Ok(args["input"].clone())) }

/// The `file:line` of the first line of this file that begins with `start`.
fn line_of(start: &str) -> String {
    let mut lines = include_str!("tests.rs").lines();
    let index = lines.position(|line| line.trim_start().starts_with(start)).unwrap();
    format!("{}:{}", file!(), index + 1)
}

#[test]
fn ops_come_sorted_with_their_own_lines() {
    let declarations = suite(&Host::new("host", "1"), registry::build_ops().unwrap()).declarations;
    let found: Vec<_> = declarations.iter().map(|op| (op.name(), op.source.clone())).collect();
    let expected = [
        ("alpha", "crate::register! { Host: OpInfo"),
        ("alpha.fused", r#"OpInfo::new("alpha")"#),
        ("zeta", r#"OpInfo::new("zeta")"#),
    ];
    assert_eq!(found, expected.map(|(name, start)| (name.to_owned(), line_of(start))));
    assert_eq!(declarations[1].claims[0].source, line_of(".dtypes("));
}

#[test]
fn the_suite_describes_the_backend_and_the_registering_package() {
    let mut conventions = crate::conventions::Conventions::default();
    conventions.indices = DType::U32;
    let host = Host::new("host", "1.2").with_devices([Device::new("simd")]);
    let suite = suite(&host.with_conventions(conventions), Vec::new());
    assert_eq!([&suite.backend, &suite.version, &suite.devices[0].name], ["host", "1.2", "simd"]);
    assert_eq!((suite.rules, suite.autograd), (vec![conventions.into()], false));
    let package = suite.package.unwrap();
    assert_eq!((&*package.name, package.dir), ("opinfo", env!("CARGO_MANIFEST_DIR").into()));
}
