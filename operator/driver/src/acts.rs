//! What a run's task does once its step is committed.

use remit_api::protocol::RunRef;
use remit_engine::Action as Wanted;

use crate::{Action, Host, task::Task};

impl<H: Host> Task<H> {
    pub(crate) async fn act(&mut self, run: &RunRef, action: Wanted) {
        let (host, leases) = (&self.driver.0.host, &self.driver.0.leases);
        let Some(errands) = self.pinned.as_ref().map(|pinned| pinned.errands.clone()) else { return };
        match action {
            Wanted::Start(assignment, holder) => {
                if leases.open(&assignment, holder.as_ref()) {
                    host.act(Action::Start { assignment, holder });
                }
            }
            Wanted::Grant(attempt, holder) => leases.grant(&attempt, holder),
            Wanted::Answer(attempt, number, answer) => leases.answer(&attempt, number, answer),
            Wanted::Stop(attempt) => {
                leases.close(&attempt);
                host.act(Action::Stop(attempt));
            }
            Wanted::Watch(watch) => {
                self.watches.insert((run.clone(), watch.node.clone()));
                host.act(Action::Watch(watch));
            }
            Wanted::Listen(watch) => {
                self.watches.insert((run.clone(), watch.node.clone()));
                host.act(Action::Listen(watch));
            }
            Wanted::Unwatch(node) => {
                self.watches.remove(&(run.clone(), node.clone()));
                host.act(Action::Unwatch { run: run.clone(), node });
            }
            Wanted::Recall(recall) => errands.recall(*recall),
            Wanted::Remember(key, checkpoint) => errands.remember(key, &checkpoint).await,
            Wanted::Collect(collection) => errands.collect(collection),
            Wanted::Announce(notice) => host.act(Action::Announce { run: run.clone(), notice }),
        }
    }

    /// Ends what is left of a deleted run, or of a step that was committed without this task learning so.
    pub(crate) fn let_go_of_all_but(&mut self, outstanding: &[Wanted]) {
        let (host, leases) = (&self.driver.0.host, &self.driver.0.leases);
        for (attempt, _) in leases.of_run(&self.key) {
            if !outstanding.iter().any(|action| matches!(action, Wanted::Start(it, _) if it.attempt == attempt)) {
                leases.close(&attempt);
                host.act(Action::Stop(attempt));
            }
        }
        for (run, node) in std::mem::take(&mut self.watches) {
            host.act(Action::Unwatch { run, node });
        }
    }
}
