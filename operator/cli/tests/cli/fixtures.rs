//! What the first release stored, which every later one must open. Nothing in `fixtures/v1` is ever rewritten.

use std::{collections::BTreeSet, fs, path::Path};

use remit_api::Phase;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::sandbox::{Sandbox, resource};

/// A machine with a copy of this fixture, under the same name.
fn holding(name: &str) -> Sandbox {
    let (sandbox, root) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures/v1"));
    for file in WalkDir::new(root.join(name)).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file()) {
        sandbox.write(file.path().strip_prefix(&root).unwrap().to_str().unwrap(), fs::read(file.path()).unwrap());
    }
    sandbox
}

/// Its signing key was made for it, and signs nothing else. Its waiting run has the longest `maxElapsed` that there is,
/// which passes in December 2036.
fn with_state() -> Sandbox {
    let sandbox = holding("state");
    // git keeps no empty folder.
    for run in ["finished", "waiting"] {
        fs::create_dir(sandbox.path(&format!("state/runs/{run}/inbox"))).unwrap();
    }
    sandbox
}

#[test]
fn a_finished_local_run_is_read_verified_and_reused() {
    let sandbox = with_state();
    let status = sandbox.status("finished");
    assert_eq!((status.0.phase, status.outputs()), (Phase::Succeeded, json!({"sent": "Sent: Hello"})));
    sandbox.remit("explain finished review --local").exits(0).says("Approve by lead").says("It reads well.");
    sandbox.remit("logs finished --local").exits(0).says("write | writing");
    assert_eq!(sandbox.remit("artifacts finished write note --local").exits(0).stdout(), "Hello");
    sandbox.remit("verify finished --local").exits(0).says("2 receipts");

    let again = sandbox.remit("retry finished --local -o json").exits(3).status();
    assert!(again.node("write").checkpoint.as_ref().unwrap().reused, "{again:?}");
}

#[test]
fn the_local_settings_still_bound_a_workflow() {
    let sandbox = with_state();
    let spec = "envelope: {maxCostUsd: '21'}\nnodes: [{name: gate, approval: {}}]";
    sandbox.write("flow.yaml", resource("Workflow", "dear", spec));
    sandbox.remit("lint flow.yaml").exits(2).says("maxCostUsd").says("20");
}

#[test]
fn a_local_run_that_waits_at_a_gate_is_approved_and_resumed_to_its_end() {
    let sandbox = with_state();
    sandbox.remit("resume wating").exits(2).says("no run named wating on this machine, and no cluster");
    sandbox.remit("explain waiting --local").exits(0).says("review AwaitingApproval").omits("resume");
    let waiting = sandbox.remit("resume waiting").exits(3).says("note: Hello");
    sandbox.remit(&waiting.suggestion("approve")).exits(0);
    let status = sandbox.remit("resume waiting -o json").exits(0).status();
    assert_eq!((status.node("write").attempts, status.outputs()), (1, json!({"sent": "Sent: Hello"})));
    sandbox.remit("verify waiting --local").exits(0).says("2 receipts");
}

/// Each field's path and type, with the items of a list as one.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    match value {
        Value::Object(entries) => entries.iter().flat_map(|(key, it)| fields(it, &format!("{path}.{key}"))).collect(),
        Value::Array(items) => items.iter().flat_map(|it| fields(it, &format!("{path}[]"))).collect(),
        Value::String(_) => [format!("{path}: string")].into(),
        Value::Number(_) => [format!("{path}: number")].into(),
        Value::Bool(_) => [format!("{path}: boolean")].into(),
        Value::Null => [format!("{path}: null")].into(),
    }
}

/// Remit only writes reports, so what must last is that a script which read the first one reads today's.
#[test]
fn an_evaluations_report_keeps_every_field_and_its_meaning() {
    let sandbox = holding("eval");
    let first: Value = serde_json::from_str(&sandbox.read("eval/report.json")).unwrap();
    let today: Value = serde_json::from_str(&sandbox.remit("eval eval/eval.yaml -o json").exits(0).stdout()).unwrap();
    let gone = &fields(&first, "") - &fields(&today, "");
    assert!(gone.is_empty(), "{gone:?}");

    assert_eq!((&first["version"], &first["measures"][0]["candidate"]["value"]), (&json!(1), &json!(0.5)));
    for field in "/version /name /verdict /cases /measures/0/measure /measures/0/standing /measures/0/change/value \
                  /runs/3/side /runs/3/phase /runs/3/accepted /runs/3/checks/0/failure/class"
        .split(' ')
    {
        assert_eq!(today.pointer(field), Some(first.pointer(field).unwrap()), "{field}");
    }
}

#[test]
fn a_copy_of_the_catalog_is_upgraded_and_keeps_the_teams_edit() {
    let sandbox = holding("catalog");
    let catalog = |words: &str| sandbox.remit(&format!("catalog {words} --dir catalog"));
    catalog("diff").exits(1).says("agentrole/announce-writer is edited").omits("left alone");

    catalog("upgrade --prefer mine").exits(0).says("Up to date");
    let label = format!("remit.dev/catalog-version: {}", remit_catalog::version());
    assert!(sandbox.read("catalog/announce/workflow.yaml").contains(&label));
    catalog("opinion list announce-writer").exits(0).says("Write in British English.");
    catalog("diff").exits(1).omits("has changed in the catalog");
    sandbox.remit("lint catalog").exits(0);
}
