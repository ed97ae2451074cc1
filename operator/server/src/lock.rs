//! The one way in which a mutex is taken.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A request that panics under a lock must not take every later one with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
