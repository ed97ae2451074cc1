//! What the command line and the dashboard share: reading manifests, drawing workflows, and a client of the cluster.

pub mod cluster;
pub mod manifest;
pub mod picture;
pub mod runs;
pub mod text;
pub mod waits;
