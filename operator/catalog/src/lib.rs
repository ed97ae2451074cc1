//! The catalog of roles and workflows, and what becomes of a team's copies of them. Nothing here does I/O.
//!
//! A copy remembers its [`Original`] in an annotation. So any later release can tell the team's edits from the
//! catalog's changes, and merge the two, wherever the copy is kept.
//!
//! This crate is internal to Remit: any release may change it. The public one is `remit-api`.

mod copy;
mod merge;
mod opinions;
mod presets;
mod spec;
mod survey;

pub use self::{
    copy::{Copied, Object, Original, Upgrade},
    merge::{Conflict, Side, merge},
    opinions::Amendment,
    presets::{PRESETS, Preset, version},
    spec::{Id, Kind, Spec},
    survey::{Entry, Holdings, Standing},
};

/// Why a definition cannot be read or changed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);
