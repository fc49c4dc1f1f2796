//! The gate: checks `claims.toml` against what burn does.

fn main() -> std::process::ExitCode {
    opinfo::main(opinfo_burn::Burn)
}
