//! Where an instance's attempts go.

use remit_api::{
    Duration, Failure, FailureClass, Placement, RunnerSelector,
    protocol::{Assignment, InputFile},
};

use super::Site;
use crate::{
    compile::Bench,
    diagnostic::Field,
    value::{NAME_RULE, check_object_name, file_references, is_name},
};

/// How long an attempt may wait for a pod, and for a Runner, whose machine may well be asleep.
const POD_WAIT: Duration = Duration::from_secs(600);
const RUNNER_WAIT: Duration = Duration::from_secs(3600);

pub fn check(bench: &mut Bench, at: &Field, placement: Option<&Placement>) {
    let Some(Placement { runner, pod, wait_timeout }) = placement else { return };
    let at = at.key("placement");
    bench.require(runner.is_none() || pod.is_none(), &at, "has runner and pod; a pool has pod settings of its own");
    bench.require(*wait_timeout != Some(Duration::default()), &at.key("waitTimeout"), "must be more than 0s");
    let Some(RunnerSelector { name, folders, .. }) = runner else { return };
    bench.findings().accept(&at.key("runner.name"), name.as_deref().map(check_object_name).transpose());
    for (index, folder) in folders.iter().enumerate() {
        bench.require(is_name(folder), &at.item("runner.folders", index), format!("is not a name: {NAME_RULE}"));
    }
}

/// How long an attempt may wait to start.
pub fn longest_wait(placement: &Placement) -> Duration {
    placement.wait_timeout.unwrap_or(if placement.runner.is_some() { RUNNER_WAIT } else { POD_WAIT })
}

impl Site<'_, '_> {
    /// The node's own, or else the nearest of the loops and workflows around it.
    pub fn placement(&self) -> Placement {
        let along = self.slot.draft.plan.root.along(&self.slot.path);
        let declared = along.flat_map(|(graph, id)| {
            let of_workflow = graph.placement.as_ref().filter(|_| graph.topology.parent(id).is_none());
            of_workflow.into_iter().chain(&graph.nodes[id].placement)
        });
        declared.last().cloned().unwrap_or_default()
    }

    /// Where its attempt goes, and the files of its input. One that is kept on a machine draws the attempt there.
    pub(super) fn destination(&self) -> (Placement, Vec<InputFile>) {
        self.destination_with(file_references(&self.input(), &|digest| self.slot.draft.has_file(digest)))
    }

    pub(super) fn destination_with(&self, mut files: Vec<InputFile>) -> (Placement, Vec<InputFile>) {
        let (draft, mut placement) = (&self.slot.draft, self.placement());
        let keepers: Vec<_> = files.iter().map(|file| draft.keepers_of(&file.artifact.digest)).collect();
        let has_all = |machine: &&String| keepers.iter().all(|it| it.is_empty() || it.contains(machine));
        let mut machines = keepers.iter().copied().flatten();
        if let Some(machine) = machines.clone().find(has_all).or(machines.next()) {
            placement.runner.get_or_insert_default().name.get_or_insert_with(|| machine.clone());
            placement.pod = None;
        }
        let chosen = placement.runner.as_ref().and_then(|runner| runner.name.as_ref());
        for (file, keepers) in files.iter_mut().zip(keepers) {
            file.kept_on = chosen.filter(|name| keepers.contains(name)).or(keepers.first()).cloned();
        }
        (placement, files)
    }

    /// Fails an attempt that no executor could ever take.
    pub(super) fn check_placement(&self, assignment: &Assignment) -> Result<(), Failure> {
        let runner = assignment.placement.runner.as_ref();
        let name = runner.and_then(|runner| runner.name.as_ref());
        let mut machines = assignment.files.iter().filter_map(|file| file.kept_on.as_ref());
        let kept = assignment.contract.outputs.iter().find(|output| output.keep && runner.is_none());
        let cause = match (machines.find(|&machine| Some(machine) != name).zip(name), kept) {
            (Some((machine, name)), _) => format!("an input is kept on {machine}, and the node must run on {name}"),
            (_, Some(output)) if self.slot.draft.world.has_cluster => {
                format!("the output {} is to be kept on its machine, so the node needs placement.runner", output.name)
            }
            _ => return Ok(()),
        };
        Err(Failure::new(FailureClass::Logic, cause))
    }
}
