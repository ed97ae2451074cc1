//! Gives a role that has no worker one from its workflow's pool.
//!
//! ```text
//! snapshot, the namespace's Results ──▶ measurements ── policy ──▶ Route, in the journal ──▶ the attempt's worker
//!                       ▲                                                                            │
//!                       └───────────── when the run ends ◀── Sample, in the journal ◀── its checked report
//! ```
//!
//! Evidence is read once for each attempt. All that follows reads the `Route`, so a replay cannot choose again.

mod choice;
mod policy;
mod pool;
mod results;
mod seat;

use remit_api::{Failure, FailureClass};

pub use self::{
    pool::Pool,
    results::{Results, Sample},
    seat::Seat,
};

/// The comparable results from which a candidate's figures steer.
const ENOUGH: u32 = 20;

/// Whether a failure says nothing of the worker, and so counts neither for it nor against it.
pub fn is_circumstance(failure: &Failure) -> bool {
    matches!(failure.class, FailureClass::Environment | FailureClass::Retrieval | FailureClass::MergeConflict)
}
