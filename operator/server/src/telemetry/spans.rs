//! The span of each thing that has ended, under OpenTelemetry's conventions for generative AI.
//!
//! Spans hold names, classes and numbers: no input, output, prompt, answer or failure's message.

use kube::ResourceExt as _;
use opentelemetry::{
    InstrumentationScope, KeyValue, Value,
    trace::{SpanContext, SpanId, SpanKind, Status, TraceFlags, TraceState},
};
use opentelemetry_sdk::trace::{SpanData, SpanEvents, SpanLinks};
use remit_api::{NodePath, Phase, Provider, protocol::ModelCall};
use remit_engine::{AttemptEnd, AttemptResult, Fact, NodeEnd, Period};

use super::{dollars, ids::Trace, life_of, seconds};

const OPERATION: &str = "gen_ai.operation.name";
/// The conventions' word for an error of no known class.
const OTHER_ERROR: &str = "_OTHER";

struct Span(SpanData);

pub fn of_run(trace: &Trace) -> Option<SpanData> {
    let (spec, status, life) = (&trace.run.spec, trace.run.status.as_ref()?, life_of(trace.run)?);
    let parent = trace.caller.as_ref().map_or(SpanId::INVALID, SpanContext::span_id);
    let named = |name| Span::new(trace, name, trace.root(), parent, life);
    let mut span = match (&spec.workflow_ref, &spec.role_ref) {
        (Some(workflow), _) => named(format!("invoke_workflow {}", workflow.name))
            .with(OPERATION, "invoke_workflow")
            .with("gen_ai.workflow.name", workflow.name.clone()),
        (None, role) => named(format!("run {}", role.as_ref().map_or("", |role| &role.name))),
    };
    span.0.parent_span_is_remote = trace.caller.is_some();
    let error = (status.phase == Phase::Failed).then(|| status.reason.map_or(OTHER_ERROR.into(), |it| it.to_string()));
    let span = span
        .with("remit.phase", status.phase.to_string())
        .maybe("remit.tokens", status.usage.as_ref().map(|usage| integer(usage.tokens)))
        .maybe("remit.cost_usd", status.usage.as_ref().map(|usage| dollars(usage.cost_usd)));
    Some(span.failed(error))
}

pub fn of_fact(trace: &Trace, fact: &Fact) -> Vec<SpanData> {
    match fact {
        Fact::Claim { .. } => Vec::new(),
        Fact::Attempt(end) => attempt(trace, end),
        Fact::Wait { node, reason, period } => {
            let id = trace.span(&(&node.path, reason, period.from));
            let span = Span::new(trace, format!("wait {reason}"), id, trace.node(node), *period);
            vec![span.with("remit.node.path", node.path.to_string()).0]
        }
        Fact::Node(end) => vec![node(trace, end)],
    }
}

fn node(trace: &Trace, NodeEnd { node, parent, kind, ended_at, phase, failure }: &NodeEnd) -> SpanData {
    let parent = parent.as_ref().map_or_else(|| trace.root(), |parent| trace.node(parent));
    let period = Period { from: node.started_at, to: *ended_at };
    Span::new(trace, format!("node {}", declared_name(&node.path)), trace.node(node), parent, period)
        .with("remit.node.path", node.path.to_string())
        .with("remit.node.kind", *kind)
        .with("remit.phase", phase.to_string())
        .failed((*phase == Phase::Failed).then(|| failure.map_or(OTHER_ERROR.into(), |class| class.to_string())))
}

/// The attempt's span, and those of its calls.
fn attempt(trace: &Trace, end: &AttemptEnd) -> Vec<SpanData> {
    let AttemptEnd { node, number, posting, claim, .. } = end;
    let (id, period) = (trace.span(&(&node.path, number)), Period { from: posting.at, to: end.ended_at });
    let named = |name| Span::new(trace, name, id, trace.node(node), period);
    let span = match (&posting.role, &posting.model) {
        (None, None) => named(format!("attempt {}", declared_name(&node.path))),
        (role, model) => named(role.as_ref().map_or("invoke_agent".into(), |role| format!("invoke_agent {role}")))
            .with(OPERATION, "invoke_agent")
            .maybe("gen_ai.agent.name", role.clone())
            .maybe("gen_ai.request.model", model.as_ref().map(|(_, model)| model.clone())),
    };
    let span = span
        .with("remit.node.path", node.path.to_string())
        .with("remit.attempt.number", i64::from(*number))
        .with("remit.attempt.result", <&'static str>::from(end.result))
        .maybe("remit.attempt.worker", posting.worker.map(|worker| worker.to_string()))
        .maybe("remit.attempt.executor", claim.as_ref().map(|(name, _)| name.clone()))
        .maybe("remit.attempt.queue_seconds", claim.as_ref().map(|&(_, to)| seconds(Period { to, ..period })))
        .with("remit.tokens", integer(end.charged.tokens))
        .with("remit.cost_usd", dollars(end.charged.cost_usd))
        .failed(if let AttemptResult::Failed(class) = end.result { Some(class.to_string()) } else { None });

    let calls = posting.model.iter().flat_map(|model| {
        let calls = end.calls.iter().enumerate();
        calls.map(move |(index, it)| call(trace, trace.span(&(&node.path, number, index)), id, model, it))
    });
    [span].into_iter().chain(calls).collect()
}

fn call(
    trace: &Trace,
    id: SpanId,
    parent: SpanId,
    (provider, model): &(Provider, String),
    call: &ModelCall,
) -> SpanData {
    let (operation, provider) = match provider {
        Provider::Anthropic => ("chat", "anthropic"),
        Provider::OpenAi => ("chat", "openai"),
        Provider::Gemini => ("generate_content", "gcp.gemini"),
    };
    let period = Period { from: call.started_at, to: call.finished_at };
    let mut span = Span::new(trace, format!("{operation} {model}"), id, parent, period);
    span.0.span_kind = SpanKind::Client;
    span.with(OPERATION, operation)
        .with("gen_ai.provider.name", provider)
        .with("gen_ai.request.model", model.clone())
        .with("gen_ai.request.max_tokens", integer(call.max_tokens))
        .maybe("gen_ai.request.stream", call.streamed.then_some(true))
        .maybe("gen_ai.usage.input_tokens", call.tokens.map(|it| integer(it.input)))
        .maybe("gen_ai.usage.cache_read.input_tokens", call.tokens.map(|it| integer(it.cached_input)))
        .maybe("gen_ai.usage.cache_write.input_tokens", call.tokens.map(|it| integer(it.cache_write)))
        .maybe("gen_ai.usage.output_tokens", call.tokens.map(|it| integer(it.output)))
        .failed(call.failure.map(|class| call.refused_with.map_or(class.to_string(), |status| status.to_string())))
}

impl Span {
    fn new(trace: &Trace, name: String, id: SpanId, parent: SpanId, Period { from, to }: Period) -> Self {
        let span = SpanData {
            span_context: SpanContext::new(trace.id, id, TraceFlags::SAMPLED, false, TraceState::NONE),
            parent_span_id: parent,
            parent_span_is_remote: false,
            span_kind: SpanKind::Internal,
            name: name.into(),
            start_time: from.into(),
            end_time: to.max(from).into(),
            attributes: Vec::new(),
            dropped_attributes_count: 0,
            events: SpanEvents::default(),
            links: SpanLinks::default(),
            status: Status::Unset,
            instrumentation_scope: InstrumentationScope::builder("remit").build(),
        };
        Self(span).maybe("remit.run.namespace", trace.run.namespace()).with("remit.run.name", trace.run.name_any())
    }

    fn with(self, key: &'static str, value: impl Into<Value>) -> Self {
        self.maybe(key, Some(value))
    }

    fn maybe(mut self, key: &'static str, value: Option<impl Into<Value>>) -> Self {
        self.0.attributes.extend(value.map(|value| KeyValue::new(key, value)));
        self
    }

    fn failed(mut self, error: Option<String>) -> SpanData {
        if error.is_some() {
            self.0.status = Status::error("");
        }
        self.maybe("error.type", error).0
    }
}

/// A path without its iterations, since a span's name should have few values: `each.review:repair`.
fn declared_name(path: &NodePath) -> String {
    path.as_str().split(['[', ']']).step_by(2).collect()
}

fn integer(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
