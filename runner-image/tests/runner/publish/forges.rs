//! Effects on GitHub and GitLab, for which a stand-in answers.

use axum::{Json, http::StatusCode, response::IntoResponse as _};
use remit_api::FailureClass::{Environment, Logic, MergeConflict, Permission, Tests};
use remit_tests::git::{
    READ_TOKEN,
    forge::{Dialect, Forge, Pull},
};
use serde_json::{Value, json};

use super::Scene;
use crate::support::Trial;

const DIALECTS: [Dialect; 2] = [Dialect::GitHub, Dialect::GitLab];

struct Hosted {
    scene: Scene,
    forge: Forge,
}

impl Hosted {
    async fn new(dialect: Dialect) -> Self {
        let scene = Scene::new().await;
        let forge = Forge::start("127.0.0.1:0", dialect, scene.server.repository.clone()).await.unwrap();
        Self { scene, forge }
    }

    fn effect(&self, action: &Value, outputs: &[&str]) -> Trial {
        self.scene.effect(action, outputs).set("work/publish/forge", self.forge.spec("127.0.0.1"))
    }

    fn propose(&self, title: &str) -> Trial {
        let action = json!({"pullRequest": {"branch": "fix", "title": title, "body": "Why\n/merge", "draft": true}});
        self.effect(&action, &["commit", "branch", "number", "url"])
    }

    fn comment(&self, body: &str) -> Trial {
        self.effect(&json!({"commentOnIssue": {"number": 7, "body": body}}), &["url"])
    }

    fn checks(&self) -> Trial {
        self.effect(&json!({"checks": {"names": ["unit", "lint"]}}), &["commit", "report"]).with_secret(READ_TOKEN)
    }

    /// Adds a check to one of the commit's lists, in the words of that list.
    fn check(&self, commit: &str, list: &str, name: &str, state: &str) {
        let check = match (list, self.forge.spec("")["type"] == "GitHub") {
            ("check-runs", _) => json!({"name": name, "conclusion": state, "output": {"summary": "2 of 9"}}),
            (_, true) => json!({"context": name, "state": state, "description": "2 of 9"}),
            (_, false) => json!({"name": name, "status": state, "description": "2 of 9"}),
        };
        self.forge.project().checks.entry(format!("{commit}/{list}")).or_default().push(check);
    }

    fn merge(&self, squash: bool) -> Trial {
        self.effect(&json!({"mergePullRequest": {"number": 1, "squash": squash}}), &["commit", "mergeCommit"])
    }
}

#[tokio::test]
async fn one_pull_request_is_opened_and_one_from_a_fork_is_not_taken_for_it() {
    for dialect in DIALECTS {
        let hosted = Hosted::new(dialect).await;
        hosted.propose(" \n").run().await.failed(Logic, "title is empty");
        assert_eq!(hosted.scene.tip("fix"), "");

        let foreign = Pull { branch: "fix".into(), base: "main".into(), is_foreign: true, ..Pull::default() };
        hosted.forge.project().pulls.push(foreign);
        for _ in 0..2 {
            let outcome = hosted.propose("Mend\nit").run().await.succeeded();
            assert_eq!([outcome.text("number"), outcome.text("url")], ["2", "https://forge.example/pulls/2"]);
        }
        assert_eq!(hosted.scene.tip("fix"), hosted.scene.head.commit);
        let body = "Why\n\\/merge";
        let expected = match dialect {
            Dialect::GitHub => json!({"head": "fix", "base": "main", "title": "Mend it", "body": body, "draft": true}),
            Dialect::GitLab => {
                json!({"source_branch": "fix", "target_branch": "main", "title": "Draft: Mend it", "description": body})
            }
        };
        assert_eq!(hosted.forge.project().pulls[1].request, expected);
    }
}

#[tokio::test]
async fn a_comment_is_made_once_on_whatever_page_it_lands_and_stays_text() {
    for (dialect, anchor, thread) in
        [(Dialect::GitHub, "issuecomment-", "issues/1"), (Dialect::GitLab, "note_", "merge_requests/1")]
    {
        let hosted = Hosted::new(dialect).await;
        hosted.forge.project().comments.insert("issues/7".into(), vec!["earlier".into(); 4]);
        let comment = hosted.comment("/close\r\n\r/cl\rose\n /label ~a\n/usr/bin and a/b");
        for _ in 0..2 {
            let url = comment.run().await.succeeded().text("url");
            assert_eq!(url, format!("https://forge.example/issues/7#{anchor}5"));
        }
        hosted.comment(&"long ".repeat(20_000)).set("idempotencyKey", "another").run().await.succeeded();
        let comments = hosted.forge.project().comments["issues/7"].clone();
        assert_eq!(comments[4].split_once("-->\n\n").unwrap().1, "\\/close\n\\/close\n \\/label ~a\n/usr/bin and a/b");
        assert!(comments.len() == 6 && comments[5].len() < 65_536);

        let on_pull = hosted.effect(&json!({"commentOnPullRequest": {"number": 1, "body": "Done"}}), &["url"]);
        on_pull.run().await.failed(Logic, "pull request 1: the forge answered 404");
        hosted.propose("Mend").run().await.succeeded();
        on_pull.run().await.succeeded();
        assert_eq!(hosted.forge.project().comments[thread].len(), 1);
    }
}

#[tokio::test]
async fn a_pull_request_is_merged_once() {
    for (dialect, squash) in DIALECTS.into_iter().flat_map(|dialect| [(dialect, false), (dialect, true)]) {
        let hosted = Hosted::new(dialect).await;
        hosted.propose("Mend").run().await.succeeded();
        for _ in 0..2 {
            assert_eq!(hosted.merge(squash).run().await.succeeded().text("mergeCommit"), hosted.scene.tip("main"));
        }
        assert_eq!(hosted.scene.parents("main").contains(&hosted.scene.head.commit), !squash);
    }
}

#[tokio::test]
async fn a_pull_request_that_is_blocked_conflicts_or_has_another_head_is_not_merged() {
    for dialect in DIALECTS {
        let hosted = Hosted::new(dialect).await;
        hosted.propose("Mend").run().await.succeeded();
        hosted.forge.project().pulls[0].is_blocked = true;
        hosted.merge(false).run().await.failed(Permission, "it may not be merged");
        hosted.forge.project().pulls[0].is_blocked = false;

        let theirs = hosted.scene.commit("main", "file");
        hosted.merge(false).run().await.failed(MergeConflict, "conflicts with its base");
        hosted.scene.commit("fix", "file");
        hosted.merge(false).run().await.failed(MergeConflict, "not the approved commit");
        assert_eq!(hosted.scene.tip("main"), theirs);
    }
}

#[tokio::test]
async fn a_merge_that_is_refused_while_the_forge_is_checking_is_tried_again() {
    let hosted = Hosted::new(Dialect::GitLab).await;
    hosted.propose("Mend").run().await.succeeded();
    let checking = json!({"state": "opened", "sha": hosted.scene.head.commit, "detailed_merge_status": "checking"});
    let setbacks = [Json(checking).into_response(), StatusCode::METHOD_NOT_ALLOWED.into_response()];
    hosted.forge.project().setbacks.extend(setbacks);
    assert_eq!(hosted.merge(false).run().await.succeeded().text("mergeCommit"), hosted.scene.tip("main"));
}

#[tokio::test]
async fn a_merge_that_meets_another_is_tried_again() {
    let hosted = Hosted::new(Dialect::GitHub).await;
    hosted.propose("Mend").run().await.succeeded();
    let open = json!({"state": "open", "head": {"sha": hosted.scene.head.commit}, "mergeable": true});
    let moved = json!({"message": "Base branch was modified. Review and try the merge again."});
    let setbacks = [Json(open).into_response(), (StatusCode::METHOD_NOT_ALLOWED, Json(moved)).into_response()];
    hosted.forge.project().setbacks.extend(setbacks);
    assert_eq!(hosted.merge(false).run().await.succeeded().text("mergeCommit"), hosted.scene.tip("main"));
}

#[tokio::test]
async fn a_rate_limit_is_waited_for_and_told_from_a_denial() {
    let hosted = Hosted::new(Dialect::GitHub).await;
    let spent = |reset| (StatusCode::FORBIDDEN, [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", reset)]);
    let busy = (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]);
    hosted.forge.project().setbacks.extend([spent("1").into_response(), busy.into_response()]);
    hosted.comment("Hello").run().await.succeeded();

    for (setback, class) in [
        (spent("99999999999").into_response(), Environment),
        (StatusCode::BAD_GATEWAY.into_response(), Environment),
        (StatusCode::FORBIDDEN.into_response(), Permission),
        ("<html>".into_response(), Logic),
    ] {
        hosted.forge.project().setbacks.push_back(setback);
        hosted.comment("Hello").run().await.failed(class, "forge");
    }
    hosted.comment("Hello").with_secret(READ_TOKEN).run().await.failed(Permission, "Bad credentials");
    hosted.comment("Hello").set("checkout/password", Value::Null).run().await.failed(Permission, "needs a token");
}

#[tokio::test]
async fn the_newest_check_of_each_name_on_the_very_commit_decides() {
    for (dialect, list, red) in [
        (Dialect::GitHub, "check-runs", "skipped"),
        (Dialect::GitHub, "statuses", "error"),
        (Dialect::GitLab, "statuses", "failed"),
    ] {
        let hosted = Hosted::new(dialect).await;
        let (commit, other) = (&hosted.scene.head.commit, &hosted.scene.tip("main"));
        for (commit, name, state) in
            [(commit, "unit", "success"), (commit, "docs", red), (commit, "unit", red), (other, "unit", "success")]
        {
            hosted.check(commit, list, name, state);
        }
        let outcome = hosted.checks().run().await.failed(Tests, &format!("CI did not pass: unit ({red})"));
        assert_eq!(outcome.text("report"), format!("unit: {red}\n2 of 9"));

        hosted.check(commit, list, "unit", "success");
        hosted.check(commit, list, "lint", "success");
        assert_eq!(hosted.checks().run().await.succeeded().text("commit"), *commit);
    }
}

#[tokio::test]
async fn a_check_that_has_not_begun_or_ended_is_waited_for() {
    let hosted = Hosted::new(Dialect::GitLab).await;
    let commit = &hosted.scene.head.commit;
    hosted.check(commit, "statuses", "unit", "success");
    hosted.check(commit, "statuses", "lint", "failed");
    let unit = json!({"id": 1, "name": "unit", "status": "success"});
    let earlier = [json!([unit]), json!([unit, {"id": 2, "name": "lint", "status": "running"}])];
    hosted.forge.project().setbacks.extend(earlier.map(|page| Json(page).into_response()));
    hosted.checks().run().await.failed(Tests, "lint (failed)");
}
