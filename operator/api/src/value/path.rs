use std::{fmt, str::FromStr, sync::Arc};

use super::ParseError;

const MAX_BYTES: usize = 1024;

/// Names one instance of a node: `review`, `each[2].review`, or `verify.test` inside a subworkflow.
///
/// What Remit runs on a node's behalf follows a colon, as in `build:repair`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodePath(Arc<str>);

written_as_text!(NodePath, r"^[\]\[A-Za-z0-9_.:-]+$");

impl NodePath {
    /// The node `name` in the scope at this path. The default path is the root scope.
    pub fn child(&self, name: &str) -> Self {
        Self(if self.0.is_empty() { name.into() } else { format!("{self}.{name}").into() })
    }

    /// One iteration of the loop at this path.
    pub fn iteration(&self, index: u32) -> Self {
        Self(format!("{self}[{index}]").into())
    }

    /// What runs on this node's behalf, for `purpose`.
    pub fn helper(&self, purpose: &str) -> Self {
        Self(format!("{self}:{purpose}").into())
    }

    /// The node that this path is or helps, and the helper's purpose.
    pub fn split_helper(&self) -> (Self, Option<&str>) {
        self.0.split_once(':').map_or((self.clone(), None), |(node, purpose)| (Self(node.into()), Some(purpose)))
    }

    /// The declared names along the path, outermost first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split('.').map(|step| step.split_once(['[', ':']).map_or(step, |(name, _)| name))
    }

    /// Whether this path is `other`, or lies inside it.
    pub fn is_within(&self, other: &Self) -> bool {
        self.0.strip_prefix(&*other.0).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', ':']))
    }

    /// The written form.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for NodePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl FromStr for NodePath {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "[]_.:-".contains(c);
        if (1..=MAX_BYTES).contains(&text.len()) && text.chars().all(allowed) {
            Ok(Self(text.into()))
        } else {
            Err(ParseError::new(text, "a node's path such as review or each[2].review"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lies_within_whole_steps_only() {
        let path = NodePath::default().child("each").iteration(12).child("build").helper("repair");
        assert_eq!(path.as_str(), "each[12].build:repair");
        assert_eq!(path.names().collect::<Vec<_>>(), ["each", "build"]);
        for (outer, within) in [("each", true), ("each[12].build", true), ("each[1]", false), ("ea", false)] {
            assert_eq!(path.is_within(&outer.parse().unwrap()), within, "{outer}");
        }
    }
}
