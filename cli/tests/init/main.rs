//! Tests `opinfo init` on many kinds of package. Nothing is compiled here: `.ci/packages` builds
//! and runs the files that the command writes.

mod failures;
mod manifests;
mod manual;
mod sources;
mod targets;
mod tree;
