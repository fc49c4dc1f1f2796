//! What is settled before the first trial runs: the claims, the selected cells and the devices.

mod claims_file;
mod devices;
mod filters;
mod selection;

pub use claims_file::ClaimsFile;
pub use devices::{AbsentDevice, Devices, OpenDevice, open_pool};
pub use filters::check_filters;
pub use selection::{Selection, support_trial_name, trials_of_other_shards};
