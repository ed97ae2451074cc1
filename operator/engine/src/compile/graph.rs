//! Compiles one workflow: what all nodes share here, and the rest in each kind's module.

use std::{collections::BTreeSet, sync::Arc};

use remit_api::{Agent, AgentRoleSpec, Json, OnFailure, WorkflowSpec};
use serde_json::json;

use super::{Bench, Compiler, Cost, MAX_NESTING, Position, Topology, advice, cost, guards, required_inputs, spelling};
use crate::{
    Reference,
    diagnostic::{Field, Findings},
    kinds::{Kind, check_approvers, check_member},
    notices,
    plan::{Graph, Node, Summary},
    routing::Pool,
    run::{Desk, RecoveryRule, Workspace, placement},
    schema::InputSchema,
    value::is_name,
};

const MAX_NODES: usize = 1000;
/// Iterations that may be open at once, through all the loops around a node.
const MAX_WIDTH: u32 = 1024;

pub fn of_workflow(compiler: &mut Compiler, name: &str, spec: &WorkflowSpec) -> Option<Graph> {
    build(compiler, &Reference::Workflow(name.to_owned()), name, spec)
}

/// A workflow of one node, which hands on the role's input, outputs and verdict.
pub fn of_role(compiler: &mut Compiler, name: &str, role: &AgentRoleSpec) -> Option<Graph> {
    let subject = Reference::Role(name.to_owned());
    if role.worker.is_none() {
        return compiler.findings.refuse(&Field::spec_of(subject).key("worker"), "a role needs one to run alone");
    }
    let node = if is_name(name) { name } else { "agent" };
    let required: Vec<&String> = required_inputs(role).collect();
    let read = |output: &str| format!("nodes[{node:?}].outputs[?{output:?}].orValue(null)");
    let spec = WorkflowSpec {
        input_schema: Some(Json(json!({"required": required}))),
        nodes: vec![remit_api::Node {
            name: node.to_owned(),
            agent: Some(Agent { role: name.to_owned(), ..Agent::default() }),
            on_failure: Some(OnFailure::Fail),
            ..remit_api::Node::default()
        }],
        outputs: role.outputs.iter().map(|output| (output.name.clone(), read(&output.name))).collect(),
        verdict: Some(format!("nodes[{node:?}].verdict")),
        ..WorkflowSpec::default()
    };
    build(compiler, &subject, name, &spec)
}

fn build(compiler: &mut Compiler, subject: &Reference, name: &str, spec: &WorkflowSpec) -> Option<Graph> {
    let at = Field::spec_of(subject.clone());
    if !(1..=MAX_NODES).contains(&spec.nodes.len()) {
        return compiler.findings.refuse(&at.key("nodes"), format!("must list from 1 to {MAX_NODES} nodes"));
    }
    let input_schema = spelling::schema(
        &mut compiler.findings,
        &at.key("inputSchema"),
        spec.input_schema.as_deref(),
        InputSchema::new,
    );
    let topology = Topology::new(&mut compiler.findings, &at, &spec.nodes)?;

    let pool = match &spec.routing {
        Some(routing) => Some(Arc::new(Pool::compile(&mut compiler.findings, &at.key("routing"), routing)?)),
        None => None,
    };

    let solo = matches!(subject, Reference::Role(_));
    let mut built: Vec<Option<Node>> = spec.nodes.iter().map(|_| None).collect();
    for id in in_reading_order(&topology, None) {
        let position = topology.position(id);
        let mut bench =
            Bench { compiler, workflow: spec, topology: &topology, pool: pool.as_ref(), built: &built, position, solo };
        built[id] = node(&mut bench, &at.item("nodes", id), id);
    }
    let mut bench = Bench {
        compiler,
        workflow: spec,
        topology: &topology,
        pool: pool.as_ref(),
        built: &built,
        position: Position::default(),
        solo,
    };
    let outputs = bench.exprs(&[], &at.key("outputs"), &spec.outputs);
    let verdict = bench.optional(&at, "verdict", spec.verdict.as_ref());
    let workspace = spec.workspace.as_ref().map(|it| Workspace::compile(&mut bench, &at.key("workspace"), it));
    placement::check(&mut bench, &at, spec.placement.as_ref());
    let reviewers = spec.dead_letter.as_ref().and_then(|it| it.reviewers.clone());
    check_approvers(&mut bench, &at.key("deadLetter.reviewers"), reviewers.as_ref());
    check_approvers(&mut bench, &at.key("topUp.approvers"), spec.top_up.as_ref().and_then(|it| it.approvers.as_ref()));
    let desk = spec.questions.as_ref().map(|it| Desk::compile(&mut bench, &at.key("questions"), it));

    let mut nodes: Vec<Node> = built.into_iter().collect::<Option<_>>()?;
    nodes.shrink_to_fit();
    // Each role that the pool serves holds a share of it.
    if pool.as_ref().is_some_and(|pool| Arc::strong_count(pool) == 1) {
        compiler
            .findings
            .warn(&at.key("routing"), "routes nothing: it serves only this workflow's roles that have no worker");
    }

    let mut graph = Graph {
        name: name.to_owned(),
        candidates: candidates(pool.as_deref(), &nodes),
        nodes,
        topology,
        solo,
        input_schema: input_schema?,
        envelope: spec.envelope.clone(),
        top_up: spec.top_up.clone(),
        workspace,
        placement: spec.placement.clone(),
        desk,
        outputs,
        verdict,
        reviewers,
        notify: spec.notify.clone(),
        summary: Summary::default(),
        cheapest: Cost::default(),
        clean_up: Vec::new(),
    };

    review(&mut compiler.findings, &at, spec, &mut graph);
    Some(graph)
}

/// Works out and checks what holds only of the whole graph.
fn review(findings: &mut Findings, at: &Field, spec: &WorkflowSpec, graph: &mut Graph) {
    graph.summary =
        graph.topology.members(None).iter().map(|&id| graph.nodes[id].summary).fold(Summary::NODE, Summary::and);
    graph.cheapest = cost::cheapest(graph, &[]);
    graph.clean_up = cost::clean_up(graph);
    notices::check_notify(findings, at, &spec.notify);
    advice::check(findings, at, spec, graph);
    guards::check(findings, at, graph);
    guards::close_detours(findings, at, spec, graph);
}

/// The names in a workflow's pool, and in its subworkflows'.
fn candidates(pool: Option<&Pool>, nodes: &[Node]) -> BTreeSet<String> {
    let own = pool.iter().flat_map(|pool| &pool.candidates).map(|candidate| &candidate.name);
    let callees = nodes.iter().filter_map(|node| node.kind.behaviour().callee());
    own.chain(callees.flat_map(|callee| &callee.candidates)).cloned().collect()
}

/// Each node after all that its expressions can read. A loop comes after its body, which `until` reads.
fn in_reading_order(topology: &Topology, scope: Option<usize>) -> Vec<usize> {
    let with_body = |&id: &usize| in_reading_order(topology, Some(id)).into_iter().chain([id]);
    topology.members(scope).iter().flat_map(with_body).collect()
}

fn node(bench: &mut Bench, at: &Field, id: usize) -> Option<Node> {
    let spec = &bench.workflow.nodes[id];
    let when = bench.optional(at, "when", spec.when.as_ref());
    let with = bench.exprs(&[], &at.key("with"), &spec.with);
    let recovery = RecoveryRule::compile(bench, at, &spec.recovery);
    let kind = Kind::compile(bench, at, spec)?;
    let behaviour = kind.behaviour();
    if bench.is_in_program() {
        check_member(bench, at, spec, &kind);
    }

    bench.require(!spec.required || when.is_none(), &at.key("when"), "a required node has no `when`");
    bench.require(!spec.required || behaviour.is_enabled(), &at.key("required"), "its role is disabled");
    placement::check(bench, at, spec.placement.as_ref());
    let has_work = behaviour.runs_worker() || kind.has_members() || behaviour.callee().is_some();
    let may_be_placed = has_work || !spec.recovery.is_empty();
    bench.require(may_be_placed || spec.placement.is_none(), &at.key("placement"), "this kind of node runs no worker");
    let may_reuse = behaviour.staff().is_some() && !spec.always;
    bench.require(may_reuse || spec.reuse.is_none(), &at.key("reuse"), "is only for a command or a role, not `always`");
    if !with.is_empty() && !behaviour.takes_input() {
        bench.findings().warn(&at.key("with"), "this kind of node receives no input");
    }

    let body = bench.topology.members(Some(id)).iter().filter_map(|&member| bench.built[member].as_ref());
    let summary = behaviour.summary(body.map(|member| member.summary).fold(Summary::NODE, Summary::and));
    let cause = format!("loops and subworkflows are nested more than {MAX_NESTING} deep");
    bench.require(summary.nesting <= MAX_NESTING, at, cause);
    let cause = format!("nested loops would run more than {MAX_WIDTH} iterations at once; lower their `parallel`");
    bench.require(summary.width <= MAX_WIDTH, at, cause);

    let inherited = if bench.is_in_program() {
        spec.on_failure.or(Some(OnFailure::Continue))
    } else {
        bench.topology.lineage(id).find_map(|id| bench.workflow.nodes[id].on_failure)
    };
    Some(Node {
        name: spec.name.clone(),
        when,
        with,
        on_failure: inherited.unwrap_or(OnFailure::DeadLetter),
        recovery: recovery?,
        required: spec.required,
        always: spec.always,
        timeout: spec.timeout,
        placement: spec.placement.clone(),
        reuse_within: spec.reuse.as_ref().map(|reuse| reuse.max_age),
        summary: Summary { protected: summary.protected || spec.required, ..summary },
        kind,
    })
}
