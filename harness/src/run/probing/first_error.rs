//! Lets one trial stop all others when it meets an error.

use std::sync::Mutex;

use crate::run::error::OpError;
use crate::sync::locked;

/// The first error of any trial, with the name of that trial's device. Later errors are dropped.
#[derive(Default)]
pub struct FirstError(Mutex<Option<(String, Box<OpError>)>>);

impl FirstError {
    pub(super) fn record(&self, device: &str, error: Box<OpError>) {
        locked(&self.0).get_or_insert_with(|| (device.to_owned(), error));
    }

    pub fn has_occurred(&self) -> bool {
        locked(&self.0).is_some()
    }

    pub fn occurred_in(&self, device: &str, op: &str) -> bool {
        locked(&self.0).as_ref().is_some_and(|(on, error)| on == device && error.op == op)
    }

    pub fn take(&self) -> Option<Box<OpError>> {
        locked(&self.0).take().map(|(_, error)| error)
    }
}
