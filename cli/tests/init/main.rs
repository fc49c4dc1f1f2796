//! `opinfo init`, in packages as people have them. `.ci/packages` builds and runs what it writes.

mod failures;
mod manifests;
mod manual;
mod package;
mod sources;
mod targets;
