//! Remit's resources and the Runner protocol's messages. Nothing here does I/O.
//!
//! This is Remit's one public crate. Its resources are at the top, as types for `kube`: [`Workflow`], [`AgentRole`],
//! [`WorkflowRun`], [`RunnerBinding`] and [`Decision`]. [`protocol`] is for writing a Runner, and [`receipt`] and
//! [`signing`] for checking what one did.
//!
//! No item that these pages show is renamed or removed. Treat the types as non-exhaustive: a minor release may add
//! fields and variants, and move to a newer `kube`, `k8s-openapi` or `jiff`. Hidden items are for Remit's own crates,
//! and may change in any release.
//!
//! A comment on a resource's field is also its `kubectl explain` text, so it speaks to users.

/// A struct in the style of the Kubernetes API: camelCase, with empty fields left out.
macro_rules! record {
    ($($item:tt)*) => {
        #[serde_with::apply(
            Option => #[serde(default, skip_serializing_if = "Option::is_none")],
            Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
            BTreeMap => #[serde(default, skip_serializing_if = "BTreeMap::is_empty")],
            bool => #[serde(default, skip_serializing_if = "std::ops::Not::not")],
        )]
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $($item)*
    };
}

/// An enum of plain words.
macro_rules! keywords {
    ($($item:tt)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema, strum::Display)]
        $($item)*
    };
}

/// Serialises a type as the text of its `Display` and `FromStr`, which must match `pattern`.
macro_rules! written_as_text {
    ($type:ty, $pattern:literal) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "pattern": $pattern})
            }
        }
    };
}

mod access;
mod binding;
mod capability;
mod contract;
mod decision;
mod envelope;
mod episode;
mod event;
mod failure;
mod history;
mod mcp;
mod memory;
mod notify;
mod permissions;
mod placement;
pub mod protocol;
pub mod receipt;
mod role;
mod routing;
mod run;
mod secret;
pub mod signing;
mod snapshot;
mod status;
mod trigger;
mod value;
mod worker;
mod workflow;

// What the command line, the dashboard and the operator say only to each other.
#[doc(hidden)]
pub use self::{access::*, episode::*, event::*, history::*};
pub use self::{
    binding::*, capability::*, contract::*, decision::*, envelope::*, failure::*, mcp::*, memory::*, notify::*,
    permissions::*, placement::*, role::*, routing::*, run::*, secret::*, snapshot::*, status::*, trigger::*, value::*,
    worker::*, workflow::*,
};
