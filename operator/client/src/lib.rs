//! What the command line and the dashboard share: reading, testing, drawing and drafting workflows, and a client of the
//! cluster.
//!
//! This crate is internal to Remit: any release may change it. The public one is `remit-api`.

pub mod cluster;
pub mod drafting;
pub mod manifest;
pub mod picture;
pub mod runs;
pub mod testing;
pub mod text;
pub mod waits;
