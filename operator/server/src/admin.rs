//! Probes and metrics, over plain HTTP.

use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::get,
};

use crate::metrics::Metrics;

pub fn routes(metrics: Metrics, is_ready: impl Fn() -> bool + Clone + Send + Sync + 'static) -> Router {
    let ready = async move || if is_ready() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    let metrics = async move || match metrics.render() {
        Ok(text) => Ok(([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text)),
        Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
    };
    Router::new().route("/live", get(StatusCode::OK)).route("/ready", get(ready)).route("/metrics", get(metrics))
}
