//! The gate: checks `claims.toml` against what PyTorch does.

fn main() -> std::process::ExitCode {
    opinfo_torch::gate("worker.py")
}
