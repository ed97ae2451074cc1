//! The API. The router and the OpenAPI description are both made from [`table`].

mod artifacts;
mod check;
mod definitions;
mod diff;
mod drafts;
mod inbox;
mod list;
mod logs;
mod overview;
mod review;
mod run;

use axum::Json;
use macro_rules_attribute::apply;
use remit_api::{AgentRoleSpec, Identity, WorkflowSpec};
use remit_catalog::Kind::{AgentRole, Workflow};
use serde_json::Value;

use crate::{
    Control, Mode, Result,
    extract::Caller,
    openapi::{GET, POST, PUT, Route, route},
};

/// How many calls one request may have under way.
pub const AT_ONCE: usize = 8;

#[rustfmt::skip]
pub fn table() -> Vec<Route> {
    let project = |rest: &str| format!("/api/projects/{{project}}{rest}");
    let run = |rest: &str| project(&format!("/runs/{{run}}{rest}"));
    let node = |rest: &str| run(&format!("/nodes/{{node}}{rest}"));
    let mut routes = vec![
        route(GET, "/api/session", session, "Who asks, and their projects."),
        route(GET, "/api/openapi.json", description, "This description."),
        route(GET, "/api/schemas", schemas, "The JSON Schemas of a Workflow's and an AgentRole's spec."),
        route(GET, "/api/inbox", inbox::list, "What waits for this person."),
        route(GET, &project("/events"), list::events, "`changed` at once, and then when any run has changed."),
        route(GET, &project("/runs"), list::runs, "A page of runs, newest first."),
        route(POST, &project("/runs"), run::start, "Starts a run."),
        route(GET, &run(""), run::show, "A run, NAME or NAME@UID, with every instance."),
        route(GET, &run("/events"), run::events, "`snapshot` on each connection, then `change` with the instances that changed."),
        route(GET, &run("/graph"), run::graph, "The plan that a run is pinned to."),
        route(POST, &run("/cancel"), |it| run::control(it, Control::Cancel), "Ends a run and its attempts."),
        route(POST, &run("/suspend"), |it| run::control(it, Control::Suspend), "Has a run start nothing new."),
        route(POST, &run("/resume"), |it| run::control(it, Control::Resume), "Sets a run going again."),
        route(POST, &run("/retry"), run::retry, "Starts a run again, reusing its finished work."),
        route(GET, &run("/artifacts/{digest}"), artifacts::bytes, "An output, or a file in one. It takes a Range."),
        route(GET, &run("/artifacts/{digest}/files"), artifacts::files, "What an output holds."),
        route(GET, &node(""), run::node, "An instance, with its input and its attempts."),
        route(GET, &node("/attempts/{attempt}/log"), logs::events, "`batch` for each batch after Last-Event-ID."),
        route(GET, &node("/attempts/{attempt}/log.txt"), logs::text, "An attempt's log so far, as text."),
        route(GET, &node("/review"), review::show, "The evidence on which to decide."),
        route(POST, &node("/decisions"), inbox::decide, "Makes a Decision, and answers once it has counted."),
        route(POST, &project("/check"), check::check, "What the engine says of a Workflow or an AgentRole."),
        route(POST, &project("/drafts"), drafts::start, "Starts the first round of a draft."),
        route(POST, &project("/drafts/{run}"), drafts::advance, "Where a draft stands. If this round has problems, it starts the next, once."),
        route(POST, &project("/drafts/{run}/retry"), drafts::retry, "Starts a round that has failed again, once."),
        route(POST, &project("/roles/{name}/reset"), definitions::reset, "Makes a role as the catalog has it."),
        route(GET, &project("/runners"), overview::runners, "The paired machines and the pools."),
        route(GET, &project("/capabilities"), overview::capabilities, "The latest use of each capability that runs show."),
        route(GET, &project("/statistics"), overview::statistics, "What each workflow's runs come to."),
    ];
    let collections = [
        (Workflow, project("/workflows"), ["Each Workflow.", "A Workflow, to edit.", "Saves a Workflow."]),
        (AgentRole, project("/roles"), ["Each AgentRole.", "An AgentRole, to edit.", "Saves an AgentRole."]),
    ];
    for (kind, all, [listing, showing, saving]) in collections {
        let one = format!("{all}/{{name}}");
        routes.extend([
            route(GET, &all, move |project| definitions::list(kind, project), listing),
            route(GET, &one, move |project, name| definitions::show(kind, project, name), showing),
            route(PUT, &one, move |project, name, body| definitions::save(kind, project, name, body), saving),
        ]);
    }
    routes
}

/// Who asks.
#[apply(view)]
struct Session {
    /// Whose rights are used.
    mode: Mode,
    /// The name and groups under which they decide.
    user: Identity,
    /// The project to open first.
    project: String,
    /// Those that are known. The person may have rights in others.
    projects: Vec<String>,
    /// Remit's.
    version: &'static str,
}

async fn session(Caller(account): Caller) -> Result<Json<Session>> {
    let (user, projects) = tokio::try_join!(account.identity(), account.projects())?;
    let project = projects.first().map_or("default", String::as_str).to_owned();
    Ok(Json(Session { mode: account.mode(), user, project, projects, version: env!("CARGO_PKG_VERSION") }))
}

async fn description() -> Result<Json<Value>> {
    Ok(Json(crate::openapi()))
}

/// JSON Schemas, with each field's description.
#[apply(view)]
struct Schemas {
    /// Of a Workflow's spec.
    workflow: Value,
    /// Of an AgentRole's spec.
    role: Value,
}

async fn schemas() -> Result<Json<Schemas>> {
    let (workflow, role) = (schemars::schema_for!(WorkflowSpec), schemars::schema_for!(AgentRoleSpec));
    Ok(Json(Schemas { workflow: workflow.to_value(), role: role.to_value() }))
}
