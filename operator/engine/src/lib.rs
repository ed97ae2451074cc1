//! Compiles workflows and advances their runs. Nothing here does I/O or reads a clock.
//!
//! ```text
//! Library ── Plan::compile ──▶ Plan ── Changes::pin ──▶ State ◀── apply ── Changes
//!                                                         │                   ▲
//!                                        events, time ──▶ advance ──▶ Step ───┴──▶ actions
//! ```
//!
//! `compile` holds the rules of a whole graph, `run` the machinery that all nodes share, and `kinds` one module for
//! each kind of node, with both its compile step and its behaviour.
//!
//! This crate is internal to Remit: any release may change it. The public one is `remit-api`.

/// A part of the journal's format. Renaming one of its fields needs a new journal version.
macro_rules! stored {
    ($($item:tt)*) => {
        #[serde_with::apply(
            Option => #[serde(default, skip_serializing_if = "Option::is_none")],
            Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
            BTreeMap => #[serde(default, skip_serializing_if = "BTreeMap::is_empty")],
            bool => #[serde(default, skip_serializing_if = "std::ops::Not::not")],
            BTreeSet => #[serde(default, skip_serializing_if = "BTreeSet::is_empty")],
        )]
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        $($item)*
    };
}

mod address;
pub mod audit;
pub mod capability;
mod charter;
mod compile;
pub mod contract;
mod diagnostic;
mod envelope;
mod expr;
pub mod format;
mod hosts;
mod kinds;
mod library;
mod memory;
pub mod notices;
mod outline;
mod paths;
pub mod placement;
mod plan;
mod predicate;
mod prices;
pub mod prompt;
mod repository;
mod routing;
mod run;
mod schema;
mod selector;
pub mod triggers;
mod value;

pub use self::{
    address::is_public,
    compile::{check_role, check_run, check_workflow},
    diagnostic::{Diagnostic, Severity, did_you_mean},
    envelope::Limits,
    hosts::Hosts,
    library::{Library, Reference},
    memory::{Experience, Forgotten},
    outline::{Edge, EdgeKind, Outline},
    paths::Paths,
    plan::{Plan, UnreadablePlan},
    predicate::Predicate,
    prices::Prices,
    repository::Repository,
    routing::is_circumstance,
    run::{
        Action, AttemptEnd, AttemptResult, Changes, Checkpoint, Collection, Event, EventWatch, Fact, Need, NodeEnd,
        Notice, ObjectWatch, Period, Posting, Prospect, Recall, Refusal, Report, Sighting, State, Step, Stint,
        Unpinned, World, abandoned_status, advance, attempts_in, decision::check_author, ended_status, longest_wait,
        observed_at, troubled_status, unpinned_status,
    },
    value::check_object_name,
};
