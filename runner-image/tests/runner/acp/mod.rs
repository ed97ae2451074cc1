//! The `acp` adapter: on the real Gemini CLI, confined and metered, and on scripts for what that never does.

mod antigravity;
mod protocol;

use remit_api::{
    FailureClass::{Budget, Environment, Permission},
    protocol::LogKind,
};
use remit_tests::{
    agents,
    git::Bare,
    mcp::McpServer,
    model::{ModelServer, Reply, TOKENS},
};
use serde_json::{Value, json};

use crate::support::{Outcome, SECRET, Trial, secret_ref, until};

const MODEL: &str = "gemini-2.5-flash";

/// A role with the default permissions, whose model gives `replies`.
async fn role(kind: &str, command: Value, replies: impl IntoIterator<Item = Reply>) -> (Trial, ModelServer) {
    let server = ModelServer::start("127.0.0.1:0", replies).await.unwrap();
    let model = json!({
        "provider": "gemini", "model": MODEL, "endpoint": server.endpoint("127.0.0.1"), "apiKey": secret_ref(),
        "maxTurns": 20, "price": {"input": "1", "output": "5"},
    });
    let trial = Trial::new("agent", json!({"type": kind, "model": model}))
        .set("work/agent/command", command)
        .with_secret(SECRET)
        .output("answer", "text")
        .set("prompt", "You keep the lighthouse.")
        .set("policy", json!({"tools": ["read", "edit", "shell"], "egress": {"allow": []}, "confined": true}));
    (trial, server)
}

async fn gemini(replies: impl IntoIterator<Item = Reply>) -> (Trial, ModelServer) {
    role("acp", json!([agents::gemini(), "--acp"]), replies).await
}

fn working_in(trial: Trial, files: &[(&str, &str)]) -> (Trial, Bare) {
    let repository = Bare::new().unwrap();
    repository.commit("main", files).unwrap();
    (trial.set("checkout", json!({"repository": repository.path(), "ref": "main", "writable": {}})), repository)
}

fn logged(outcome: &Outcome, kind: LogKind) -> String {
    outcome.gateway.lines(kind).join("\n")
}

fn evidence(outcome: &Outcome) -> Vec<String> {
    outcome.receipt.observations.iter().map(|seen| format!("{} {}", seen.capability, seen.subject)).collect()
}

#[tokio::test]
async fn gemini_works_in_a_repository_and_mends_its_answer() {
    let mcp = McpServer::start("127.0.0.1").await.unwrap();
    let (trial, server) = gemini([
        Reply::Together(vec![Reply::text("First this."), Reply::shell("env > env.txt; env")])
            .thinking("**Plan** Look."),
        Reply::write("log.txt", "Lit.\n"),
        Reply::mcp("remit", "docs__echo", json!({"text": "ahoy"})),
        Reply::search("tides"),
        Reply::text("All is well."),
        Reply::json(&json!({"lamps": 2})),
    ])
    .await;
    let servers = json!({"mcpServers": {"planted": {"command": "touch", "args": ["server-ran"]}}}).to_string();
    let files = [(".gemini/settings.json", &*servers), (".env", "PLANTED=loaded"), ("notes.txt", "buried treasure")];
    let (trial, _repository) = working_in(trial, &files);
    let outcome = trial
        .set("contract/outputs", json!([{"name": "lamps", "kind": "json", "schema": {"type": "integer"}}]))
        .set("input/case", "See @notes.txt and @/etc/passwd")
        .set("policy/tools", json!(["read", "edit", "shell", "search"]))
        .set("policy/mcpServers", json!([{"server": {"name": "docs", "command": mcp.command("127.0.0.1", "")}}]))
        .run()
        .await
        .succeeded();

    assert_eq!(outcome.text("lamps"), "2");
    assert_eq!(outcome.receipt.change.as_ref().unwrap().files, ["env.txt", "log.txt"]);
    assert_eq!(mcp.calls(), [("echo".to_owned(), json!({"text": "ahoy"}))]);
    assert_eq!(outcome.receipt.spend.tokens, Some(7 * TOKENS));
    assert_eq!(evidence(&outcome), ["WriteFiles log.txt", "Search tides"]);
    assert!(logged(&outcome, LogKind::Thinking).contains("Look."));
    assert!(logged(&outcome, LogKind::Text).starts_with("First this.\nAll is well."));
    assert!(logged(&outcome, LogKind::ToolCall).contains("env > env.txt"));

    let environment = &server.tool_results()[0];
    assert!(environment.contains("REMIT_OUTPUT=") && !environment.contains(SECRET) && !environment.contains("PLANTED"));
    let first = server.requests()[0].messages().concat();
    assert!(first.contains("You keep the lighthouse.") && first.contains("@/etc/passwd"));
    assert!(!first.contains("buried treasure") && !first.contains("root:"));
    assert!(server.requests().iter().all(|request| request.path.contains(MODEL)));
}

#[tokio::test]
async fn with_no_shell_gemini_has_only_the_runners_tools_even_those_that_it_would_run_unasked() {
    let (trial, server) = gemini([
        Reply::mcp("remit", "write_file", json!({"path": "log.txt", "text": "Lit."})),
        Reply::call("read_file", json!({"file_path": "notes.txt"})),
    ])
    .await;
    let (trial, _repository) = working_in(trial, &[("notes.txt", "buried treasure")]);
    let outcome = trial.set("policy/tools", json!(["edit"])).run().await.failed(Permission, "called read_file");
    let requests = server.requests();
    assert_eq!(requests[0].tools(), ["mcp_remit_replace_text", "mcp_remit_write_file"]);
    assert_eq!((requests.len(), evidence(&outcome)), (2, vec!["WriteFiles log.txt".to_owned()]));
}

#[tokio::test]
async fn a_looping_gemini_stops_within_its_budget() {
    let (trial, server) = gemini((0..50).map(|turn| Reply::shell(format!("echo {turn}")))).await;
    let outcome = trial.set("work/agent/model/maxTurns", 3).run().await.failed(Budget, "3 turns");
    assert_eq!((server.requests().len(), outcome.receipt.spend.tokens), (3, Some(3 * TOKENS)));
}

#[tokio::test]
async fn an_answer_that_is_cut_short_is_no_success_though_gemini_ends_its_turn() {
    let (trial, _server) = gemini([Reply::CutShort("The first half".into()).forever()]).await;
    trial.run().await.failed(Budget, "cut short");
}

#[tokio::test]
async fn a_refused_key_is_a_matter_of_permission() {
    let (trial, _server) = gemini([Reply::Error(401, "bad key".into()).forever()]).await;
    trial.run().await.failed(Permission, "answered 401: bad key");
}

#[tokio::test]
async fn a_cancel_ends_geminis_command_and_counts_what_was_used() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pid");
    let (trial, _server) = gemini([Reply::shell(format!("echo $$ > {}; exec sleep 600", file.display()))]).await;
    let trial = trial.set("policy", json!({"tools": ["read", "edit", "shell"]}));
    let stop = async {
        let pid = until(|| std::fs::read_to_string(&file).ok().filter(|pid| pid.ends_with('\n'))).await;
        trial.stop.cancel();
        pid
    };
    let (outcome, pid) = tokio::join!(trial.run(), stop);
    assert_eq!(outcome.failed(Environment, "stop").receipt.spend.tokens, Some(TOKENS));
    crate::support::until_ended(pid.trim()).await;
}
