//! Records, retention, sweeps, and a backup that is restored.

use remit_api::{Phase, RunReason};
use serde_json::{Value, json};

use crate::support::{Project, User, assert_has, eventually, operator};

const SYSTEM: &str = "--namespace remit-system";
const GATED: &str = r#"
    nodes:
      - name: greet
        with: {word: input.word}
        task:
          command: [SHELL, 'visit greet; cat "$REMIT_INPUT"; cp "$REMIT_INPUT" "$REMIT_OUTPUT/said"']
          outputs: [{name: said, kind: file}]
      - {name: gate, when: input.gated, approval: {approvers: {groups: [leads]}}}"#;

fn input(word: &str, is_gated: bool) -> Value {
    json!({"word": word, "gated": is_gated})
}

fn uid(project: &Project, run: &str) -> String {
    project.admin.get(&format!("wfr/{run}"))["metadata"]["uid"].as_str().unwrap().to_owned()
}

pub fn public_key(project: &Project) -> String {
    let template = r#"--output=go-template={{index .data "key.pub" | base64decode}}"#;
    let args = ["get", "secret", "remit-signing-key", "--namespace", "remit-system", template];
    project.admin.start_kubectl(&args, "").finish().ok()
}

fn deleted(user: &User) -> Vec<Value> {
    serde_json::from_value(user.remit(&["get", "--deleted", "-o", "json"]).json()["items"].take()).unwrap()
}

/// A pod on the store's volume, as in the manual.
struct Volume<'p>(&'p Project);

impl<'p> Volume<'p> {
    fn mount(project: &'p Project) -> Self {
        let manual = include_str!("../../docs/records.md");
        let pod = manual.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0;
        let pod = pod.replace("image: busybox", "image: localhost/busybox:1");
        project.admin.kubectl_with(&format!("create {SYSTEM} -f -"), &pod).ok();
        project.admin.kubectl(&format!("wait pod/store {SYSTEM} --for condition=Ready --timeout 2m")).ok();
        Self(project)
    }

    /// Runs a script, to which `$0` is the project's folder.
    fn sh(&self, script: &str, input: &str) -> String {
        let folder = format!("/store/remit/v1/{}", self.0.namespace);
        let args = ["exec", "store", "--namespace", "remit-system", "--stdin", "--", "sh", "-ec", script, &folder];
        self.0.admin.start_kubectl(&args, input).finish().ok()
    }
}

impl Drop for Volume<'_> {
    fn drop(&mut self) {
        drop(self.0.admin.kubectl(&format!("delete pod store {SYSTEM}")));
    }
}

#[test]
#[ignore = "needs the test cluster"]
fn deleted_runs_are_read_exported_and_verified_though_their_name_is_taken() {
    let project = Project::new();
    project.workflow("gated", GATED);
    let viewer = project.member("val", "viewer", &[]);
    let mut names = Vec::new();
    for (word, phase) in [("first", Phase::Succeeded), ("second", Phase::AwaitingApproval)] {
        project.start("daily", "gated", &input(word, !phase.is_finished())).reaches(phase);
        names.push(format!("daily@{:.8}", uid(&project, "daily")));
        project.admin.kubectl("delete wfr daily").ok();
    }
    eventually("both records", || deleted(&viewer).len() == 2);
    eventually("the last record", || viewer.remit(&["get", "daily"]).ok().contains("deleted before it had ended"));
    project.start("daily", "gated", &input("third", false)).reaches(Phase::Succeeded);

    assert_has(&viewer.remit(&["get", "--deleted"]).ok(), &[&names[0], &names[1], "Succeeded", "Cancelled"]);
    let (key, folder) = (public_key(&project), tempfile::tempdir().unwrap());
    for (name, word) in [(&*names[0], "first"), (&names[1], "second"), ("daily", "third")] {
        assert_eq!(viewer.remit(&["get", name, "-o", "json"]).json()["status"]["usage"]["nodeExecutions"], 1);
        assert_has(&viewer.remit(&["logs", name]).ok(), &[word]);
        assert_has(&viewer.remit(&["artifacts", name, "greet", "said"]).ok(), &[word]);
        assert_has(&viewer.remit(&["verify", name, "--public-key", &key]).ok(), &["1 receipt, 1 artifact and 1 log"]);
        let bundle = folder.path().join(word).display().to_string();
        viewer.remit(&["export", name, "--to", &bundle]).ok();
        viewer.remit(&["verify", &bundle, "--public-key", &key]).ok();
    }

    // The right to one name opens no run of another, even to someone who knows its UID.
    let role = "create role other --verb get --resource workflowruns,workflowruns/log --resource-name other";
    for words in [role, "create role ask --verb create --resource accessrequests"] {
        project.admin.kubectl(words).ok();
    }
    for role in ["other", "ask"] {
        project.admin.kubectl(&format!("create rolebinding {role} --role {role} --user sam")).ok();
    }
    project.await_right("sam", "create accessrequests");
    let sam = project.admin.person("sam", &[]);
    sam.remit(&["logs", &names[0].replace("daily", "other")]).exits(2).refused(&["no record"]);
    sam.remit(&["get", "--deleted"]).exits(2).refused(&["workflowruns/log"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn old_runs_are_deleted_or_compacted_and_the_store_keeps_only_what_is_needed() {
    let project = Project::alone();
    project.workflow("gated", GATED);
    let lead = project.member("lea", "approver", &["leads"]);
    let live = project.start("live", "gated", &input("live", true));
    for name in ["expired", "tracked", "plain"] {
        let run = project.start(name, "gated", &input(name, true));
        run.reaches(Phase::AwaitingApproval);
        lead.create(&run.decision("gate", "Approve")).ok();
        run.reaches(Phase::Succeeded);
    }
    project.admin.kubectl("annotate wfr tracked argocd.argoproj.io/tracking-id=app").ok();
    project.start("newest", "gated", &input("newest", false)).reaches(Phase::Succeeded);
    let (tracked, volume) = (uid(&project, "tracked"), Volume::mount(&project));
    let holds = |word: &str| !volume.sh(&format!(r#"grep -rl '{word}' "$0" || true"#), "").is_empty();
    assert!(holds("expired"));

    let limits =
        "retention.runs.maxCount=1,retention.records.maxCount=2,retention.sweep.every=2s,retention.sweep.grace=1s";
    let _release = operator::release(&project, &format!("--set {limits}"));
    let names = |kind: &str| project.admin.kubectl(&format!("get {kind} -o jsonpath={{.items[*].metadata.name}}")).ok();
    eventually("runs to be retired", || names("wfr") == "live newest tracked" && names("decisions").is_empty());
    eventually("the store to be swept", || !holds("expired"));

    let status = project.find("tracked").until("its compaction", |status| status.record.is_some());
    assert_eq!((status.phase, status.nodes.len(), status.record.as_ref()), (Phase::Succeeded, 0, Some(&tracked)));
    // As the next sync from git does.
    project.start("tracked", "gated", &input("tracked", true));
    assert_eq!(uid(&project, "tracked"), tracked);
    project.admin.remit(&["get", "expired"]).exits(2).refused(&["no run named expired"]);
    lead.create(&live.decision("gate", "Approve")).ok();
    let key = public_key(&project);
    for name in ["plain", "newest", "live"] {
        assert_has(
            &project.admin.remit(&["verify", name, "--public-key", &key]).ok(),
            &["1 receipt, 1 artifact and 1 log"],
        );
    }
    assert_eq!(project.witness.visits().len(), 5);
}

#[test]
#[ignore = "needs the test cluster"]
fn after_a_restore_no_run_starts_again_and_a_retry_finishes_the_live_one() {
    let project = Project::alone();
    project.workflow("gated", GATED);
    let (done, live) =
        (project.start("done", "gated", &input("done", false)), project.start("live", "gated", &input("live", true)));
    done.reaches(Phase::Succeeded);
    live.reaches(Phase::AwaitingApproval);
    let (admin, volume) = (&project.admin, Volume::mount(&project));
    eventually("both records", || volume.sh(r#"ls "$0/records" || true"#, "") == "done\nlive\n");
    drop(volume);

    let outage = operator::stop(&project);
    let volume = Volume::mount(&project);
    let key = admin.get(&format!("secret/remit-signing-key {SYSTEM}"));
    let (workflow, mut runs) = (admin.get("workflow/gated"), admin.get("wfr"));
    let store = volume.sh(r#"tar -c -C "$0" . | base64; rm -r "$0""#, "");
    admin.kubectl("delete wfr,workflows --all").ok();
    admin.kubectl(&format!("delete secret remit-signing-key {SYSTEM}")).ok();

    admin.kubectl_with(&format!("create {SYSTEM} -f -"), &key.to_string()).ok();
    volume.sh(r#"mkdir "$0"; base64 -d | tar -x -C "$0""#, &store);
    drop((volume, outage));
    admin.create(&workflow).ok();
    for run in runs["items"].as_array_mut().unwrap() {
        run["metadata"]["annotations"]["remit.dev/restored"] = run["metadata"]["uid"].clone();
        admin.create(run).ok();
    }

    done.reaches(Phase::Succeeded);
    assert_has(&admin.remit(&["logs", "done"]).ok(), &["done"]);
    admin.remit(&["verify", "done", "--public-key", &public_key(&project)]).ok();
    assert_eq!(live.reaches(Phase::Failed).reason, Some(RunReason::Restored));
    admin.remit(&["retry", "live", "--name", "again"]).ok();
    project.find("again").reaches(Phase::AwaitingApproval);
    assert_eq!(project.witness.visits(), ["greet", "greet"]);
}
