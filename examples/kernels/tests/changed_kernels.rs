//! A copy of the gate for `features.rs` to run. No other package has a test of this name, so Cargo
//! can build it with `--workspace` and not build the other gates.

fn main() -> std::process::ExitCode {
    opinfo::main(opinfo_kernels::backend())
}
