//! The gate: checks `claims.toml` against what ggml does.

fn main() -> std::process::ExitCode {
    match opinfo_ggml::library_path() {
        Ok(path) => opinfo::main(opinfo_ggml::Ggml::at(path)),
        Err(reason) => opinfo::skipped("ggml", &["cpu"], &reason),
    }
}
