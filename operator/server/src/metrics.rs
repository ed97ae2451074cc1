//! What `/metrics` shows. Every label comes from a fixed set.

use prometheus::{
    Histogram, HistogramOpts, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, Result, TextEncoder,
    core::Collector,
};

#[derive(Clone)]
pub struct Metrics {
    registry: Registry,
    pub runs: IntGaugeVec,
    pub attempts: IntGauge,
    pub status_writes: IntCounterVec,
    pub status_write_seconds: Histogram,
    pub reviews: IntCounterVec,
    pub gateway_requests: IntCounterVec,
    pub certificate_expiry: IntGauge,
}

impl Metrics {
    pub fn new() -> Result<Self> {
        fn add<M: Collector + Clone + 'static>(registry: &Registry, metric: M) -> Result<M> {
            registry.register(Box::new(metric.clone())).map(|()| metric)
        }
        let registry = Registry::new_custom(Some("remit".to_owned()), None)?;
        let gauge = |name, help| add(&registry, IntGauge::new(name, help)?);
        let counters = |name, help, labels| add(&registry, IntCounterVec::new(Opts::new(name, help), labels)?);
        let write_seconds = HistogramOpts::new("status_write_seconds", "How long a write of a run's status took.");
        Ok(Self {
            runs: add(&registry, IntGaugeVec::new(Opts::new("runs", "WorkflowRuns, by phase."), &["phase"])?)?,
            attempts: gauge("attempts", "Attempts that have a pod or wait for one.")?,
            status_writes: counters("status_writes_total", "Writes of a run's status.", &["result"])?,
            status_write_seconds: add(&registry, Histogram::with_opts(write_seconds)?)?,
            reviews: counters("admission_reviews_total", "Admission reviews.", &["webhook", "result"])?,
            gateway_requests: counters("gateway_requests_total", "The gateway's answers, by HTTP status.", &["code"])?,
            certificate_expiry: gauge("certificate_expiry_timestamp_seconds", "When the serving certificate expires.")?,
            registry,
        })
    }

    pub fn render(&self) -> Result<String> {
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}
