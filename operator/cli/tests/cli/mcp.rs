//! `remit mcp`, on the wire and from the real Claude Code.

use remit_api::Phase;
use remit_tests::{agents, mcp_client::Client, model::Reply};
use serde_json::{Value, json};

use crate::{
    agents::Model,
    sandbox::{Running, Sandbox, resource},
};

const GATED: &str = "
inputSchema: {required: [version]}
nodes:
  - {name: build, task: {command: [sh, -c, 'tally build; echo compiled']}}
  - {name: gate, approval: {}}
  - {name: ship, task: {command: [tally, ship]}}";
const TEST: &str = "
workflow: flow
cases: [{name: waits, input: {version: 1}, results: {build: {}}, expect: {phase: AwaitingApproval}}]";

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[test]
fn claude_code_lists_lints_tests_submits_and_inspects_and_cannot_approve() {
    let calls = [
        ("list_workflows", json!({"workflow": "flow"}), r#"{"required":["version"]}"#),
        ("lint", json!({"yaml": resource("Workflow", "bad", "nodes: [{name: a}]")}), "spec.nodes[0]"),
        ("test", json!({"paths": ["flow.yaml"], "yaml": resource("WorkflowTest", "flow", TEST)}), "1 passed, 0 failed"),
        ("submit", json!({"workflow": "flow", "name": "it", "input": {"version": 1}}), "Run it started"),
        ("get_run", json!({"run": "it", "wait": 50}), "Run it AwaitingApproval"),
        ("logs", json!({"run": "it"}), "build | compiled"),
        ("approve", json!({"run": "it"}), "No such tool"),
    ];
    let replies = calls.iter().map(|(tool, arguments, _)| Reply::mcp("remit", *tool, arguments.clone()));
    let model = Model::saying(replies.chain([Reply::text("It waits for you.")]));
    let sandbox = Sandbox::with_workflow(GATED);
    let server = json!({"command": env!("CARGO_BIN_EXE_remit"), "args": ["mcp", "--local", "flow.yaml"]});
    let mut claude = sandbox.program(agents::claude());
    claude.arg(format!("--mcp-config={}", json!({"mcpServers": {"remit": server}})));
    claude.args(["--strict-mcp-config", "--tools=", "--allowedTools=mcp__remit", "--permission-mode=dontAsk"]);
    claude.args(["--model=claude-haiku-4-5", "--print", "Ship version 1."]);
    claude.env("ANTHROPIC_BASE_URL", format!("http://{}", model.server.address())).env("ANTHROPIC_API_KEY", "test");
    claude.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").env("DISABLE_AUTOUPDATER", "1");
    Running::spawn(&mut claude).finish().exits(0).says("It waits for you.");

    let results = model.server.tool_results();
    assert_eq!(results.len(), calls.len(), "{results:#?}");
    for (result, (.., expected)) in results.iter().zip(calls) {
        assert_has(result, expected);
    }
    assert_eq!((sandbox.executions("build"), sandbox.executions("ship")), (1, 0));
}

#[test]
fn only_submit_acts_and_no_argument_leads_round_a_gate_which_a_person_then_opens() {
    let sandbox = Sandbox::with_workflow(GATED);
    let mut client = Client::start(sandbox.command("mcp --local flow.yaml"));
    let listed = client.ask("tools/list", &json!({}));
    let names = |reads: bool| {
        let tools = listed["result"]["tools"].as_array().unwrap().iter();
        let tools = tools.filter(|tool| tool["annotations"]["readOnlyHint"] == reads);
        tools.map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names(true), "catalog list_workflows lint test list_runs get_run explain logs artifacts");
    assert_eq!(names(false), "submit");

    client.call("submit", &json!({"workflow": "flow", "name": "it", "input": {"version": 1}})).unwrap();
    assert_has(&client.call("get_run", &json!({"run": "it", "wait": 50})).unwrap(), "AwaitingApproval");
    let outside = Sandbox::with_workflow(GATED);
    std::os::unix::fs::symlink(outside.path("flow.yaml"), sandbox.path("link.yaml")).unwrap();
    let refused: [(&str, Value, &str); 10] = [
        ("approve", json!({"run": "it"}), "there is no tool"),
        ("submit", json!({"workflow": "flow", "skip": ["gate"]}), "unknown field `skip`"),
        ("submit", json!({"workflow": "flow", "yaml": ""}), "unknown field `yaml`"),
        ("submit", json!({"workflow": "flow"}), "version"),
        ("submit", json!({"workflow": "other"}), "there is no workflow other"),
        ("submit", json!({"workflow": "flow", "name": "it", "input": {"version": 1}}), "already a run"),
        ("artifacts", json!({"run": "--to=saved"}), "is not a name"),
        ("get_run", json!({"run": "it", "wait": 51}), "at most 50"),
        ("lint", json!({"paths": ["link.yaml"]}), "inside the working directory"),
        ("test", json!({"paths": ["--junit=out.xml"]}), "inside the working directory"),
    ];
    for (tool, arguments, cause) in refused {
        assert_has(&client.call(tool, &arguments).unwrap_err(), cause);
    }
    let decision = resource("Decision", "mine", "{run: it, node: gate, action: Approve}");
    client.call("lint", &json!({"paths": ["flow.yaml"], "yaml": decision})).unwrap();
    assert_has(&client.call("explain", &json!({"run": "it", "node": "gate"})).unwrap(), "approval");
    assert_eq!((sandbox.status("it").0.phase, sandbox.executions("ship")), (Phase::AwaitingApproval, 0));

    sandbox.remit("approve it --local").exits(0);
    assert_has(&client.call("get_run", &json!({"run": "it", "wait": 50})).unwrap(), "Run it Succeeded");
    assert_has(&client.call("list_runs", &json!({})).unwrap(), "3/3");
    assert!(client.leave().success());
}

#[test]
fn long_results_come_in_pages_that_lose_nothing() {
    let script = r#"seq 20000; yes € | head -n 20000 | tr -d "\n" > "$REMIT_OUTPUT/text""#;
    let task = json!({"command": ["sh", "-c", script], "outputs": [{"name": "text", "kind": "text"}]});
    let sandbox = Sandbox::with_workflow(&format!("nodes: [{{name: talk, task: {task}}}]"));
    sandbox.remit("run flow.yaml --name it").exits(0);
    let mut client = Client::start(sandbox.command("mcp --local"));
    let log = client.call("logs", &json!({"run": "it", "node": "talk"})).unwrap();
    assert!(log.len() < 25 << 10 && log.contains("\n20000\n"), "{log}");

    let (mut whole, mut offset) = (String::new(), 3);
    while offset < 60_000 {
        let page = client.call("artifacts", &json!({"run": "it", "node": "talk", "output": "text", "offset": offset}));
        let (text, rest) = page.as_ref().unwrap().split_once("\n[These are bytes ").unwrap();
        whole += text;
        // Only the first page is read from the store.
        std::fs::remove_dir_all(sandbox.path("state/store")).ok();
        offset = rest.split(' ').nth(2).unwrap().parse().unwrap();
    }
    assert_eq!(whole, "€".repeat(19_999));
}

#[test]
fn with_no_cluster_configured_it_still_lints_and_says_what_is_missing() {
    let sandbox = Sandbox::with_workflow(GATED);
    let mut client = Client::start(sandbox.command("mcp"));
    assert_has(&client.call("lint", &json!({"paths": ["."]})).unwrap(), "Valid: 1 workflow");
    assert_has(&client.call("catalog", &json!({})).unwrap(), "daily-audit");
    assert_has(&client.call("list_workflows", &json!({})).unwrap_err(), "no cluster is configured");
}
