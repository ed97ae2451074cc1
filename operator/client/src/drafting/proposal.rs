//! From the supervisor's answer, none of which is trusted, to what a person can agree to.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use kube::api::ObjectMeta;
use remit_api::Json;
use remit_catalog::{Amendment, Copied, Holdings, Id, Kind, Object, Preset, Standing};
use remit_engine::{Library, Limits, Plan, Reference, check_role, check_workflow};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{PRESET, Sample, Section, id, tailorable, terms, with};
use crate::{
    manifest::{Manifests, Problems},
    picture, runs,
    testing::Results,
    text::{count, is_unsafe, one_line, plain, yaml},
};

const KINDS: [&str; 3] = ["Workflow", "AgentRole", "WorkflowTest"];
const CONTROLS: &str = "it holds control characters or invisible ones; write plain text";
/// With `.yaml`, a name must fit in a file's.
const MAX_NAME_BYTES: usize = 63;
const MAX_CASES: usize = 30;
const MAX_TURNS: usize = 2000;

#[derive(Deserialize)]
pub struct Answer {
    pub scope: String,
    preset: String,
    pub manifests: String,
    opinions: Vec<Suggestion>,
}

#[derive(Deserialize)]
struct Suggestion {
    role: String,
    name: String,
    title: String,
    guidance: String,
    source: String,
}

/// What would be saved, and what that would mean. Its text is safe for a terminal.
#[derive(Default)]
pub struct Proposal {
    /// What the supervisor says of it.
    pub scope: String,
    /// The workflow that meets the goal, unless there are only opinions.
    pub workflow: Option<String>,
    /// What a person would be agreeing to.
    pub terms: Vec<Section>,
    /// What is new or changed, in the order in which to write it.
    pub definitions: Vec<Definition>,
    /// The WorkflowTests of a new workflow, as YAML.
    pub tests: Option<String>,
}

/// A Workflow or an AgentRole to write.
pub struct Definition {
    /// What it is.
    pub id: Id,
    /// The preset or the drafted workflow that it belongs to.
    pub group: String,
    /// All of it.
    pub object: Object,
}

/// What the supervisor is asked to mend.
pub struct Faults(pub Vec<String>);

impl<E: Into<anyhow::Error>> From<E> for Faults {
    fn from(error: E) -> Self {
        let error = error.into();
        match error.downcast_ref::<Problems>() {
            Some(problems) => Self(problems.in_lines().lines().map(str::to_owned).collect()),
            None => Self(vec![format!("{error:#}")]),
        }
    }
}

fn refuse(faults: impl IntoIterator<Item = String>) -> Result<(), Faults> {
    let faults: Vec<_> = faults.into_iter().collect();
    if faults.is_empty() { Ok(()) } else { Err(Faults(faults)) }
}

impl Proposal {
    pub(super) fn of(
        answer: &Answer,
        verdict: &str,
        sample: &Sample,
        holdings: &Holdings,
        limits: &Limits,
    ) -> Result<Self, Faults> {
        let mut proposal = Self { scope: plain(answer.scope.trim()), ..Self::default() };
        match verdict {
            "DRAFTED" => proposal.draft(&answer.manifests, holdings, limits)?,
            "PRESET" => {
                let preset = Preset::named(answer.preset.trim())?;
                refuse((preset.name == PRESET).then(|| format!("preset: {PRESET} is not on offer")))?;
                proposal.workflow = Some(preset.name.to_owned());
                proposal.definitions = install(preset, holdings)?;
            }
            _ => {}
        }
        proposal.tailor(&answer.opinions, sample, holdings)?;
        let after = with(holdings, &proposal.definitions).library();
        if let Some(name) = &proposal.workflow {
            let plan = Plan::compile(&Reference::Workflow(name.clone()), &after);
            let plan = plan.map_err(|found| Faults(found.iter().map(ToString::to_string).collect()))?;
            let graph = Section::of("Graph", picture::tree::render(name, &picture::of(&plan)?));
            proposal.terms.splice(0..0, graph.into_iter().chain(terms::of(name, &after, limits, verdict == "PRESET")));
        }
        let is_idle =
            |it: &Definition| holdings.0.get(&it.id).is_some_and(|held| is_same(it.id.kind, held, &it.object));
        proposal.definitions.retain(|definition| !is_idle(definition));
        Ok(proposal)
    }

    fn draft(&mut self, text: &str, holdings: &Holdings, limits: &Limits) -> Result<(), Faults> {
        let mut manifests = Manifests::parse("manifests", text, &KINDS)?;
        // Saving must start nothing.
        let Library { workflows, roles } = &mut manifests.library;
        let triggers = workflows.values_mut().map(|it| &mut it.triggers);
        for trigger in triggers.chain(roles.values_mut().map(|it| &mut it.triggers)).flatten() {
            trigger.suspend = true;
        }
        let own = manifests.library.clone();
        let [root] = runs::roots(&own)[..] else {
            return Err(Faults(vec!["manifests: write exactly one Workflow that is no other's subworkflow".into()]));
        };
        let root = root.to_owned();
        self.definitions = definitions(&own, &root);
        let reserved = holdings.survey()?.into_iter().map(|entry| entry.id).chain(awaited(holdings, &own)).collect();
        refuse(self.definitions.iter().filter_map(|it| objection(it, holdings, &reserved)))?;

        let library = with(holdings, &self.definitions).library();
        let of_roles = own.roles.iter().flat_map(|(name, role)| check_role(name, role));
        let of_workflows = own.workflows.keys().flat_map(|name| check_workflow(name, &library, limits));
        let (errors, warnings): (Vec<_>, _) = of_roles.chain(of_workflows).partition(remit_engine::Diagnostic::blocks);
        manifests.locate(errors, None).or(())?;

        // Only what the workflow reaches is reviewed, and only that counts for coverage.
        let reached = library.reach(&Reference::Workflow(root.clone()));
        let named = own.roles.keys().cloned().map(Reference::Role);
        let unused = named.chain(own.workflows.keys().cloned().map(Reference::Workflow));
        refuse(unused.filter(|it| !reached.contains(it)).map(|it| format!("{it}: {root} does not use it")))?;
        manifests.library = library;
        manifests.library.workflows.retain(|name, _| reached.contains(&Reference::Workflow(name.clone())));

        self.test(&manifests, &root, limits)?;
        let warnings: BTreeSet<_> = warnings.iter().map(|it| one_line(&it.to_string())).collect();
        self.terms.extend(Section::of("Warnings", warnings));
        self.workflow = Some(root);
        Ok(())
    }

    fn test(&mut self, manifests: &Manifests, root: &str, limits: &Limits) -> Result<(), Faults> {
        let (mut documents, mut cases, mut tests_root) = (Vec::new(), 0, false);
        for document in &manifests.tests {
            let (metadata, Json(spec)) = document.resource()?;
            cases += spec["cases"].as_array().map_or(0, Vec::len);
            tests_root |= spec["workflow"] == root;
            let (kind, metadata) = ("WorkflowTest", json!({"name": metadata.name}));
            let whole = json!({"apiVersion": "remit.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec});
            refuse(hides_text(&whole).then(|| format!("{kind}: {CONTROLS}")))?;
            documents.push(yaml(&whole)?);
        }
        refuse((!tests_root).then(|| format!("there is no WorkflowTest of the workflow {root}")))?;
        refuse((cases > MAX_CASES).then(|| format!("the tests have {cases} cases; write at most {MAX_CASES}")))?;
        let results = Results::of(manifests, limits, MAX_TURNS)?;
        let failures = results.outcomes().filter_map(|it| Some((&it.case, it.failure.as_ref()?)));
        refuse(failures.map(|(case, failure)| format!("the case {case:?} fails:\n{failure}")))?;
        let passed = results.outcomes().map(|it| format!("passed: {}", one_line(&it.case)));
        let coverage = results.coverage.lines().skip(1).map(one_line);
        self.terms.extend(Section::of("Tests", passed.chain(coverage)));
        self.tests = Some(documents.join("---\n"));
        Ok(())
    }

    /// An opinion on a role that is not installed brings its preset along.
    fn tailor(&mut self, suggestions: &[Suggestion], sample: &Sample, holdings: &Holdings) -> Result<(), Faults> {
        if suggestions.is_empty() {
            return Ok(());
        }
        let (mut roles, mut lines, mut faults) = (tailorable(holdings)?, Vec::new(), Vec::new());
        for (index, Suggestion { role, name, title, guidance, source }) in suggestions.iter().enumerate() {
            let mut fault = |cause: String| faults.push(format!("opinions[{index}]: {cause}"));
            let Some(copy) = roles.iter_mut().find(|it| it.original.id.name == *role) else {
                fault(format!("{role:?} is none of the catalog's roles that you were shown"));
                continue;
            };
            if !sample.paths.contains(source) && !sample.files.contains_key(source) {
                fault(format!("{source:?} is no path that you were shown"));
            } else if hides_text(&json!([name, title, guidance])) {
                fault(CONTROLS.to_owned());
            }
            let old = copy.opinions().iter().find(|it| it.name == *name && it.guidance != *guidance);
            let old = old.map(|it| format!(" It replaces: {}", it.guidance)).unwrap_or_default();
            lines.push(one_line(&format!("{role}, {name}, from {source}: {title}. {guidance}{old}")));
            *copy =
                copy.amend(name, Amendment::Set { title: Some(title.clone()), guidance: Some(guidance.clone()) })?;
        }
        refuse(faults)?;
        roles.retain(|copy| suggestions.iter().any(|it| it.role == copy.original.id.name));
        let mut brought = Vec::new();
        for copy in &roles {
            let preset = Preset::named(&copy.original.preset)?;
            let fresh = install(preset, &with(holdings, &self.definitions))?;
            if !fresh.is_empty() {
                let size = count(fresh.len(), "definition");
                brought.push(format!("{}, with {size}: {}", preset.name, preset.summary()));
            }
            self.definitions.extend(fresh);
            self.put(definition(copy, holdings));
        }
        refuse(holdings.broken_by(&roles).iter().map(ToString::to_string))?;
        self.terms.extend(Section::of("Opinions", lines));
        self.terms.extend(Section::of("Presets that are installed to hold them", brought));
        Ok(())
    }

    fn put(&mut self, definition: Definition) {
        match self.definitions.iter_mut().find(|it| it.id == definition.id) {
            Some(earlier) => *earlier = definition,
            None => self.definitions.push(definition),
        }
    }
}

impl Definition {
    /// The whole manifest.
    pub fn yaml(&self) -> Result<String> {
        yaml(&self.object.manifest(self.id.kind))
    }
}

/// What a project lacks of a preset that it has never installed.
pub fn install(preset: &Preset, holdings: &Holdings) -> Result<Vec<Definition>> {
    let root = preset.root();
    ensure!(!holdings.0.contains_key(&root) || holdings.copy(&root)?.is_some(), "{root} is not the catalog's");
    let absent = holdings.survey()?.into_iter().filter_map(|entry| match entry.standing {
        Standing::Absent(original) if entry.preset == preset.name => Some(original),
        _ => None,
    });
    absent.map(|original| Ok(definition(&original.copy()?, holdings))).collect()
}

fn definition(copy: &Copied, holdings: &Holdings) -> Definition {
    let id = copy.original.id.clone();
    let metadata = holdings.0.get(&id).map(|it| it.metadata.clone()).unwrap_or_default();
    Definition { id, group: copy.original.preset.clone(), object: copy.object(metadata) }
}

/// Of the metadata, only the name is kept: the rest could choose a namespace, or pass for the catalog's.
fn definitions(own: &Library, root: &str) -> Vec<Definition> {
    let roles = own.roles.iter().map(|(name, spec)| (id(Kind::AgentRole, name), json!(spec)));
    let workflows = own.workflows.iter().map(|(name, spec)| (id(Kind::Workflow, name), json!(spec)));
    let definition = |(id, spec): (Id, Value)| {
        let metadata = ObjectMeta { name: Some(id.name.clone()), ..ObjectMeta::default() };
        Definition { id, group: root.to_owned(), object: Object { metadata, spec } }
    };
    let mut all: Vec<_> = roles.chain(workflows).map(definition).collect();
    all.sort_by_key(|it| it.id == id(Kind::Workflow, root));
    all
}

/// What the project's other workflows name and lack. To define it would set them going, unseen and with live triggers.
fn awaited(holdings: &Holdings, own: &Library) -> Vec<Id> {
    let held = holdings.library();
    let others = held.workflows.keys().filter(|name| !own.workflows.contains_key(*name));
    let named = others.flat_map(|name| held.reach(&Reference::Workflow(name.clone()))).filter_map(|it| match it {
        Reference::Workflow(name) => Some(id(Kind::Workflow, &name)),
        Reference::Role(name) => Some(id(Kind::AgentRole, &name)),
        Reference::Run => None,
    });
    named.filter(|id| !holdings.0.contains_key(id)).collect()
}

/// The catalog's names are `reserved` too, since a preset that is installed later would use whatever has them.
fn objection(
    Definition { id, object, .. }: &Definition,
    holdings: &Holdings,
    reserved: &BTreeSet<Id>,
) -> Option<String> {
    let cause = if reserved.contains(id) || holdings.0.get(id).is_some_and(|held| !is_same(id.kind, held, object)) {
        "this name is taken; choose another"
    } else if id.name.len() > MAX_NAME_BYTES {
        "its name has more than 63 characters"
    } else if hides_text(&object.spec) {
        CONTROLS
    } else if object.spec.pointer("/routing/snapshot").is_some() {
        "routing.snapshot: nothing has been measured; leave it out"
    } else {
        return None;
    };
    Some(format!("{id}: {cause}"))
}

fn is_same(kind: Kind, one: &Object, other: &Object) -> bool {
    let [one, other] = [one, other].map(|it| remit_catalog::Spec::read(kind, &it.spec).ok());
    one == other
}

/// Whether a person who reads this could be shown something else than it says.
fn hides_text(value: &Value) -> bool {
    // Tag characters spell out text that a model reads and no screen shows.
    let hides = |c| is_unsafe(c) || matches!(c, '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{e0000}'..='\u{e01ef}');
    match value {
        Value::String(text) => text.contains(hides),
        Value::Array(items) => items.iter().any(hides_text),
        Value::Object(fields) => fields.iter().any(|(key, field)| key.contains(hides) || hides_text(field)),
        _ => false,
    }
}
