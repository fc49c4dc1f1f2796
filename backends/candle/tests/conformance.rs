//! The gate: checks `claims.toml` against what candle does.

fn main() -> std::process::ExitCode {
    opinfo::main(opinfo_candle::Candle)
}
