//! Stands in for `restrict` on a system with no Landlock.

use remit_api::Failure;

use super::Limits;

pub fn within<T>(limits: &Limits, spawn: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    if limits.on_files() || limits.on_network() { Err(limits.unenforceable("none")) } else { spawn() }
}
