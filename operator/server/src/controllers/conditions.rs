//! Conditions as kstatus reads them: `Ready` always, and `Reconciling` or `Stalled` only while true.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use remit_api::clip;
use serde::Deserialize as _;

use crate::cluster::Stored;

const MAX_MESSAGE_BYTES: usize = 2048;

/// Where an object stands, with a reason and a message.
pub enum Standing {
    Ready(&'static str, String),
    /// It waits for something else.
    Reconciling(&'static str, String),
    /// It will not be ready as it is.
    Stalled(&'static str, String),
}

impl Standing {
    /// A condition whose status has not changed keeps its time.
    pub fn conditions<K>(&self, object: &Stored<K>, now: Timestamp) -> Vec<Condition> {
        let (kinds, reason, message): (&[_], _, _) = match self {
            Self::Ready(reason, message) => (&[("Ready", "True")], reason, message),
            Self::Reconciling(reason, message) => (&[("Ready", "False"), ("Reconciling", "True")], reason, message),
            Self::Stalled(reason, message) => (&[("Ready", "False"), ("Stalled", "True")], reason, message),
        };
        let earlier = Vec::<Condition>::deserialize(&object.status["conditions"]).unwrap_or_default();
        let condition = |&(kind, status): &(&str, &str)| {
            let same = earlier.iter().find(|it| it.type_ == kind && it.status == status);
            Condition {
                type_: kind.to_owned(),
                status: status.to_owned(),
                reason: (*reason).to_owned(),
                message: clip(message, MAX_MESSAGE_BYTES),
                observed_generation: object.metadata.generation,
                last_transition_time: same.map_or(Time(now), |it| it.last_transition_time.clone()),
            }
        };
        kinds.iter().map(condition).collect()
    }
}

#[cfg(test)]
mod tests {
    use remit_api::Workflow;
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_change_of_status_is_a_transition() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let mut object: Stored<Workflow> = serde_json::from_value(json!({"metadata": {}})).unwrap();
        object.status =
            json!({"conditions": Standing::Reconciling("Missing", String::new()).conditions(&object, at(1))});

        let conditions = Standing::Stalled("Invalid", String::new()).conditions(&object, at(2));
        let times: Vec<_> = conditions.iter().map(|it| (it.type_.as_str(), it.last_transition_time.0)).collect();
        assert_eq!(times, [("Ready", at(1)), ("Stalled", at(2))]);
    }
}
