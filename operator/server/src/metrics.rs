//! What `/metrics` shows. Every label comes from a fixed set, and every name gets the prefix `remit_`.
//!
//! A part with metrics of its own adds them as it is made, through the [`Registry`].

use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Result,
    TextEncoder, core::Collector,
};

/// Buckets for what takes milliseconds, closest around 20.
pub const BRIEF: &[f64] = &[
    0.001, 0.002, 0.003, 0.005, 0.0075, 0.01, 0.0125, 0.015, 0.0175, 0.02, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0,
];

#[derive(Clone)]
pub struct Metrics {
    pub registry: Registry,
    pub runs: IntGaugeVec,
    pub attempt_pods: IntGauge,
    pub runners: IntGaugeVec,
    pub status_writes: IntCounterVec,
    pub status_write_seconds: Histogram,
    pub reviews: IntCounterVec,
    pub review_seconds: HistogramVec,
    pub gateway_requests: IntCounterVec,
    pub certificate_expiry: IntGauge,
}

/// Each name can be added once.
#[derive(Clone)]
pub struct Registry(prometheus::Registry);

impl Metrics {
    pub fn new() -> Result<Self> {
        let it = Registry(prometheus::Registry::new_custom(Some("remit".to_owned()), None)?);
        let build = it.gauges("build_info", "Always 1. Its label is the operator's release.", &["version"])?;
        build.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
        Ok(Self {
            runs: it.gauges("runs", "WorkflowRuns, by phase.", &["phase"])?,
            attempt_pods: it.gauge("attempt_pods", "Attempts that have a pod of their own, or wait for one.")?,
            runners: it.gauges("runners", "RunnerBindings, by how they stand.", &["state"])?,
            status_writes: it.results(
                "status_writes_total",
                "Writes of a run's status.",
                &["written", "conflict", "failed"],
            )?,
            status_write_seconds: it.histogram("status_write_seconds", "Writing a run's status.", BRIEF)?,
            reviews: it.counters("admission_reviews_total", "Admission reviews.", &["webhook", "result"])?,
            review_seconds: it.histograms("admission_seconds", "Time inside a webhook.", &["webhook"], BRIEF)?,
            gateway_requests: it.counters("gateway_requests_total", "The gateway's answers.", &["code"])?,
            certificate_expiry: it.gauge("certificate_expiry_timestamp_seconds", "When the certificate expires.")?,
            registry: it,
        })
    }

    pub fn render(&self) -> Result<String> {
        // The store keeps this count itself.
        let store_failures = IntCounter::new("remit_store_failures_total", "Requests to the store that failed.")?;
        store_failures.inc_by(remit_store::faults());
        TextEncoder::new().encode_to_string(&[self.registry.0.gather(), store_failures.collect()].concat())
    }
}

impl Registry {
    pub fn gauge(&self, name: &str, help: &str) -> Result<IntGauge> {
        self.add(IntGauge::new(name, help)?)
    }

    pub fn gauges(&self, name: &str, help: &str, labels: &[&str]) -> Result<IntGaugeVec> {
        self.add(IntGaugeVec::new(Opts::new(name, help), labels)?)
    }

    pub fn counters(&self, name: &str, help: &str, labels: &[&str]) -> Result<IntCounterVec> {
        self.add(IntCounterVec::new(Opts::new(name, help), labels)?)
    }

    /// Counters by `result`, which begin at zero: Prometheus sees no increase in one that first appears at 1.
    pub fn results(&self, name: &str, help: &str, results: &[&str]) -> Result<IntCounterVec> {
        let counters = self.counters(name, help, &["result"])?;
        for result in results {
            counters.with_label_values(&[result]);
        }
        Ok(counters)
    }

    pub fn histogram(&self, name: &str, help: &str, buckets: &[f64]) -> Result<Histogram> {
        self.add(Histogram::with_opts(HistogramOpts::new(name, help).buckets(buckets.into()))?)
    }

    pub fn histograms(&self, name: &str, help: &str, labels: &[&str], buckets: &[f64]) -> Result<HistogramVec> {
        self.add(HistogramVec::new(HistogramOpts::new(name, help).buckets(buckets.into()), labels)?)
    }

    pub fn add<M: Collector + Clone + 'static>(&self, metric: M) -> Result<M> {
        self.0.register(Box::new(metric.clone())).map(|()| metric)
    }
}
