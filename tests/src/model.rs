//! A model server that gives scripted answers in the APIs of Anthropic, OpenAI and Gemini, and records what it is asked.

use std::{
    collections::VecDeque,
    io,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode, Uri},
};
use serde_json::{Value, json};
use tokio::{
    net::{TcpListener, ToSocketAddrs},
    task::JoinHandle,
};

/// The input that each answer says it took, beside [`CACHED_TOKENS`].
pub const INPUT_TOKENS: u64 = 1000;
/// The input that each answer says it read from the cache.
pub const CACHED_TOKENS: u64 = 200;
/// The output that each answer says it gave.
pub const OUTPUT_TOKENS: u64 = 50;
/// All the tokens of one answer.
pub const TOKENS: u64 = INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS;

/// What the server does with one request.
#[derive(Clone, Debug)]
pub enum Reply {
    /// A whole answer.
    Text(String),
    /// An answer that ran into its limit of tokens.
    CutShort(String),
    /// An error, with this status and message.
    Error(u16, String),
    /// Never answers.
    Hang,
}

impl Reply {
    /// A structured answer: an object with each output by name, and `verdict`.
    pub fn json(answer: &Value) -> Self {
        Self::Text(answer.to_string())
    }
}

/// One of the APIs that the server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Messages.
    Anthropic,
    /// Chat Completions.
    OpenAi,
    /// `generateContent`.
    Gemini,
}

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct Request {
    /// The API that its path belongs to.
    pub api: Api,
    /// Its path.
    pub path: String,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Value,
}

impl Request {
    /// The whole value of the header in which this API takes its key.
    pub fn key(&self) -> Option<&str> {
        let name = self.pick(["x-api-key", "authorization", "x-goog-api-key"]);
        self.headers.get(name)?.to_str().ok()
    }

    /// The system prompt.
    pub fn system(&self) -> String {
        text_of(self.at(["/system", "/messages/0/content", "/systemInstruction/parts"]))
    }

    /// The text of each message after the system prompt.
    pub fn messages(&self) -> Vec<String> {
        let messages = self.at(["/messages", "/messages", "/contents"]).as_array().into_iter().flatten();
        let content = self.pick(["content", "content", "parts"]);
        messages.filter(|message| message["role"] != "system").map(|message| text_of(&message[content])).collect()
    }

    /// The schema that the answer must fit, or null.
    pub fn schema(&self) -> &Value {
        self.at([
            "/output_config/format/schema",
            "/response_format/json_schema/schema",
            "/generationConfig/responseJsonSchema",
        ])
    }

    /// The most tokens that the answer may take.
    pub fn max_tokens(&self) -> Option<u64> {
        let usual = self.at(["/max_tokens", "/max_tokens", "/generationConfig/maxOutputTokens"]);
        usual.as_u64().or(self.body["max_completion_tokens"].as_u64())
    }

    fn pick<T>(&self, [anthropic, openai, gemini]: [T; 3]) -> T {
        match self.api {
            Api::Anthropic => anthropic,
            Api::OpenAi => openai,
            Api::Gemini => gemini,
        }
    }

    fn at(&self, pointers: [&str; 3]) -> &Value {
        self.body.pointer(self.pick(pointers)).unwrap_or(&Value::Null)
    }
}

/// Content is a string, or a list of parts.
fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

/// The server, which stops listening when it is dropped.
pub struct ModelServer {
    address: SocketAddr,
    script: Arc<Mutex<Script>>,
    task: JoinHandle<io::Result<()>>,
}

struct Script {
    replies: VecDeque<Reply>,
    requests: Vec<Request>,
}

impl ModelServer {
    /// Listens on `address`, such as `127.0.0.1:0`, and gives `replies` in order. After the last, it answers 400.
    pub async fn start(address: impl ToSocketAddrs, replies: impl IntoIterator<Item = Reply>) -> io::Result<Self> {
        let script = Arc::new(Mutex::new(Script { replies: replies.into_iter().collect(), requests: Vec::new() }));
        let listener = TcpListener::bind(address).await?;
        let address = listener.local_addr()?;
        let routes = Router::new().fallback(serve).layer(DefaultBodyLimit::disable()).with_state(script.clone());
        Ok(Self { address, script, task: tokio::spawn(axum::serve(listener, routes).into_future()) })
    }

    /// The address that it is bound to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A worker's `endpoint`, for a client that reaches this machine as `host`.
    pub fn endpoint(&self, host: &str) -> String {
        format!("http://{host}:{}/v1", self.address.port())
    }

    /// What it has been asked, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.script).requests.clone()
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn lock(script: &Mutex<Script>) -> MutexGuard<'_, Script> {
    script.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn serve(
    State(script): State<Arc<Mutex<Script>>>,
    uri: Uri,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> (StatusCode, Json<Value>) {
    let api = match uri.path() {
        "/v1/messages" => Api::Anthropic,
        "/v1/chat/completions" => Api::OpenAi,
        path if path.starts_with("/v1/models/") && path.ends_with(":generateContent") => Api::Gemini,
        _ => return error(404, "no such route"),
    };
    let reply = {
        let mut script = lock(&script);
        script.requests.push(Request { api, path: uri.path().to_owned(), headers, body });
        script.replies.pop_front()
    };
    match reply {
        Some(Reply::Text(text)) => (StatusCode::OK, Json(answer(api, &text, true))),
        Some(Reply::CutShort(text)) => (StatusCode::OK, Json(answer(api, &text, false))),
        Some(Reply::Error(status, message)) => error(status, &message),
        Some(Reply::Hang) => std::future::pending().await,
        None => error(400, "the script has no more replies"),
    }
}

fn error(status: u16, message: &str) -> (StatusCode, Json<Value>) {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    (status, Json(json!({"error": {"message": message}})))
}

fn answer(api: Api, text: &str, whole: bool) -> Value {
    match api {
        Api::Anthropic => json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": "scripted",
            "content": [{"type": "text", "text": text}],
            "stop_reason": if whole { "end_turn" } else { "max_tokens" },
            "usage": {
                "input_tokens": INPUT_TOKENS, "cache_read_input_tokens": CACHED_TOKENS, "output_tokens": OUTPUT_TOKENS,
            },
        }),
        Api::OpenAi => json!({
            "id": "chatcmpl-1", "object": "chat.completion", "model": "scripted",
            "choices": [{
                "index": 0,
                "message": {"role": "assistant", "content": text},
                "finish_reason": if whole { "stop" } else { "length" },
            }],
            "usage": {
                "prompt_tokens": INPUT_TOKENS + CACHED_TOKENS, "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": TOKENS, "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            },
        }),
        Api::Gemini => json!({
            "modelVersion": "scripted",
            "candidates": [{
                "content": {"role": "model", "parts": [{"text": text}]},
                "finishReason": if whole { "STOP" } else { "MAX_TOKENS" },
            }],
            "usageMetadata": {
                "promptTokenCount": INPUT_TOKENS + CACHED_TOKENS, "cachedContentTokenCount": CACHED_TOKENS,
                "candidatesTokenCount": OUTPUT_TOKENS, "totalTokenCount": TOKENS,
            },
        }),
    }
}
