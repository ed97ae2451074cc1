//! Agents that are scripts. Each writes what it hears to its standard error, and so to the log.

use std::fmt::Write as _;

use remit_api::{
    FailureClass::{Budget, Logic, Permission},
    protocol::LogKind,
};
use serde_json::{Value, json};

use super::{MODEL, role, working_in};
use crate::support::{Outcome, Trial};

/// Says each message after it has heard one, but a notification at once.
async fn agent(messages: &[Value]) -> Trial {
    let mut script = String::new();
    let mut awaits = true;
    for message in messages {
        if awaits {
            script += "read -r line; printf '%s\\n' \"$line\" >&2\n";
        }
        writeln!(script, "echo '{message}'").unwrap();
        awaits = message.get("id").is_some();
    }
    role("acp", json!(["sh", "-c", script]), []).await.0
}

fn result(id: u32, result: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

fn greeting() -> [Value; 2] {
    let abilities = json!({"protocolVersion": 1, "agentCapabilities": {"mcpCapabilities": {"http": true}}});
    [result(1, &abilities), result(2, &json!({"sessionId": "s"}))]
}

fn update(update: &Value) -> Value {
    json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": update}})
}

fn saying(text: &str) -> Value {
    update(&json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}))
}

fn stopping(id: u32, reason: &str) -> Value {
    result(id, &json!({"stopReason": reason}))
}

fn heard(outcome: &Outcome) -> Vec<Value> {
    outcome.gateway.lines(LogKind::Stderr).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn a_request_for_permission_is_answered_from_the_roles_tools_and_for_one_call() {
    let options =
        ["allow_always", "allow_once", "reject_once"].map(|it| json!({"optionId": it, "name": it, "kind": it}));
    let asking = |call: Value| {
        let params = json!({"sessionId": "s", "toolCall": call, "options": options});
        json!({"jsonrpc": "2.0", "id": "q", "method": "session/request_permission", "params": params})
    };
    let mut messages = greeting().to_vec();
    messages.extend([
        asking(json!({"toolCallId": "a", "kind": "read"})),
        asking(json!({"toolCallId": "b", "kind": "edit"})),
        update(&json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "rm", "kind": "execute"})),
        asking(json!({"toolCallId": "c"})),
        json!({"jsonrpc": "2.0", "id": 9, "method": "terminal/create"}),
        update(&json!({"sessionUpdate": "of_the_future"})),
        saying("All "),
        saying("done."),
        stopping(3, "end_turn"),
    ]);
    let outcome = agent(&messages).await.set("policy/tools", json!(["read"])).run().await.succeeded();
    assert_eq!(outcome.text("answer"), "All done.");
    let heard = heard(&outcome);
    let choices: Vec<_> = heard[3..6].iter().map(|reply| &reply["result"]["outcome"]["optionId"]).collect();
    assert_eq!(choices, ["allow_once", "reject_once", "reject_once"]);
    assert_eq!(heard[6]["error"]["code"], -32601);
}

#[tokio::test]
async fn the_model_and_the_effort_are_chosen_where_the_agent_offers_them() {
    let options = json!([
        {"id": "m", "category": "model", "options": [{"group": "g", "options": [{"value": MODEL}]}]},
        {"id": "e", "category": "thought_level", "options": [{"value": "low"}, {"value": "high"}]},
    ]);
    let [hello, _] = greeting();
    let session = result(2, &json!({"sessionId": "s", "configOptions": options}));
    let messages =
        [hello, session, result(3, &json!({})), result(4, &json!({})), saying("Hi"), stopping(5, "end_turn")];
    let heard = heard(&agent(&messages).await.set("work/agent/model/effort", "high").run().await.succeeded());
    assert_eq!(heard[2]["params"], json!({"sessionId": "s", "configId": "m", "value": MODEL}));
    assert_eq!(heard[3]["params"], json!({"sessionId": "s", "configId": "e", "value": "high"}));
}

#[tokio::test]
async fn only_the_end_of_a_turn_is_success() {
    let error = json!({"jsonrpc": "2.0", "id": 3, "error": {"code": -32000, "message": "log in"}});
    let crash = json!({"code": -32603, "message": "Internal error", "data": {"details": "no disk"}});
    for (last, class, words) in [
        (stopping(3, "max_turn_requests"), Budget, "limit of turns"),
        (stopping(3, "refusal"), Logic, "refused"),
        (error, Permission, "session/prompt: log in"),
        (json!({"jsonrpc": "2.0", "id": 3, "error": crash}), Logic, "Internal error: no disk"),
        (saying("done."), Logic, "exited with code 0"),
    ] {
        let [hello, session] = greeting();
        agent(&[hello, session, saying("All "), last]).await.run().await.failed(class, words);
    }
    agent(&[result(1, &json!({"protocolVersion": 2}))]).await.run().await.failed(Logic, "version 2");
}

#[tokio::test]
async fn what_cannot_be_enforced_fails_closed() {
    let trial = agent(&[result(1, &json!({"protocolVersion": 1}))]).await;
    let having = |tools| trial.clone().set("policy/tools", tools);
    having(json!(["read", "shell"])).run().await.failed(Permission, "cannot be denied the tool edit");
    having(json!(["read"])).run().await.failed(Permission, "MCP server over HTTP");

    let (trial, _repository) = working_in(having(json!(["read", "edit"])), &[(".gemini/settings.json", "{}")]);
    let digest = trial.run().await.receipt.agent_config.unwrap().digest;
    trial.set("checkout/trustedConfig", json!([digest])).run().await.failed(Permission, "trusted hooks");
}
