//! What Remit's tests share.

pub mod model;
