//! The catalog's workflows, run as they are shipped, but for what a user would set.

mod announce;
mod daily_audit;
mod deep_research;
mod refund;
mod support_triage;

use std::fs;

use remit_tests::model::{ModelServer, Reply};
use serde_json::Value;

use crate::support::{Project, ROOT, model};

/// Applies a preset, with its roles pointed at a scripted model and each of `edits` made.
fn install(project: &Project, preset: &str, edits: &[(String, String)], replies: Vec<Reply>) -> ModelServer {
    let (server, endpoint) = model(replies);
    let folder = format!("{ROOT}/presets/{preset}");
    let roles = fs::read_dir(format!("{folder}/roles")).unwrap().map(|entry| entry.unwrap().path());
    let files = roles.chain([format!("{folder}/workflow.yaml").into()]).map(|path| fs::read_to_string(path).unwrap());
    let mut manifests = files.collect::<Vec<_>>().join("---\n");
    for (from, to) in edits.iter().chain([&("type: model,".into(), format!("type: model, endpoint: '{endpoint}',"))]) {
        assert!(manifests.contains(from), "{preset} has no {from:?}");
        manifests = manifests.replace(from, to);
    }
    project.secret("model-keys", "ANTHROPIC_API_KEY", "key-of-the-scripted-model");
    project.admin.apply(&manifests).ok();
    server
}

/// Makes the Secret of a service that a preset sends to, and gives the edits that put the witness in its place.
fn stand_in_for(project: &Project, service: &str) -> [(String, String); 2] {
    let address = project.witness.address();
    project.secret(service, "token", "token-of-the-service");
    [
        (format!("https://{service}.example.com"), format!("http://{address}")),
        (format!("[{service}.example.com]"), format!("['{address}']")),
    ]
}

/// The body of each request that the witness has had.
fn sent(project: &Project) -> Vec<Value> {
    project.witness.requests().iter().map(|request| serde_json::from_str(&request.body).unwrap()).collect()
}
