//! A request that gave no answer.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue};
use remit_api::{Failure, FailureClass};
use reqwest::StatusCode;
use serde_json::{Value, json};

use crate::{job::Job, json::items, patience::seconds, web};

/// OpenAI's and Anthropic's codes for an account that may spend no more. Most come with the status of a rate limit.
const NO_QUOTA_CODES: [&str; 7] = [
    "billing_error",
    "credit_balance_exhausted",
    "enforced_spend_limit_reached",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
    "insufficient_quota",
];
/// With status 400, Anthropic says the same in words alone.
const NO_QUOTA_WORDS: [&str; 2] = ["credit balance is too low", "API usage limits"];

pub struct Refusal {
    pub failure: Failure,
    /// How soon the provider would take the request again, if it said.
    pub retry_after: Option<Duration>,
    /// What an agent is told.
    pub status: StatusCode,
    pub headers: Box<HeaderMap>,
    pub body: String,
}

impl Refusal {
    /// The runner's own, in a form that the clients of all three providers read.
    pub fn new(status: StatusCode, failure: Failure) -> Self {
        let mut headers = HeaderMap::new();
        let (kind, google_kind) = if status.is_server_error() {
            ("api_error", "UNAVAILABLE")
        } else {
            headers.insert("x-should-retry", HeaderValue::from_static("false"));
            ("invalid_request_error", "FAILED_PRECONDITION")
        };
        let error = json!({"type": kind, "status": google_kind, "message": format!("Remit: {}", failure.message)});
        let body = json!({"type": "error", "error": error}).to_string();
        Self { failure, retry_after: None, status, headers: headers.into(), body }
    }

    /// Agents try 401, 403 and 429 again for minutes, and give up at once on 400.
    pub fn for_good(failure: Failure) -> Self {
        Self::new(StatusCode::BAD_REQUEST, failure)
    }

    /// The provider could not be reached, or understood.
    pub fn of_gateway(failure: Failure) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, failure)
    }
}

/// The failure for the `error` of a provider's answer. `outcome` says who answered, and how.
pub fn failure_of(job: &Job, outcome: &str, status: StatusCode, error: &Value) -> Failure {
    if let Some(sign) = sign_of_no_quota(status, error) {
        let message = format!("{outcome}: the account is out of quota ({sign}), which no retry mends");
        return Failure::new(FailureClass::Permission, message);
    }
    // Gemini gives a wrong key the status of a malformed request.
    let has_wrong_key = items(&error["details"]).any(|detail| detail["reason"] == "API_KEY_INVALID");
    let class = if has_wrong_key { FailureClass::Permission } else { web::class_of(status) };
    // What a provider says of a passing fault has times and ids in it, which would make equal failures differ.
    let reason = error["message"].as_str().filter(|_| class != FailureClass::Environment);
    let reason = reason.map(|reason| format!(": {}", job.scrub(reason))).unwrap_or_default();
    Failure::new(class, format!("{outcome}{reason}"))
}

fn sign_of_no_quota(status: StatusCode, error: &Value) -> Option<&'static str> {
    let codes = [&error["code"], &error["type"], &error["details"]["error_code"]];
    let message = error["message"].as_str().filter(|_| status == StatusCode::BAD_REQUEST).unwrap_or_default();
    (NO_QUOTA_CODES.into_iter().find(|known| codes.iter().any(|code| code.as_str() == Some(known))))
        .or_else(|| NO_QUOTA_WORDS.into_iter().find(|words| message.contains(words)))
        .or((status == StatusCode::PAYMENT_REQUIRED).then_some("payment required"))
}

/// The status that an error would have had, if it had not come in the middle of an answer.
pub fn status_of(error: &Value) -> StatusCode {
    let mut names = [&error["type"], &error["code"]].into_iter().filter_map(Value::as_str);
    let is_lasting = names.any(|name| name.starts_with("invalid_") || name == "context_length_exceeded");
    if is_lasting { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR }
}

/// Gemini names its wait in the body.
pub fn retry_delay(error: &Value) -> Option<Duration> {
    items(&error["details"]).find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}

/// The failure for the reason with which Gemini ended an answer, unless the answer is whole.
pub fn shortfall(stop_reason: &str) -> Option<Failure> {
    match stop_reason {
        "STOP" | "FINISH_REASON_UNSPECIFIED" => None,
        "MAX_TOKENS" => Some(Failure::new(FailureClass::Budget, "the answer was cut short at its limit of tokens")),
        reason => Some(Failure::new(FailureClass::Logic, format!("the provider withheld the answer: {reason:.64}"))),
    }
}
