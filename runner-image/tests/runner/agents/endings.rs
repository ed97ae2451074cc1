//! Each way in which an agent's work can end badly.

use std::fs;

use remit_api::{FailureClass, Usd, protocol::LogKind};
use remit_tests::model::{Manner, Reply, TOKENS};
use serde_json::json;

use super::Agent;
use crate::support::{until, until_ended};

for_each_agent!(
    a_looping_model_stops_within_its_budget,
    a_looping_model_stops_at_its_turn_limit,
    a_long_conversation_is_reserved_by_its_count_and_not_by_its_bytes,
    a_refused_key_is_a_permission_failure,
    a_rate_limit_is_an_environment_failure,
    a_stop_ends_every_process_and_still_reports_the_use,
    a_program_that_is_missing_or_only_exits_is_no_success,
);

async fn a_looping_model_stops_within_its_budget(agent: Agent) {
    let (trial, server) = agent.given([Reply::shell("true").with(Manner::Verbose).forever()]).await;
    let outcome = trial.set("allowance/costUsd", "1.50").run().await.failed(FailureClass::Budget, "");
    let cost = outcome.receipt.spend.cost_usd.unwrap();
    assert!(Usd::from_dollars(1) < cost && cost <= Usd::from_micros(1_500_000), "{cost}");
    assert!(server.requests().len() > 1);
}

async fn a_looping_model_stops_at_its_turn_limit(agent: Agent) {
    let (trial, server) = agent.given([Reply::shell("true").forever()]).await;
    let outcome = trial.set("work/agent/model/maxTurns", 3).run().await.failed(FailureClass::Budget, "turns");
    assert_eq!((server.requests().len(), outcome.receipt.spend.tokens), (3, Some(3 * TOKENS)));
}

/// This holds only while the agent leaves the start of its conversation as it was.
async fn a_long_conversation_is_reserved_by_its_count_and_not_by_its_bytes(agent: Agent) {
    const ALLOWED: usize = 200_000;
    let pages = (10..24).map(|page| Reply::shell(format!("seq {page}0000 {page}3000")));
    let (trial, server) = agent.given(pages.chain([Reply::text("Done.")])).await;
    trial.set("allowance/tokens", ALLOWED).run().await.succeeded();
    assert!(server.requests()[14].body.to_string().len() > ALLOWED);
}

async fn a_refused_key_is_a_permission_failure(agent: Agent) {
    let (trial, _server) = agent.given([Reply::Error(401, "no such key".into()).forever()]).await;
    let outcome = trial.run().await.failed(FailureClass::Permission, "no such key");
    assert_eq!(outcome.receipt.spend.tokens, Some(0));
}

async fn a_rate_limit_is_an_environment_failure(agent: Agent) {
    let (trial, _server) = agent.given([Reply::shell("true"), Reply::Error(429, "slow down".into()).forever()]).await;
    let outcome = trial.run().await.failed(FailureClass::Environment, "answered 429");
    assert_eq!(outcome.receipt.spend.tokens, Some(TOKENS));
}

async fn a_stop_ends_every_process_and_still_reports_the_use(agent: Agent) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pids");
    let stubborn = format!("trap '' INT TERM HUP; setsid sleep 600 & echo $$ $! > {}; wait", file.display());
    let (trial, _server) = agent.given([Reply::shell(stubborn), Reply::Hang]).await;
    let trial = trial.set("policy/confined", false);
    let stop = async {
        let pids = until(|| fs::read_to_string(&file).ok().filter(|pids| pids.ends_with('\n'))).await;
        trial.stop.cancel();
        pids
    };
    let (outcome, pids) = tokio::join!(trial.run(), stop);

    let spend = outcome.failed(FailureClass::Environment, "told to stop").receipt.spend;
    // Codex may have asked again by then, which counts at its worst.
    assert!(spend.tokens >= Some(TOKENS) && spend.cost_usd.is_some(), "{spend:?}");
    for pid in pids.split_whitespace() {
        until_ended(pid).await;
    }
}

async fn a_program_that_is_missing_or_only_exits_is_no_success(agent: Agent) {
    let (trial, _server) = agent.given([]).await;
    let missing = trial.clone().set("work/agent/command", json!([])).with_env("PATH", "/nowhere");
    missing.run().await.failed(FailureClass::Logic, agent.pick("\"claude\" is not here", "\"codex\" is not here"));
    let idle = trial.set("work/agent/command", json!(["sh", "-c", "echo hello; echo idle >&2"]));
    let outcome = idle.run().await.failed(FailureClass::Logic, "exited with code 0 before it finished its work: idle");
    assert_eq!(outcome.stdout(), ["hello"]);
}

/// A script stands in for Claude Code, with messages of the types that its SDK declares.
#[tokio::test]
async fn claudes_rarer_messages_are_understood() {
    let saying = async |messages: &[serde_json::Value]| {
        let lines: Vec<_> = messages.iter().map(|message| format!("echo '{message}'")).collect();
        let (trial, _server) = Agent::Claude.given([]).await;
        trial.set("work/agent/command", json!(["sh", "-c", lines.join("\n")])).run().await
    };
    let ending = |is_error, reason| json!({"type": "result", "is_error": is_error, "terminal_reason": reason, "result": "Done."});
    let user = |content| json!({"type": "user", "message": {"content": content}});
    let summaries = [json!("So far"), json!([{"type": "text", "text": "So far"}])].map(user);
    let outcome = saying(&[&summaries[..], &[ending(false, "completed")]].concat()).await.succeeded();
    assert_eq!([LogKind::Stdout, LogKind::Text].map(|kind| outcome.gateway.lines(kind).len()), [0, 0]);

    let init = json!({"type": "system", "subtype": "init", "mcp_servers": [{"name": "remit", "status": "disabled"}]});
    saying(&[init, ending(false, "completed")]).await.failed(FailureClass::Environment, "the role's tools");
    saying(&[ending(true, "blocking_limit")]).await.failed(FailureClass::Budget, "context");
}
