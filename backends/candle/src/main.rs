//! The gate as a program, so that `tests/claims.rs` can start it on edited claims.

fn main() -> std::process::ExitCode {
    opinfo::main(opinfo_candle::Candle)
}
