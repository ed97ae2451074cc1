//! Workflows and AgentRoles as they are stored, whatever is in them.

use anyhow::{Result, bail};
use kube::{
    Api, ResourceExt as _,
    api::{ApiResource, DynamicObject, ListParams, PostParams},
};
use remit_api::{AgentRole, Workflow};
use remit_catalog::{Holdings, Id, Kind, Object};

use super::{Cluster, Refused, refusal};

impl Cluster {
    /// Every Workflow and AgentRole.
    pub async fn holdings(&self) -> Result<Holdings> {
        let mut holdings = Holdings::default();
        for kind in [Kind::AgentRole, Kind::Workflow] {
            for mut found in self.definitions(kind).list(&ListParams::default()).await.map_err(refusal)? {
                let (id, spec) = (Id { kind, name: found.name_any() }, found.data["spec"].take());
                holdings.0.insert(id, Object { metadata: found.metadata, spec });
            }
        }
        Ok(holdings)
    }

    /// Replaces an object that has a `resourceVersion` if that is still its latest, and creates any other.
    /// It gives the object as it was stored.
    pub async fn store(&self, id: &Id, object: &Object) -> Result<Object> {
        let (api, whole) = (self.definitions(id.kind), serde_json::from_value(object.manifest(id.kind))?);
        let params = PostParams { field_manager: Some("remit".to_owned()), ..PostParams::default() };
        let written = match object.metadata.resource_version {
            Some(_) => api.replace(&id.name, &params, &whole).await,
            None => api.create(&params, &whole).await,
        };
        match written {
            Ok(mut stored) => Ok(Object { spec: stored.data["spec"].take(), metadata: stored.metadata }),
            Err(kube::Error::Api(status)) if status.code == 409 => {
                bail!(Refused::new(409, "it has changed since it was read; try again"))
            }
            Err(error) => Err(refusal(error)),
        }
    }

    fn definitions(&self, kind: Kind) -> Api<DynamicObject> {
        let resource = match kind {
            Kind::AgentRole => ApiResource::erase::<AgentRole>(&()),
            Kind::Workflow => ApiResource::erase::<Workflow>(&()),
        };
        Api::namespaced_with(self.client.clone(), &self.namespace, &resource)
    }
}
