//! The checkout.

use std::{fs, io::Write as _, path::PathBuf, process::Stdio};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, StatusCode},
    middleware::{Next, from_fn},
    response::IntoResponse as _,
    routing::{get, post},
};
use remit_api::FailureClass::{Environment, Retrieval};
use serde_json::json;

use crate::{
    repository::{Repository, git},
    support::{SECRET, Trial, secret_ref, serve},
};

fn reading(repository: &str, reference: &str) -> Trial {
    Trial::shell(r#"cat "$REMIT_WORKSPACE/file""#).set("checkout", json!({"repository": repository, "ref": reference}))
}

/// Git's smart HTTP protocol, for `x-access-token` with [`SECRET`] alone.
async fn host(repository: PathBuf) -> String {
    let upload_pack = move |flags: &[&str], request: &[u8]| {
        let mut git = git(&repository);
        git.args(["upload-pack", "--stateless-rpc"]).args(flags).arg(".");
        let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(request).unwrap();
        child.wait_with_output().unwrap().stdout
    };
    let refs = [b"001e# service=git-upload-pack\n0000".to_vec(), upload_pack(&["--advertise-refs"], b"")].concat();
    let guard = |headers: HeaderMap, request, next: Next| async move {
        if headers.get("authorization").is_some_and(|it| it == "Basic eC1hY2Nlc3MtdG9rZW46c3dvcmRmaXNoLTEyMzQ=") {
            return next.run(request).await;
        }
        (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")]).into_response()
    };
    let routes = Router::new()
        .route("/info/refs", get(([("content-type", "application/x-git-upload-pack-advertisement")], refs)))
        .route("/git-upload-pack", post(move |request: Bytes| async move { upload_pack(&[], &request) }));
    serve(routes.layer(from_fn(guard))).await
}

#[tokio::test]
async fn a_branch_a_tag_or_a_commit_is_checked_out_and_named_in_the_receipt() {
    let repository = Repository::new();
    let old = repository.commit("old");
    repository.git(&["tag", "v1"]);
    let new = repository.commit("new");
    for (reference, text, commit) in
        [("HEAD", "new", &new), ("main", "new", &new), ("v1", "old", &old), (&old, "old", &old)]
    {
        let outcome = reading(repository.path(), reference).run().await.succeeded();
        assert_eq!(outcome.stdout(), [text]);
        assert_eq!(outcome.receipt.commit.as_ref(), Some(commit));
    }
    let pinned = reading(repository.path(), "main").set("checkout/commit", old);
    assert_eq!(pinned.run().await.succeeded().stdout(), ["old"]);
}

#[tokio::test]
async fn a_folder_stands_for_the_repository_that_it_is_in() {
    let repository = Repository::new();
    repository.commit("top");
    let inner = format!("{}/inner", repository.path());
    reading(&inner, "HEAD").run().await.failed(Retrieval, "inner");
    fs::create_dir(&inner).unwrap();
    assert_eq!(reading(&inner, "HEAD").run().await.succeeded().stdout(), ["top"]);
}

#[tokio::test]
async fn nothing_written_in_the_workspace_reaches_the_repository() {
    let repository = Repository::new();
    let commit = repository.commit("kept");
    let script = "git remote; echo lost > file; git -c user.name=a -c user.email=a@example.com commit -qam lost";
    let trial = reading(repository.path(), "HEAD").set("work/command/command", json!(["sh", "-ec", script]));
    assert!(trial.run().await.succeeded().stdout().is_empty());
    assert_eq!(
        [repository.git(&["rev-parse", "HEAD"]), repository.git(&["status", "--short"])],
        [commit, String::new()]
    );
}

#[tokio::test]
async fn a_repository_with_no_commits_is_an_empty_workspace() {
    let repository = Repository::new();
    let outcome = reading(repository.path(), "HEAD").set("work/command/command", json!(["ls"])).run().await.succeeded();
    assert_eq!((outcome.stdout().len(), outcome.receipt.commit), (0, None));
}

#[tokio::test]
async fn a_bad_repository_or_ref_is_named() {
    let (repository, plain) = (Repository::new(), tempfile::tempdir().unwrap());
    repository.commit("text");
    for (source, reference, words) in [
        (repository.path(), "absent", "absent"),
        (repository.path(), "--upload-pack=true", "is not a branch"),
        (repository.path(), "main:other", "is not a branch"),
        (plain.path().to_str().unwrap(), "HEAD", "is not in a git repository"),
        ("ext::true", "HEAD", "is not an https"),
        ("--upload-pack=true", "HEAD", "is not an https"),
    ] {
        reading(source, reference).run().await.failed(Retrieval, words);
    }
}

#[tokio::test]
async fn credentials_reach_the_server_and_not_the_worker() {
    let repository = Repository::new();
    repository.commit("private");
    let url = host(repository.path().into()).await;
    let script = "cat file; echo; env | grep -c swordfish || true; grep -rl swordfish .. || true";
    let trial = reading(&url, "main").set("work/command/command", json!(["sh", "-ec", script]));
    trial.run().await.failed(Retrieval, "cannot check out main");

    let trial = trial.set("checkout/password", secret_ref());
    trial.clone().with_secret("mistaken").run().await.failed(Retrieval, "Authentication failed");
    assert_eq!(trial.with_secret(SECRET).run().await.succeeded().stdout(), ["private", "0"]);
    for (start, words) in
        [("http://me:hush@", "credentialsRef"), ("http://hush@", "credentialsRef"), ("ssh://me:hush@", "SSH")]
    {
        let outcome = reading(&url.replace("http://", start), "main").run().await.failed(Retrieval, words);
        assert!(!outcome.receipt.failure.unwrap().message.contains("hush"));
    }
}

#[tokio::test]
async fn a_failing_server_is_worth_a_retry() {
    let url = serve(Router::new().fallback(StatusCode::SERVICE_UNAVAILABLE)).await;
    reading(&url, "main").run().await.failed(Environment, "failing or busy");
}
