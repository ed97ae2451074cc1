//! Work that passes from node to node as commits, in a real repository.

use remit_api::FailureClass;

use crate::sandbox::{Sandbox, resource};

/// `WRITE(script)` is a task that may change the repository `app`, which has one commit and an edit that is not in it.
pub fn with_repository(mode: &str, nodes: &str) -> Sandbox {
    let nodes = nodes
        .replace("WRITE(", "task: {permissions: {git: {scope: Write}}, command: [sh, -ec, '")
        .replace("READ(", "task: {command: [sh, -ec, '")
        .replace(")}", "']}}");
    let sandbox = Sandbox::with_workflow(&format!("workspace: {{mode: {mode}, repository: app}}\nnodes: [{nodes}]"));
    sandbox.write("app/notes", "first\n");
    for words in ["init --initial-branch=main", "add .", "-c user.name=t -c user.email=t@example.com commit -m First"] {
        git(&sandbox, words);
    }
    sandbox.write("app/notes", "unsaved\n");
    sandbox
}

pub fn git(sandbox: &Sandbox, words: &str) -> String {
    let output = sandbox.program("git").args(["-C", "app"]).args(words.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn a_reviewer_fetches_the_commit_that_is_then_pushed() {
    let sandbox = with_repository(
        "Branch",
        "{name: edit, WRITE(echo second >> notes)}, {name: test, READ(grep second notes; touch litter)},
         {name: review, approval: {}}, {name: later, WRITE(echo third >> notes)},
         {name: push, effect: {requires: [review], push: {branch: fix}}}",
    );
    sandbox.remit("run flow.yaml --name it").exits(3).says("remit fetch it review");
    let fetched = sandbox.command("fetch it --local").current_dir(sandbox.path("app")).output().unwrap();
    let shown = sandbox.status("it").node("review").commit.clone().unwrap();
    assert_eq!(String::from_utf8_lossy(&fetched.stdout).trim(), shown, "{fetched:?}");
    assert_eq!(git(&sandbox, "diff --name-only HEAD...refs/remit/it"), "notes");
    sandbox.remit("fetch it test --local").exits(2).says("no node test with a commit");
    sandbox.remit("fetch it --local").exits(2).says("run this in a clone");

    sandbox.remit("approve it --local").exits(0);
    sandbox.remit("resume it").exits(0);
    assert_eq!([git(&sandbox, "rev-parse fix"), git(&sandbox, "show fix:notes")], [&shown, "first\nsecond"]);
    assert_eq!(sandbox.read("app/notes"), "unsaved\n");
    sandbox.remit("explain it edit --local").exits(0).says(&format!("{shown}, with 1 changed"));
}

#[test]
fn worktrees_merge_where_they_meet_and_a_repair_resolves_their_conflict() {
    let sandbox = with_repository(
        "Worktree",
        "{name: left, WRITE(echo left > notes; touch a)}, {name: right, independent: true, WRITE(test ! -e a; echo right > notes)},
         {name: test, needs: [left, right], recovery: [{classes: [MergeConflict], repair: {role: mender}}], READ(test -e a)},
         {name: push, effect: {push: {branch: both}}}",
    );
    let mend = "grep -q MergeConflict $REMIT_INPUT; grep -q right notes; echo both > notes";
    let mender =
        format!("permissions: {{git: {{scope: Write}}}}\nworker: {{type: command, command: [sh, -ec, '{mend}']}}");
    sandbox.write("role.yaml", resource("AgentRole", "mender", &mender));
    sandbox.remit("run flow.yaml role.yaml --name it").exits(0);
    assert_eq!(git(&sandbox, "show both:notes"), "both");
    for side in ["left", "right"] {
        git(
            &sandbox,
            &format!("merge-base --is-ancestor {} both", sandbox.status("it").node(side).commit.as_ref().unwrap()),
        );
    }
}

#[test]
fn a_change_outside_the_paths_fails_and_reaches_nobody() {
    let sandbox = with_repository(
        "Branch",
        "{name: edit, onFailure: Continue, task: {permissions: {git: {paths: {allow: [docs]}}}, command: [rm, notes]}},
         {name: test, READ(test -e notes)}",
    );
    let status = sandbox.remit("run flow.yaml -o json").exits(0).status();
    assert_eq!(status.node("edit").failure.as_ref().unwrap().class, FailureClass::Scope);
}

#[test]
fn a_retry_publishes_the_commit_that_was_repaired_before() {
    let sandbox = with_repository(
        "Branch",
        "{name: edit, WRITE(echo second >> notes)}, {name: test, recovery: [{repair: {role: mender}}], READ(test -e mended)},
         {name: push, onFailure: Fail, effect: {push: {branch: main}}}",
    );
    let mender = "permissions: {git: {scope: Write}}\nworker: {type: command, command: [touch, mended]}";
    sandbox.write("role.yaml", resource("AgentRole", "mender", mender));
    sandbox.remit("run flow.yaml role.yaml --name it").exits(1);
    git(&sandbox, "switch --detach");
    sandbox.remit("retry it --local").exits(0);
    assert_eq!(Some(git(&sandbox, "rev-parse main")), sandbox.status("it").node("test:repair").commit);
}
