//! The commit that the runner makes of a worker's changes.

use remit_api::{
    Digest,
    FailureClass::{Contract, Environment, Logic, Retrieval, Scope},
    protocol::{Head, MAX_LISTED_FILES},
};
use serde_json::json;

use crate::{
    repository::{Repository, Run},
    support::SECRET,
};

#[tokio::test]
async fn changes_become_one_commit_that_the_next_attempt_starts_from() {
    let repository = Repository::new();
    let run = repository.run(&[("old", "a"), ("tool", "b"), (".gitignore", "built/\n")]);
    let script = "echo one > file; git commit -qam mine; git checkout -qb other; git mv old new; chmod +x tool
        mkdir built; touch built/x; git add --force built; ln -s /nowhere link; git status --short";
    let first = run.keep(run.writer(&[], script).run().await);
    assert_eq!((first.files.join(" ").as_str(), first.file_count), ("file link new old tool", 5));

    let second = run.write(&[&first.head], "echo two >> file; rm -rf .git").await;
    let seen = run.read(&[&second], "cat file; git status --short; git log --format='%an: %s'; test -x tool").await;
    let ours = "Remit: Apply the work of work in monday";
    assert_eq!(seen, ["one", "two", ours, ours, "test: base"]);
    assert_eq!(repository.git(&["log", "--all", "--format=%s"]) + &repository.git(&["status", "--short"]), "base");
}

#[tokio::test]
async fn no_change_and_a_failure_leave_no_commit() {
    let repository = Repository::new();
    let run = repository.run(&[]);
    let head = run.write(&[], "touch new").await;
    let idle = run.writer(&[&head], "touch file; mkdir empty; git commit -qm nothing --allow-empty").run().await;
    assert_eq!(idle.succeeded().receipt.change, None);
    assert_eq!(run.writer(&[], "touch new; exit 1").run().await.failed(Logic, "").receipt.change, None);

    let unstored = run.writer(&[], "touch new");
    unstored.gateway.stored().full = true;
    unstored.run().await.failed(Environment, "cannot store the commit");
}

#[tokio::test]
async fn any_kind_of_change_outside_the_paths_is_out_of_scope() {
    let repository = Repository::new();
    let run = repository.run(&[("src/a", "a"), ("src/keys/b", "b")]);
    let rules = json!({"allow": ["src"], "deny": ["src/keys"]});
    let limited = |script| run.writer(&[], script).set("checkout/writable", rules.clone());
    for (script, named) in [
        ("echo x > file", "file"),
        ("mv file src/file", "file"),
        ("chmod +x file", "file"),
        ("mv src/keys src/moved; ln -s moved src/keys", "src/keys, src/keys/b"),
        ("git update-index --assume-unchanged file; echo x > file", "file"),
        ("echo new >> .git/info/exclude; touch new", "new"),
        (r#"touch "$(printf 'a\nsrc')""#, r"a\nsrc"),
    ] {
        let outcome = limited(script).run().await.failed(Scope, &format!("outside its git paths: {named}"));
        assert_eq!(outcome.receipt.change, None);
    }
    limited("truncate -s 2G src/huge").run().await.failed(Scope, "the largest is src/huge");
    limited("rm src/a; mkfifo src/a").run().await.failed(Scope, "src/a");
    limited("cd ..; rm -r workspace; ln -s scratch workspace").run().await.failed(Scope, "no longer a folder");
    let odd = run.keep(limited(r"rm src/a; mkdir src/a; touch 'src/a/:(top)*' src/-é").run().await);
    assert_eq!(odd.files, ["src/-é", "src/a", "src/a/:(top)*"]);
}

#[tokio::test]
async fn nothing_that_the_worker_configures_is_run_by_the_runner() {
    let (repository, outside) = (Repository::new(), tempfile::tempdir().unwrap());
    let run = repository.run(&[]);
    let script = r#"
        plant() {
            mkdir -p .git/hooks; printf '#!/bin/sh\ntouch %s/ran\n' "$OUTSIDE" > .git/hooks/post-index-change
            chmod +x .git/hooks/*; hook=$PWD/.git/hooks/post-index-change
            git config core.fsmonitor "$hook"; git config filter.x.clean "$hook"; echo '* filter=x' > .gitattributes
        }
        git init -q nested; git init -q nested/deeper
        (cd nested; echo text > inner; git add inner; git -c user.name=a -c user.email=a@example.com commit -qm a; plant)
        touch nested/deeper/last; plant"#;
    let change = run.keep(run.writer(&[], script).with_env("OUTSIDE", outside.path()).run().await);
    assert_eq!(change.files, [".gitattributes", "nested/.gitattributes", "nested/deeper/last", "nested/inner"]);
    assert!(!outside.path().join("ran").exists());
}

#[tokio::test]
async fn a_confined_worker_has_its_own_repository_and_cannot_reach_the_runners() {
    let repository = Repository::new();
    let script = "git log --format=%s; test -d ../git/repository; echo >> ../git/repository/config || touch refused";
    let run = repository.run(&[]);
    let outcome = run.writer(&[], script).set("policy/confined", true).run().await;
    assert_eq!(outcome.stdout(), ["base"]);
    assert_eq!(run.keep(outcome).files, ["refused"]);
}

#[tokio::test]
async fn what_the_worker_did_not_change_stays_as_it_is() {
    let repository = Repository::new();
    repository.run(&[("dos.txt", "a\r\nb\r\n"), ("big.bin", "version https://git-lfs.github.com/spec/v1\n")]);
    repository.write(".gitattributes", "*.txt text\n*.bin filter=lfs\nfile eol=crlf\n");
    repository.write(".gitignore", "*.bin\n");
    repository.git(&["add", ".gitattributes", ".gitignore"]);
    repository.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},vendor/lib", "1".repeat(40))]);
    repository.git(&["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "more"]);

    let run = Run::new(repository.path(), Some(&repository.git(&["rev-parse", "HEAD"])));
    for script in
        ["touch dos.txt big.bin file new; git init -q vendor/lib; touch vendor/lib/a", "rm -r vendor; touch new"]
    {
        assert_eq!(run.keep(run.writer(&[], script).run().await).files, ["new"]);
    }
}

#[tokio::test]
async fn a_secret_is_not_committed() {
    let repository = Repository::new();
    let run = repository.run(&[]);
    for script in [r#"echo "key=$TOKEN" >> file"#, r#"ln -s "$TOKEN" link"#, r#"touch "$TOKEN""#] {
        let outcome = run.writer(&[], script).with_token(SECRET).run().await.failed(Contract, "holds the value of");
        assert!(outcome.gateway.stored().blobs.is_empty() && !format!("{:?}", outcome.receipt).contains(SECRET));
    }
}

#[tokio::test]
async fn work_can_begin_in_an_empty_repository() {
    let repository = Repository::new();
    let run = Run::new(repository.path(), None);
    let many = run.keep(run.writer(&[], "mkdir many; cd many; seq 1001 | xargs touch").run().await);
    assert_eq!((many.files.len(), many.file_count), (MAX_LISTED_FILES, 1001));
    let other = run.write(&[], "touch other").await;
    repository.commit("too late for this run");
    assert_eq!(run.read(&[&many.head, &other], "ls").await, ["many", "other"]);
}

#[tokio::test]
async fn a_bundle_must_be_the_one_that_was_named() {
    let repository = Repository::new();
    let run = repository.run(&[]);
    let (head, other) = (run.write(&[], "touch a").await, run.write(&[], "touch b").await);
    let swapped = Head { bundle: other.bundle, ..head.clone() };
    run.reader(&[&swapped], "true").run().await.failed(Retrieval, "holds another commit");

    let junk = Head { bundle: Digest::of(b"junk"), ..head.clone() };
    for (head, words) in [(&junk, "is damaged"), (&head, "do not match")] {
        run.gateway.stored().blobs.insert(head.bundle.to_string(), b"junk".to_vec());
        run.reader(&[head], "true").run().await.failed(Retrieval, words);
    }
}

#[tokio::test]
async fn the_diff_shows_a_path_of_the_attempt_as_it_was_committed() {
    let repository = Repository::new();
    let outcome = repository.run(&[]).writer(&[], "pwd | tee place").run().await.succeeded();
    let digest = outcome.receipt.change.as_ref().unwrap().diff.as_ref().unwrap().digest;
    let diff = String::from_utf8(outcome.gateway.stored().blobs[&digest.to_string()].clone()).unwrap();
    assert!(diff.ends_with(&format!("+{}\n", outcome.stdout()[0])), "{diff}");
}
