//! The gate again, under a name that no other package's test has. `features.rs` runs it.

fn main() -> std::process::ExitCode {
    opinfo::main(opinfo_kernels::backend())
}
