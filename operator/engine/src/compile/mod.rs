//! From definitions to graphs, with a diagnostic for each thing that is wrong.

mod advice;
mod bench;
mod cost;
mod graph;
mod guards;
mod names;
mod permissions;
mod request;
mod role;
pub(crate) mod spelling;
mod topology;
mod triggers;
mod worker;

use std::{collections::BTreeMap, sync::Arc};

use remit_api::AgentRoleSpec;

pub use self::request::check_run;
pub(crate) use self::{
    bench::Bench,
    cost::Cost,
    permissions::{check as check_permissions, check_charter},
    request::{admit_input, check_against},
    role::{check as check_inline_role, check_contract, contract_of, required_inputs},
    topology::{Position, Topology},
    triggers::{check_filter, check_reading},
    worker::{check_command, check_credentials, check_environment, check_header, check_secret, check_worker},
};
use crate::{
    Diagnostic, Library, Limits, Reference, Severity,
    diagnostic::{Field, Findings, did_you_mean},
    envelope::Limit,
    plan::Graph,
    schema::InputSchema,
    value::json_size,
};

/// Loops and subworkflows inside each other. With the longest names, this many just fit in a node's path.
const MAX_NESTING: u32 = 12;
/// In a workflow and all that it names.
const MAX_EXPRESSIONS: usize = 20_000;
/// Each node has its own copy of its role and that role's skills.
const MAX_ROLES_MIB: usize = 32;
/// Wording an error costs far more than passing what is right, so the costly checks stop after this many.
const MAX_ERRORS: usize = 100;

fn has_given_up(findings: &Findings) -> bool {
    findings.0.iter().filter(|it| it.severity == Severity::Error).nth(MAX_ERRORS).is_some()
}

/// Checks a role by itself.
pub fn check_role(name: &str, role: &AgentRoleSpec) -> Vec<Diagnostic> {
    let (at, mut findings) = (Field::spec_of(Reference::Role(name.to_owned())), Findings(check_job(name, role)));

    triggers::check(&mut findings, &at, &role.triggers, &required_inputs(role).collect::<Vec<_>>());
    let can_run = role.triggers.is_empty() || role.worker.is_some();
    findings.require(can_run, &at.key("triggers"), "a role needs a worker to run alone");
    findings.0
}

/// Checks what a plan holds of a role.
fn check_job(name: &str, role: &AgentRoleSpec) -> Vec<Diagnostic> {
    let mut findings = Findings::default();
    role::check(&mut findings, &Field::spec_of(Reference::Role(name.to_owned())), role);
    findings.0
}

/// Checks a workflow, with the roles and subworkflows that it reaches.
pub fn check_workflow(name: &str, library: &Library, limits: &Limits) -> Vec<Diagnostic> {
    let root = Reference::Workflow(name.to_owned());
    let mut compiler = Compiler::new(library);
    let graph = compiler.root(&root);
    if let Some(workflow) = library.workflows.get(name) {
        let schema = graph.as_ref().and_then(|graph| graph.input_schema.as_ref());
        let required: Vec<&String> = schema.into_iter().flat_map(InputSchema::required).collect();
        triggers::check(&mut compiler.findings, &Field::spec_of(root.clone()), &workflow.triggers, &required);
    }
    if let Some(graph) = graph {
        let at = Field::spec_of(root).key("envelope");
        check_ceilings(&mut compiler.findings, &at, &graph, limits);
        cost::check_fit(
            &mut compiler.findings,
            &at,
            &graph,
            graph.cheapest,
            &limits.for_workflow(graph.envelope.as_ref()),
        );
    }
    compiler.findings.0
}

/// Compiles each definition once, however often it is named.
pub(crate) struct Compiler<'a> {
    library: &'a Library,
    pub findings: Findings,
    graphs: BTreeMap<String, Option<Arc<Graph>>>,
    /// The roles that have been checked, with their sizes.
    roles: BTreeMap<&'a str, usize>,
    role_bytes: usize,
    expressions: usize,
    /// The workflows being compiled, each called by the one before.
    callers: Vec<String>,
}

impl<'a> Compiler<'a> {
    pub fn new(library: &'a Library) -> Self {
        let (findings, graphs, roles, callers) = Default::default();
        Self { library, findings, graphs, roles, role_bytes: 0, expressions: 0, callers }
    }

    /// The graph of a run. There may be one in spite of errors, so the findings have the last word.
    pub fn root(&mut self, root: &Reference) -> Option<Arc<Graph>> {
        let run = Field::spec_of(Reference::Run);
        let graph = match root {
            Reference::Workflow(name) => self.workflow(&run.key("workflowRef.name"), name),
            Reference::Role(name) => {
                let at = run.key("roleRef.name");
                let role = self.role(&at, name)?;
                self.findings.require(role.enabled != Some(false), &at, format!("AgentRole {name} is disabled"));
                graph::of_role(self, name, role).map(Arc::new)
            }
            Reference::Run => self.findings.refuse(&run, "give one of workflowRef and roleRef"),
        };
        // Parts have then been left out.
        graph.filter(|_| self.expressions <= MAX_EXPRESSIONS && !has_given_up(&self.findings))
    }

    pub fn workflow(&mut self, at: &Field, name: &str) -> Option<Arc<Graph>> {
        if let Some(first) = self.callers.iter().position(|caller| caller == name) {
            let cycle = self.callers[first..].join(" → ");
            return self.findings.refuse(at, format!("workflows call each other in a cycle: {cycle} → {name}"));
        }
        if self.callers.len() > MAX_NESTING as usize {
            return self.findings.refuse(at, format!("subworkflows are nested more than {MAX_NESTING} deep"));
        }
        if let Some(known) = self.graphs.get(name) {
            return known.clone();
        }
        let spec = Self::find(&mut self.findings, at, "Workflow", &self.library.workflows, name)?.1;
        self.callers.push(name.to_owned());
        let graph = graph::of_workflow(self, name, spec).map(Arc::new);
        self.callers.pop();
        self.graphs.insert(name.to_owned(), graph.clone());
        graph
    }

    pub fn role(&mut self, at: &Field, name: &str) -> Option<&'a AgentRoleSpec> {
        if self.role_bytes > MAX_ROLES_MIB << 20 {
            return None;
        }
        let (name, role) = Self::find(&mut self.findings, at, "AgentRole", &self.library.roles, name)?;
        self.role_bytes += *self.roles.entry(name).or_insert_with(|| {
            self.findings.0.extend(check_job(name, role));
            json_size(role)
        });
        if self.role_bytes > MAX_ROLES_MIB << 20 {
            let cause = format!("roles and skills, counted for each node that uses them, pass {MAX_ROLES_MIB} MiB");
            return self.findings.refuse(at, cause);
        }
        Some(role)
    }

    /// Counts an expression, and tells whether it is worth parsing. If not, there is an error already.
    fn admits_expression(&mut self, at: &Field) -> bool {
        self.expressions += 1;
        if self.expressions == MAX_EXPRESSIONS + 1 {
            let cause = format!("a workflow and its subworkflows may have at most {MAX_EXPRESSIONS} expressions");
            self.findings.error(at, cause);
        }
        self.expressions <= MAX_EXPRESSIONS && !has_given_up(&self.findings)
    }

    /// The skills of the role `name`.
    pub fn skills(&mut self, name: &str, role: &AgentRoleSpec) -> Option<Vec<(String, AgentRoleSpec)>> {
        let owner = Field::spec_of(Reference::Role(name.to_owned()));
        let found = role.skills.iter().enumerate().take(role::MAX_ENTRIES).map(|(index, name)| {
            let at = owner.item("skills", index);
            let skill = self.role(&at, name)?;
            let cause = format!(
                "AgentRole {name} has more than a skill may: summary, instructions, guardrails, mcpServers, \
                 permissions.tools, permissions.egress, requires.capabilities and enabled"
            );
            self.findings.expect_of_other(permissions::is_skill(skill), &at, cause);
            Some((name.clone(), skill.clone()))
        });
        found.collect::<Vec<_>>().into_iter().collect()
    }

    fn find<T>(
        findings: &mut Findings,
        at: &Field,
        kind: &str,
        shelf: &'a BTreeMap<String, T>,
        name: &str,
    ) -> Option<(&'a String, &'a T)> {
        let found = shelf.get_key_value(name);
        if found.is_none() {
            let hint = did_you_mean(name, shelf.keys().map(String::as_str));
            findings.add(Severity::Missing, at, format!("there is no {kind} {name:?}{hint}"));
        }
        found
    }
}

fn check_ceilings(findings: &mut Findings, at: &Field, graph: &Graph, limits: &Limits) {
    for (limit, wanted, ceiling) in graph.envelope.iter().flat_map(|it| Limit::loosened(it, &limits.ceilings)) {
        findings.error(&at.key(limit.name()), format!("{wanted} is past the operator's ceiling of {ceiling}"));
    }
}
