//! The gate. The ops are registered in `src`, next to their kernels.

fn main() -> std::process::ExitCode {
    opinfo::main(opinfo_kernels::backend())
}
