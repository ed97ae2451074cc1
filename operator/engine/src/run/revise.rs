//! Sending work back, as gates and supervisors do.

use std::collections::BTreeMap;

use remit_api::NodePath;

use super::{
    Mode, Progress, Site, State,
    instance::{Instance, Past, Revision},
    scope::Stop,
};
use crate::{Plan, compile::Bench, diagnostic::Field, selector::Selector};

#[derive(Debug)]
pub struct Revise {
    pub to: usize,
    max: u32,
}

impl Revise {
    /// `at` is the field of the gate or supervisor.
    pub fn compile(bench: &mut Bench, at: &Field, spec: Option<&remit_api::Revise>) -> Option<Self> {
        let (spec, at) = (spec?, at.key("revise"));
        bench.require(spec.max > 0, &at.key("max"), "must be at least 1");
        let to = bench.earlier(&at.key("to"), &spec.to)?;
        if bench.topology.parent(to) != bench.position.scope {
            return bench.findings().refuse(&at.key("to"), format!("{:?} is outside this node's loop", spec.to));
        }
        Some(Self { to, max: spec.max })
    }

    pub fn is_left(&self, site: &Site) -> bool {
        site.slot.get().past.revisions_asked < self.max
    }

    /// Stops and resets `to` and all that follows it, the sender included, since each has seen what is now withdrawn.
    pub fn send_back(&self, site: &mut Site, by: &str, comment: &str) -> Progress {
        let past = &mut site.slot.edit().past;
        past.revisions_asked += 1;
        let revision = Revision { count: past.revisions_asked, comment: comment.to_owned(), by: by.to_owned() };
        for id in site.frame.graph.topology.onward(self.to) {
            let mut other =
                Site::new(site.slot.draft, site.frame, id, Mode { stop: Some(Stop::Now), ..Mode::default() });
            other.visit();
            let (draft, outer) = (other.slot.draft, other.slot.path);
            for path in draft.paths_within(&outer) {
                let instance = draft.instance_mut(&path);
                instance.past.revised += u32::from(instance.admitted);
                instance.reset();
            }
            draft.instance_mut(&outer).revision = Some(revision.clone());
        }
        Progress::Moving
    }
}

impl State {
    /// What a retry starts from, so that it goes on with the revised work and not with the draft that was sent back.
    pub(super) fn revisions(&self, plan: &Plan, from: &Selector) -> BTreeMap<NodePath, Instance> {
        let is_kept =
            |path: &NodePath| plan.root.along(path).count() == path.names().count() && !from.reaches(&plan.root, path);
        let revised = self
            .sum
            .instances
            .iter()
            .filter(|(path, it)| (it.revision.is_some() || it.past.revised > 0) && is_kept(path));
        let seeds = revised.map(|(path, earlier)| {
            let mut seed = Instance::default();
            seed.reset();
            seed.status.name = path.clone();
            seed.revision.clone_from(&earlier.revision);
            seed.past = Past { openings: 0, reset: false, ..earlier.past };
            (path.clone(), seed)
        });
        seeds.collect()
    }
}
