//! One model's API.

use std::{pin::pin, time::Duration};

use axum::body::Bytes;
use genai::{
    Client, Headers, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatOptions, ChatRequest, ChatResponse, JsonSpec, ReasoningEffort, StopReason},
    resolver::{AuthData, Endpoint},
};
use remit_api::{
    Effort, Failure, FailureClass, Provider,
    protocol::{LogKind, ModelWork},
};
use reqwest::{StatusCode, header::CONTENT_TYPE};
use serde_json::{Value, json};
use url::Url;

use super::relay::Relay;
use crate::{
    job::{Job, OrEnvironment as _},
    patience::{retry_after, seconds},
    secrets::describe,
    web,
};

/// Many times what the longest answer takes, with its reasoning.
const MAX_RESPONSE_MIB: usize = 4;
const TIMEOUT: Duration = Duration::from_mins(15);
/// Providers refuse a limit above the model's own, and current models all allow these.
const LONGEST_ANSWER: u32 = 16_000;
const LONGEST_REASONED_ANSWER: u32 = 32_000;
/// The tokens of thinking that genai asks Anthropic for. Anthropic refuses unless the answer's limit is higher.
const THINKING: [(Effort, u32); 3] = [(Effort::High, 24_000), (Effort::Medium, 8_000), (Effort::Low, 1_024)];

pub struct Api<'a> {
    job: &'a Job,
    work: &'a ModelWork,
    http: reqwest::Client,
    url: Url,
    headers: Vec<(&'static str, String)>,
    options: ChatOptions,
}

/// A request that gave no answer.
pub struct Refusal {
    pub failure: Failure,
    /// Whether it is certain that nothing was billed.
    pub free: bool,
    /// How soon the provider would take the request again, if it said.
    pub retry_after: Option<Duration>,
}

impl Refusal {
    fn new(failure: Failure, free: bool) -> Self {
        Self { failure, free, retry_after: None }
    }
}

impl<'a> Api<'a> {
    pub fn new(job: &'a Job, work: &'a ModelWork, schema: Option<Value>) -> Result<Self, Failure> {
        let url = url(work)?;
        let http = web::client(&url).timeout(TIMEOUT).build().map_err(|error| web::no_answer(&url, &error))?;
        let options = ChatOptions {
            response_format: schema.map(|schema| JsonSpec::new("answer", schema).into()),
            ..ChatOptions::default()
        };
        Ok(Self { job, work, http, url, headers: headers(job, work)?, options })
    }

    pub fn longest_answer(&self) -> u32 {
        if self.work.effort.is_some() { LONGEST_REASONED_ANSWER } else { LONGEST_ANSWER }
    }

    /// The bytes of all that the provider will count as input.
    pub fn size_of(&self, chat: &ChatRequest) -> u64 {
        json!([chat, self.options.response_format]).to_string().len() as u64
    }

    pub async fn ask(&self, chat: ChatRequest, max_tokens: u32) -> Result<ChatResponse, Refusal> {
        let options = ChatOptions {
            max_tokens: Some(max_tokens),
            reasoning_effort: self.effort(max_tokens),
            ..self.options.clone()
        };
        let unsent = |failure| Refusal::new(failure, true);
        let mut relay = Relay::open().await.or_environment("prepare the request").map_err(unsent)?;
        let (translator, target) = self.translator(&relay).map_err(unsent)?;
        let mut translation = pin!(translator.exec_chat(target, chat, Some(&options)));
        let call = tokio::select! {
            Some(call) = relay.calls.recv() => call,
            early = &mut translation => return early.map_err(|error| unsent(unprepared(&error))),
        };

        let mut response = self.post(call.body).await?;
        let withheld = self.withheld(&mut response)?;
        call.reply.send(response).ok();
        let mut answer = translation.await.map_err(|error| match error {
            genai::Error::ChatResponseGeneration { cause, .. } => self.unreadable(&cause),
            other => self.unreadable(&other.to_string()),
        })?;
        if let Some(reason) = withheld {
            answer.stop_reason = Some(StopReason::ContentFilter(reason));
            answer.usage.completion_tokens.get_or_insert(0);
        }
        Ok(answer)
    }

    fn translator(&self, relay: &Relay) -> Result<(Client, ServiceTarget), Failure> {
        let http = web::client(&web::parse_url(&relay.url)?).build().map_err(|error| unprepared(&error))?;
        let adapter = match self.work.provider {
            Provider::Anthropic => AdapterKind::Anthropic,
            Provider::OpenAi => AdapterKind::OpenAI,
            Provider::Gemini => AdapterKind::Gemini,
        };
        let target = ServiceTarget {
            model: ModelIden::new(adapter, &self.work.model),
            endpoint: Endpoint::from_owned(self.url.to_string()),
            // With this, genai never looks in the environment for a key.
            auth: AuthData::RequestOverride { url: relay.url.clone(), headers: Headers::default() },
        };
        Ok((Client::builder().with_reqwest(http).build().map_err(|error| unprepared(&error))?, target))
    }

    async fn post(&self, body: Bytes) -> Result<Value, Refusal> {
        let no_answer = |error: reqwest::Error| {
            Refusal::new(web::no_answer(&self.url, &error), error.is_connect() || error.is_builder())
        };
        let request = self.http.post(self.url.clone()).header(CONTENT_TYPE, "application/json").body(body);
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let response = request.send().await.map_err(no_answer)?;
        let (status, wait, limit) = (response.status(), retry_after(&response), MAX_RESPONSE_MIB << 20);
        let body = web::read_body(response, limit).await.map_err(no_answer)?;
        if !status.is_success() {
            return Err(self.refused(status, wait, &String::from_utf8_lossy(&body)));
        }
        if body.len() > limit {
            let message = format!("{} answered with more than {MAX_RESPONSE_MIB} MiB", web::origin(&self.url));
            return Err(Refusal::new(Failure::new(FailureClass::Logic, message), false));
        }
        serde_json::from_slice(&body)
            .map_err(|error| self.unreadable(&format!("{error} of:\n{}", String::from_utf8_lossy(&body))))
    }

    /// Why the provider gave no answer, in the two cases of which genai knows nothing.
    fn withheld(&self, response: &mut Value) -> Result<Option<String>, Refusal> {
        if let Some(text) = response["choices"][0]["message"]["refusal"].as_str().filter(|text| !text.is_empty()) {
            self.job.log.write(LogKind::Text, text);
            return Ok(Some("refusal".to_owned()));
        }
        let Some(reason) = response["promptFeedback"]["blockReason"].as_str() else { return Ok(None) };
        let reason = format!("the prompt is blocked ({reason})");
        if response["usageMetadata"].is_null() {
            return Err(Refusal::new(withholding(&reason), true));
        }
        // Without this, genai does not read the usage.
        response["candidates"] = json!([]);
        Ok(Some(reason))
    }

    fn effort(&self, max_tokens: u32) -> Option<ReasoningEffort> {
        let ModelWork { provider, effort: wanted, .. } = *self.work;
        let fits = |thinking| provider != Provider::Anthropic || thinking < max_tokens;
        let effort = THINKING.into_iter().find(|&(effort, thinking)| Some(effort) <= wanted && fits(thinking));
        let effort = effort.map(|(effort, _)| effort);
        if effort != wanted {
            self.job.log.write(LogKind::Runner, "the effort is lowered to fit what is left of the budget");
        }
        match effort {
            Some(Effort::Low) => Some(ReasoningEffort::Low),
            Some(Effort::Medium) => Some(ReasoningEffort::Medium),
            Some(Effort::High) => Some(ReasoningEffort::High),
            // Given none, genai cuts one off the end of a name such as `acme-medium`. For a budget, it sends nothing.
            None => (provider == Provider::OpenAi).then_some(ReasoningEffort::Budget(0)),
        }
    }

    fn unreadable(&self, cause: &str) -> Refusal {
        self.job.log.write(LogKind::Runner, cause);
        let message =
            format!("{} did not answer in the form of its API; the log has the cause", web::origin(&self.url));
        Refusal::new(Failure::new(FailureClass::Logic, message), false)
    }

    fn refused(&self, status: StatusCode, wait: Option<Duration>, body: &str) -> Refusal {
        self.job.log.write(LogKind::Runner, body);
        let outcome = format!("{} answered {}", web::origin(&self.url), status.as_u16());
        let body: Value = serde_json::from_str(body).unwrap_or_default();
        let error = &body["error"];
        // OpenAI gives this the status of a rate limit, though no wait mends it.
        if error["code"] == "insufficient_quota" || error["type"] == "insufficient_quota" {
            let message = format!("{outcome}: the account is out of quota (insufficient_quota), which no retry mends");
            return Refusal::new(Failure::new(FailureClass::Permission, message), true);
        }
        let class = web::class_of(status);
        // What a provider says of a passing fault has times and ids in it, which would make equal failures differ.
        let reason = error["message"].as_str().filter(|_| class != FailureClass::Environment);
        let reason = reason.map(|reason| format!(": {}", self.job.scrub(reason))).unwrap_or_default();
        // Gemini names its wait in the body.
        let mut details = error["details"].as_array().into_iter().flatten();
        let delay = details.find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?));
        Refusal {
            failure: Failure::new(class, outcome + &reason),
            // A proxy that gave up waiting cannot say what the model did.
            free: !matches!(status, StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT),
            retry_after: wait.or(delay.filter(|_| status == StatusCode::TOO_MANY_REQUESTS)),
        }
    }
}

pub fn withholding(reason: &str) -> Failure {
    Failure::new(FailureClass::Logic, format!("the provider withheld the answer: {reason}"))
}

fn unprepared(error: &(dyn std::error::Error + 'static)) -> Failure {
    Failure::new(FailureClass::Environment, format!("cannot prepare the request: {}", web::root_cause(error)))
}

fn url(work: &ModelWork) -> Result<Url, Failure> {
    let method = format!("{}:generateContent", work.model);
    let (own, route) = match work.provider {
        Provider::Anthropic => ("https://api.anthropic.com/v1", &["messages"][..]),
        Provider::OpenAi => ("https://api.openai.com/v1", &["chat", "completions"][..]),
        Provider::Gemini => ("https://generativelanguage.googleapis.com/v1beta", &["models", &method][..]),
    };
    let mut url = web::parse_url(work.endpoint.as_deref().unwrap_or(own))?;
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(route);
    }
    Ok(url)
}

fn headers(job: &Job, work: &ModelWork) -> Result<Vec<(&'static str, String)>, Failure> {
    let key = work.api_key.as_ref().and_then(|secret| job.secrets.get_line(secret));
    if key.is_none() && work.endpoint.is_none() {
        // The provider would refuse, and only after it had been sent the input.
        let lack = work
            .api_key
            .as_ref()
            .map_or("the worker has no apiKeyRef".into(), |secret| format!("{} is missing", describe(secret)));
        return Err(Failure::new(FailureClass::Permission, format!("{} needs a key, and {lack}", work.model)));
    }
    let (name, prefix, version) = match work.provider {
        Provider::Anthropic => ("x-api-key", "", Some(("anthropic-version", "2023-06-01".to_owned()))),
        Provider::OpenAi => ("authorization", "Bearer ", None),
        Provider::Gemini => ("x-goog-api-key", "", None),
    };
    let key = key.map(|key| (name, format!("{prefix}{key}")));
    Ok(key.into_iter().chain(version).collect())
}
