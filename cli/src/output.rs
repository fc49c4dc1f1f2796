// BRIDGE: use crate::stdout::print
pub fn print(text: &str) -> Result<(), String> {
    crate::stdout::print(text).map_err(|error| error.to_string())
}
