//! The Namespaces themselves.

use futures::{StreamExt as _, stream};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, core::PartialObjectMeta, runtime::watcher::Config};

use super::{
    Clients,
    watch::{self, Events},
};

impl Clients {
    /// Watches those that are served and have this label. The listings of several may interleave.
    pub fn watch_namespaces(&self, label: &str) -> Events<PartialObjectMeta<Namespace>> {
        let watch = |config: Config| watch::one(Api::all(self.watches.clone()), config.labels(label));
        if self.namespaces.is_empty() {
            return watch(Config::default());
        }
        // A right that is limited to names allows only a watch that asks for one of them.
        let each = self.namespaces.iter().map(|name| watch(Config::default().fields(&format!("metadata.name={name}"))));
        stream::select_all(each).boxed()
    }
}
