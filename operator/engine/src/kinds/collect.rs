//! `collect`: the logs of earlier nodes, as one file.

use remit_api::{
    WaitReason,
    protocol::{AttemptRef, LogKind},
};
use serde_json::{Map, json};

use super::Behaviour;
use crate::{
    compile::Bench,
    diagnostic::Field,
    run::{Action, Activity, Arrival, Collection, Progress, Report, Setback, Site, waiting},
};

#[derive(Debug)]
pub struct Collect {
    sources: Vec<usize>,
    kinds: Vec<LogKind>,
}

impl Collect {
    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Collect) -> Option<Self> {
        let named = spec.nodes.iter().enumerate().map(|(index, name)| bench.earlier(&at.item("nodes", index), name));
        let named: Vec<usize> = named.collect::<Option<_>>()?;
        let sources = if named.is_empty() { bench.needs().to_vec() } else { named };
        bench.require(!sources.is_empty(), at, "has no needs and names no nodes to gather from");
        Some(Self { sources, kinds: spec.kinds.clone() })
    }

    /// Every attempt of the sources and of all inside them, in the order in which their nodes started.
    fn collection(&self, site: &Site) -> Collection {
        let draft = &site.slot.draft;
        let mut paths: Vec<_> =
            self.sources.iter().flat_map(|&id| draft.paths_within(&site.frame.path_of(id))).collect();
        paths.sort_by_cached_key(|path| (draft.instance(path).status.started_at, path.clone()));
        paths.dedup();
        let attempts = paths.iter().flat_map(|path| {
            let numbers = 1..=draft.instance(path).status.attempts;
            numbers.map(|number| AttemptRef { run: draft.header.run.clone(), node: path.clone(), number })
        });
        Collection { node: site.slot.path.clone(), attempts: attempts.collect(), kinds: self.kinds.clone() }
    }
}

impl Behaviour for Collect {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        let is_stale = match site.slot.take_arrival() {
            Some(Arrival::Collection(asked, log)) if asked == self.collection(site) => {
                let values = Map::from_iter([(log.name.clone(), json!(log))]);
                site.slot.record(Report { values, artifacts: vec![log], ..Report::default() });
                return Ok(Progress::Done);
            }
            answer => answer.is_some(),
        };
        if site.slot.send_for(Activity::Collecting) || is_stale {
            site.slot.draft.actions.push(Action::Collect(self.collection(site)));
        }
        site.slot.wait(waiting(WaitReason::Store, "logs to be gathered", None));
        Ok(Progress::Moving)
    }

    fn output_names(&self) -> Option<Vec<&str>> {
        Some(vec![Collection::OUTPUT])
    }
}
