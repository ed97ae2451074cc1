//! The one way to a model's provider.

use std::{
    collections::BTreeSet,
    hash::RandomState,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

use axum::http::{HeaderMap, HeaderValue};
use remit_api::{
    Failure, FailureClass, Provider, Tool,
    protocol::{LogKind, ModelWork, Spend},
};
use serde_json::Value;
use tokio::time::sleep;
use url::Url;

use super::{
    account::{Account, Demand, Reservation},
    api::{Api, Route},
    bound::Outline,
    exchange::Exchange,
    limits::Limits,
    refusal::Refusal,
    screen::{self, Screen, ToolFilter},
};
use crate::{job::Job, patience::Patience, secrets::describe, web};

const LONGEST_SILENCE: Duration = Duration::from_mins(15);
/// The seconds before each further try of a request that a conversation hangs on.
const PAUSES: [u64; 3] = [1, 4, 16];
const MAX_REMARKS: usize = 100;

pub struct Upstream {
    pub(super) job: Arc<Job>,
    pub(super) work: ModelWork,
    pub(super) base: Url,
    pub(super) account: Arc<Account>,
    pub(super) tool_filter: OnceLock<Box<ToolFilter>>,
    http: reqwest::Client,
    credentials: HeaderMap,
    hash_keys: RandomState,
    remarks: Mutex<BTreeSet<String>>,
    refusal: Mutex<Option<Failure>>,
    shortfall: Mutex<Option<Failure>>,
}

/// A whole answer.
pub struct Answer {
    pub body: Value,
    /// The limit that it was asked with.
    pub max_tokens: u64,
}

/// Writes down the spend when it is dropped, and so also when the work is cut short.
pub struct Report<'a> {
    account: &'a Account,
    spend: &'a mut Spend,
}

impl Upstream {
    pub fn open(job: &Arc<Job>, work: &ModelWork) -> Result<Arc<Self>, Failure> {
        let base = web::parse_url(work.endpoint.as_deref().unwrap_or(match work.provider {
            Provider::Anthropic => "https://api.anthropic.com/v1",
            Provider::OpenAi => "https://api.openai.com/v1",
            Provider::Gemini => "https://generativelanguage.googleapis.com/v1beta",
        }))?;
        let http = web::client(&base).read_timeout(LONGEST_SILENCE).build();
        let (credentials, allowance) = (credentials(job, work)?, job.assignment.allowance);
        check_price(job, work)?;
        Ok(Arc::new(Self {
            job: job.clone(),
            work: work.clone(),
            account: Account::new(allowance, work.max_turns, work.price),
            tool_filter: OnceLock::new(),
            http: http.map_err(|error| web::no_answer(&base, &error))?,
            base,
            credentials,
            hash_keys: RandomState::new(),
            remarks: Mutex::default(),
            refusal: Mutex::default(),
            shortfall: Mutex::default(),
        }))
    }

    pub fn report_to<'a>(&'a self, spend: &'a mut Spend) -> Report<'a> {
        Report { account: &self.account, spend }
    }

    /// Asks for one answer, not streamed, and waits for a provider that is busy.
    ///
    /// A passing fault is left to the node's retries, unless the request `continues` a conversation, which they would
    /// have to pay for again.
    pub async fn ask(self: &Arc<Self>, api: Api, body: Value, continues: bool) -> Result<Answer, Failure> {
        let (log, mut patience) = (&self.job.log, Patience::default());
        let mut pauses = PAUSES.into_iter().filter(|_| continues);
        loop {
            let Refusal { failure, retry_after, .. } = match self.ask_once(api, body.clone()).await {
                Ok(answer) => return self.account.ending().map_or(Ok(answer), Err),
                Err(refusal) => refusal,
            };
            if retry_after.is_none()
                && failure.class == FailureClass::Environment
                && let Some(seconds) = pauses.next()
            {
                log.write(LogKind::Runner, &format!("{}; trying again in {seconds} s", failure.message));
                sleep(Duration::from_secs(seconds)).await;
            } else if !patience.wait(log, retry_after).await {
                return Err(failure);
            }
        }
    }

    async fn ask_once(self: &Arc<Self>, api: Api, body: Value) -> Result<Answer, Refusal> {
        let exchange = self.send(Route::Ask(api), HeaderMap::new(), body).await?;
        Ok(Answer { max_tokens: exchange.max_tokens(), body: exchange.whole().await? })
    }

    pub(super) async fn send(
        self: &Arc<Self>,
        route: Route,
        mut headers: HeaderMap,
        mut body: Value,
    ) -> Result<Exchange, Refusal> {
        let (reservation, queries) =
            self.admit(route, &mut body).await.map_err(|failure| self.remember(route, Refusal::for_good(failure)))?;
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(route.segments(&self.work.model));
        }
        if route == Route::StreamGemini {
            url.query_pairs_mut().append_pair("alt", "sse");
        } else if headers.contains_key("anthropic-beta") {
            url.query_pairs_mut().append_pair("beta", "true");
        }
        headers.extend(self.credentials.clone());
        let question = reservation.as_ref().filter(|_| route != Route::Search);
        let call = question.and_then(|it| self.job.calls.begin(it.limits.output, is_streamed(route, &body)));
        let response = self.http.post(url).headers(headers).json(&body).send().await;
        Exchange::open(self.clone(), route, reservation, call, queries, response).await
    }

    /// Makes `body` fit to send. Gives its reservation, and the queries if it is a search and no more.
    async fn admit(&self, route: Route, body: &mut Value) -> Result<(Option<Reservation>, Vec<String>), Failure> {
        if !body.is_object() {
            return Err(Failure::new(FailureClass::Logic, "a request's body is not a JSON object"));
        }
        let (api, may_search) = (route.api(), self.job.assignment.policy.tools.contains(&Tool::Search));
        if api != Api::Gemini || body.get("model").is_some() {
            body["model"] = self.work.model.as_str().into();
        }
        if route == Route::Search {
            let queries = screen::queries(body, may_search)?;
            let reservation = self.account.reserve(Demand::Searches(queries.len().max(1) as u64)).await?;
            return Ok((Some(reservation), queries));
        }
        let mut screen = Screen::new(api, may_search, self.tool_filter.get().map(AsRef::as_ref));
        screen.pass(body)?;
        for removed in &screen.removed {
            self.remark(format!("{removed} is left out of requests to the model"));
        }
        if route == Route::Count(api) {
            return Ok((None, Vec::new()));
        }
        let (outline, wanted) = (Outline::of(api, body, &self.hash_keys), Limits::wanted(api, body, screen.searches));
        let streamed = is_streamed(route, body);
        let reservation = self.account.reserve(Demand::Answer { api, outline, wanted, streamed }).await?;
        reservation.limits.impose(api, body);
        Ok((Some(reservation), Vec::new()))
    }

    /// Writes a line to the log, once.
    pub(super) fn remark(&self, remark: String) {
        let mut remarks = self.remarks.lock().unwrap_or_else(PoisonError::into_inner);
        if remarks.len() < MAX_REMARKS && !remarks.contains(&remark) {
            self.job.log.write(LogKind::Runner, &remark);
            remarks.insert(remark);
        }
    }

    /// An agent goes on without a count or a search, so only a question's refusal can explain its end.
    pub(super) fn remember(&self, route: Route, refusal: Refusal) -> Refusal {
        if matches!(route, Route::Ask(_) | Route::StreamGemini) {
            *self.refusal() = Some(refusal.failure.clone());
        }
        refusal
    }

    pub(super) fn refusal(&self) -> MutexGuard<'_, Option<Failure>> {
        self.refusal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn shortfall(&self) -> MutexGuard<'_, Option<Failure>> {
        self.shortfall.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Report<'_> {
    fn drop(&mut self) {
        *self.spend = self.account.spend();
    }
}

fn is_streamed(route: Route, body: &Value) -> bool {
    route == Route::StreamGemini || body["stream"] == true
}

/// Without a price, dollars cannot be limited. Only a server of the user's own choice may well be free.
fn check_price(job: &Job, work: &ModelWork) -> Result<(), Failure> {
    const REMEDY: &str =
        "add the model under `prices` in the chart's values or, with no cluster, in $REMIT_HOME/config.yaml";
    let (model, budget) = (&work.model, job.assignment.allowance.cost_usd);
    match (work.price, &work.endpoint) {
        (Some(_), _) => {}
        (None, Some(_)) => {
            let hint =
                format!("{model} has no price, so this attempt is charged its whole budget of ${budget}; {REMEDY}");
            job.log.write(LogKind::Runner, &hint);
        }
        (None, None) => {
            let message = format!("{model} has no price, so maxCostUsd cannot be enforced; {REMEDY}");
            return Err(Failure::new(FailureClass::Permission, message));
        }
    }
    Ok(())
}

fn credentials(job: &Job, work: &ModelWork) -> Result<HeaderMap, Failure> {
    let key = work.api_key.as_ref().and_then(|secret| job.secrets.get_line(secret));
    let lacking = |lack: &str| {
        let lack = work.api_key.as_ref().map_or("the worker has no apiKeyRef".into(), |it| describe(it) + lack);
        Failure::new(FailureClass::Permission, format!("{} needs a key, and {lack}", work.model))
    };
    if key.is_none() && work.endpoint.is_none() {
        // The provider would refuse, and only after it had been sent the input.
        return Err(lacking(" is missing"));
    }
    let mut headers = HeaderMap::new();
    let (name, prefix) = match work.provider {
        Provider::Anthropic => {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
            ("x-api-key", "")
        }
        Provider::OpenAi => ("authorization", "Bearer "),
        Provider::Gemini => ("x-goog-api-key", ""),
    };
    if let Some(key) = key {
        let mut value = HeaderValue::try_from(format!("{prefix}{key}")).map_err(|_| lacking(" is not one line"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
