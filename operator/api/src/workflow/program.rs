//! A workflow as code.

use macro_rules_attribute::apply;

use crate::{EnvVar, Json};

/// Your own code, which calls the nodes that are `inside` it. It receives `with`, and is replayed after each call.
#[apply(record)]
#[derive(Default)]
pub struct Program {
    /// The name that the code gives itself. Default: the node's.
    pub name: Option<String>,
    /// The version of the code that a run keeps to its end.
    pub version: String,
    /// What starts it. No shell is implied. Leave it out if a paired machine serves it.
    pub command: Vec<String>,
    /// The container image. Default: as for a task.
    pub image: Option<String>,
    /// Environment variables.
    pub env: Vec<EnvVar>,
    /// A JSON Schema that its outputs, as one object, must meet.
    pub output_schema: Option<Json>,
    /// The values that it works out and remembers by itself stay on its paired machine.
    pub keep: bool,
}

impl Program {
    /// Whether `text` may be a program's name or version.
    #[doc(hidden)]
    pub fn is_label(text: &str) -> bool {
        (1..=63).contains(&text.len())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    }
}
