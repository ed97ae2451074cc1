//! Versions, pinned in a repository of their own.

use remit_api::FailureClass::{Logic, Permission, Retrieval};
use remit_tests::git::{READ_TOKEN, WRITE_TOKEN};
use serde_json::json;

use super::{Scene, effect};
use crate::{repository::Run, support::Trial};

const FILE: &str = "zones/rc, é.yaml";

impl Scene {
    fn pin(&self, branch: &str, file: &str) -> Trial {
        let run = Run::new(&self.server.url("127.0.0.1"), None).with_token(WRITE_TOKEN);
        let action = json!({"pin": {"branch": branch, "file": file, "marker": "rc", "value": "12e4"}});
        effect(&run, &[], &action, &["commit"]).set("checkout/ref", format!("refs/heads/{branch}"))
    }

    fn put(&self, text: &str) -> String {
        self.server.repository.commit("main", &[(FILE, text)]).unwrap()
    }

    fn git(&self, arguments: &[&str]) -> String {
        self.server.repository.git(arguments).unwrap()
    }
}

#[tokio::test]
async fn only_the_marked_values_change_and_only_once() {
    let scene = Scene::new().await;
    let text = "# Ours\na: OLD   # rc\r\nb:\n  - tag: QUOTED #rc\n  # c: v0 # rc\nd: v0 # rc2\ne: v0";
    let before = scene.put(&text.replace("OLD", "app:v1").replace("QUOTED", " ''"));
    for _ in 0..2 {
        assert_eq!(scene.pin("main", FILE).run().await.succeeded().text("commit"), scene.tip("main"));
        assert_eq!(scene.parents("main"), before);
    }
    let expected = text.replace("OLD", "\"12e4\"").replace("QUOTED", "\"12e4\"");
    assert_eq!(scene.git(&["show", &format!("main:{FILE}")]), expected);
    assert_eq!(scene.git(&["diff", "--name-only", &before, "main"]).lines().count(), 1);

    let later = scene.commit("main", "other");
    assert_eq!(scene.pin("main", FILE).run().await.succeeded().text("commit"), later);
}

#[tokio::test]
async fn a_pin_that_loses_a_race_is_made_again_on_the_winner() {
    let scene = Scene::new().await;
    scene.put("tag: v1 # rc\n");
    let rival = scene.commit("rival", "theirs");
    scene.hook("update", &format!("rm \"$0\"; git update-ref refs/heads/main {rival}"));
    scene.pin("main", FILE).run().await.succeeded();
    assert_eq!([scene.parents("main"), scene.git(&["show", "main:theirs"])], [rival.as_str(), "someone else's"]);
}

#[tokio::test]
async fn a_pin_with_no_clear_place_changes_nothing() {
    let scene = Scene::new().await;
    for (text, cause) in [
        ("tag: v1\n# rc\n", "no line of"),
        ("a: b\ntag: # rc\n", "yaml:2 is marked rc"),
        ("- {tag: v1} # rc\n", "yaml:1 is marked rc"),
        ("tag: &tag v1 # rc\n", "yaml:1 is marked rc"),
        ("tag: | # rc\n  v1\n", "yaml:1 is marked rc"),
        (&"#".repeat(5 << 20), "larger than 4 MiB"),
    ] {
        scene.put(text);
        scene.pin("main", FILE).run().await.failed(Logic, cause);
    }
    let tip = scene.put("tag: v1 # rc\n");
    for file in ["zones", "zones/*", "missing.yaml"] {
        scene.pin("main", file).run().await.failed(Logic, "no regular file");
    }
    scene.pin("mian", FILE).run().await.failed(Retrieval, "mian");
    scene.pin("main", FILE).with_secret(READ_TOKEN).run().await.failed(Permission, "cannot push");
    assert_eq!(scene.tip("main"), tip);
}
