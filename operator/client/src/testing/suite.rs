//! Reads a WorkflowTest, refuses what could never hold, and runs its cases.

use std::collections::BTreeSet;

use remit_api::{Duration, WorkflowRef, WorkflowRunSpec};
use remit_engine::{Library, Limits, Plan, Reference, check_workflow, triggers::stand_in};
use serde_json::{Value, json};

use super::{
    Outcome, all,
    cues::Cue,
    expectation::Expectation,
    format::{CaseSpec, DecisionCue, TestSpec},
    rehearsal::Stage,
    script::Script,
    selector::{Selector, Use},
};
use crate::{
    manifest::{Document, Manifests, Problems, check_name},
    text,
};

pub struct Suite<'m> {
    pub name: String,
    pub plan: Plan,
    document: &'m Document,
    cases: Vec<Case>,
}

pub struct Case {
    pub name: String,
    pub field: String,
    pub run: WorkflowRunSpec,
    pub scripts: Vec<Script>,
    pub decisions: Vec<Cue<DecisionCue>>,
    /// Objects and events.
    pub sightings: Vec<Cue<Value>>,
    pub run_for: Option<Duration>,
    expectation: Expectation,
}

impl<'m> Suite<'m> {
    pub fn read_all(manifests: &'m Manifests, limits: &Limits) -> Result<Vec<Self>, Problems> {
        all(manifests.tests.iter().map(|document| Self::read(document, manifests, limits)))
    }

    fn read(document: &'m Document, manifests: &Manifests, limits: &Limits) -> Result<Self, Problems> {
        let (metadata, TestSpec { workflow, enable, cases }) = document.resource()?;
        let name = metadata.name.ok_or_else(|| document.problem("metadata.name", "a name is required"))?;
        check_name(&name).map_err(|cause| document.problem("metadata.name", &cause))?;
        if cases.is_empty() {
            return Err(document.problem("spec.cases", "lists no case").into());
        }
        let mut names = BTreeSet::new();
        if let Some(index) = cases.iter().position(|case| !names.insert(&case.name)) {
            return Err(document.problem(&format!("spec.cases[{index}].name"), "an earlier case has this name").into());
        }

        let library = &with_enabled(&manifests.library, &enable, document)?;
        if !library.workflows.contains_key(&workflow) {
            let cause = format!("these files have no Workflow {workflow:?}; give its file or folder too");
            return Err(document.problem("spec.workflow", &cause).into());
        }
        manifests.locate(check_workflow(&workflow, library, limits), None).or(())?;
        let plan = Plan::compile(&Reference::Workflow(workflow.clone()), library);
        let plan = plan.map_err(|diagnostics| manifests.locate(diagnostics, None))?;

        let cases = cases.into_iter().enumerate();
        let cases = all(cases.map(|(at, it)| Case::read(document, format!("spec.cases[{at}]"), it, &workflow, &plan)))?;
        Ok(Self { name, plan, document, cases })
    }

    pub fn run(&self, stage: &mut Stage) -> Vec<Outcome> {
        self.cases.iter().map(|case| self.run_case(case, stage)).collect()
    }

    fn run_case(&self, case: &Case, stage: &mut Stage) -> Outcome {
        let ending = stage.rehearse(case, &self.plan);
        let findings = case.expectation.check(&ending);
        let problems: Problems = findings.iter().map(|(field, cause)| self.document.problem(field, cause)).collect();
        let failure = problems.or(()).err().map(|problems| {
            let text = format!("{problems}. {}", ending.describe());
            if console::colors_enabled() { text } else { text::plain(&text) }
        });
        Outcome { case: case.name.clone(), position: self.document.position(&case.field), failure }
    }
}

fn with_enabled(library: &Library, roles: &[String], document: &Document) -> Result<Library, Problems> {
    let mut library = library.clone();
    for (index, name) in roles.iter().enumerate() {
        let field = format!("spec.enable[{index}]");
        let missing = || document.problem(&field, &format!("these files have no AgentRole {name:?}"));
        library.roles.get_mut(name).ok_or_else(missing)?.enabled = None;
    }
    Ok(library)
}

impl Case {
    fn read(document: &Document, field: String, spec: CaseSpec, workflow: &str, plan: &Plan) -> Result<Self, Problems> {
        let CaseSpec { name, input, skip, envelope, results, decisions, objects, events, run_for, expect } = spec;
        let workflow_ref = Some(WorkflowRef { name: workflow.to_owned(), revision: None });
        let run = WorkflowRunSpec { workflow_ref, input, skip, envelope, ..WorkflowRunSpec::default() };

        let results = results.into_iter();
        let scripts =
            all(results.map(|(node, it)| Script::read(document, format!("{field}.results.{node}"), &node, it, plan)))?;
        Script::check_distinct(document, &scripts)?;
        let select = |field: &str, node: &str, wanted: Use| {
            Selector::parse(node, plan, wanted).map_err(|cause| document.problem(&format!("{field}.node"), &cause))
        };
        let decisions = all(decisions.into_iter().enumerate().map(|(index, content)| {
            let field = format!("{field}.decisions[{index}]");
            Ok(Cue { selector: select(&field, &content.node, Use::Any)?, field, after: content.after, content })
        }))?;
        let mut sightings = all(objects.into_iter().enumerate().map(|(index, content)| {
            let field = format!("{field}.objects[{index}]");
            let selector = select(&field, &content.node, Use::Object)?;
            Ok(Cue { selector, field, after: content.after, content: content.object.0 })
        }))?;
        sightings.extend(all(events.into_iter().enumerate().map(|(index, content)| {
            let field = format!("{field}.events[{index}]");
            let selector = select(&field, &content.node, Use::Event)?;
            let event =
                stand_in(&content.event).map_err(|cause| document.problem(&format!("{field}.event"), &cause))?;
            Ok(Cue { selector, field, after: content.after, content: json!(event) })
        }))?);
        let expectation = Expectation::read(document, &field, expect, plan)?;
        Ok(Self { name, field, run, scripts, decisions, sightings, run_for, expectation })
    }
}
