//! Lets genai translate a request and its response, and leaves the network to the runner.
//!
//! genai reads a response whole, however long it is, and takes no other transport. So it is pointed at a loopback port
//! of this process, which hands over what it sends.

use std::io;

use axum::{Json, Router, extract::DefaultBodyLimit, routing::post};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use crate::web;

pub struct Relay {
    /// Where genai sends. No other process can guess the path, and so spend the key.
    pub url: String,
    pub calls: mpsc::Receiver<Call>,
    _server: AbortOnDropHandle<io::Result<()>>,
}

/// A request's body in the provider's form, and the way back for the response's.
pub struct Call {
    pub body: Value,
    pub reply: oneshot::Sender<Value>,
}

impl Relay {
    pub async fn open() -> io::Result<Self> {
        let (listener, address) = web::listen().await?;
        let path = format!("/{}", Uuid::new_v4());
        let url = format!("http://{address}{path}");
        let (sender, calls) = mpsc::channel(1);
        let hand_over = move |Json(body)| async move {
            let (reply, response) = oneshot::channel();
            sender.send(Call { body, reply }).await.ok();
            Json(response.await.unwrap_or_default())
        };
        let routes = Router::new().route(&path, post(hand_over)).layer(DefaultBodyLimit::disable());
        let server = tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, calls, _server: AbortOnDropHandle::new(server) })
    }
}
