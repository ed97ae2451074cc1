//! Hands each of the driver's actions to the part that carries it out.

use remit_driver::Action;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{Announcer, Clients, objects::Observers};
use crate::{Driver, broker::Broker, triggers::Triggers};

/// Carries out the driver's actions, in order. None of them waits.
///
/// `reopened` tells that each run from before the restart has given its outstanding actions again.
pub async fn act(
    mut actions: mpsc::UnboundedReceiver<Action>,
    reopened: CancellationToken,
    clients: Clients,
    driver: Driver,
    broker: Broker,
    triggers: Triggers,
) {
    let announcer = Announcer::start(clients.clone());
    let mut observers = Observers::new(clients, driver);
    let mut is_recovering = true;
    loop {
        let action = tokio::select! {
            Some(action) = actions.recv() => action,
            () = reopened.cancelled(), if is_recovering => {
                if actions.is_empty() {
                    is_recovering = false;
                    broker.recovered();
                }
                continue;
            }
            else => return,
        };
        match action {
            Action::Start { assignment, holder } => broker.start(*assignment, holder),
            Action::Stop(attempt) => broker.stop(attempt),
            Action::Watch(watch) => observers.watch(watch),
            Action::Listen(watch) => observers.listen(triggers.clone(), watch),
            Action::Unwatch { run, node } => observers.unwatch(run, node),
            Action::Announce { run, notice } => announcer.announce(&run, &notice),
        }
    }
}
