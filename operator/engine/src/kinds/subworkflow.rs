//! `subworkflow`: another workflow as a scope of this run, under the same envelope and cancel.

use std::sync::Arc;

use remit_api::{Failure, FailureClass, OnFailure};
use serde_json::{Map, Value};

use super::Behaviour;
use crate::{
    Reference,
    compile::{Bench, Cost},
    diagnostic::Field,
    plan::{Graph, Summary},
    run::{Activity, Frame, Progress, Setback, Site},
    schema::InputSchema,
};

#[derive(Debug)]
pub struct Subworkflow {
    graph: Arc<Graph>,
}

impl Subworkflow {
    #[expect(clippy::unnecessary_wraps, reason = "every kind is asked through one signature")]
    pub fn workflow(spec: &remit_api::Subworkflow) -> Option<Reference> {
        Some(Reference::Workflow(spec.workflow.clone()))
    }

    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Subworkflow) -> Option<Self> {
        let graph = bench.compiler.workflow(&at.key("workflow"), &spec.workflow)?;
        let node = bench.spec()?;
        for name in graph.input_schema.iter().flat_map(InputSchema::required) {
            let cause = format!("Workflow {} needs the input {name:?}, which `with` does not give", graph.name);
            bench.findings().expect_of_other(node.with.contains_key(name), at, cause);
        }
        let goes_past_gate = graph.summary.has_gate && node.on_failure == Some(OnFailure::Continue);
        bench.require(!goes_past_gate, at, "holds a gate, so it cannot take `onFailure: Continue`");
        if graph.envelope.is_some() || graph.top_up.is_some() {
            let cause =
                format!("runs under this run's envelope and top-up, not under those of Workflow {}", graph.name);
            bench.findings().warn(at, cause);
        }
        if graph.workspace.as_ref().zip(bench.workflow.workspace.as_ref()).is_some_and(|(own, it)| own.misses(it)) {
            let cause = format!(
                "sees none of this workflow's commits, since Workflow {} has a workspace in another mode",
                graph.name
            );
            bench.findings().warn(at, cause);
        }
        Some(Self { graph })
    }

    fn frame<'f>(&'f self, site: &Site<'f, '_>) -> Frame<'f> {
        Frame { graph: &self.graph, path: site.slot.path.clone(), iteration: None, outer: Some(site.frame) }
    }
}

impl Behaviour for Subworkflow {
    fn input(&self, _: &Site, with: Map<String, Value>) -> Result<Value, Failure> {
        let mut input = with.into();
        self.graph.admit(&mut input).map_err(|violation| Failure::new(FailureClass::Contract, violation.of("with")))?;
        Ok(input)
    }

    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        if site.slot.get().activity.is_none() {
            site.check_room()?;
            site.slot.keep(Activity::Subworkflow);
        }
        let (frame, mode) = (self.frame(site), site.mode());
        match frame.walk(site.slot.draft, mode)? {
            Progress::Done if site.mode().stop.is_none() => {
                site.gather(&frame)?;
                let (verdict, outputs) = frame.conclude(site.slot.draft)?;
                Ok(site.conclude(verdict, outputs))
            }
            // The run has just failed, and these nodes ended by being stopped.
            Progress::Done => Ok(Progress::Moving),
            progress => Ok(progress),
        }
    }

    fn wind_down(&self, site: &mut Site) -> bool {
        let mode = site.mode();
        site.slot.get().activity.is_none() || self.frame(site).stop(site.slot.draft, mode)
    }

    fn takes_input(&self) -> bool {
        true
    }

    fn output_names(&self) -> Option<Vec<&str>> {
        Some(self.graph.outputs.keys().map(String::as_str).collect())
    }

    fn callee(&self) -> Option<&Graph> {
        Some(&self.graph)
    }

    fn cheapest(&self, body: Cost) -> Cost {
        body
    }

    fn summary(&self, _: Summary) -> Summary {
        let inner = self.graph.summary;
        Summary { depth: inner.depth + 1, nesting: inner.nesting + 1, ..inner }
    }
}
