//! Reads a WorkflowEval, pins its configurations, and refuses all that can be refused before a run is paid for.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use remit_api::{Digest, Json, Phase, WorkflowRunSpec};
use remit_client::testing::{
    all,
    selector::{Selector, Use},
};
use remit_engine::{Diagnostic, Library, Limits, Plan, Reference, check_run};
use serde::Serialize;

use super::{
    checks::Check,
    format::{CaseSpec, CheckSpec, ConfigurationSpec, DecisionSpec, EffectSpec, EvalSpec, Tolerance},
    measures::Measure,
};
use crate::{
    commands::start,
    local,
    manifest::{Document, Manifests, Problems, SecretValues, check_name, unknown},
};

const MAX_CASES: usize = 1000;
const MAX_REPEATS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Side {
    Baseline,
    Candidate,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Baseline, Self::Candidate];

    pub fn name(self) -> &'static str {
        ["baseline", "candidate"][self as usize]
    }
}

pub struct Suite {
    pub name: String,
    /// The folder of its file.
    pub folder: PathBuf,
    /// By [`Side`].
    pub configurations: [Configuration; 2],
    pub repeats: usize,
    pub tolerance: Tolerance,
    pub common: Script,
    pub cases: Vec<Case>,
}

/// Read once, so that an edit to its files cannot reach a later run.
pub struct Configuration {
    pub plan: Plan,
    pub library: Library,
    pub secrets: SecretValues,
    /// All of a run but its input.
    pub run: WorkflowRunSpec,
}

pub struct Case {
    pub name: String,
    pub input: Option<Json>,
    pub expected: Option<Json>,
    pub phase: Phase,
    pub script: Script,
}

/// What a case says for itself, or the file for every case.
pub struct Script {
    pub checks: Vec<Check>,
    pub decisions: Vec<Cue<DecisionSpec>>,
    pub effects: Vec<Cue<EffectSpec>>,
}

pub struct Cue<T> {
    /// By [`Side`]. A node may be in one configuration only.
    selectors: [Option<Selector>; 2],
    pub content: T,
}

impl<T> Cue<T> {
    pub fn selector(&self, side: Side) -> Option<&Selector> {
        self.selectors[side as usize].as_ref()
    }
}

impl Suite {
    pub fn read(path: &Path, limits: &Limits) -> Result<Self> {
        let document = Document::read_one(path)?.with_context(|| format!("{} is empty", path.display()))?;
        let folder = path.parent().unwrap_or(path);
        let absolute = local::current_folder()?.join(folder);
        Ok(Self { folder: absolute, ..Self::decode(&document, folder, limits)? })
    }

    fn decode(document: &Document, folder: &Path, limits: &Limits) -> Result<Self, Problems> {
        if document.known_kind()? != Some("WorkflowEval") {
            return Err(document.problem("kind", "expected a WorkflowEval of remit.dev/v1alpha1").into());
        }
        let (metadata, spec) = document.resource::<EvalSpec>()?;
        let name = metadata.name.ok_or_else(|| document.problem("metadata.name", "a name is required"))?;
        check_name(&name).map_err(|cause| document.problem("metadata.name", &cause))?;
        check_bounds(document, &spec)?;

        let pin = |side, it| Configuration::pin(document, folder, side, it, &spec, limits);
        let configurations = [pin(Side::Baseline, &spec.baseline)?, pin(Side::Candidate, &spec.candidate)?];
        let reader = Reader { document, configurations: &configurations };
        let common = reader.script("spec", spec.checks, spec.decisions, spec.effects)?;
        let cases = all(spec.cases.into_iter().enumerate().map(|(index, case)| reader.case(index, case, &common)))?;
        let (folder, repeats) = (folder.to_owned(), spec.repeats.unwrap_or(1));
        Ok(Self { name, folder, configurations, repeats, tolerance: spec.tolerance, common, cases })
    }
}

fn check_bounds(document: &Document, spec: &EvalSpec) -> Result<(), Problems> {
    let mut problems = Problems::default();
    let mut require =
        |holds: bool, field: &str, cause: &str| problems.extend((!holds).then(|| document.problem(field, cause)));
    let repeats = spec.repeats.unwrap_or(1);
    require((1..=MAX_REPEATS).contains(&repeats), "spec.repeats", &format!("must be from 1 to {MAX_REPEATS}"));
    require(
        (1..=MAX_CASES).contains(&spec.cases.len()),
        "spec.cases",
        &format!("must list from 1 to {MAX_CASES} cases"),
    );
    for measure in Measure::ALL {
        let (tolerance, field) = (measure.tolerance(spec.tolerance), format!("spec.tolerance.{}", measure.name()));
        require(tolerance >= 0.0, &field, "must not be negative");
        require(!measure.is_share() || tolerance < 1.0, &field, "must be below 1; ten points are written 0.1");
    }
    let mut names = BTreeSet::new();
    for (index, case) in spec.cases.iter().enumerate() {
        let can_stay = !matches!(case.phase, Some(Phase::Queued | Phase::Cancelled | Phase::Skipped));
        require(names.insert(&case.name), &format!("spec.cases[{index}].name"), "an earlier case has this name");
        require(can_stay, &format!("spec.cases[{index}].phase"), "no run stops in this phase");
    }
    problems.or(())
}

impl Configuration {
    fn pin(
        document: &Document,
        folder: &Path,
        side: Side,
        spec: &ConfigurationSpec,
        eval: &EvalSpec,
        limits: &Limits,
    ) -> Result<Self, Problems> {
        let field = format!("spec.{}", side.name());
        let refuse = |inner: &str, cause: &str| Problems::from(document.problem(&format!("{field}.{inner}"), cause));
        let layers = all(spec.files.iter().enumerate().map(|(index, file)| match folder.join(file) {
            path if path.exists() => Manifests::load(&[path]),
            path => Err(refuse(&format!("files[{index}]"), &format!("there is no {}", path.display()))),
        }))?;
        let library = Library {
            workflows: layers.iter().flat_map(|layer| layer.library.workflows.clone()).collect(),
            roles: layers.iter().flat_map(|layer| layer.library.roles.clone()).collect(),
        };
        let (workflow, root) = match (&spec.workflow, &spec.role) {
            (Some(_), Some(_)) => return Err(refuse("role", "give workflow or role, not both")),
            (None, Some(name)) if !library.roles.contains_key(name) => {
                return Err(refuse("role", &format!("its files have no AgentRole {name:?}")));
            }
            (Some(name), None) if !library.workflows.contains_key(name) => {
                return Err(refuse("workflow", &format!("its files have no Workflow {name:?}")));
            }
            (None, Some(name)) => (None, Reference::Role(name.clone())),
            (name, None) => {
                let cause = "its files have no Workflow, or several; name a workflow or a role";
                let name = name.clone().or_else(|| start::default_workflow(&library).ok());
                (name.clone(), Reference::Workflow(name.ok_or_else(|| refuse("files", cause))?))
            }
        };
        let (envelope, overrides) = (eval.envelope.clone(), spec.overrides.clone());
        let run = WorkflowRunSpec { envelope, overrides, ..start::run_of(workflow, spec.role.clone()).spec };

        let locate = |diagnostics: Vec<Diagnostic>, case: usize| -> Problems {
            diagnostics.into_iter().flat_map(|it| locate(it, document, &layers, side, case)).collect()
        };
        let plan = Plan::compile(&root, &library).map_err(|diagnostics| locate(diagnostics, 0))?;
        let mut problems: Problems = layers.iter().flat_map(|it| it.secrets.problems_of_run(&run, &library)).collect();
        for (index, case) in eval.cases.iter().enumerate() {
            let run = WorkflowRunSpec { input: case.input.clone(), ..run.clone() };
            problems.extend(locate(check_run(&run, &library, limits), index));
        }
        problems.or(())?;
        let secrets = layers.into_iter().flat_map(|layer| layer.secrets.values()).collect();
        Ok(Self { plan, library, secrets, run })
    }

    /// Differs whenever a definition, an override or the envelope does.
    pub fn digest(&self) -> Digest {
        Digest::of_json(&(self.plan.digest(), &self.run))
    }
}

/// A finding on a run points at the part of the WorkflowEval that the run was made from.
fn locate(diagnostic: Diagnostic, document: &Document, layers: &[Manifests], side: Side, case: usize) -> Problems {
    let (kind, name) = match &diagnostic.subject {
        Reference::Workflow(name) => ("Workflow", name),
        Reference::Role(name) => ("AgentRole", name),
        Reference::Run => {
            let inner = diagnostic.field.strip_prefix("spec").unwrap_or_default();
            let field = match inner {
                _ if inner.starts_with(".input") => format!("spec.cases[{case}]{inner}"),
                _ if inner.starts_with(".envelope") => format!("spec{inner}"),
                _ => format!("spec.{}{inner}", side.name()),
            };
            return Manifests::default().locate(vec![Diagnostic { field, ..diagnostic }], Some(document));
        }
    };
    let layer = layers.iter().rfind(|layer| layer.definition(kind, name).is_some());
    layer.unwrap_or(&Manifests::default()).locate(vec![diagnostic], None)
}

struct Reader<'a> {
    document: &'a Document,
    configurations: &'a [Configuration; 2],
}

impl Reader<'_> {
    fn case(&self, index: usize, spec: CaseSpec, common: &Script) -> Result<Case, Problems> {
        let CaseSpec { name, input, expected, phase, checks, decisions, effects } = spec;
        let field = format!("spec.cases[{index}]");
        if checks.is_empty() && common.checks.is_empty() {
            let cause =
                "has no check, so nothing would judge its outcome; give it one, or give one to all in spec.checks";
            return Err(self.document.problem(&field, cause).into());
        }
        let script = self.script(&field, checks, decisions, effects)?;
        Ok(Case { name, input, expected, phase: phase.unwrap_or(Phase::Succeeded), script })
    }

    fn script(
        &self,
        field: &str,
        checks: Vec<CheckSpec>,
        decisions: Vec<DecisionSpec>,
        effects: BTreeMap<String, EffectSpec>,
    ) -> Result<Script, Problems> {
        let checks = all(checks.into_iter().enumerate().map(|(index, spec)| {
            let field = format!("{field}.checks[{index}]");
            let select = |node| self.select(&format!("{field}.commitOf"), node, |_| Ok(()));
            let commit_of = spec.commit_of.as_deref().map(select).transpose()?;
            Check::read(self.document, &field, spec, commit_of.map(|selectors| Cue { selectors, content: () }))
        }))?;
        let decisions = all(decisions.into_iter().enumerate().map(|(index, content)| {
            let selectors = self.select(&format!("{field}.decisions[{index}].node"), &content.node, |_| Ok(()))?;
            Ok(Cue { selectors, content })
        }))?;
        let effects =
            all(effects.into_iter().map(|(node, it)| self.effect(&format!("{field}.effects.{node}"), &node, it)))?;
        Ok(Script { checks, decisions, effects })
    }

    fn effect(&self, field: &str, node: &str, content: EffectSpec) -> Result<Cue<EffectSpec>, Problems> {
        let is_effect = |plan: &Plan| match plan.outline_of(node).map(|(node, _)| node.kind()) {
            Ok("effect") | Err(_) => Ok(()),
            Ok(kind) => Err(format!("{node} is no effect, so it really runs; its kind is {kind}")),
        };
        let selectors = self.select(field, node, is_effect)?;
        let selected = self.configurations.iter().zip(&selectors).filter(|(_, selector)| selector.is_some());
        for names in selected.filter_map(|(it, _)| it.plan.outline_of(node).ok()?.0.output_names()) {
            if let Some(name) = content.outputs.keys().find(|name| !names.contains(&name.as_str())) {
                let cause = unknown("output", name, names.iter().copied());
                return Err(self.document.problem(&format!("{field}.outputs.{name}"), &cause).into());
            }
        }
        Ok(Cue { selectors, content })
    }

    fn select(
        &self,
        field: &str,
        node: &str,
        fits: impl Fn(&Plan) -> Result<(), String>,
    ) -> Result<[Option<Selector>; 2], Problems> {
        let select = |it: &Configuration| fits(&it.plan).and_then(|()| Selector::parse(node, &it.plan, Use::Any));
        match self.configurations.each_ref().map(select) {
            [Err(_), Err(cause)] => Err(self.document.problem(field, &cause).into()),
            selectors => Ok(selectors.map(Result::ok)),
        }
    }
}
