//! What starts runs of a Workflow or an AgentRole.

use std::collections::BTreeMap;

use jiff::Timestamp;
use macro_rules_attribute::apply;

/// One way in which runs start. It has exactly one of `schedule`, `event`, `change` and `request`.
#[apply(record)]
#[derive(Default)]
pub struct Trigger {
    /// Its name, unique in the list: at most 30 lower-case letters, digits and `-`.
    pub name: String,
    /// At set times.
    pub schedule: Option<Schedule>,
    /// On events of some types.
    pub event: Option<EventFilter>,
    /// On every change: a pull request that is opened or pushed to, and a push to the default branch.
    pub change: Option<Origins>,
    /// On request: a comment that starts with `/remit` and this trigger's name, or `remit emit request`.
    pub request: Option<Origins>,
    /// CEL over `event`. If false, nothing starts.
    pub when: Option<String>,
    /// Name to CEL over `event`: the run's input.
    pub with: BTreeMap<String, String>,
    /// What happens while its last run has not ended. Default: Skip for a schedule, and otherwise Allow.
    pub overlap: Option<Overlap>,
    /// CEL over `event`. Only runs with the same key overlap.
    pub key: Option<String>,
    /// The most runs that it starts in an hour. Default 60.
    pub max_per_hour: Option<u32>,
    /// Shows how the run stands on the commit that a forge's event is about. The connection needs a `url` and a `token`.
    pub commit_status: Option<Reporting>,
    /// While true, it starts nothing, and it does not catch up afterwards.
    pub suspend: bool,
}

/// How a triggered run shows on its commit.
#[apply(record)]
pub struct Reporting {
    /// Verdicts with which a run that succeeds still shows as a failure.
    pub fail_on: Vec<String>,
}

/// Times on a wall clock.
#[apply(record)]
pub struct Schedule {
    /// Minute, hour, day of the month, month and day of the week; or such as `@daily`.
    pub cron: String,
    /// An IANA name, such as `Europe/Berlin`. Default UTC.
    pub time_zone: Option<String>,
    /// What becomes of times that passed while the operator was away. Default RunLatest.
    pub missed: Option<Missed>,
}

/// What becomes of times that a schedule has missed.
#[apply(keywords)]
pub enum Missed {
    /// One run starts, for the latest.
    RunLatest,
    /// None starts.
    Skip,
}

/// What a trigger does while its last run has not ended.
#[apply(keywords)]
pub enum Overlap {
    /// Start another beside it.
    Allow,
    /// Start nothing.
    Skip,
    /// Cancel it, and start another.
    Replace,
}

/// Which events count.
#[apply(record)]
pub struct EventFilter {
    /// Such as `issue.opened` or `ci.failed`.
    pub types: Vec<String>,
    /// Where they may come from.
    #[serde(flatten)]
    pub origins: Origins,
}

/// Where events may come from.
#[apply(record)]
#[derive(Default)]
pub struct Origins {
    /// The connection that must deliver it, unless `remit emit` does. Default: any in the namespace.
    pub connection: Option<String>,
    /// The repository that it must be about, as `owner/name`. Default: any.
    pub repository: Option<String>,
    /// Whose doing it may be. Default Members.
    pub senders: Option<Senders>,
    /// Users of the forge who count as members, where its payloads do not show that they are.
    pub users: Vec<String>,
}

/// Whose events count.
#[apply(keywords)]
pub enum Senders {
    /// Those whom the payload shows to belong to the repository.
    Members,
    /// Anyone who can make the forge send an event. In a public repository, that is everyone.
    Anyone,
}

/// What a trigger has done.
#[apply(record)]
#[derive(Default)]
pub struct TriggerStatus {
    /// The trigger.
    pub name: String,
    /// For a schedule, how far it has got.
    pub schedule: Option<ScheduleStatus>,
    /// The latest run that it started.
    pub last_run: Option<String>,
    /// By key, its runs that had not ended when it last fired. Empty if they may overlap.
    pub live: BTreeMap<String, LiveRun>,
    /// What counts towards `maxPerHour`.
    pub hour: Option<Hour>,
    /// How often it was due and started nothing.
    #[serde(default)]
    pub skipped: u64,
    /// The latest of those times, oldest first.
    pub skips: Vec<Skip>,
}

/// A run that a trigger's next may overlap.
#[apply(record)]
pub struct LiveRun {
    /// Its name.
    pub name: String,
    /// When its event came, or its schedule was due.
    pub time: Timestamp,
}

/// How far a schedule has got.
#[apply(record)]
pub struct ScheduleStatus {
    /// The cron expression and zone that this is about. If they change, it begins afresh.
    pub of: String,
    /// Each time up to this one has started a run or been skipped.
    pub through: Timestamp,
    /// When it is next due. Unset while it is suspended.
    pub next: Option<Timestamp>,
}

/// An hour that began with a run.
#[apply(record)]
#[derive(Copy)]
pub struct Hour {
    /// When it began.
    pub since: Timestamp,
    /// The runs started since.
    pub runs: u32,
}

/// A time at which a trigger started nothing.
#[apply(record)]
pub struct Skip {
    /// When it was due.
    pub time: Timestamp,
    /// Why not.
    pub reason: SkipCause,
    /// The `reason`, in words.
    pub message: String,
}

/// Why a trigger started nothing.
#[apply(keywords)]
pub enum SkipCause {
    /// It was suspended, or its role disabled.
    Suspended,
    /// The operator was away.
    Missed,
    /// Its last run had not ended.
    Overlap,
    /// It had reached `maxPerHour`.
    RateLimited,
    /// The sender was not shown to be a member.
    NotAMember,
    /// An expression failed, or the run was refused.
    Failed,
}

/// Why a run was started, and the commit that it is about.
#[apply(record)]
pub struct Cause {
    /// The trigger that started it.
    pub trigger: String,
    /// The event's type, or `schedule`.
    pub event: String,
    /// When the event came, or the schedule was due.
    pub time: Timestamp,
    /// Whose doing the event was.
    pub sender: Option<String>,
    /// The page of the issue, pull request or other subject.
    pub url: Option<String>,
    /// The repository, as `owner/name`.
    pub repository: Option<String>,
    /// The full id of the commit.
    pub commit: Option<String>,
}
