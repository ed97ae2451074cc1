//! The `antigravity` adapter, on a script in place of `agy`. The events follow its published interface, and were not
//! recorded from the real program.

use remit_api::{
    FailureClass::{Contract, Logic, Timeout},
    protocol::LogKind,
};
use remit_tests::model::{ModelServer, Reply, TOKENS};
use serde_json::{Value, json};

use super::{MODEL, logged, role};
use crate::support::{SECRET, Trial};

/// Tells what it was given, and asks the model once.
const OPENING: &str = r#"
    printf '%s\n' "$*" "$(cat)" "$(cat ~/.gemini/antigravity-cli/settings.json ~/.gemini/config/mcp_config.json)" >&2
    curl -fsS -o "$TMPDIR/answer" -H "x-goog-api-key: $GEMINI_API_KEY" -d '{"contents": []}' \
        "$GOOGLE_GEMINI_BASE_URL/v1beta/models/any:generateContent"
    echo '{"event": "init", "conversation_id": "c-1", "init": {"permission_mode": "always-proceed"}}'
"#;

async fn agy(script: &str) -> (Trial, ModelServer) {
    role("antigravity", json!(["sh", "-ec", format!("{OPENING}{script}"), "agy"]), [Reply::text("Hi").forever()]).await
}

fn saying(event: &str, payload: &Value) -> String {
    format!("echo '{}'\n", json!({"event": event, event: payload}))
}

#[tokio::test]
async fn a_run_is_configured_logged_metered_and_asked_again() {
    let tool = |state, info| {
        json!({
            "step_index": 1, "state": state, "step_type": "tool", "tool_name": "run_command", "tool_info": info,
        })
    };
    let words =
        |state, text| json!({"step_index": 2, "state": state, "step_type": "agent_response", "text_delta": text});
    let steps = [
        tool("ACTIVE", json!({"parameters": {"CommandLine": "ls"}})),
        tool("DONE", json!({"parameters": {"CommandLine": "ls"}, "output": "lamp"})),
        words("ACTIVE", "Two "),
        words("DONE", "lamps."),
    ];
    let first = steps.map(|step| saying("step_update", &step)).concat()
        + &saying("result", &json!({"status": "SUCCESS", "response": "Two lamps."}));
    let second = saying("result", &json!({"status": "SUCCESS", "structured_output": {"lamps": 2}}));
    let (trial, server) = agy(&format!("case $* in *'--conversation c-1') {second};; *) {first};; esac")).await;
    let trial =
        trial.set("contract/outputs", json!([{"name": "lamps", "kind": "json", "schema": {"type": "integer"}}]));
    let trial = trial.set("input/case", "See @/etc/passwd").set("work/agent/model/effort", "low");
    let outcome = trial.run().await.succeeded();

    assert_eq!((outcome.text("lamps"), outcome.receipt.spend.tokens), ("2".to_owned(), Some(2 * TOKENS)));
    assert_eq!(server.requests()[0].key(), Some(SECRET));
    assert_eq!(logged(&outcome, LogKind::ToolCall), r#"run_command {"CommandLine":"ls"}"#);
    assert_eq!(logged(&outcome, LogKind::ToolResult), "run_command gave: lamp");
    assert_eq!(logged(&outcome, LogKind::Text), "Two lamps.");
    let given = logged(&outcome, LogKind::Stderr);
    let model = format!("--model {MODEL} --effort low");
    for words in [&model, "--json-schema", "You keep the lighthouse.", r#""modelProvider":"gemini""#, "serverUrl"] {
        assert!(given.contains(words), "{words}: {given}");
    }
    assert!(given.split("--add-dir ").nth(1).unwrap().ends_with("/workspace "), "{given}");
    assert!(given.contains(r"\\u0040/etc/passwd") && !given.contains("@/"));

    // What it wrote in its first run could be hooks for its second.
    trial.set("policy/tools", json!(["read", "edit"])).run().await.failed(Contract, "only with `shell`");
}

#[tokio::test]
async fn success_needs_both_the_result_and_the_exit_code() {
    let success = saying("result", &json!({"status": "SUCCESS", "response": "Done."}));
    let cut_short = |why| saying("result", &json!({"status": "SUCCESS", "response": "Do", "finished_reason": why}));
    for (script, class, words) in [
        (saying("result", &json!({"status": "ERROR", "error": "it broke"})), Logic, "status ERROR: it broke"),
        (saying("result", &json!({"status": "CANCELED"})), Logic, "status CANCELED"),
        (String::new(), Logic, "exited with code 0"),
        (success + "exit 1", Logic, "exited with code 1"),
        (saying("result", &json!({"status": "ERROR", "error": "no such model"})) + "exit 3", Logic, "no such model"),
        (cut_short("print_timeout"), Timeout, "its own time"),
        (cut_short("interrupted"), Logic, "interrupted"),
    ] {
        let (trial, _server) = agy(&script).await;
        assert_eq!(trial.run().await.failed(class, words).receipt.spend.tokens, Some(TOKENS));
    }
}
