//! How the definitions of a namespace or a folder stand to the catalog.

use std::collections::BTreeMap;

use remit_engine::{Diagnostic, Library, Limits, Reference, check_role, check_workflow};

use crate::{Copied, Error, Id, Kind, Object, Original, PRESETS, Spec, presets::RELEASE};

/// Every Workflow and AgentRole of one namespace or folder, the catalog's or not.
#[derive(Debug, Default)]
pub struct Holdings(pub BTreeMap<Id, Object>);

/// One definition that the catalog has, or once had.
#[derive(Debug)]
pub struct Entry {
    /// What it is.
    pub id: Id,
    /// The preset that it belongs to.
    pub preset: String,
    /// How it stands.
    pub standing: Standing,
}

/// What there is of a definition. Each [`Original`] is this release's.
#[derive(Debug)]
pub enum Standing {
    /// Nothing, and its preset is not installed.
    Absent(Original),
    /// Nothing: it has joined its preset since that was installed.
    Added(Original),
    /// Nothing: the team has deleted its copy.
    Deleted(Original),
    /// A copy.
    Copied(Box<Copied>, Original),
    /// A copy of what the catalog no longer has.
    Retired,
    /// An object of its name that must be left alone, and why.
    Untouchable(String),
}

impl Entry {
    /// Whether `name` is its preset's, its own, or `KIND/NAME`.
    pub fn answers_to(&self, name: &str) -> bool {
        // A preset's Workflow that is brought up to date would otherwise list an addition that never came as deleted.
        let comes_along = matches!(self.standing, Standing::Added(_)) && name == format!("workflow/{}", self.preset);
        name == self.preset || name == self.id.name || name == self.id.to_string() || comes_along
    }
}

impl Holdings {
    /// The copy that has this name. `None` if there is nothing, or only something of the team's own.
    pub fn copy(&self, id: &Id) -> Result<Option<Copied>, Error> {
        self.0.get(id).map_or(Ok(None), |object| Copied::read(id.kind, &object.metadata, &object.spec))
    }

    /// Whether that name holds a copy, be it one that cannot be read, and not something of the team's own.
    pub fn has_copy(&self, id: &Id) -> bool {
        !matches!(self.copy(id), Ok(None))
    }

    /// Each definition that can be read.
    pub fn library(&self) -> Library {
        let mut library = Library::default();
        for (id, object) in &self.0 {
            if let Ok(spec) = Spec::read(id.kind, &object.spec) {
                define(&mut library, id, spec);
            }
        }
        library
    }

    /// Each preset's definitions in the order in which to write them, and then those that are retired.
    pub fn survey(&self) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        for preset in PRESETS {
            let root = self.copy(&preset.root()).ok().flatten().map(|root| root.original);
            let members = root.filter(|root| from_the_future(root).is_none()).map(|root| root.members);
            for latest in preset.originals()? {
                let (id, preset) = (latest.id.clone(), latest.preset.clone());
                entries.push(Entry { id, preset, standing: self.standing(latest, members.as_deref()) });
            }
        }
        for id in self.0.keys() {
            if entries.iter().all(|entry| entry.id != *id)
                && let Ok(Some(Copied { original, .. })) = self.copy(id)
            {
                let standing = from_the_future(&original).unwrap_or(Standing::Retired);
                entries.push(Entry { id: original.id, preset: original.preset, standing });
            }
        }
        Ok(entries)
    }

    fn standing(&self, latest: Original, members: Option<&[Id]>) -> Standing {
        match (self.copy(&latest.id), members) {
            (Err(error), _) => Standing::Untouchable(error.to_string()),
            (Ok(Some(copy)), _) => from_the_future(&copy.original).unwrap_or(Standing::Copied(copy.into(), latest)),
            _ if self.0.contains_key(&latest.id) => Standing::Untouchable("it is not the catalog's".to_owned()),
            (_, None) => Standing::Absent(latest),
            (_, Some(members)) if members.contains(&latest.id) => Standing::Deleted(latest),
            _ => Standing::Added(latest),
        }
    }

    /// What would newly keep a definition from running after these writes, be it one of the team's own. Two changes
    /// that merge cleanly may still not fit together.
    pub fn broken_by(&self, writes: &[Copied]) -> Vec<Diagnostic> {
        let before = self.library();
        let mut after = before.clone();
        for copy in writes {
            define(&mut after, &copy.original.id, copy.spec.clone());
        }
        let written: Vec<_> = writes.iter().map(|copy| reference(&copy.original.id)).collect();
        let (known, mut found) = (faults(&before, &written), Vec::new());
        for fault in faults(&after, &written) {
            // Not by field, since a node may have moved.
            if !known.iter().chain(&found).any(|it| it.subject == fault.subject && it.message == fault.message) {
                found.push(fault);
            }
        }
        found
    }
}

/// An older release would take a newer catalog's changes back.
fn from_the_future(original: &Original) -> Option<Standing> {
    let numbers =
        |version: &str| version.split(['.', '-']).take(3).map(|it| it.parse().ok()).collect::<Vec<Option<u64>>>();
    let cause = || format!("it is from the catalog {}, which is newer than this Remit", original.version);
    (numbers(&original.version) > numbers(RELEASE)).then(|| Standing::Untouchable(cause()))
}

fn define(library: &mut Library, id: &Id, spec: Spec) {
    match spec {
        Spec::Role(role) => drop(library.roles.insert(id.name.clone(), *role)),
        Spec::Workflow(workflow) => drop(library.workflows.insert(id.name.clone(), *workflow)),
    }
}

fn reference(id: &Id) -> Reference {
    match id.kind {
        Kind::AgentRole => Reference::Role(id.name.clone()),
        Kind::Workflow => Reference::Workflow(id.name.clone()),
    }
}

/// In the `written` definitions, and in each Workflow that reaches one.
fn faults(library: &Library, written: &[Reference]) -> Vec<Diagnostic> {
    let roles = library.roles.iter().filter(|(name, _)| written.contains(&Reference::Role((*name).clone())));
    let workflows = library.workflows.keys().filter(|name| {
        library.reach(&Reference::Workflow((*name).clone())).iter().any(|reached| written.contains(reached))
    });
    let of_roles = roles.flat_map(|(name, role)| check_role(name, role));
    let of_workflows = workflows.flat_map(|name| check_workflow(name, library, &Limits::default()));
    of_roles.chain(of_workflows).filter(Diagnostic::blocks).collect()
}
