//! SKELETON: signatures are final, bodies come from the lead.
#![allow(unused, missing_docs, clippy::all, clippy::pedantic)]
use std::collections::BTreeMap;
use remit_api::*;
/// The definitions that a run may name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Library { pub workflows: BTreeMap<String, WorkflowSpec>, pub roles: BTreeMap<String, AgentRoleSpec> }
/// Displays as `Workflow triage`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reference { Workflow(String), Role(String), Run }
impl std::fmt::Display for Reference { fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { todo!() } }
/// `Missing`: names a definition that is not there (a warning at admission, an error with no cluster).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity { Error, Missing, Warning }
/// `field` is like `spec.nodes[2].needs[0]`, `spec.nodes[0].with.text` or `spec.input.cases`, in `subject`.
/// Displays as `Workflow triage: FIELD: MESSAGE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic { pub severity: Severity, pub subject: Reference, pub field: String, pub message: String }
impl std::fmt::Display for Diagnostic { fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { todo!() } }
/// Unset defaults take the built-in ones; unset ceilings are unbounded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits { pub defaults: Envelope, pub ceilings: Envelope }
pub fn check_role(name: &str, role: &AgentRoleSpec) -> Vec<Diagnostic> { todo!() }
/// Also reports on the roles and subworkflows that it reaches (with their own `subject`).
pub fn check_workflow(name: &str, library: &Library, limits: &Limits) -> Vec<Diagnostic> { todo!() }
/// Includes `check_workflow`.
pub fn check_run(run: &WorkflowRunSpec, library: &Library, limits: &Limits) -> Vec<Diagnostic> { todo!() }
pub struct Plan;
impl Plan {
    pub fn compile(root: &Reference, library: &Library) -> Result<Self, Vec<Diagnostic>> { todo!() }
    pub fn digest(&self) -> Digest { todo!() }
}
pub struct State;
impl State {
    /// Every instance, with no window.
    pub fn nodes(&self) -> impl Iterator<Item = &NodeStatus> { [].iter() }
}
pub mod contract {
    use super::*;
    use serde_json::{Map, Value};
    #[derive(Clone, Debug, Default)]
    pub struct Checked {
        /// Outputs by name, as expressions see them.
        pub values: Map<String, Value>,
        pub criteria: Vec<CriterionResult>,
        /// A Contract failure that names the field.
        pub breach: Option<Failure>,
    }
    pub struct Checker;
    impl Checker {
        pub fn new(contract: &Contract) -> Result<Self, Failure> { todo!() }
        /// Checks presence, kind, size, UTF-8/JSON, schema, verdict and criteria. `contents` holds, by name, the bytes
        /// of each json/text/markdown artifact that is within its size limit. After a verdict that `fails`, outputs
        /// may be missing and criteria are not enforced.
        pub fn check(&self, input: &Value, verdict: Option<&str>, artifacts: &[Artifact], contents: &BTreeMap<String, Vec<u8>>) -> Checked { todo!() }
    }
}
pub mod prompt {
    /// The input as a section of quoted data, to follow `Assignment::prompt`.
    pub fn quote_input(input: &serde_json::Value) -> String { todo!() }
}
