use remit_engine::{Limits, check_run, check_workflow};

use super::pool;
use crate::{
    compile::table,
    sim::{library, run_spec, yaml},
};

const MIXED: &str = "pool: [{name: a, worker: {type: codex, model: a}}, {name: b, worker: {type: model, model: b}}, \
                     {name: c, worker: {type: command, command: [c]}}]";

fn findings(routing: &str, role: &str) -> String {
    let mut library = library(&format!("{{routing: {{{routing}}}, nodes: [{{name: work, agent: {{role: it}}}}]}}"));
    library.roles.insert("it".into(), yaml(role));
    check_workflow("main", &library, &Limits::default()).iter().map(|it| it.to_string() + "\n").collect()
}

#[test]
fn refuses_an_unsound_pool_or_snapshot() {
    table(
        r#"
        POOL =>
        pool: [] => spec.routing.pool: must list from 1 to 8
        POOL, fallback: quikc => routing.fallback: the pool has no candidate "quikc"; did you mean "quick"?
        POOL, trialPercent: 51 => trialPercent: may be at most 50
        POOL, trialPercent: 5, policy: Manual => is not for the policy Manual
        POOL, maxAge: 0s => maxAge: must be more than 0s
        pool: [{name: a, worker: {type: model}}] => pool[0].worker.model: is missing
        pool: [{name: a, worker: {type: model, model: x}}, {name: a, worker: {type: model, model: z}}] => pool[1].name: "a" is there twice
        pool: [{name: a, worker: {type: model, model: x}}, {name: b, worker: {type: model, model: x}}] => is the same as an earlier one
        POOL, snapshot: {version: 2, TAKEN} => snapshot.version: is 2, and this release of Remit reads 1
        POOL, snapshot: {version: 1, TAKEN, scores: [{results: 1, accepted: 1}]} => give candidate or worker
        POOL, snapshot: {version: 1, TAKEN, scores: [{candidate: quick, results: 1, accepted: 2}]} => accepted: is more than
        POOL, snapshot: {version: 1, TAKEN, scores: [{candidate: quick, results: 1, accepted: 1}, {candidate: quick, results: 2, accepted: 1}]} => scores[1]: an earlier score
        POOL, snapshot: {version: 1, TAKEN, scores: [{candidate: gone, results: 1, accepted: 1}]} => has none for any candidate
        POOL, snapshot: {version: 1, TAKEN, scores: [{candidate: quikc, results: 1, accepted: 1}]} => did you mean "quick"?
        POOL, snapshot: {version: 1, TAKEN, scores: [{candidate: quick, model: x, results: 1, accepted: 1}]} => which need `worker`
        pool: [{name: a, worker: {type: command, command: [a]}}, {name: b, worker: {type: command, command: [b]}}], snapshot: {version: 1, TAKEN, scores: [{worker: command, results: 1, accepted: 1}]} => fits several
        "#,
        |row| {
            let row = row.replace("POOL", &pool(&["slow", "quick"]));
            findings(&row.replace("TAKEN", "takenAt: '2030-01-01T00:00:00Z'"), "{}")
        },
    );
}

#[test]
fn a_roles_bounds_must_hold_for_every_candidate() {
    table(
        "
        {verdicts: [{name: OK}]} =>
        {} => needs outputs or verdicts, since the pool has both
        {verdicts: [{name: OK}], permissions: {tools: {deny: [shell]}}} => candidate c cannot run AgentRole it: permissions.tools
        {outputs: [{name: site, kind: directory}]} => candidate b cannot run AgentRole it: a model cannot hand back
        {verdicts: [{name: OK}], requires: {capabilities: [WriteFiles], strict: true}} => candidate b cannot run AgentRole it: requires has WriteFiles
        {verdicts: [{name: OK}], permissions: {cluster: [{resources: [pods], verbs: [list]}]}} => only its own worker may run it
        {verdicts: [{name: OK}], budget: {maxCostUsd: '1000000'}} => envelope.maxCostUsd
        {permissions: {tools: {deny: [shell]}}, worker: {type: codex, model: own}} => spec.routing: routes nothing
        ",
        |role| findings(MIXED, role),
    );
}

#[test]
fn a_run_may_name_only_a_candidate_that_is_there() {
    let nodes = "[{name: open, agent: {role: idle}}, {name: own, agent: {role: writer}}]";
    let mut library = library("nodes: [{name: inner, subworkflow: {workflow: routed}}]");
    let routed = format!("{{routing: {{{}}}, nodes: {nodes}}}", pool(&["slow", "quick"]));
    library.workflows.insert("routed".into(), yaml(&routed));
    table(
        r#"
        candidate: quick =>
        candidate: quick, node: inner.open =>
        candidate: quikc => candidate: no pool has the candidate "quikc"; did you mean "quick"?
        candidate: gone, node: inner.open => the pool has no candidate "gone"
        candidate: quick, node: inner.own => takes no worker from a pool
        candidate: quick, node: inner.open, worker: {type: model, model: x} => has worker and candidate
        "#,
        |change| {
            let found = check_run(&run_spec(&format!("overrides: [{{{change}}}]")), &library, &Limits::default());
            found.iter().map(|it| it.to_string() + "\n").collect()
        },
    );
}
