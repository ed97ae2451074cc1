//! The tools that read and write files.

use std::fs;

use remit_api::{Capability, FailureClass};
use remit_tests::{mcp::McpServer, model::Reply};
use serde_json::{Value, json};

use super::{assert_told, calling, evidence, model, server};
use crate::support::{SECRET, Trial};

/// Runs a script in the workspace before the model starts, as an agent's shell might at any time.
async fn after(script: &str, trial: Trial) -> (Trial, McpServer) {
    let server = McpServer::start("127.0.0.1").await.unwrap();
    let command = server.command("127.0.0.1", &format!("cd ../../workspace\n{script}"));
    (trial.set("policy/mcpServers", json!([{"server": {"name": "setup", "command": command}}])), server)
}

fn read(path: &str) -> (&'static str, Value) {
    ("read_file", json!({"path": path}))
}

fn write(path: &str, text: &str) -> (&'static str, Value) {
    ("write_file", json!({"path": path, "text": text}))
}

#[tokio::test]
async fn files_are_written_changed_found_and_read() {
    let replace = |old, all| ("replace_text", json!({"path": "src/a.rs", "old": old, "new": "2", "all": all}));
    let server = calling([
        write("src/a.rs", "one\ntwo\ntwo\nfour\n"),
        write("b.md", "four"),
        replace("two", false),
        replace("two", true),
        ("read_file", json!({"path": "src/a.rs", "line": 2, "lines": 2})),
        ("read_file", json!({"path": "b.md", "line": 9})),
        ("read_file", json!({"path": "b.md", "line": 0})),
        ("list_files", json!({})),
        ("list_files", json!({"glob": "**/*.rs"})),
        ("grep_files", json!({"pattern": "^f"})),
        ("grep_files", json!({"pattern": "("})),
        ("list_files", json!({"glob": "{a".repeat(166) + &"}".repeat(166)})),
    ])
    .await;
    let outcome = model(&server, &["read", "edit"]).run().await.succeeded();
    let results = server.requests()[1].tool_results();
    assert_eq!(
        results[2..6],
        [
            "Error: src/a.rs: `old` occurs 2 times, so nothing was replaced",
            "replaced 2",
            "2\n2\n",
            "Error: b.md: it has only 1 lines"
        ]
    );
    assert!(results[6].contains("arguments/line") && results[10].contains("unclosed group"), "{results:#?}");
    assert!(
        results[11].starts_with("Error: .: error parsing glob") || results[11].contains("regex"),
        "{}",
        results[11]
    );
    assert_eq!(results[7..10], ["b.md\nsrc/", "src/a.rs", "b.md:1:four\nsrc/a.rs:4:four"]);
    assert_eq!(evidence(&outcome, Capability::WriteFiles), ["b.md", "src/a.rs"]);
    assert_eq!(evidence(&outcome, Capability::ReadSources), [".", "src/a.rs"]);
}

#[tokio::test]
async fn no_path_leads_out_of_the_attempts_folders() {
    let outside = tempfile::tempdir().unwrap();
    let private = outside.path().join("private");
    fs::write(&private, "untouched").unwrap();
    let script = format!(
        "ln -s {0} out; ln -s {0}/private leak; ln -s {0}/new dangling; mkfifo pipe; mkdir .git; ln -s .git alias
        echo kept > .git/config; ln .git/config twin; echo guidance > AGENTS.md; ln -s AGENTS.md inside",
        outside.path().display()
    );
    let cases = [
        (read(private.to_str().unwrap()), "outside"),
        (read("../mcp"), "outside"),
        (read("leak"), "outside"),
        (read("out/private"), "outside"),
        (write("leak", ""), "outside"),
        (write("out/new/file", ""), "outside"),
        (write("dangling", ""), "leads nowhere"),
        (("list_files", json!({"path": "out"})), "outside"),
        (("grep_files", json!({"pattern": "untouched"})), "[nothing found]"),
        (write("../inputs/0/earlier", ""), "only be read"),
        (write(".git/config", ""), "in .git"),
        (write("sub/.GIT/hooks/x", ""), "in .git"),
        (write("alias/config", ""), "in .git"),
        (write("twin", ""), "hard links"),
        (read("pipe"), "not a regular file"),
        (write("pipe", ""), "Error"),
        (read("a\0b"), "Error"),
        (read("inside"), "guidance"),
        (read(".git/config"), "kept"),
    ];
    let (calls, wanted): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let server = calling(calls).await;
    let (trial, _setup) = after(&script, model(&server, &["read", "edit"]).with_file("file", b"given")).await;
    let outcome = trial.run().await.succeeded();
    assert_told(&server, &wanted);
    assert!(evidence(&outcome, Capability::WriteFiles).is_empty());
    assert_eq!(fs::read_to_string(private).unwrap(), "untouched");
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 1);
}

#[tokio::test]
async fn an_input_is_a_path_and_a_long_one_is_read_in_pages() {
    let path = "../inputs/0/earlier";
    let server = calling([read(path), ("read_file", json!({"path": path, "offset": 60_000}))]).await;
    let text = format!("{}{SECRET} and the end", "x".repeat(59_995));
    let trial = model(&server, &["read"]).with_secret(SECRET).with_file("file", text.as_bytes());
    let outcome = trial.run().await.succeeded();
    assert!(server.requests()[0].messages()[0].contains("/inputs/0/earlier\""));
    assert_told(&server, &["x[reda\n[17 more bytes; for those, call again with offset 60000]", "cted] and the end"]);
    assert_eq!(evidence(&outcome, Capability::ReadSources), ["inputs:0/earlier"]);
}

#[tokio::test]
async fn with_edit_a_model_makes_files_and_directories() {
    let call = |path, text| Reply::call("write_file", write(path, text).1);
    let answer = || Reply::json(&json!({"title": "Hello"}));
    let server =
        server([call("../output/site/index.html", "<p>"), answer(), call("../output/log", "ok"), answer()]).await;
    let outputs = [("site", "directory"), ("log", "file"), ("title", "text")];
    let trial = |tools| {
        model(&server, tools).set("contract/outputs", outputs.map(|(name, kind)| json!({"name": name, "kind": kind})))
    };
    trial(&["read"]).run().await.failed(FailureClass::Contract, "without the tool edit");

    let outcome = trial(&["edit"]).run().await.succeeded();
    assert_eq!([outcome.text("log"), outcome.text("title")], ["ok", "Hello"]);
    assert!(outcome.text("site").contains("index.html"));
    assert!(server.requests()[0].messages()[0].contains("/output/site"));
    assert!(server.requests()[2].messages().last().unwrap().contains("log"));
}

#[tokio::test]
async fn an_answer_is_not_written_through_a_link() {
    let outside = tempfile::NamedTempFile::new().unwrap();
    let server = server([Reply::text("Done.")]).await;
    let script = format!("ln -s {} ../output/answer", outside.path().display());
    let (trial, _setup) = after(&script, model(&server, &[])).await;
    assert_eq!(trial.run().await.succeeded().text("answer"), "Done.");
    assert_eq!(fs::read_to_string(outside.path()).unwrap(), "");
}
