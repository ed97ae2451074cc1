//! The definitions that one run would use.

use anyhow::Result;
use futures::future::try_join_all;
use kube::ResourceExt as _;
use remit_api::{AgentRole, Workflow};
use remit_engine::{Library, Reference};

use super::{Cluster, refusal};

impl Cluster {
    /// `root` and all that it reaches, read a level at a time. It fails if one is not there.
    pub async fn library(&self, root: &Reference) -> Result<Library> {
        let (workflows, roles, mut library) = (self.api::<Workflow>(), self.api::<AgentRole>(), Library::default());
        loop {
            let (reached, mut next_workflows, mut next_roles) = (library.reach(root), Vec::new(), Vec::new());
            for reference in &reached {
                match reference {
                    Reference::Workflow(name) if !library.workflows.contains_key(name) => {
                        next_workflows.push(workflows.get(name));
                    }
                    Reference::Role(name) if !library.roles.contains_key(name) => next_roles.push(roles.get(name)),
                    _ => {}
                }
            }
            if next_workflows.is_empty() && next_roles.is_empty() {
                return Ok(library);
            }
            let read = tokio::try_join!(try_join_all(next_workflows), try_join_all(next_roles));
            let (new_workflows, new_roles) = read.map_err(refusal)?;
            library.workflows.extend(new_workflows.into_iter().map(|it| (it.name_any(), it.spec)));
            library.roles.extend(new_roles.into_iter().map(|it| (it.name_any(), it.spec)));
        }
    }
}
