//! When runs start by themselves: what a delivery means, when a schedule is due, and what a trigger makes of either.
//!
//! ```text
//! Delivery ── events ──┐
//! Emission ── emitted ─┼─▶ OutsideEvent ── consider ──▶ Launch ── Tally::clear ──▶ a WorkflowRun
//! the time ── tick ────┘                       └──────────▶ Miss ◀──────┘
//! ```

mod event;
mod launch;
mod schedule;
mod sources;
mod tally;

pub(crate) use self::{
    event::{FIELDS, Facts, TYPES, check_type, comes_from, is_welcome},
    schedule::Timetable,
};
pub use self::{
    event::{REMEMBERED_FOR, emitted, stand_in},
    launch::{Launch, Miss, consider},
    schedule::tick,
    sources::{Delivery, Source},
    tally::Tally,
};
