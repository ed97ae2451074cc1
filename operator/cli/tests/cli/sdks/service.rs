//! A service for effects to call.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
};
use serde_json::Value;
use tokio::{net::TcpListener, runtime::Runtime};

pub struct Service {
    pub address: SocketAddr,
    pub runtime: Runtime,
    requests: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Service {
    /// `status` is given how many requests came before, and the body.
    pub fn answering(status: fn(usize, &Value) -> StatusCode) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let record = Arc::clone(&requests);
        let answer = move |headers: HeaderMap, Json(body): Json<Value>| {
            let mut record = record.lock().unwrap();
            let status = status(record.len(), &body);
            record.push((headers["idempotency-key"].to_str().unwrap().to_owned(), body));
            std::future::ready(status)
        };
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        runtime.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Self { address, runtime, requests }
    }

    /// The idempotency key and the body of each request.
    pub fn requests(&self) -> Vec<(String, Value)> {
        self.requests.lock().unwrap().clone()
    }
}
