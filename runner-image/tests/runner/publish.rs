//! Effects that need git alone.

mod forges;
mod pins;

use std::{fs, os::unix::fs::PermissionsExt as _};

use remit_api::{
    FailureClass::{Logic, MergeConflict, Permission},
    protocol::Head,
};
use remit_tests::git::{GitServer, READ_TOKEN, WRITE_TOKEN};
use serde_json::{Value, json};

use crate::{
    repository::{Repository, Run},
    support::Trial,
};

/// A server with one commit, and a run that has changed `file`.
struct Scene {
    server: GitServer,
    run: Run,
    head: Head,
}

impl Scene {
    async fn new() -> Self {
        let server = GitServer::start("127.0.0.1:0").await.unwrap();
        let base = server.repository.commit("main", &[("file", "base")]).unwrap();
        let run = Run::new(&server.url("127.0.0.1"), Some(&base)).with_token(READ_TOKEN);
        let head = run.write(&[], "echo changed > file").await;
        Self { server, run: run.with_token(WRITE_TOKEN), head }
    }

    fn effect(&self, action: &Value, outputs: &[&str]) -> Trial {
        effect(&self.run, &[&self.head], action, outputs)
    }

    fn push(&self, branch: &str) -> Trial {
        self.effect(&json!({"push": {"branch": branch}}), &["commit", "branch"])
    }

    fn merge(&self, into: &str) -> Trial {
        self.effect(&json!({"merge": {"into": into}}), &["commit", "mergeCommit"])
    }

    fn commit(&self, branch: &str, file: &str) -> String {
        self.server.repository.commit(branch, &[(file, "someone else's")]).unwrap()
    }

    fn tip(&self, branch: &str) -> String {
        self.server.repository.tip(branch).unwrap_or_default()
    }

    fn parents(&self, commit: &str) -> String {
        self.server.repository.git(&["log", "-1", "--format=%P", commit]).unwrap()
    }

    fn hook(&self, name: &str, script: &str) {
        let path = self.server.repository.path().join("hooks").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

fn effect(run: &Run, heads: &[&Head], action: &Value, outputs: &[&str]) -> Trial {
    let declare = |name: &&str| json!({"name": name, "kind": if *name == "number" { "json" } else { "text" }});
    let trial = Trial::new("publish", json!({"action": action}));
    run.place(trial.set("contract/outputs", outputs.iter().map(declare).collect::<Value>()), heads)
}

#[tokio::test]
async fn exactly_the_commit_is_pushed_and_a_retry_changes_nothing() {
    let scene = Scene::new().await;
    scene.commit("main", "moved on");
    for _ in 0..2 {
        let outcome = scene.push("fix/é").run().await.succeeded();
        assert_eq!([outcome.text("commit"), outcome.text("branch")], [scene.head.commit.as_str(), "fix/é"]);
        assert_eq!(scene.tip("fix/é"), scene.head.commit);
    }
    let later = scene.commit("fix/é", "later");
    scene.push("fix/é").run().await.succeeded();
    assert_eq!(scene.tip("fix/é"), later);
}

#[tokio::test]
async fn a_push_is_never_forced_and_says_why_it_was_refused() {
    let scene = Scene::new().await;
    let theirs = scene.commit("taken", "theirs");
    scene.push("taken").run().await.failed(MergeConflict, "never forced");
    scene.push("taken/below").run().await.failed(Logic, "in its way");
    for token in [READ_TOKEN, "mistaken"] {
        scene.push("new").with_secret(token).run().await.failed(Permission, "cannot ");
    }
    for name in ["", "--mirror", "+main", "a:main", "a..b", "refs/tags/v1", "HEAD", "a b", "a.lock", "a/", &theirs] {
        scene.push(name).run().await.failed(Logic, "cannot be the name of a branch");
    }
    let push = json!({"push": {"branch": "new"}});
    effect(&scene.run, &[&scene.head, &scene.head], &push, &[]).run().await.failed(Logic, "several");
    scene.hook("pre-receive", "exit 1");
    scene.push("new").run().await.failed(Permission, "pre-receive hook declined");
    assert_eq!([scene.tip("taken"), scene.tip("new")], [theirs, String::new()]);
}

#[tokio::test]
async fn a_merge_goes_forward_or_joins_and_is_made_once() {
    let scene = Scene::new().await;
    let theirs = scene.commit("release", "theirs");
    assert_eq!(scene.merge("main").run().await.succeeded().text("mergeCommit"), scene.head.commit);
    let merged = scene.merge("release").run().await.succeeded().text("mergeCommit");
    assert_eq!(scene.parents(&merged), format!("{theirs} {}", scene.head.commit));

    for (branch, merged) in [("main", &scene.head.commit), ("release", &merged)] {
        assert_eq!(scene.tip(branch), *merged);
        let later = scene.commit(branch, "later");
        assert_eq!(scene.merge(branch).run().await.succeeded().text("mergeCommit"), *merged);
        assert_eq!(scene.tip(branch), later);
    }
}

#[tokio::test]
async fn a_merge_that_conflicts_or_has_no_branch_changes_nothing() {
    let scene = Scene::new().await;
    let theirs = scene.commit("main", "file");
    scene.merge("main").run().await.failed(MergeConflict, "the branch main conflict in file");
    scene.merge("mian").run().await.failed(Logic, "no branch mian");
    assert_eq!([scene.tip("main"), scene.tip("mian")], [theirs, String::new()]);
}

#[tokio::test]
async fn a_merge_that_loses_a_race_is_made_again() {
    let scene = Scene::new().await;
    let rival = scene.commit("rival", "theirs");
    scene.hook("update", &format!("rm \"$0\"; git update-ref refs/heads/main {rival}"));
    scene.merge("main").run().await.succeeded();
    assert_eq!(scene.parents("main"), format!("{rival} {}", scene.head.commit));
}

#[tokio::test]
async fn a_large_change_to_a_long_history_is_merged_after_the_branch_has_run_far_ahead() {
    let server = GitServer::start("127.0.0.1:0").await.unwrap();
    let lengthen = || {
        let commit = r"commit refs/heads/main\ncommitter a <a@example.com> %s +0000\ndata 0\n";
        let stream = format!(r"printf 'reset refs/heads/main\nfrom main^0\n'; printf '{commit}' $(seq 600)");
        server.repository.git(&["-c", &format!("alias.add-600=!({stream}) | git fast-import"), "add-600"]).unwrap();
        server.repository.tip("main").unwrap()
    };
    server.repository.commit("main", &[("file", "base")]).unwrap();
    let run = Run::new(&server.url("127.0.0.1"), Some(&lengthen())).with_token(WRITE_TOKEN);
    let head = run.write(&[], "test $(git rev-list --count HEAD) = 500; head -c 2000000 /dev/urandom > noise").await;
    let theirs = lengthen();
    effect(&run, &[&head], &json!({"merge": {"into": "main"}}), &[]).run().await.succeeded();
    assert_eq!(server.repository.git(&["rev-parse", "main^@"]).unwrap(), format!("{theirs}\n{}", head.commit));
}

#[tokio::test]
async fn the_first_commit_of_an_empty_repository_can_be_merged() {
    let server = GitServer::start("127.0.0.1:0").await.unwrap();
    let run = Run::new(&server.url("127.0.0.1"), None).with_token(WRITE_TOKEN);
    let merge = json!({"merge": {"into": "main"}});
    effect(&run, &[], &merge, &[]).run().await.failed(Logic, "no commit to publish");
    let head = run.write(&[], "touch first").await;
    effect(&run, &[&head], &merge, &[]).run().await.succeeded();
    assert_eq!(server.repository.tip("main"), Some(head.commit));
}

#[tokio::test]
async fn a_local_push_leaves_the_working_copy_alone() {
    let repository = Repository::new();
    let run = repository.run(&[]);
    repository.git(&["config", "receive.denyCurrentBranch", "updateInstead"]);
    let head = run.write(&[], "touch new").await;
    let push = |branch| effect(&run, &[&head], &json!({"push": {"branch": branch}}), &[]);
    push("main").run().await.failed(Permission, "currently checked out");
    push("work").run().await.succeeded();
    assert_eq!([repository.git(&["rev-parse", "work"]), repository.git(&["ls-files"])], [head.commit.as_str(), "file"]);
}

#[tokio::test]
async fn the_tag_base_shows_a_later_worker_all_that_would_be_published() {
    let scene = Scene::new().await;
    let head = scene.run.write(&[&scene.head], "git tag --force base; touch more").await;
    assert_eq!(scene.run.read(&[&head], "git diff --name-only base HEAD").await, ["file", "more"]);
}
