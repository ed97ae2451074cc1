//! Looks at each definition's schedules when it changes, and when one of them is due.

use std::time::Duration;

use futures::{StreamExt as _, stream};
use jiff::{SignedDuration, Timestamp};
use kube::{Resource, ResourceExt as _};
use remit_engine::{Reference, triggers::tick};
use tokio::{task::block_in_place, time::timeout};

use super::{Triggers, Trouble, lock, owner::Owner};
use crate::cluster::Stored;

const AT_ONCE: usize = 8;
const RETRY_AFTER: SignedDuration = SignedDuration::from_secs(2);
/// A timer runs on the monotonic clock, from which the wall's can jump away.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

impl Triggers {
    /// A definition is new or has changed. `kind` makes a reference of its name.
    pub fn note<K: Resource<DynamicType = ()>>(&self, object: &Stored<K>, kind: fn(String) -> Reference) {
        if object.spec.get("triggers").or(object.status.get("triggers")).is_some() {
            self.set_alarm((object.namespace().unwrap_or_default(), kind(object.name_any())), Timestamp::MIN);
        }
    }

    fn set_alarm(&self, owner: (String, Reference), time: Timestamp) {
        lock(&self.0.alarms).entry(owner).and_modify(|set| *set = time.min(*set)).or_insert(time);
        self.0.alarm_set.notify_one();
    }

    pub(super) async fn keep_schedules(&self) {
        loop {
            let now = Timestamp::now();
            let due: Vec<_> = lock(&self.0.alarms).extract_if(.., |_, time| *time <= now).map(|(it, _)| it).collect();
            stream::iter(due).for_each_concurrent(AT_ONCE, |owner| self.ring(owner)).await;

            let next = lock(&self.0.alarms).values().min().copied().unwrap_or(Timestamp::MAX);
            let pause = Duration::try_from(next.duration_since(Timestamp::now())).unwrap_or_default();
            timeout(pause.min(LONGEST_SLEEP), self.0.alarm_set.notified()).await.ok();
        }
    }

    async fn ring(&self, (namespace, subject): (String, Reference)) {
        let next = self.tend(&namespace, &subject).await.unwrap_or_else(|error| {
            tracing::warn!(namespace, %subject, %error, "cannot keep a schedule; trying again");
            Timestamp::now().checked_add(RETRY_AFTER).ok()
        });
        if let Some(next) = next {
            self.set_alarm((namespace, subject), next);
        }
    }

    /// Starts what is due, and tells when something next is.
    async fn tend(&self, namespace: &str, subject: &Reference) -> Result<Option<Timestamp>, Trouble> {
        let _turn = self.turn(namespace).await;
        let Some(mut owner) = Owner::find(&self.0.clients, namespace, subject).await? else { return Ok(None) };
        for tally in &mut owner.tallies {
            if let Some(event) = block_in_place(|| tick(tally, Timestamp::now())) {
                self.fire(namespace, subject, tally, &event).await?;
            }
        }
        owner.save(&self.0.clients).await?;
        Ok(owner.tallies.iter().filter_map(|tally| tally.status.schedule.as_ref()?.next).min())
    }
}
