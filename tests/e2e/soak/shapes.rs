//! The soak's workflows, and how each must end.

use remit_api::{Envelope, Phase, RunReason, Usd};
use serde_json::{Value, json};

use crate::support::Project;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Chain,
    Loop,
    Retry,
    Nested,
    Gated,
    Model,
    Cancelled,
    FewSteps,
    FewDollars,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Pod,
    Pool,
    Machine,
}

/// Of each call of the model.
pub const BUDGET: Usd = Usd::from_micros(50_000);

/// The runner's image has no curl.
const VISIT_FROM_POD: &str = r#"
    input=$(<"$REMIT_INPUT")
    exec 3<>/dev/tcp/SOCKET
    printf 'POST /?attempt=%s&executor=%s HTTP/1.0\r\nIdempotency-Key: %s\r\nContent-Length: %s\r\n\r\n%s' \
      "$REMIT_ATTEMPT" "$HOSTNAME" "$REMIT_IDEMPOTENCY_KEY" "${#input}" "$input" >&3
    answer=$(cat <&3)
    [[ $answer == HTTP/1.?\ 200* ]] || exit 75
    printf %s "${answer##*$'\n'}" >"$REMIT_OUTPUT/token""#;
const VISIT_FROM_MACHINE: &str = r#"
    curl -fsS -H "Idempotency-Key: $REMIT_IDEMPOTENCY_KEY" -d "@$REMIT_INPUT" -o "$REMIT_OUTPUT/token" \
      "http://LEDGER/?attempt=$REMIT_ATTEMPT&executor=$(cat "$REMIT_FOLDER_DESK/name")" || exit 75"#;

/// The subworkflow of [`Shape::Nested`].
const INNER: &str = r#"
    - {name: a, task: VISIT, with: {run: run.name, node: input.path + ".a"}}
    - {name: b, task: VISIT, with: {run: run.name, node: input.path + ".b"}}"#;

impl Shape {
    /// Each as often as it should come.
    pub const DECK: [Self; 14] = {
        use Shape::*;
        [Chain, Chain, Loop, Loop, Retry, Retry, Nested, Nested, Gated, Gated, Model, Cancelled, FewSteps, FewDollars]
    };

    pub fn workflow(self, place: Place) -> String {
        format!("{self:?}-{place:?}").to_lowercase()
    }

    pub fn envelope(self) -> Envelope {
        let default = Envelope::default();
        match self {
            Self::Loop => Envelope { max_sessions: Some(2), ..default },
            Self::FewSteps => Envelope { max_node_executions: Some(3), ..default },
            Self::FewDollars => Envelope { max_cost_usd: Some(Usd::from_micros(120_000)), ..default },
            _ => default,
        }
    }

    /// Whatever strikes, since each dead letter is retried.
    pub fn ending(self) -> (Phase, Option<RunReason>) {
        match self {
            Self::Cancelled => (Phase::Cancelled, Some(RunReason::Cancelled)),
            Self::FewSteps | Self::FewDollars => (Phase::Failed, Some(RunReason::EnvelopeExceeded)),
            _ => (Phase::Succeeded, None),
        }
    }

    /// A worker tells the ledger its `run` and `node`. One that is `flaky` is refused the first time.
    fn nodes(self) -> &'static str {
        match self {
            Self::Chain => {
                r#"
    - {name: a, task: VISIT, with: {run: run.name, node: '"a"'}}
    - {name: b, task: VISIT, with: {run: run.name, node: '"b"', after: nodes.a.outputs.token}}"#
            }
            Self::Loop | Self::FewSteps => {
                r#"
    - {name: each, loop: {countFrom: input.count, parallel: 4}}
    - {name: a, inside: each, task: VISIT, with: {run: run.name, node: '"each[" + string(iteration.index) + "].a"'}}"#
            }
            Self::Retry => {
                r#"
    - {name: a, task: VISIT, with: {run: run.name, node: '"a"', flaky: 'true'}}"#
            }
            Self::Nested => {
                r#"
    - {name: call, subworkflow: {workflow: inner-PLACE}, with: {path: '"call"'}}"#
            }
            Self::Gated => {
                r#"
    - {name: a, task: VISIT, with: {run: run.name, node: '"a"'}}
    - {name: gate, approval: {}}
    - name: post
      with: {run: run.name, node: '"post"', flaky: 'true'}
      effect: {requires: [gate], allowedHosts: ['LEDGER'], http: {url: 'http://LEDGER/'}}"#
            }
            Self::Model => {
                r"
    - {name: think, agent: {role: thinker}, with: {run: run.name}}"
            }
            Self::FewDollars => {
                r"
    - {name: each, loop: {countFrom: input.count, parallel: 4}}
    - {name: think, inside: each, agent: {role: thinker}, with: {run: run.name}}"
            }
            // It is cancelled once `a` has succeeded.
            Self::Cancelled => {
                r#"
    - {name: a, task: VISIT, with: {run: run.name, node: '"a"'}}
    - {name: b, task: VISIT, with: {run: run.name, node: '"b"'}}
    - {name: pause, delay: {duration: 1h}}"#
            }
        }
    }
}

impl Place {
    pub const ALL: [Self; 3] = [Self::Pod, Self::Pool, Self::Machine];

    fn placement(self) -> Value {
        match self {
            Self::Pod => json!({}),
            Self::Pool => json!({"runner": {"name": "warm"}}),
            Self::Machine => json!({"runner": {"matchLabels": {"place": "desk"}, "folders": ["desk"]}}),
        }
    }

    /// A task that calls the ledger exactly once, and hands in the token that it gets.
    fn visit(self, ledger: &str) -> Value {
        let command = match self {
            Self::Machine => json!(["sh", "-ec", VISIT_FROM_MACHINE.replace("LEDGER", ledger)]),
            _ => json!(["bash", "-ec", VISIT_FROM_POD.replace("SOCKET", &ledger.replace(':', "/"))]),
        };
        let (exit, output) = (json!({"code": 75, "class": "Environment"}), json!({"name": "token", "kind": "text"}));
        json!({"command": command, "exitCodes": [exit], "outputs": [output]})
    }
}

/// Applies each shape for each place. The test cluster allows one `gemini` session, which all model runs share.
pub fn define(project: &Project, ledger: &str, endpoint: &str) {
    let worker = json!({"type": "model", "provider": "gemini", "model": "scripted", "endpoint": endpoint});
    let (outputs, budget) =
        (json!([{"name": "thought", "kind": "text"}]), json!({"maxCostUsd": BUDGET, "maxTurns": 1}));
    let role = json!({"mission": "Think.", "outputs": outputs, "budget": budget, "worker": worker});
    project.role("thinker", &role.to_string());

    let mut shapes = Shape::DECK.to_vec();
    shapes.dedup();
    for place in Place::ALL {
        let suffix = format!("{place:?}").to_lowercase();
        let manifest = |name: &str, nodes: &str| {
            let nodes = nodes.replace("PLACE", &suffix).replace("LEDGER", ledger);
            let nodes = nodes.replace("VISIT", &place.visit(ledger).to_string());
            project.manifest("Workflow", name, &format!("\n  placement: {}\n  nodes:{nodes}", place.placement()))
        };
        let workflows = shapes.iter().map(|shape| manifest(&shape.workflow(place), shape.nodes()));
        let manifests: Vec<_> = [manifest(&format!("inner-{suffix}"), INNER)].into_iter().chain(workflows).collect();
        project.admin.kubectl_with("create -f -", &manifests.join("---\n")).ok();
    }
}
