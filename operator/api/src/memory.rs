//! What a role is told of its earlier runs.

use macro_rules_attribute::apply;

use crate::Duration;

/// Which episodes of its earlier runs in this namespace a role is shown.
#[apply(record)]
pub struct Memory {
    /// The most that one attempt is shown, from 1 to 10.
    pub episodes: u32,
    /// Inputs that must have been the same, such as a repository. Only a digest of them is kept.
    pub same: Vec<String>,
    /// Inputs that say what the work is about. Their first 300 bytes are kept, compared by words, and shown to later runs.
    pub about: Vec<String>,
    /// The age past which an episode is not shown. Default: none.
    pub max_age: Option<Duration>,
}
