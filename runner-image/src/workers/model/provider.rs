//! One model's API.

use std::time::Duration;

use genai::{
    Client, Headers, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatOptions, ChatRequest, ChatResponse, JsonSpec, ReasoningEffort},
    resolver::{AuthData, Endpoint},
    webc,
};
use remit_api::{
    Effort, Failure, FailureClass, Provider,
    protocol::{LogKind, ModelWork},
};
use reqwest::StatusCode;
use serde_json::{Value, json};
use url::Url;

use crate::{job::Job, secrets::describe, web};

const TIMEOUT: Duration = Duration::from_mins(15);
/// Providers refuse a limit above the model's own, and current models all allow these.
const LONGEST_ANSWER: u32 = 16_000;
const LONGEST_REASONED_ANSWER: u32 = 32_000;
/// The tokens of thinking that genai asks Anthropic for. Anthropic refuses unless the answer's limit is higher.
const THINKING: [(Effort, u32); 3] = [(Effort::High, 24_000), (Effort::Medium, 8_000), (Effort::Low, 1_024)];

pub struct Api<'a> {
    job: &'a Job,
    work: &'a ModelWork,
    client: Client,
    url: Url,
    target: ServiceTarget,
    options: ChatOptions,
}

/// A request that gave no answer.
pub struct Refusal {
    pub failure: Failure,
    /// Whether it is certain that nothing was billed.
    pub free: bool,
}

impl<'a> Api<'a> {
    pub fn new(job: &'a Job, work: &'a ModelWork, schema: Option<Value>) -> Result<Self, Failure> {
        let url = url(work)?;
        let http = web::client(&url).timeout(TIMEOUT).build().map_err(|error| web::no_answer(&url, &error))?;
        let client = Client::builder().with_reqwest(http).build();
        let client = client.map_err(|error| Failure::new(FailureClass::Environment, error.to_string()))?;
        let adapter = match work.provider {
            Provider::Anthropic => AdapterKind::Anthropic,
            Provider::OpenAi => AdapterKind::OpenAI,
            Provider::Gemini => AdapterKind::Gemini,
        };
        let target = ServiceTarget {
            model: ModelIden::new(adapter, &work.model),
            endpoint: Endpoint::from_owned(url.to_string()),
            // The one way to have genai send no key at all. It never looks in the environment either.
            auth: AuthData::RequestOverride { url: url.to_string(), headers: headers(job, work)? },
        };
        let options = ChatOptions {
            response_format: schema.map(|schema| JsonSpec::new("answer", schema).into()),
            ..ChatOptions::default()
        };
        Ok(Self { job, work, client, url, target, options })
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
        self.client.exec_chat(self.target.clone(), chat, Some(&options)).await.map_err(|error| self.explain(error))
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

    fn explain(&self, error: genai::Error) -> Refusal {
        let origin = web::origin(&self.url);
        let unreadable = |cause: &str| {
            self.job.log.write(LogKind::Runner, cause);
            let message = format!("{origin} did not answer in the form of its API; the log has the cause");
            Refusal { failure: Failure::new(FailureClass::Logic, message), free: false }
        };
        match error {
            genai::Error::WebModelCall { webc_error, .. } => match webc_error {
                webc::Error::Reqwest(error) => Refusal {
                    failure: web::no_answer(&self.url, &error),
                    free: error.is_connect() || error.is_builder(),
                },
                webc::Error::ResponseFailedStatus { status, body, .. } => self.refused(status, &body),
                other => unreadable(&other.to_string()),
            },
            genai::Error::ChatResponseGeneration { cause, .. } => unreadable(&cause),
            other => unreadable(&other.to_string()),
        }
    }

    fn refused(&self, status: StatusCode, body: &str) -> Refusal {
        self.job.log.write(LogKind::Runner, body);
        let class = web::class_of(status);
        let body: Value = serde_json::from_str(body).unwrap_or_default();
        // What a provider says of a passing fault has times and ids in it, which would make equal failures differ.
        let reason = body["error"]["message"].as_str().filter(|_| class != FailureClass::Environment);
        let reason = reason.map(|reason| format!(": {}", self.job.scrub(reason))).unwrap_or_default();
        Refusal {
            failure: Failure::new(class, format!("{} answered {}{reason}", web::origin(&self.url), status.as_u16())),
            // A proxy that gave up waiting cannot say what the model did.
            free: !matches!(status, StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT),
        }
    }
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

fn headers(job: &Job, work: &ModelWork) -> Result<Headers, Failure> {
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
    Ok(key.into_iter().chain(version).collect::<Vec<_>>().into())
}
