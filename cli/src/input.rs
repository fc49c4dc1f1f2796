// BRIDGE: use crate::results::read_all
pub fn read(paths: &[std::path::PathBuf]) -> Result<Vec<opinfo_reports::Results>, String> {
    crate::results::read_all(paths).map_err(|error| error.to_string())
}
