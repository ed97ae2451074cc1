//! The rules that every role in `presets/` keeps. `manual.rs` runs the presets' own tests.

use std::{fs, path::PathBuf};

use remit_api::{AgentRole, GitScope, Permissions, WorkerKind};
use walkdir::WalkDir;

use crate::{sandbox::Sandbox, workspaces::with_repository};

const PRESETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../presets");
const REVIEW: [&str; 3] = ["VERIFIED", "MERGE_WITH_FOLLOW_UPS", "BLOCK"];
const FIX: [&str; 3] = ["CHANGED", "NO_CHANGE_NEEDED", "BLOCKED"];

fn roles() -> Vec<(String, AgentRole)> {
    let files = WalkDir::new(PRESETS).min_depth(3).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| path.parent().unwrap().ends_with("roles"));
    let read = |path: PathBuf| serde_saphyr::from_str::<AgentRole>(&fs::read_to_string(path).unwrap()).unwrap();
    let roles: Vec<_> = files.map(read).map(|role| (role.metadata.name.clone().unwrap(), role)).collect();
    assert!(roles.len() > 20, "the roles have moved");
    roles
}

fn kind(role: &AgentRole) -> WorkerKind {
    role.spec.worker.as_ref().unwrap().kind
}

fn may_write(role: &AgentRole) -> bool {
    let Permissions { tools, git, .. } = role.spec.permissions.clone().unwrap_or_default();
    let edits = match tools.unwrap_or_default().allow {
        Some(tools) => tools.iter().any(|tool| tool == "edit"),
        None => kind(role).is_native(),
    };
    let git = git.unwrap_or_default();
    git.scope.map_or(edits || git.paths.is_some(), |scope| scope == GitScope::Write)
}

#[test]
fn each_preset_lints_clean_by_itself() {
    let folders = fs::read_dir(PRESETS).unwrap().map(|entry| entry.unwrap().path());
    for folder in folders.filter(|path| path.is_dir() && !path.ends_with("tests")) {
        Sandbox::new().remit_with("lint", &[folder.to_str().unwrap()]).exits(0).says("Valid").omits("warning");
        assert!(folder.join("README.md").is_file(), "{} has no README", folder.display());
    }
}

#[test]
fn every_role_has_every_section_and_a_budget_and_may_not_merge() {
    let mut lacks = Vec::new();
    for (name, role) in roles() {
        // A program heeds no opinions, and nobody could take over its work.
        let (is_program, role) = (kind(&role) == WorkerKind::Command, role.spec);
        let sections = [
            ("a summary", role.summary.is_some()),
            ("a mission", role.mission.is_some()),
            ("responsibilities", !role.responsibilities.is_empty()),
            ("inputs", is_program || !role.inputs.is_empty()),
            ("a description of each input", role.inputs.iter().all(|it| it.description.is_some())),
            ("outputs", !role.outputs.is_empty()),
            ("a description of each output", role.outputs.iter().all(|it| it.description.is_some())),
            ("evidence", !role.evidence.is_empty()),
            ("a check", role.success_criteria.iter().any(|it| it.check.is_some())),
            ("guardrails", !role.guardrails.is_empty()),
            ("opinions", is_program || !role.opinions.is_empty()),
            ("an escalation", is_program || role.escalation.is_some()),
            ("a description of each verdict", role.verdicts.iter().all(|it| it.description.is_some())),
            ("a budget", role.budget.is_some_and(|it| it.max_cost_usd.is_some())),
            ("merge: false", role.permissions.is_some_and(|it| it.merge == Some(false))),
        ];
        lacks.extend(sections.iter().filter(|(_, has)| !has).map(|(section, _)| format!("{name} lacks {section}")));
    }
    assert!(lacks.is_empty(), "{lacks:#?}");
}

#[test]
fn roles_that_review_or_fix_end_in_the_catalogs_verdicts() {
    for (name, role) in roles() {
        let verdicts: Vec<_> = role.spec.verdicts.iter().map(|it| it.name.as_str()).collect();
        let judges = ["review", "audit", "verif"].iter().any(|word| name.contains(word));
        if may_write(&role) {
            assert_eq!(verdicts, FIX, "{name}");
        } else if (judges && kind(&role) != WorkerKind::Command) || REVIEW.iter().any(|it| verdicts.contains(it)) {
            assert_eq!(verdicts, REVIEW, "{name}");
        }
    }
}

#[test]
fn a_preset_runs_with_no_checkout_unless_a_folder_has_its_path() {
    let sandbox = with_repository("Branch", "{name: mine, READ(true)}");
    sandbox.remit(r#"run presets/repo-review --input {"repository":"app"}"#).exits(0).says("README");
    sandbox.remit("lint presets/change").exits(0).says("Valid");
    sandbox.remit("graph presets/change").exits(0).says("review");
    sandbox.remit("run presets/review").exits(2).says("there is no preset \"review\"").says("repo-review");

    sandbox.write("presets/repo-review/flow.yaml", sandbox.read("flow.yaml"));
    sandbox.remit("run presets/repo-review").exits(0).says("mine").omits("README");
}

#[test]
fn a_test_cannot_enable_a_role_that_is_not_there() {
    let sandbox = Sandbox::new();
    let test = fs::read_to_string(format!("{PRESETS}/tests/announce.yaml")).unwrap();
    sandbox.write("test.yaml", test.replace("[announce-writer]", "[writer]"));
    let outcome = sandbox.remit_with("test test.yaml", &[&format!("{PRESETS}/announce")]);
    outcome.exits(2).says("spec.enable[0]").says("no AgentRole \"writer\"");
}

#[test]
fn only_json_can_hold_what_was_fetched() {
    let task = "{command: [x], outputs: [{name: pages, kind: text, fetched: true}]}";
    let sandbox = Sandbox::with_workflow(&format!("nodes: [{{name: read, task: {task}}}]"));
    sandbox.remit("lint flow.yaml").exits(2).says("outputs[0].fetched").says("needs the kind `json`");
}
