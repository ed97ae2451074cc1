//! What an editor of one namespace gets of another's, knowing all of its names and digests.

use jiff::Timestamp;
use remit_api::{
    Phase, RunReason, TICKET_HEADER,
    protocol::Proof,
    signing::{Signed, SigningKey},
};
use serde_json::json;

use crate::support::{Project, RUNTIME, User, assert_has, operator};

const REPORT: &str = r#"
    nodes:
      - name: write
        reuse: {maxAge: 1d}
        task:
          command: [SHELL, 'echo "for $HOSTNAME only" | tee "$REMIT_OUTPUT/report"']
          outputs: [{name: report, kind: file}]"#;

/// The gateway's status and body for each route, with a ticket for this run.
fn read<const N: usize>(user: &User, run: &str, routes: [String; N]) -> [(u16, String); N] {
    let request = json!({"apiVersion": "remit.dev/v1alpha1", "kind": "AccessRequest", "metadata": {"name": run}, "spec": {"run": run}});
    let answer = user.kubectl_with("create --dry-run=server -o json -f -", &request.to_string()).json();
    let [ticket, path] = ["ticket", "path"].map(|field| answer["spec"]["grant"][field].as_str().unwrap());
    let mut proxy = user.start_kubectl(&["proxy", "--address", "127.0.0.1", "--port", "0"], "");
    let line = proxy.next_line().unwrap();
    let address = line.split_whitespace().next_back().unwrap();
    #[expect(deprecated, reason = "ring, the workspace's one provider, has no post-quantum key exchange")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let client = reqwest::Client::builder().no_proxy().tls_danger_accept_invalid_certs(true).build().unwrap();
    routes.map(|route| {
        RUNTIME.block_on(async {
            let request = client.get(format!("http://{address}{path}/{route}")).header(TICKET_HEADER, ticket);
            let response = request.send().await.unwrap();
            (response.status().as_u16(), response.text().await.unwrap())
        })
    })
}

#[test]
#[ignore = "needs the test cluster"]
fn runs_logs_artifacts_plans_and_checkpoints_stay_in_their_namespace() {
    let owner = Project::new();
    let other = owner.neighbour("other");
    let eve = other.member("eve", "editor", &[]);
    let apply = |kind, name, spec: &str| eve.apply(&other.manifest(kind, name, spec));
    // Filled in once, so that both have the very same definition.
    let report = owner.witness.fill_in(REPORT);
    let theirs = owner.run("report", &report).reaches(Phase::Succeeded);
    let (artifact, receipt) = (&theirs.node("write").artifacts[0], theirs.node("write").receipt.unwrap());
    let again = owner.start("again", "report", &json!({})).reaches(Phase::Succeeded);
    assert_eq!(again.node("write").receipt, Some(receipt), "in its own namespace the checkpoint is used");

    for words in ["get report", "logs report", "artifacts report", "retry report", "cancel report"] {
        let args: Vec<_> = words.split(' ').chain(["--namespace", &owner.namespace]).collect();
        eve.remit(&args).refused(&["eve"]);
    }
    let pinned = json!({"workflowRef": {"name": "report", "revision": theirs.plan}});
    apply("WorkflowRun", "pinned", &pinned.to_string()).ok();
    other.find("pinned").until("a missing revision", |status| status.reason == Some(RunReason::MissingReference));
    eve.kubectl("delete wfr pinned").ok();
    apply("Workflow", "report", &report).ok();
    for earlier in ["report".to_owned(), format!("../../{}/workflowruns/report", owner.namespace)] {
        let retry = json!({"workflowRef": {"name": "report"}, "retryOf": {"run": earlier}});
        apply("WorkflowRun", "retry", &retry.to_string()).refused(&["spec.retryOf.run"]);
    }

    apply("WorkflowRun", "report", "{workflowRef: {name: report}}").ok();
    let own = other.find("report").reaches(Phase::Succeeded);
    assert!(!own.node("write").checkpoint.as_ref().unwrap().reused);
    let routes = [
        format!("artifacts/{}", own.node("write").artifacts[0].digest),
        format!("artifacts/{}", artifact.digest),
        format!("receipts/{receipt}"),
        format!("artifacts/{}", theirs.journal.unwrap()),
    ];
    assert_eq!(read(&eve, "report", routes).map(|(status, _)| status), [200, 404, 404, 404]);
    let content = owner.admin.remit(&["artifacts", "report", "write", "report"]).ok();
    assert_has(&owner.admin.remit(&["logs", "report"]).ok(), &[&content]);
    assert!(!eve.remit(&["logs", "report"]).ok().contains(&content));

    // A reference to a file is only data, unless the run has made that file.
    let echo = r#"{command: [sh, -c, 'cp "$REMIT_INPUT" "$REMIT_OUTPUT/got"'], outputs: [{name: got, kind: json}]}"#;
    let nodes = format!("[{{name: echo, with: {{file: input.file}}, task: {echo}}}]");
    let schema = "{properties: {file: {type: object}}}";
    let spec = format!("{{inputSchema: {schema}, nodes: {nodes}, outputs: {{got: nodes.echo.outputs.got}}}}");
    apply("Workflow", "echo", &spec).ok();
    let echoed = other.start("echo", "echo", &json!({"file": artifact})).reaches(Phase::Succeeded).outputs();
    assert_eq!(echoed["got"]["file"], json!(artifact));
}

#[test]
#[ignore = "needs the test cluster"]
fn secrets_and_runners_are_of_the_runs_own_namespace() {
    let owner = Project::new();
    let other = owner.neighbour("other");
    owner.secret("keys", "api", "theirs");
    owner.admin.apply(&owner.manifest("RunnerBinding", "warm", "{pool: {maxPods: 1}}")).ok();
    other.admin.kubectl(&format!("annotate namespace {} remit.dev/secrets=*", other.namespace)).ok();

    let placed = "{placement: {runner: {name: warm}}, nodes: [{name: work, task: {command: [ls]}}]}";
    let waiting = other.run("placed", placed);
    owner.run("placed", placed).reaches(Phase::Succeeded);
    waiting.waits_for("the namespace has no RunnerBinding");
    let env = "[{name: KEY, valueFrom: {secretKeyRef: {name: keys, key: api}}}]";
    let spec = format!("{{nodes: [{{name: work, task: {{command: [ls], env: {env}}}}}]}}");
    other.run("reads", &spec).waits_for(r#"secret "keys" not found"#);
}

#[test]
#[ignore = "needs the test cluster"]
fn the_gateway_tells_a_stranger_nothing_of_a_run() {
    let owner = Project::new();
    let gate = owner.run("gate", "{nodes: [{name: gate, approval: {approvers: {groups: [leads]}}}]}");
    let before = gate.reaches(Phase::AwaitingApproval);
    let answer = |namespace: &str, name: &str| {
        let attempt = json!({"run": {"namespace": namespace, "name": name, "uid": "1"}, "node": "gate", "number": 1});
        let proof = Proof { attempt: serde_json::from_value(attempt).unwrap(), expires: Timestamp::now() };
        let token = Signed::new(&proof, &SigningKey::generate().unwrap()).to_token();
        operator::post("/v1/heartbeat", &token, &json!({}))
    };
    let of_no_run = answer(&owner.namespace, "absent");
    assert_has(&of_no_run, &["410"]);
    assert_eq!(answer(&owner.namespace, "gate"), of_no_run);
    assert_eq!(answer(&format!("{}/workflowruns/gate?", owner.namespace), "absent"), of_no_run);
    assert_eq!(gate.status(), before);
}
