//! Listing and forgetting episodes through the API server's proxy, with a ticket for that request alone.

use anyhow::Result;
use remit_api::{AccessRequestSpec, MemoryAnswer, MemoryRequest};

use super::Cluster;

impl Cluster {
    /// Lists the namespace's episodes, or forgets them.
    pub async fn memory(&self, request: MemoryRequest) -> Result<MemoryAnswer> {
        self.post(AccessRequestSpec { memory: Some(request), ..AccessRequestSpec::default() }, Vec::new()).await
    }
}
