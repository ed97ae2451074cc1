//! What Remit's tests share.

pub mod agents;
pub mod drafts;
pub mod fuzz;
pub mod git;
pub mod manual;
pub mod mcp;
pub mod mcp_client;
pub mod model;
pub mod sdks;
