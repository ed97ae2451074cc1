//! The words that a script is written in.

use std::iter;

use serde_json::Value;

use super::{CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS};

/// What the server does with one request.
#[derive(Clone, Debug)]
pub enum Reply {
    /// A whole answer.
    Text(String),
    /// An answer that ran into its limit of tokens.
    CutShort(String),
    /// See [`Reply::json`].
    Json(Value),
    /// See [`Reply::shell`].
    Shell(String),
    /// See [`Reply::write`].
    Write(String, String),
    /// See [`Reply::call`].
    Call(String, Value),
    /// See [`Reply::mcp`].
    Mcp(String, String, Value),
    /// See [`Reply::search`].
    Search(String),
    /// Several replies in one answer, such as text and two calls.
    Together(Vec<Reply>),
    /// An error, with this status and message.
    Error(u16, String),
    /// Never answers.
    Hang,
    /// See [`Reply::with`].
    With(Manner, Box<Reply>),
}

/// How a reply is given.
#[derive(Clone, Debug)]
pub enum Manner {
    /// After these thoughts.
    Thinking(String),
    /// For an error: with this header.
    Header(&'static str, String),
    /// With this count of tokens.
    Usage(Usage),
    /// With no count of tokens.
    NoUsage,
    /// Counting all the output that the request allows.
    Verbose,
    /// Its start, and then silence.
    Stalling,
    /// Its start, and then the end of the response.
    BreakingOff,
    /// To this request and every later one.
    Forever,
    /// Only to a request whose system prompt or first message holds this text.
    OnlyFor(String),
}

/// The tokens that an answer says it took.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Input that had nothing to do with the cache.
    pub input: u64,
    /// Input read from the cache.
    pub cached: u64,
    /// Input written to the cache.
    pub written: u64,
    /// Output.
    pub output: u64,
}

impl Reply {
    /// A whole answer.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// A structured answer: an object with each output by name, and `verdict`. Claude Code gets it as a tool call.
    pub fn json(answer: &Value) -> Self {
        Self::Json(answer.clone())
    }

    /// Runs a command with the agent's own tool, be that offered or not.
    pub fn shell(command: impl Into<String>) -> Self {
        Self::Shell(command.into())
    }

    /// Writes a file with the agent's own tool, be that offered or not.
    pub fn write(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self::Write(path.into(), text.into())
    }

    /// Calls a tool by name. For Codex the name may be `NAMESPACE.TOOL`, and a string is a free-form input.
    pub fn call(tool: impl Into<String>, arguments: Value) -> Self {
        Self::Call(tool.into(), arguments)
    }

    /// Calls a tool of an MCP server, under the name that the agent gives it.
    pub fn mcp(server: impl Into<String>, tool: impl Into<String>, arguments: Value) -> Self {
        Self::Mcp(server.into(), tool.into(), arguments)
    }

    /// Searches the web. If the request has the provider's own search, the next reply follows in the same answer.
    /// Otherwise it calls the agent's tool, and the request which that tool makes takes nothing from the script.
    pub fn search(query: impl Into<String>) -> Self {
        Self::Search(query.into())
    }

    /// This reply, given in that manner.
    pub fn with(self, manner: Manner) -> Self {
        Self::With(manner, Box::new(self))
    }

    /// This reply, after those thoughts.
    pub fn thinking(self, thoughts: impl Into<String>) -> Self {
        self.with(Manner::Thinking(thoughts.into()))
    }

    /// This reply, to every request from now on.
    pub fn forever(self) -> Self {
        self.with(Manner::Forever)
    }

    /// This reply, kept for a request whose system prompt or first message holds `text`. Others pass it by, so one
    /// script can serve workers that run side by side.
    pub fn only_for(self, text: impl Into<String>) -> Self {
        self.with(Manner::OnlyFor(text.into()))
    }

    pub(super) fn manners(&self) -> impl Iterator<Item = &Manner> {
        let mut reply = self;
        iter::from_fn(move || {
            let Self::With(manner, inner) = reply else { return None };
            reply = inner;
            Some(manner)
        })
    }
}

impl Usage {
    pub(super) fn all_input(self) -> u64 {
        self.input + self.cached + self.written
    }
}

impl Default for Usage {
    fn default() -> Self {
        Self { input: INPUT_TOKENS, cached: CACHED_TOKENS, written: 0, output: OUTPUT_TOKENS }
    }
}
