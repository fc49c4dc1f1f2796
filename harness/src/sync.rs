//! Locks a mutex, even after a thread has panicked while holding it.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic is reported where it happens, so a poisoned mutex is no reason to fail a second time.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
