//! Definitions, and how they name each other.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use remit_api::{AgentRoleSpec, Node, WorkflowRunSpec, WorkflowSpec};
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;

/// The definitions that a run may name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Library {
    /// Workflows, by name.
    pub workflows: BTreeMap<String, WorkflowSpec>,
    /// AgentRoles, by name.
    pub roles: BTreeMap<String, AgentRoleSpec>,
}

/// One resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reference {
    /// A Workflow.
    Workflow(String),
    /// An AgentRole.
    Role(String),
    /// The WorkflowRun in hand.
    Run,
}

impl Reference {
    /// What `run` runs, if it names exactly one thing.
    pub fn root_of(run: &WorkflowRunSpec) -> Option<Self> {
        match (&run.workflow_ref, &run.role_ref) {
            (Some(workflow), None) => Some(Self::Workflow(workflow.name.clone())),
            (None, Some(role)) => Some(Self::Role(role.name.clone())),
            _ => None,
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Workflow(name) => write!(f, "Workflow {name}"),
            Self::Role(name) => write!(f, "AgentRole {name}"),
            Self::Run => f.write_str("WorkflowRun"),
        }
    }
}

impl Library {
    /// `root` and all that it names, directly or not, whether or not the library holds it.
    pub fn reach(&self, root: &Reference) -> BTreeSet<Reference> {
        let mut reached = BTreeSet::new();
        let mut pending = vec![root.clone()];
        while let Some(next) = pending.pop() {
            if !reached.insert(next.clone()) {
                continue;
            }
            match &next {
                Reference::Workflow(name) => {
                    let Some(workflow) = self.workflows.get(name) else { continue };
                    let supervisor = workflow.questions.as_ref().and_then(|it| it.supervisor.clone());
                    pending.extend(workflow.nodes.iter().flat_map(named_by).chain(supervisor.map(Reference::Role)));
                }
                Reference::Role(name) => {
                    let skills = self.roles.get(name).into_iter().flat_map(|role| &role.skills);
                    pending.extend(skills.cloned().map(Reference::Role));
                }
                Reference::Run => {}
            }
        }
        reached
    }

    /// Whether it holds this definition.
    pub fn contains(&self, reference: &Reference) -> bool {
        match reference {
            Reference::Workflow(name) => self.workflows.contains_key(name),
            Reference::Role(name) => self.roles.contains_key(name),
            Reference::Run => false,
        }
    }

    /// Only what `root` reaches, and with no triggers, so that nothing else changes a plan's digest.
    pub(crate) fn trimmed_to(&self, root: &Reference) -> Self {
        let mut trimmed = Self::default();
        for reference in self.reach(root) {
            match reference {
                Reference::Workflow(name) => {
                    let bare = |spec: &WorkflowSpec| WorkflowSpec { triggers: Vec::new(), ..spec.clone() };
                    trimmed.workflows.extend(self.workflows.get(&name).map(|spec| (name, bare(spec))));
                }
                Reference::Role(name) => {
                    let bare = |spec: &AgentRoleSpec| AgentRoleSpec { triggers: Vec::new(), ..spec.clone() };
                    trimmed.roles.extend(self.roles.get(&name).map(|spec| (name, bare(spec))));
                }
                Reference::Run => {}
            }
        }
        trimmed
    }
}

fn named_by(node: &Node) -> impl Iterator<Item = Reference> {
    let helpers = node.recovery.iter().flat_map(|rule| rule.repair.iter().chain(&rule.supervisor));
    Kind::named_by(node).chain(helpers.map(|helper| Reference::Role(helper.role.clone())))
}
