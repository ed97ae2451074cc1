//! The metrics of runs, nodes and attempts.

use prometheus::{CounterVec, Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, Opts, Result};
use remit_api::{CostBasis, FailureClass, Phase, Provider, protocol::machine::MACHINE_PREFIX};
use remit_driver::News;
use remit_engine::{AttemptEnd, AttemptResult, Fact, NodeEnd, Period};
use strum::{VariantArray as _, VariantNames as _};

use super::{dollars, life_of, seconds};
use crate::metrics::{BRIEF, Registry};

/// Buckets for work, from 50 ms to four hours.
const WORK: &[f64] = &[0.05, 0.25, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0, 14_400.0];
/// Buckets for what may wait on people, from a second to a week.
const LONG: &[f64] = &[1.0, 10.0, 60.0, 300.0, 900.0, 3600.0, 14_400.0, 28_800.0, 86_400.0, 259_200.0, 604_800.0];
/// In the place of a provider, for a command that says what it has spent.
const NO_PROVIDER: &str = "none";

pub struct Counts {
    runs_ended: IntCounterVec,
    run_seconds: HistogramVec,
    runs_stuck: IntGauge,
    step_seconds: Histogram,
    step_failures: IntCounter,
    node_seconds: HistogramVec,
    node_failures: IntCounterVec,
    wait_seconds: HistogramVec,
    queue_seconds: HistogramVec,
    attempt_seconds: HistogramVec,
    attempts_ended: IntCounterVec,
    attempt_failures: IntCounterVec,
    tokens: CounterVec,
    cost: CounterVec,
    call_seconds: HistogramVec,
    call_failures: IntCounterVec,
    pub spans: IntCounterVec,
}

impl Counts {
    pub fn new(it: &Registry) -> Result<Self> {
        let sums = |name: &str, help: &str| it.add(CounterVec::new(Opts::new(name, help), &["provider", "basis"])?);
        let counts = Self {
            runs_ended: it.counters("runs_ended_total", "Runs that have ended.", &["phase"])?,
            run_seconds: it.histograms("run_seconds", "From a run's start to its end.", &["phase"], LONG)?,
            runs_stuck: it.gauge("runs_stuck", "Runs whose latest step could not be committed.")?,
            step_seconds: it.histogram("step_seconds", "Working out and committing one step.", BRIEF)?,
            step_failures: it.add(IntCounter::new("step_failures_total", "Steps that could not be committed.")?)?,
            node_seconds: it.histograms("node_seconds", "From a node's start to its end.", &["kind"], WORK)?,
            node_failures: it.counters("node_failures_total", "Nodes that failed past recovery.", &["class"])?,
            wait_seconds: it.histograms("wait_seconds", "Waits that a Decision can end.", &["reason"], LONG)?,
            queue_seconds: it.histograms(
                "attempt_queue_seconds",
                "From an attempt's start to its claim.",
                &["executor"],
                WORK,
            )?,
            attempt_seconds: it.histograms(
                "attempt_seconds",
                "From a claim to the attempt's end.",
                &["worker"],
                WORK,
            )?,
            attempts_ended: it.counters("attempts_ended_total", "Attempts that have ended.", &["result"])?,
            attempt_failures: it.counters("attempt_failures_total", "Attempts that have failed.", &["class"])?,
            tokens: sums("tokens_total", "Tokens charged to runs.")?,
            cost: sums("cost_usd_total", "Dollars charged to runs.")?,
            call_seconds: it.histograms("model_call_seconds", "Requests to models.", &["provider"], WORK)?,
            call_failures: it.counters("model_call_failures_total", "Model calls with no answer.", &["provider"])?,
            spans: it.results("spans_total", "Spans of traces, by their fate.", &["exported", "failed", "dropped"])?,
        };
        counts.begin_at_zero();
        Ok(counts)
    }

    /// Prometheus sees no increase in a counter that first appears at 1.
    fn begin_at_zero(&self) {
        fn begin(counters: &IntCounterVec, labels: &[impl ToString]) {
            for label in labels {
                counters.with_label_values(&[label.to_string()]);
            }
        }
        begin(&self.runs_ended, &[Phase::Succeeded, Phase::Failed, Phase::Cancelled]);
        begin(&self.node_failures, FailureClass::VARIANTS);
        begin(&self.attempts_ended, AttemptResult::VARIANTS);
        begin(&self.attempt_failures, FailureClass::VARIANTS);
        begin(&self.call_failures, Provider::VARIANTS);
        for provider in Provider::VARIANTS.iter().map(ToString::to_string).chain([NO_PROVIDER.to_owned()]) {
            for basis in CostBasis::VARIANTS {
                for sums in [&self.tokens, &self.cost] {
                    sums.with_label_values(&[provider.clone(), basis.to_string()]);
                }
            }
        }
    }

    pub fn note(&self, news: News) {
        match news {
            News::Step { took, facts, .. } => {
                self.step_seconds.observe(took.as_secs_f64());
                for fact in facts {
                    self.fact(fact);
                }
            }
            News::Ended(run) => {
                let Some((status, life)) = run.status.as_ref().zip(life_of(run)) else { return };
                count(&self.runs_ended, &status.phase);
                time(&self.run_seconds, &status.phase, life);
            }
            News::Fault { is_first } => {
                self.step_failures.inc();
                self.runs_stuck.add(is_first.into());
            }
            News::Mended => self.runs_stuck.dec(),
        }
    }

    fn fact(&self, fact: &Fact) {
        match fact {
            Fact::Claim { executor, queued } => {
                let executor = if executor.starts_with(MACHINE_PREFIX) { "machine" } else { "pod" };
                time(&self.queue_seconds, executor, *queued);
            }
            Fact::Attempt(end) => self.attempt(end),
            Fact::Wait { reason, period, .. } => time(&self.wait_seconds, reason, *period),
            Fact::Node(NodeEnd { node, kind, ended_at, failure, .. }) => {
                time(&self.node_seconds, kind, Period { from: node.started_at, to: *ended_at });
                if let Some(class) = failure {
                    count(&self.node_failures, class);
                }
            }
        }
    }

    #[expect(clippy::cast_precision_loss, reason = "Prometheus keeps every number as a float")]
    fn attempt(&self, end: &AttemptEnd) {
        count(&self.attempts_ended, <&str>::from(end.result));
        if let AttemptResult::Failed(class) = end.result {
            count(&self.attempt_failures, &class);
        }
        if let Some((_, from)) = end.claim {
            let worker = end.posting.worker.map_or("effect".to_owned(), |worker| worker.to_string());
            time(&self.attempt_seconds, &worker, Period { from, to: end.ended_at });
        }
        let provider = end.posting.model.as_ref().map(|(provider, _)| provider.to_string());
        let charged_to = [provider.as_deref().unwrap_or(NO_PROVIDER).to_owned(), end.basis.to_string()];
        self.tokens.with_label_values(&charged_to).inc_by(end.charged.tokens as f64);
        self.cost.with_label_values(&charged_to).inc_by(dollars(end.charged.cost_usd));

        let Some(provider) = &provider else { return };
        for call in &end.calls {
            time(&self.call_seconds, provider, Period { from: call.started_at, to: call.finished_at });
            if call.failure.is_some() {
                count(&self.call_failures, provider);
            }
        }
    }
}

fn count(counters: &IntCounterVec, label: &(impl ToString + ?Sized)) {
    counters.with_label_values(&[label.to_string()]).inc();
}

fn time(histograms: &HistogramVec, label: &(impl ToString + ?Sized), period: Period) {
    histograms.with_label_values(&[label.to_string()]).observe(seconds(period));
}
