//! Mapped folders, kept outputs, and what a worker cannot reach.

use std::{fs, os::unix::fs::symlink};

use remit_api::{
    Digest,
    FailureClass::{Logic, Retrieval},
    WorkerKind,
};
use remit_tests::{
    agents,
    model::{ModelServer, Reply},
};
use serde_json::json;

use super::{DATA, Machine, SHELL, assert_has, is_empty};
use crate::{
    repository::Repository,
    support::{SECRET, Trial, secret_ref, until},
};

#[tokio::test]
async fn a_kept_output_stays_is_read_from_here_and_expires() {
    let machine = Machine::paired("").await;
    let (gateway, mut daemon) = (&machine.gateway, machine.start());
    let outputs = json!([{"name": "private", "kind": "file", "keep": true}, {"name": "public", "kind": "file"}]);
    let maker = Trial::shell(r#"cd "$REMIT_OUTPUT"; echo rows > private; echo sum > public"#);
    let made = gateway.run(&maker.set("contract/outputs", outputs)).await.succeeded();
    let private = &made.receipt.artifacts[0];
    assert_eq!(private.digest, Digest::of(b"rows\n"));
    assert_eq!(made.gateway.stored().blobs.values().collect::<Vec<_>>(), [b"sum\n"]);

    let reader = || {
        Trial::shell(r#"file=$(cut -d '"' -f 4 "$REMIT_INPUT"); cat "$file""#)
            .set("files", json!([{"pointer": "/given", "artifact": private, "keptOn": "laptop"}]))
            .set("input/given", json!(private))
    };
    assert_eq!(gateway.run(&reader()).await.succeeded().stdout(), ["rows"]);

    daemon.kill().await.unwrap();
    machine.write_policy(&format!("{SHELL}retention: 1ms"));
    let _daemon = machine.start();
    let store = fs::read_dir(machine.path("state/runner/kept")).unwrap().next().unwrap().unwrap().path();
    until(|| is_empty(&store).then_some(())).await;
    gateway.run(&reader()).await.failed(Retrieval, "this machine no longer keeps it");
}

#[tokio::test]
async fn a_checkout_of_a_mapped_folder_leaves_the_working_copy_alone() {
    let repository = Repository::new();
    repository.write("inner/notes", "");
    let base = repository.commit("committed");
    repository.write("file", "unsaved");
    let state = || ["status", "for-each-ref", "count-objects"].map(|command| repository.git(&[command]));
    let before = state();
    let machine = Machine::paired(&format!("folders: {{app: {0}, part: {0}/inner}}", repository.path())).await;
    let _daemon = machine.start();
    let edit = |name| {
        let checkout = json!({"repository": name, "ref": "main", "writable": {}});
        Trial::shell("cat file; echo changed > file").set("checkout", checkout)
    };

    let outcome = machine.gateway.run(&edit("app")).await.succeeded();
    assert_eq!((outcome.stdout(), &outcome.receipt.commit), (vec!["committed".into()], &Some(base)));
    let change = outcome.receipt.change.unwrap();
    assert_eq!(change.files, ["file"]);
    assert!(outcome.gateway.stored().blobs.contains_key(&change.head.bundle.to_string()));
    assert_eq!(state(), before);
    assert_eq!(fs::read_to_string(format!("{}/file", repository.path())).unwrap(), "unsaved");
    machine.gateway.run(&edit("part")).await.failed(Retrieval, "part is not the top of a git repository");
}

#[tokio::test]
async fn claude_code_edits_a_mapped_repository_with_a_key_that_only_the_machine_has() {
    let repository = Repository::new();
    repository.commit("committed");
    let machine = Machine::paired("").await;
    symlink(agents::claude(), machine.path("bin/claude")).unwrap();
    fs::write(machine.path("data/key"), SECRET).unwrap();
    let edit = format!("echo changed > file; cat {}", machine.path("data/key").display());
    let model = ModelServer::start("127.0.0.1:0", [Reply::shell(edit), Reply::text("Done.")]).await.unwrap();
    machine.write_policy(&format!(
        "version: 1\nworkflows: ['*']\nworkers: [claude-code]\nhosts: ['{}']\nfolders: {{app: {}}}\n\
         keys: {{keys/token: {{file: DATA/key}}}}",
        model.address(),
        repository.path()
    ));
    let _daemon = machine.start();
    assert_eq!(machine.gateway.hears(|_| true).await.machine.agents[0].kind, WorkerKind::ClaudeCode);

    let endpoint = model.endpoint("127.0.0.1");
    let behind =
        json!({"provider": "anthropic", "model": "m", "endpoint": endpoint, "apiKey": secret_ref(), "maxTurns": 5});
    let trial = Trial::new("agent", json!({"type": "claude-code", "model": behind}))
        .set("policy", json!({"tools": ["read", "edit", "shell"], "egress": {"allow": []}, "confined": true}))
        .set("checkout", json!({"repository": "app", "ref": "main", "writable": {}}))
        .set("prompt", "Edit.")
        .output("answer", "text");
    assert_eq!(machine.gateway.run(&trial).await.succeeded().receipt.change.unwrap().files, ["file"]);
    assert_eq!(model.requests()[0].key(), Some(SECRET));
    assert_has(&model.tool_results()[0], "Permission denied");
}

/// A script that says what it can do of what no program may.
fn probe(machine: &Machine) -> String {
    let key = machine.path("state/runner/pairing.json");
    let data = machine.path("data");
    format!(
        "cat {}/notes; if (: < {}); then echo key; fi; if (: > {0}/new); then echo wrote; fi",
        data.display(),
        key.display()
    )
}

#[tokio::test]
async fn a_program_reads_the_folders_that_it_asks_for_and_never_the_key() {
    let machine = Machine::paired(DATA).await;
    fs::write(machine.path("data/notes"), "notes\n").unwrap();
    let (gateway, _daemon) = (&machine.gateway, machine.start());
    let asking = Trial::shell(&probe(&machine)).set("placement/runner/folders", ["my-data"]);
    assert_eq!(gateway.run(&asking).await.succeeded().stdout(), ["notes"]);
    gateway.run(&Trial::shell(&probe(&machine))).await.failed(Logic, "Permission denied");
}

#[tokio::test]
async fn a_models_tools_and_servers_are_held_to_the_same() {
    let machine = Machine::paired("").await;
    fs::write(machine.path("data/notes"), "notes\n").unwrap();
    let calls = [
        ("read_file", json!({"path": "$REMIT_FOLDER_MY_DATA/notes"})),
        ("write_file", json!({"path": "$REMIT_FOLDER_MY_DATA/notes", "text": ""})),
        ("read_file", json!({"path": "$REMIT_FOLDER_MY_DATA/../state/runner/pairing.json"})),
    ];
    let calls = Reply::Together(calls.map(|(tool, arguments)| Reply::call(tool, arguments)).into());
    let server = ModelServer::start("127.0.0.1:0", [calls, Reply::text("Done.")]).await.unwrap();
    let endpoint = server.endpoint("127.0.0.1");
    machine.write_policy(&format!("{SHELL}{DATA}hosts: ['{}']", url::Url::parse(&endpoint).unwrap().authority()));
    let model = || {
        Trial::new("model", json!({"provider": "openai", "model": "small", "endpoint": endpoint, "maxTurns": 4}))
            .set("policy/tools", ["read", "edit"])
            .set("placement/runner/folders", ["my-data"])
            .output("answer", "text")
    };
    let _daemon = machine.start();
    machine.gateway.run(&model()).await.succeeded();
    assert_has(&server.requests()[0].messages().concat(), "You may read $REMIT_FOLDER_MY_DATA");
    let told = server.requests()[1].tool_results();
    assert_eq!(told[0], "notes\n");
    assert_has(&told[1], "can only be read");
    assert_has(&told[2], "it is outside");

    let command = json!(["sh", "-c", format!("echo \"<$({{ {}; }} 2> /dev/null)>\" >&2; exit 1", probe(&machine))]);
    let probing = model().set("policy/mcpServers", json!([{"server": {"name": "probe", "command": command}}]));
    machine.gateway.run(&probing).await.failed(Logic, "<notes>");
}
