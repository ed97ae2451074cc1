//! Follows a provider's response, and charges each piece before anyone else sees it.

use std::{io, sync::Arc};

use axum::http::HeaderMap;
use futures::{Stream, StreamExt as _, stream};
use remit_api::{Capability, Failure, FailureClass, protocol::LogKind};
use reqwest::{Response, StatusCode, header::CONTENT_TYPE};
use serde_json::Value;
use sse_stream::{Sse, SseStream};

use super::{
    Upstream,
    account::Reservation,
    api::Route,
    calls::Call,
    refusal::{Refusal, failure_of, retry_delay, shortfall, status_of},
    tally::Tally,
};
use crate::{patience::retry_after, web};

/// Many times what the longest answer takes, with its reasoning.
const MAX_RESPONSE_MIB: usize = 4;
/// A stream wraps each few tokens in an event.
const MAX_STREAM_MIB: usize = 64;
/// The starts of the names of the headers that an agent gets to see.
const PASSED_HEADERS: [&str; 7] =
    ["retry-after", "x-should-retry", "request-id", "x-request-id", "anthropic-ratelimit-", "x-ratelimit-", "x-codex-"];

/// A request that the provider has accepted.
pub struct Exchange {
    response: Response,
    reader: Reader,
}

struct Reader {
    upstream: Arc<Upstream>,
    route: Route,
    reservation: Option<Reservation>,
    call: Option<Call>,
    tally: Tally,
}

impl Exchange {
    pub async fn open(
        upstream: Arc<Upstream>,
        route: Route,
        reservation: Option<Reservation>,
        call: Option<Call>,
        queries: Vec<String>,
        response: reqwest::Result<Response>,
    ) -> Result<Self, Refusal> {
        let mut reader = Reader { upstream, route, reservation, call, tally: Tally::default() };
        let response = response.map_err(|error| {
            reader.void_if(error.is_connect() || error.is_builder());
            reader.fail(web::no_answer(&reader.upstream.base, &error))
        })?;
        if !response.status().is_success() {
            // A proxy that gave up waiting cannot say what the model did.
            reader.void_if(!matches!(response.status(), StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT));
            return Err(reader.refused(response).await);
        }
        reader.tally.found.extend(queries);
        Ok(Self { response, reader })
    }

    pub fn max_tokens(&self) -> u64 {
        self.reader.reservation.as_ref().map_or(0, |reservation| reservation.limits.output)
    }

    pub fn headers(&self) -> HeaderMap {
        passed_headers(&self.response)
    }

    pub fn is_stream(&self) -> bool {
        self.response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
    }

    pub async fn whole(self) -> Result<Value, Refusal> {
        let Self { response, mut reader } = self;
        let (limit, origin) = (MAX_RESPONSE_MIB << 20, reader.origin());
        let body = web::read_body(response, limit).await;
        let body = body.map_err(|error| reader.fail(web::no_answer(&reader.upstream.base, &error)))?;
        let unreadable = |how: &str| Failure::new(FailureClass::Logic, format!("{origin} {how}"));
        if body.len() > limit {
            return Err(reader.fail(unreadable(&format!("answered with more than {MAX_RESPONSE_MIB} MiB"))));
        }
        let body = serde_json::from_slice(&body).map_err(|error| {
            reader.log(&format!("{error} of:\n{}", String::from_utf8_lossy(&body)));
            reader.fail(unreadable("did not answer in the form of its API; the log has the cause"))
        })?;
        reader.read(&body).map_err(Refusal::for_good)?;
        match reader.error() {
            Some(refusal) => Err(refusal),
            None => Ok(body),
        }
    }

    /// The events of a stream, as they arrive.
    pub fn events(self) -> impl Stream<Item = io::Result<String>> {
        let mut length = 0;
        let bytes = self.response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(io::Error::other)?;
            length += chunk.len();
            if length > MAX_STREAM_MIB << 20 { Err(io::Error::other("the stream is too long")) } else { Ok(chunk) }
        });
        let events = SseStream::from_bytes_stream(bytes).boxed();
        stream::try_unfold((events, self.reader), |(mut events, mut reader)| async move {
            match events.next().await {
                Some(Ok(event)) => Ok(Some((reader.pass(event).map_err(io::Error::other)?, (events, reader)))),
                _ if reader.tally.finished => Ok(None),
                _ => {
                    let message = format!("the answer from {} broke off", reader.origin());
                    Err(io::Error::other(reader.fail(Failure::new(FailureClass::Environment, message)).failure))
                }
            }
        })
    }
}

impl Reader {
    fn pass(&mut self, Sse { event, data, .. }: Sse) -> Result<String, Failure> {
        let mut data = data.unwrap_or_default();
        if let Ok(value) = serde_json::from_str(&data) {
            self.read(&value)?;
        }
        if self.error().is_some() {
            data = self.redact(data.as_bytes());
        }
        let name = event.map(|name| format!("event: {name}\n")).unwrap_or_default();
        Ok(format!("{name}data: {}\n\n", data.replace('\n', "\ndata: ")))
    }

    /// Fails if the agent must not see this.
    fn read(&mut self, data: &Value) -> Result<(), Failure> {
        let Self { upstream, route, reservation, call, tally } = self;
        if let (Route::Ask(_) | Route::StreamGemini, Some(reservation)) = (*route, reservation) {
            let was_finished = tally.finished;
            tally.read(route.api(), data);
            match tally.count {
                Some(count) => reservation.settle(count),
                None => reservation.revise(tally.at_worst(reservation.worst)),
            }
            if let Some(call) = call.as_ref().filter(|_| tally.finished) {
                call.answered(tally.count);
            }
            if tally.finished && !was_finished {
                *upstream.refusal() = None;
                // Agents stream their conversation, and not their side questions.
                if *route == Route::StreamGemini {
                    *upstream.shortfall() = tally.stop_reason.as_deref().and_then(shortfall);
                }
            }
        }
        while let Some(query) = tally.found.pop_first() {
            upstream.job.witness.observe(Capability::Search, &query);
        }
        let is_denied = |tool: &String| upstream.tool_filter.get().is_some_and(|permits| !permits(tool));
        let Some(tool) = tally.calls.drain(..).find(is_denied) else { return Ok(()) };
        let failure =
            Failure::new(FailureClass::Permission, format!("the model called {tool:.64}, which is not permitted"));
        upstream.account.end(failure.clone());
        Err(failure)
    }

    /// An error that came in place of an answer, or in the middle of one.
    fn error(&mut self) -> Option<Refusal> {
        let error = self.tally.error.take()?;
        self.log(&error.to_string());
        let (outcome, status) = (format!("{} answered with an error", self.origin()), status_of(&error));
        let failure = failure_of(&self.upstream.job, &outcome, status, &error);
        Some(self.remember(Refusal::new(status, failure), None))
    }

    async fn refused(mut self, response: Response) -> Refusal {
        let (status, wait, headers) = (response.status(), retry_after(&response), passed_headers(&response));
        let body = self.redact(&web::read_body(response, MAX_RESPONSE_MIB << 20).await.unwrap_or_default());
        self.log(&body);
        let error = &serde_json::from_str::<Value>(&body).unwrap_or_default()["error"];
        let outcome = format!("{} answered {}", self.origin(), status.as_u16());
        let failure = failure_of(&self.upstream.job, &outcome, status, error);
        let delay = retry_delay(error).filter(|_| status == StatusCode::TOO_MANY_REQUESTS);
        let retry_after = wait.or(delay).filter(|_| failure.class == FailureClass::Environment);
        self.remember(Refusal { failure, retry_after, status, headers: headers.into(), body }, Some(status))
    }

    fn void_if(&mut self, is_free: bool) {
        if let Some(reservation) = self.reservation.take_if(|_| is_free) {
            reservation.void();
        }
    }

    fn fail(&mut self, failure: Failure) -> Refusal {
        self.remember(Refusal::of_gateway(failure), None)
    }

    fn remember(&mut self, refusal: Refusal, refused_with: Option<StatusCode>) -> Refusal {
        if let Some(call) = self.call.take() {
            call.failed(refusal.failure.class, refused_with.map(u16::from));
        }
        self.upstream.remember(self.route, refusal)
    }

    fn redact(&self, bytes: &[u8]) -> String {
        self.upstream.job.secrets.redactor().redact(bytes)
    }

    fn log(&self, text: &str) {
        self.upstream.job.log.write(LogKind::Runner, text);
    }

    fn origin(&self) -> String {
        web::origin(&self.upstream.base)
    }
}

fn passed_headers(response: &Response) -> HeaderMap {
    super::headers_starting(response.headers(), &PASSED_HEADERS)
}
