//! Server-sent events, written by one plain async function.

use std::{convert::Infallible, future::ready, marker::PhantomData, time::Duration};

use axum::response::{
    IntoResponse, Response, Sse,
    sse::{Event, KeepAlive},
};
use futures::{
    FutureExt as _, SinkExt as _, StreamExt as _,
    channel::mpsc,
    stream::{self, BoxStream},
};
use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, timeout, timeout_at};

use crate::{Reason, Result};

/// The browser then connects again, and so has its session and its rights checked again.
const LONGEST: Duration = Duration::from_mins(10);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// A stream whose events carry `T`, but for `end` and `problem`.
pub struct Events<T>(BoxStream<'static, Event>, PhantomData<T>);

pub struct Outlet<T>(mpsc::Sender<Event>, PhantomData<fn(T)>);

impl<T: Serialize + 'static> Events<T> {
    /// `work` runs only while the reader is there and keeps up.
    pub fn new<F: Future<Output = Result<()>> + Send + 'static>(work: impl FnOnce(Outlet<T>) -> F) -> Self {
        let (mut sender, events) = mpsc::channel(1);
        let work = work(Outlet(sender.clone(), PhantomData));
        let whole = async move {
            sender.send(Event::default().retry(RETRY_AFTER)).await.ok();
            let last = match timeout(LONGEST, work).await {
                Ok(Ok(())) => Event::default().event("end").data("{}"),
                Ok(Err(error)) if error.reason != Reason::Unavailable => {
                    Event::default().event("problem").data(json!(error).to_string())
                }
                Ok(Err(error)) => return tracing::warn!(cause = error.message, "a stream of events has broken off"),
                Err(_) => return,
            };
            sender.send(last).await.ok();
        };
        Self(stream::select(events, whole.into_stream().filter_map(|()| ready(None))).boxed(), PhantomData)
    }
}

impl<T: Serialize> Outlet<T> {
    pub async fn send(&mut self, name: &str, id: Option<String>, data: T) -> Result<()> {
        let event = id.into_iter().fold(Event::default().event(name), Event::id).json_data(data);
        let event = event.map_err(|error| Reason::Unavailable.because(error))?;
        self.0.send(event).await.map_err(|error| Reason::Unavailable.because(error))
    }
}

impl<T> IntoResponse for Events<T> {
    fn into_response(self) -> Response {
        let events = Sse::new(self.0.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default());
        // nginx would otherwise hold events back until its buffer is full.
        ([("x-accel-buffering", "no")], events).into_response()
    }
}

/// A site's changes, with those that come close together taken as one.
pub struct Bursts<'a> {
    changes: BoxStream<'a, Result<()>>,
    last: Option<Instant>,
}

impl<'a> Bursts<'a> {
    pub fn of(changes: BoxStream<'a, Result<()>>) -> Self {
        Self { changes, last: None }
    }

    /// Returns after the next change, and no sooner than `pause` after it last did.
    pub async fn next(&mut self, pause: Duration) -> Result<()> {
        let ended = || Err(Reason::Unavailable.because("the watch has ended"));
        self.changes.next().await.unwrap_or_else(ended)?;
        while let Some(until) = self.last.map(|last| last + pause).filter(|until| Instant::now() < *until)
            && let Ok(change) = timeout_at(until, self.changes.next()).await
        {
            change.unwrap_or_else(ended)?;
        }
        self.last = Some(Instant::now());
        Ok(())
    }
}
