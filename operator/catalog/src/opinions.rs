//! Whose an opinion is, and the changes that a team makes to one.
//!
//! Nothing rewrites a spec behind its author's back. Instead each of the catalog's opinions is written with a digest
//! of its words, by which the engine knows an edited one however it was edited.

use remit_api::Opinion;
use serde::Deserialize as _;
use serde_json::Value;

use crate::{Copied, Error, Spec};

const CATALOG: &str = "catalog";
const ORG: &str = "org";

/// A change to one opinion.
#[derive(Debug)]
pub enum Amendment {
    /// Rewords it, or adds it.
    Set {
        /// Its new title, if that changes.
        title: Option<String>,
        /// Its new guidance, if that changes.
        guidance: Option<String>,
    },
    /// Switches it on or off.
    Switch(bool),
    /// Makes it as the original has it. One that the team added goes.
    Reset,
}

impl Copied {
    /// A role's opinions, each with its true origin.
    pub fn opinions(&self) -> &[Opinion] {
        if let Spec::Role(role) = &self.spec { &role.opinions } else { &[] }
    }

    /// The copy with its opinion `name` changed.
    pub fn amend(&self, name: &str, amendment: Amendment) -> Result<Self, Error> {
        let (mut copy, id) = (self.clone(), &self.original.id);
        let Spec::Role(role) = &mut copy.spec else { return Err(Error(format!("{id} has no opinions"))) };
        let (opinions, originals) = (&mut role.opinions, of(&self.original.spec));
        let [at, was_at] = [&*opinions, &originals].map(|list| list.iter().position(|it| it.name == name));
        match (amendment, at, was_at) {
            (Amendment::Set { title, guidance }, Some(at), _) => {
                let opinion = &mut opinions[at];
                opinion.title = title.or(opinion.title.take());
                if let Some(guidance) = guidance {
                    opinion.guidance = guidance;
                }
            }
            (Amendment::Set { title, guidance: Some(guidance) }, None, _) => {
                let name = name.to_owned();
                opinions.push(Opinion { name, title, guidance, origin: None, origin_digest: None, enabled: None });
            }
            (Amendment::Switch(is_on), Some(at), _) => opinions[at].enabled = (!is_on).then_some(false),
            (Amendment::Reset, Some(at), Some(was_at)) => opinions[at] = originals[was_at].clone(),
            (Amendment::Reset, Some(at), None) => drop(opinions.remove(at)),
            (Amendment::Reset, None, Some(was_at)) => {
                opinions.insert(was_at.min(opinions.len()), originals[was_at].clone());
            }
            (_, None, _) => {
                let names: Vec<_> = opinions.iter().map(|it| it.name.as_str()).collect();
                return Err(Error(format!("{id} has no opinion {name:?}, only [{}]", names.join(", "))));
            }
        }
        attribute(&mut copy.spec, &self.original.spec);
        Ok(copy)
    }
}

/// Calls the catalog's those whose words are the original's, and the rest the team's unless it has named an origin.
pub(crate) fn attribute(spec: &mut Spec, original: &Value) {
    let Spec::Role(role) = spec else { return };
    let originals = of(original);
    for opinion in &mut role.opinions {
        opinion.origin_digest = None;
        if matches!(opinion.origin.as_deref(), None | Some(CATALOG | ORG)) {
            let is_original = originals.iter().any(|it| it.name == opinion.name && it.digest() == opinion.digest());
            opinion.origin = Some(if is_original { CATALOG } else { ORG }.to_owned());
        }
    }
}

pub(crate) fn sealed(mut spec: Spec) -> Spec {
    if let Spec::Role(role) = &mut spec {
        for opinion in role.opinions.iter_mut().filter(|it| it.origin.as_deref() == Some(CATALOG)) {
            opinion.origin_digest = Some(opinion.digest());
        }
    }
    spec
}

fn of(spec: &Value) -> Vec<Opinion> {
    Vec::deserialize(&spec["opinions"]).unwrap_or_default()
}
