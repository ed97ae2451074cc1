//! The runs that were deleted with no final record, as they last were, until the store has taken them.

use std::collections::VecDeque;

use remit_api::WorkflowRun;
use serde_json::json;

/// While the store is down they pile up, and the operator must outlast that.
const MAX_BYTES: usize = 16 << 20;

/// As JSON, which is a fraction of their size in any other form.
#[derive(Default)]
pub struct Deleted {
    runs: VecDeque<Box<str>>,
    bytes: usize,
}

impl Deleted {
    /// `false` means that there is no room for it.
    pub fn push(&mut self, run: &WorkflowRun) -> bool {
        let json = json!(run).to_string().into_boxed_str();
        let fits = self.bytes + json.len() <= MAX_BYTES;
        if fits {
            self.bytes += json.len();
            self.runs.push_back(json);
        }
        fits
    }

    pub fn pop(&mut self) -> Option<serde_json::Result<WorkflowRun>> {
        let json = self.runs.pop_front()?;
        self.bytes -= json.len();
        Some(serde_json::from_str(&json))
    }
}

#[cfg(test)]
mod tests {
    use remit_api::{Json, WorkflowRunSpec};

    use super::*;

    #[test]
    fn it_keeps_the_earliest_that_fit_and_has_room_again_as_they_are_recorded() {
        let spec =
            WorkflowRunSpec { input: Some(Json(json!("x".repeat(MAX_BYTES / 3)))), ..WorkflowRunSpec::default() };
        let runs = ["a", "b", "c"].map(|name| WorkflowRun::new(name, spec.clone()));
        let mut deleted = Deleted::default();
        assert_eq!(runs.each_ref().map(|run| deleted.push(run)), [true, true, false]);
        assert!(deleted.pop().unwrap().unwrap() == runs[0]);
        assert!(deleted.push(&runs[2]));
    }
}
