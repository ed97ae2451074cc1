//! What a run remembers of an instance and status does not show.

use std::collections::BTreeMap;

use remit_api::{Digest, Instances, NodePath};
use serde_json::{Value, json};

use super::{Held, State};
use crate::contract::decode;

impl State {
    /// All of which status shows only a window.
    pub fn without_window(&self) -> Instances {
        Instances { nodes: self.nodes().cloned().collect(), supervision: self.sum.supervision.clone() }
    }

    /// What an instance has received, if it has started.
    pub fn input_of(&self, path: &NodePath) -> Option<Value> {
        self.node(path)?.started_at?;
        Some(
            self.sum
                .memory
                .complete(path, self.sum.inputs.get(path).map_or_else(|| json!({}), |input| (**input).clone())),
        )
    }

    /// An instance's outputs as expressions see them. A large one is null unless `blobs` holds it.
    pub fn outputs_of(&self, path: &NodePath, blobs: &BTreeMap<Digest, Vec<u8>>) -> Value {
        let load = |held: &Held| match held {
            Held::Inline(value) => Some(value.clone()),
            Held::Stored(artifact) => decode(artifact.kind, blobs.get(&artifact.digest)?).ok(),
        };
        let outputs = self.sum.instances.get(path).into_iter().flat_map(|instance| &instance.outputs);
        outputs.map(|(name, held)| (name, load(held))).collect()
    }

    /// The nodes that a branch, a supervisor or a fuse has chosen.
    pub fn chosen_by(&self, path: &NodePath) -> &[String] {
        self.sum.instances.get(path).map_or(&[], |instance| &instance.chosen)
    }

    /// How often a gate or a supervisor has sent work back.
    pub fn revisions_by(&self, path: &NodePath) -> u32 {
        self.sum.instances.get(path).map_or(0, |instance| instance.past.revisions_asked)
    }
}
