//! What a run leaves in metrics, in a trace and in the log.

use std::{collections::BTreeSet, fs};

use remit_api::Phase;
use remit_tests::model::{CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Reply, TOKENS};
use serde_json::{Value, json};

use super::{
    chart,
    collector::{Collector, attribute, tree},
};
use crate::support::{Project, ROOT, Run, eventually, model, operator};

const TRACE: &str = "1234567890abcdef1234567890abcdef";
const CALLER: &str = "00000000000000a1";
/// It is in the input, the prompt, the answers, an error and both keys, and must be nowhere else.
const PRIVATE: &str = "marmalade";
const WORKFLOW: &str = "
    inputSchema: {type: object, properties: {topic: {type: string}}, required: [topic]}
    nodes:
      - {name: each, loop: {count: 2}}
      - {name: think, inside: each, agent: {role: thinker}, with: {topic: input.topic}}
      - {name: gate, approval: {}}
      - {name: recap, agent: {role: thinker}}";
const TREE: &str = "\
invoke_workflow ponder
  node each
    node each.think
      invoke_agent thinker (Environment)
        chat scripted (500)
      invoke_agent thinker
        chat scripted
    node each.think
      invoke_agent thinker
        chat scripted
  node gate
    wait Approval
  node recap
    invoke_agent thinker
      chat scripted";

/// One test, since each change of the release takes a restart.
#[test]
#[ignore = "needs the test cluster"]
fn a_run_that_outlives_its_operator_is_counted_once_and_has_one_trace() {
    let (project, collector) = (Project::alone(), Collector::start());
    let secret = format!("-n remit-system create secret generic {}", project.namespace);
    project.admin.kubectl(&format!("{secret} --from-literal headers=authorization=Bearer%20{PRIVATE}")).ok();
    let traces = format!("traces.endpoint={},traces.secretName={}", collector.endpoint, project.namespace);
    let release = operator::release(&project, &format!("--set {traces},operator.logFormat=json"));
    let answer = Reply::json(&json!({"thought": PRIVATE})).forever();
    let (_model, endpoint) = model([Reply::Error(500, PRIVATE.into()), answer]);
    let run = ponder(&project, &endpoint);
    let used = || {
        let tokens = r#"remit_tokens_total{basis="Metered",provider="anthropic"}"#;
        let failed = r#"remit_attempt_failures_total{class="Environment"}"#;
        [tokens, r#"remit_attempt_queue_seconds_count{executor="pod"}"#, failed].map(metric)
    };

    run.reaches(Phase::AwaitingApproval);
    eventually("two answers and three attempts to be counted", || {
        used() == [2 * TOKENS, 3, 1].map(|it| it.to_string())
    });
    let failed = logged(&project, "an attempt has failed");
    assert_eq!([&failed["node"], &failed["class"], &failed["trace_id"]], ["each[0].think", "Environment", TRACE]);

    drop(operator::stop(&project));
    project.member("ann", "approver", &[]).create(&run.decision("gate", "Approve")).ok();
    let status = run.reaches(Phase::Succeeded);
    collector.until(TRACE, "node recap");
    let spans = collector.until(TRACE, "invoke_workflow ponder");
    assert_eq!(tree(&spans, CALLER).join("\n"), TREE);
    assert_eq!(spans.len(), TREE.lines().count());
    assert!(!format!("{spans:?}").contains(PRIVATE));
    assert_eq!(collector.authorization(), Some(format!("Bearer {PRIVATE}")));
    let call = spans.iter().rfind(|span| span.name == "chat scripted").unwrap();
    assert_eq!(attribute(call, "gen_ai.provider.name").unwrap(), "anthropic");
    let usage = ["input", "cache_read.input", "output"].map(|it| attribute(call, &format!("gen_ai.usage.{it}_tokens")));
    assert_eq!(usage, [INPUT_TOKENS + CACHED_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS].map(|it| Some(it.to_string())));

    // The second operator has replayed the whole journal, and has counted only its own part.
    assert_eq!(used(), [TOKENS, 1, 0].map(|it| it.to_string()));
    assert_eq!(metric(r#"remit_wait_seconds_count{reason="Approval"}"#), "1");
    let dollars = metric(r#"remit_cost_usd_total{basis="Metered",provider="anthropic"}"#);
    assert_eq!(dollars, status.node("recap").cost_usd.unwrap().to_string());
    let ended = logged(&project, "a run has ended");
    assert_eq!([&ended["run"], &ended["phase"], &ended["trace_id"]], ["ponder", "Succeeded", TRACE]);

    project.run("brief", "{nodes: [{name: pause, delay: {duration: 1ms}}]}").reaches(Phase::Succeeded);
    let uid = project.admin.get("wfr/brief")["metadata"]["uid"].as_str().unwrap().replace('-', "");
    collector.until(&uid, "invoke_workflow brief");

    collector.fall_silent();
    project.start("unheard", "brief", &json!({})).reaches(Phase::Succeeded);
    eventually("the loss to be counted", || metric(r#"remit_spans_total{result="failed"}"#) != "0");
    assert!(!operator::log().contains(PRIVATE));
    assert_all_that_is_named_is_exported(&project);
    drop(release);
    project.admin.kubectl(&format!("-n remit-system delete secret {}", project.namespace)).ok();
}

fn ponder<'p>(project: &'p Project, endpoint: &str) -> Run<'p> {
    project.secret("key", "ANTHROPIC_API_KEY", &format!("key-of-{PRIVATE}"));
    let worker = format!("type: model, provider: anthropic, model: scripted, endpoint: '{endpoint}'");
    let outputs = "outputs: [{name: thought, kind: text}]";
    project.role(
        "thinker",
        &format!("{{mission: Think of {PRIVATE}., {outputs}, worker: {{{worker}, apiKeyRef: {{name: key}}}}}}"),
    );
    project.workflow("ponder", WORKFLOW);
    let run = json!({
        "apiVersion": "remit.dev/v1alpha1",
        "kind": "WorkflowRun",
        "metadata": {"name": "ponder", "annotations": {"remit.dev/traceparent": format!("00-{TRACE}-{CALLER}-01")}},
        "spec": {"workflowRef": {"name": "ponder"}, "input": {"topic": PRIVATE}},
    });
    project.admin.create(&run).ok();
    project.find("ponder")
}

fn metric(series: &str) -> String {
    operator::metric(series).to_string()
}

/// The project's first line with this message. All lines must be JSON, and free of what is private.
fn logged(project: &Project, message: &str) -> Value {
    let mut found = None;
    eventually(message, || {
        let log = operator::log();
        assert!(!log.contains(PRIVATE), "{log}");
        let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        found = lines.into_iter().find(|line| line["message"] == message && line["namespace"] == project.namespace);
        found.is_some()
    });
    found.unwrap()
}

fn assert_all_that_is_named_is_exported(project: &Project) {
    fn names(text: &str) -> BTreeSet<&str> {
        text.split(|c: char| !c.is_ascii_lowercase() && c != '_').filter(|word| word.starts_with("remit_")).collect()
    }
    let page =
        project.admin.kubectl("get --raw /api/v1/namespaces/remit-system/services/remit:metrics/proxy/metrics").ok();
    let queries = chart::queries(project).join("\n");
    assert_eq!(&names(&queries) - &names(&page), BTreeSet::new(), "queries name these, which are not exported");

    let manual = fs::read_to_string(format!("{ROOT}/docs/operations.md")).unwrap();
    let families = page.lines().filter(|line| line.starts_with("# TYPE")).collect::<Vec<_>>().join("\n");
    assert_eq!(&names(&families) - &names(&manual), BTreeSet::new(), "the manual lacks these");
}
