//! MCP servers, over both transports.

use std::sync::atomic::Ordering::Relaxed;

use axum::{Router, response::Redirect};
use remit_api::{
    Capability,
    FailureClass::{Environment, Logic, Permission},
    protocol::LogKind,
};
use remit_tests::{
    mcp::{McpServer, TOKEN},
    model::{ModelServer, Reply},
};
use serde_json::{Value, json};

use super::{assert_told, calling, evidence, model, server};
use crate::support::{SECRET, Trial, broken_server, scripted, secret_ref, serve, until, until_ended};

const HOST: &str = "127.0.0.1";

fn by_url(url: &str) -> Value {
    let credential = json!({"header": "Authorization", "prefix": "Bearer ", "secretKeyRef": secret_ref()});
    json!({"name": "docs", "url": url, "credentials": [credential]})
}

fn by_command(command: &Value) -> Value {
    json!({"name": "docs", "command": command, "env": [{"name": "TOKEN", "valueFrom": {"secretKeyRef": secret_ref()}}]})
}

fn granting(server: &ModelServer, grant: &Value) -> Trial {
    model(server, &[]).set("policy/mcpServers", json!([grant])).with_secret(TOKEN)
}

#[tokio::test]
async fn only_permitted_tools_with_valid_arguments_reach_the_server() {
    for over_http in [true, false] {
        let mcp = McpServer::start(HOST).await.unwrap();
        let mut docs = if over_http { by_url(&mcp.url(HOST)) } else { by_command(&mcp.command(HOST, "echo Starting")) };
        docs["provides"] = json!([{"capability": "Search", "tools": ["lookup"]}]);
        let server = calling([
            ("docs__echo", json!({"text": format!("it is {TOKEN}")})),
            ("docs__echo", json!({"text": 7})),
            ("docs__hang", json!({})),
            ("docs__lookup", json!({"query": "rust"})),
            ("docs__lookup", json!({"query": ""})),
            ("docs__flood", json!({})),
            ("docs__picture", json!({})),
            ("docs__meet", json!({})),
            ("docs__meet", json!({})),
        ])
        .await;
        let outcome = granting(&server, &json!({"server": docs, "deny": ["hang"]})).run().await.succeeded();
        assert_eq!(
            server.requests()[0].tools(),
            ["echo", "flood", "lookup", "meet", "picture"].map(|it| format!("docs__{it}"))
        );
        assert_told(
            &server,
            &[
                "it is [redacted]",
                "arguments/text",
                "there is no tool",
                "one page is about rust",
                "Error: no query",
                "é\n[983040 more bytes are left out]",
                "{\"width\":1}\n[images are left out]",
                "met",
                "met",
            ],
        );
        assert_eq!(mcp.calls().len(), 7);
        assert_eq!(evidence(&outcome, Capability::Search), ["rust"]);
    }
}

#[tokio::test]
async fn a_denial_wins_and_a_name_that_matches_nothing_is_pointed_out() {
    let (mcp, server) = (McpServer::start(HOST).await.unwrap(), server([Reply::text("Done.")]).await);
    let grant = json!({"server": by_url(&mcp.url(HOST)), "allow": ["echo", "hang"], "deny": ["hang", "ecco"]});
    let outcome = granting(&server, &grant).run().await.succeeded();
    assert_eq!(server.requests()[0].tools(), ["docs__echo"]);
    assert!(outcome.gateway.lines(LogKind::Runner).iter().any(|line| line.contains("docs/ecco")));
}

#[tokio::test]
async fn names_and_schemas_are_made_to_fit_every_provider() {
    let (long, either) = ("x".repeat(100), json!({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}));
    let names = ["a.b", "a/b", "a_b", &long, &format!("{long}y")];
    let mcp = McpServer::with_more(HOST, &names.map(|name| (name, either.clone()))).await.unwrap();
    let grant = json!({"server": by_url(&mcp.url(HOST)), "allow": names});
    let first = server([Reply::text("Done.")]).await;
    granting(&first, &grant).run().await.succeeded();
    let shown = first.requests()[0].tools();
    let fits = |name: &String| name.len() <= 52 && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    assert!(shown.len() == 5 && shown.iter().all(fits), "{shown:?}");
    let schema = &first.requests()[0].body["tools"][0]["function"]["parameters"];
    assert_eq!(*schema, json!({"type": "object", "properties": {}}));

    let calls = shown.iter().map(|name| (name.as_str(), json!({"a": 1})));
    granting(&calling(calls.chain([("docs__a_b", json!({}))])).await, &grant).run().await.succeeded();
    let mut called: Vec<_> = mcp.calls().into_iter().map(|(name, _)| name).collect();
    called.sort();
    assert_eq!(called, names);
}

#[tokio::test]
async fn a_credential_in_a_schema_is_not_shown() {
    let mcp =
        McpServer::with_more(HOST, &[("login", json!({"properties": {"key": {"default": TOKEN}}}))]).await.unwrap();
    let server = server([Reply::text("Done.")]).await;
    granting(&server, &json!({"server": by_url(&mcp.url(HOST))})).run().await.succeeded();
    assert!(server.requests()[0].body.to_string().contains(r#"{"default":"[redacted]"}"#));
}

#[tokio::test]
async fn a_server_that_dies_in_a_call_is_an_error_for_the_model() {
    let (mcp, folder) = (McpServer::start(HOST).await.unwrap(), tempfile::tempdir().unwrap());
    let signal = folder.path().join("signal");
    let script = format!("(until test -e {}; do sleep 0.05; done; kill $$) &", signal.display());
    let echo = Reply::call("docs__echo", json!({"text": "again"}));
    let server = server([Reply::call("docs__hang", json!({})), echo, Reply::text("Done.")]).await;
    let trial = granting(&server, &json!({"server": by_command(&mcp.command(HOST, &script))}));
    let crash = async {
        until(|| mcp.calls().pop()).await;
        std::fs::write(&signal, "").unwrap();
    };
    tokio::join!(trial.run(), crash).0.succeeded();
    assert_told(&server, &["gave no result"; 2]);
}

#[tokio::test]
async fn a_schema_is_never_fetched() {
    let (url, requests) = scripted(&[(200, "", json!({}))]).await;
    let mcp = McpServer::with_more(HOST, &[("remote", json!({"$ref": url}))]).await.unwrap();
    let (server, docs) = (server([Reply::text("Done.")]).await, by_url(&mcp.url(HOST)));
    granting(&server, &json!({"server": docs}))
        .run()
        .await
        .failed(Logic, "docs/remote has a schema that cannot be used");
    granting(&server, &json!({"server": docs, "deny": ["remote"]})).run().await.succeeded();
    assert_eq!(requests.load(Relaxed), 0);
}

#[tokio::test]
async fn a_program_has_only_its_own_secrets_and_nothing_of_it_outlives_the_attempt() {
    for is_stopped in [false, true] {
        let mcp = McpServer::start(HOST).await.unwrap();
        let script = r#"setsid sleep 600 & echo $! >&2; echo "${PWD##*/} ${#TOKEN} $TOKEN" >&2; env >&2"#;
        let command = mcp.command(HOST, script);
        let server =
            server([if is_stopped { Reply::call("docs__hang", json!({})) } else { Reply::text("Done.") }]).await;
        let trial = granting(&server, &json!({"server": by_command(&command)}));
        let trial = trial.set("work/model/apiKey", json!({"name": "keys", "key": "model"})).with_key("model", SECRET);
        let stop = async {
            if is_stopped {
                until(|| mcp.calls().pop()).await;
                trial.stop.cancel();
            }
        };
        let (outcome, ()) = tokio::join!(trial.run(), stop);
        let outcome = if is_stopped { outcome.failed(Environment, "stop") } else { outcome.succeeded() };
        let stderr = outcome.gateway.lines(LogKind::Stderr);
        assert_eq!(stderr[1], "docs 14 [redacted]");
        assert_eq!(stderr[2..].iter().filter(|line| line.contains("[redacted]")).count(), 1, "{stderr:?}");
        until_ended(&stderr[0]).await;
    }
}

#[tokio::test]
async fn a_server_that_does_not_start_fails_the_attempt_before_the_model_is_asked() {
    let (mcp, server) = (McpServer::start(HOST).await.unwrap(), server([]).await);
    let (elsewhere, redirected) = scripted(&[(200, "", json!({}))]).await;
    let moved = serve(Router::new().fallback(Redirect::temporary(&elsewhere))).await;
    for (docs, class, words) in [
        (by_command(&json!(["no-such-server"])), Logic, "cannot start"),
        (by_command(&json!(["sh", "-c", "echo no $TOKEN >&2; exit 3"])), Logic, "exit status: 3: no [redacted]"),
        (by_command(&json!(["true"])), Logic, "did not list its tools"),
        (json!({"name": "docs", "url": mcp.url(HOST)}), Permission, "answered 401"),
        (by_url(&scripted(&[(503, "", json!({}))]).await.0), Environment, "answered 503"),
        (by_url(&broken_server().await), Environment, "failed"),
        (by_url(&moved), Logic, "answered 307"),
    ] {
        granting(&server, &json!({"server": docs})).run().await.failed(class, "MCP server docs").failed(class, words);
    }
    assert_eq!((server.requests().len(), redirected.load(Relaxed)), (0, 0));
}

#[tokio::test]
async fn a_program_that_has_no_handshake_is_spoken_to_without_one() {
    let refusing = r#"read -r line
        if [[ $line == *'"initialize"'* && $line =~ \"id\":([0-9]+) ]]; then
            echo '{"jsonrpc": "2.0", "id": '${BASH_REMATCH[1]}', "error": {"code": -32601, "message": "no such method"}}'
            exit
        fi
        exec < <(echo "$line"; exec cat)"#;
    let (mcp, server) = (McpServer::start(HOST).await.unwrap(), calling([("docs__echo", json!({"text": "hi"}))]).await);
    granting(&server, &json!({"server": by_command(&mcp.command(HOST, refusing))})).run().await.succeeded();
    assert_eq!(mcp.calls(), [("echo".to_owned(), json!({"text": "hi"}))]);
}
