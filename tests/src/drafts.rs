//! Answers for a scripted supervisor of drafts.

use serde_json::{Value, json};

use crate::model::Reply;

const ROLE: &str = include_str!("../../presets/drafting/roles/supervisor.yaml");

/// The example that the supervisor is taught by: the workflow `notes`, its role `notes-writer` and their test.
pub fn example() -> String {
    let block = ROLE.lines().skip_while(|line| *line != "    ```yaml").skip(1).take_while(|line| *line != "    ```");
    block.flat_map(|line| [&line[4..], "\n"]).collect()
}

/// An answer with this verdict, whose outputs are empty unless they are among `outputs`.
pub fn answer(verdict: &str, outputs: &Value) -> Reply {
    let mut all = json!({"verdict": verdict, "scope": "As asked.", "preset": "", "manifests": "", "opinions": []});
    for (name, value) in outputs.as_object().into_iter().flatten() {
        all[name] = value.clone();
    }
    Reply::json(&all)
}

/// An answer with these manifests.
pub fn drafted(manifests: &str) -> Reply {
    answer("DRAFTED", &json!({"manifests": manifests}))
}
