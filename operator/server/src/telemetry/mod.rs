//! Turns the driver's news into metrics, spans and lines of the log. It keeps nothing for any run.

mod counts;
mod export;
mod ids;
pub mod logs;
mod runners;
mod spans;

use std::sync::Arc;

use anyhow::Result;
use remit_api::{Usd, WorkflowRun};
use remit_driver::News;
use remit_engine::Period;
use serde::Deserialize;

pub use self::runners::count_runners;
use self::{counts::Counts, export::Exporter, ids::Trace};
use crate::metrics::Metrics;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    pub log_format: logs::Format,
    /// The base URL of an OTLP receiver. With none, no span is made.
    traces_endpoint: Option<String>,
}

#[derive(Clone)]
pub struct Telemetry {
    counts: Arc<Counts>,
    exporter: Option<Exporter>,
}

impl Telemetry {
    pub fn start(settings: &Settings, metrics: &Metrics) -> Result<Self> {
        let counts = Counts::new(&metrics.registry)?;
        let exporter = settings.traces_endpoint.as_ref().map(|it| Exporter::start(it, counts.spans.clone()));
        Ok(Self { exporter: exporter.transpose()?, counts: Arc::new(counts) })
    }

    pub fn note(&self, news: News) {
        self.counts.note(news);
        logs::note(news);
        let Some(exporter) = &self.exporter else { return };
        let (News::Step { run, .. } | News::Ended(run)) = news else { return };
        let trace = Trace::of(run);
        match news {
            _ if !trace.is_sampled() => {}
            News::Step { facts, .. } => exporter.offer(facts.iter().flat_map(|fact| spans::of_fact(&trace, fact))),
            _ => exporter.offer(spans::of_run(&trace)),
        }
    }

    /// Gives the last spans a moment to leave.
    pub async fn flush(&self) {
        if let Some(exporter) = &self.exporter {
            exporter.finish().await;
        }
    }
}

#[expect(clippy::cast_precision_loss, reason = "a metric or an attribute is a float, so that it can be summed")]
fn dollars(amount: Usd) -> f64 {
    amount.as_micros() as f64 / 1e6
}

fn seconds(Period { from, to }: Period) -> f64 {
    to.duration_since(from).as_secs_f64().max(0.0)
}

/// From a run's start to its end, if it has ended.
fn life_of(run: &WorkflowRun) -> Option<Period> {
    let status = run.status.as_ref()?;
    let to = status.finished_at?;
    // The time of creation is in whole seconds, so it serves only for a run that never started.
    let from = status.started_at.or(run.metadata.creation_timestamp.as_ref().map(|time| time.0));
    Some(Period { from: from.unwrap_or(to), to })
}
