//! What the installation lets each namespace use, and the record of what each has spent.
//!
//! What a namespace opens to its pods is not decided here: the chart's policy `remit-opened` has the API server do that.

mod clerk;
mod ledger;

use std::collections::BTreeMap;

use remit_api::Usd;
use serde::Deserialize;

pub use self::{
    clerk::{Clerk, Unsaved},
    ledger::{Ledger, Shortfall},
};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tenants {
    defaults: Ceilings,
    /// By a name, or the start of one and a `*`.
    namespaces: BTreeMap<String, Ceilings>,
}

/// Those of one namespace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Ceilings {
    /// Workers at once.
    pub max_sessions: Option<u32>,
    pub max_daily_cost_usd: Option<Usd>,
}

impl Tenants {
    /// Each ceiling comes from the closest entry that sets it.
    pub fn ceilings(&self, namespace: &str) -> Ceilings {
        // A `*` sorts before all that a name may hold, so these come from the widest to the closest.
        let wide = self
            .namespaces
            .iter()
            .filter(|(key, _)| key.strip_suffix('*').is_some_and(|start| namespace.starts_with(start)));
        wide.map(|(_, it)| it).chain(self.namespaces.get(namespace)).fold(self.defaults, |wider, closer| Ceilings {
            max_sessions: closer.max_sessions.or(wider.max_sessions),
            max_daily_cost_usd: closer.max_daily_cost_usd.or(wider.max_daily_cost_usd),
        })
    }

    pub fn limit_anything(&self) -> bool {
        self.entries().any(|it| *it != Ceilings::default())
    }

    pub fn limit_spend(&self) -> bool {
        self.entries().any(|it| it.max_daily_cost_usd.is_some())
    }

    fn entries(&self) -> impl Iterator<Item = &Ceilings> {
        self.namespaces.values().chain([&self.defaults])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ceiling_comes_from_the_closest_entry_that_sets_it() {
        let tenants = "
            defaults: {maxSessions: 1, maxDailyCostUsd: '1'}
            namespaces:
              team-*: {maxSessions: 2, maxDailyCostUsd: '2'}
              team-a*: {maxSessions: 3}
              team-a: {maxDailyCostUsd: '4'}";
        let tenants: Tenants = serde_saphyr::from_str(tenants).unwrap();
        for (namespace, sessions, dollars) in [("team", 1, 1), ("team-b", 2, 2), ("team-ab", 3, 2), ("team-a", 3, 4)] {
            let expected =
                Ceilings { max_sessions: Some(sessions), max_daily_cost_usd: Some(Usd::from_dollars(dollars)) };
            assert_eq!(tenants.ceilings(namespace), expected, "{namespace}");
        }
    }
}
