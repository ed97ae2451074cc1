//! Advances a run.
//!
//! A run is a tree of scopes: the workflow, each iteration of a loop, and each subworkflow. [`advance`] walks the open
//! part of that tree until nothing changes. At each node a [`Site`] moves the instance through its stages, and leaves
//! what is particular to the node's kind.

mod advance;
pub(crate) mod allowance;
pub(crate) mod attempt;
mod changes;
mod checkpoint;
pub(crate) mod decision;
mod detail;
mod draft;
mod episode;
mod facts;
mod handover;
mod history;
mod instance;
mod ledger;
mod lineage;
mod live;
mod memory;
mod message;
mod pin;
pub(crate) mod placement;
mod question;
mod recovery;
mod revise;
mod scope;
mod site;
mod slot;
mod state;
mod status;

pub(crate) mod variables;
mod window;
pub(crate) mod workspace;

pub use self::{
    advance::{Need, Step, World, advance},
    changes::Changes,
    checkpoint::{Checkpoint, Recall},
    facts::{AttemptEnd, AttemptResult, Fact, NodeEnd, Period, Posting, Stint},
    history::{Sighting, attempts_in},
    message::{Action, Collection, Event, EventWatch, Notice, ObjectWatch, Prospect, Refusal, Report},
    placement::longest_wait,
    state::State,
    status::{Unpinned, abandoned_status, ended_status, observed_at, troubled_status, unpinned_status},
};
pub(crate) use self::{
    decision::Ruling,
    draft::Arrival,
    instance::{Activity, Cursor, Held, Instance, Panel, Setback, Stage},
    question::Desk,
    recovery::RecoveryRule,
    revise::Revise,
    scope::{Frame, Mode, Progress, Stop, within_limits},
    site::Site,
    slot::{Slot, waiting},
    workspace::Workspace,
};
