//! The beginning of a run's journal, and what a retry takes over from the run before it.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use remit_api::{Digest, Usage, WorkflowRunSpec, protocol::RunRef};

use super::{
    Changes, State,
    state::{Header, Ledger, Retry},
};
use crate::{
    Diagnostic, Limits, Plan,
    compile::{admit_input, check_against},
    selector::Selector,
};

impl Changes {
    /// Pins a run: the first changes of its journal. For a retry, `earlier` is that run's state and journal.
    pub fn pin(
        plan: &Plan,
        run: RunRef,
        spec: &WorkflowRunSpec,
        limits: &Limits,
        earlier: Option<(&State, Digest)>,
        now: Timestamp,
    ) -> Result<Self, Vec<Diagnostic>> {
        let blocking: Vec<Diagnostic> =
            check_against(plan, spec, limits).into_iter().filter(Diagnostic::blocks).collect();
        let input = admit_input(spec, &plan.root).ok().filter(|_| blocking.is_empty()).ok_or(blocking)?;
        let select = |name: Option<&String>| {
            name.and_then(|it| Selector::locate(&plan.root, it).ok()).map(|it| it.selector).unwrap_or_default()
        };
        let retry = spec.retry_of.as_ref().map(|retry| Retry {
            run: retry.run.clone(),
            journal: earlier.map(|(_, journal)| journal),
            origin: earlier.map_or(run.uid.as_str(), |(state, _)| state.header.origin()).to_owned(),
            from: select(retry.from.as_ref()),
            redone: earlier
                .iter()
                .flat_map(|(state, _)| state.header.fresh_starts())
                .map(|(from, uid)| (from.clone(), uid.to_owned()))
                .collect(),
        });
        let instances = earlier.zip(retry.as_ref()).map(|((state, _), retry)| state.revisions(plan, &retry.from));
        let ledger = Ledger {
            envelope: limits.for_run(plan.root.envelope.as_ref(), spec.envelope.as_ref()),
            usage: Usage::default(),
            trail: Digest::of_json(&(plan.digest(), &input)),
            writers: BTreeMap::new(),
            suspended: false,
            ending: None,
            outcome: None,
        };
        let header = Header {
            run,
            plan: plan.digest(),
            started_at: now,
            ceilings: limits.ceilings.clone(),
            skip: spec.skip.iter().map(|name| select(Some(name))).collect(),
            overrides: spec.overrides.iter().map(|it| (select(it.node.as_ref()), it.clone())).collect(),
            retry,
        };
        Ok(Self {
            header: Some(Arc::new(header)),
            ledger: Some(ledger),
            run_input: Some(Arc::new(input)),
            instances: instances.unwrap_or_default(),
            // A retry works on the commits that the first try saw, or none of its results would hold.
            commits: earlier.map(|(state, _)| state.sum.commits.clone()).unwrap_or_default(),
            memory: earlier.map(|(state, _)| state.memory_for_retry()).unwrap_or_default(),
            ..Self::default()
        })
    }
}
