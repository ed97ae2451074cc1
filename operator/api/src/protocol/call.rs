use jiff::Timestamp;
use macro_rules_attribute::apply;

use crate::FailureClass;

/// The most model calls in a receipt. Later ones are charged all the same.
pub const MAX_MODEL_CALLS: usize = 500;

/// One request for a model's answer. It holds no text, and so nothing of the question or the answer.
#[apply(record)]
#[derive(Copy, Default)]
pub struct ModelCall {
    /// When it was sent, by the runner's clock.
    pub started_at: Timestamp,
    /// When its answer ended.
    pub finished_at: Timestamp,
    /// Whether the answer came as a stream.
    pub streamed: bool,
    /// The longest answer that it allowed.
    pub max_tokens: u64,
    /// The provider's count, if it gave one.
    pub tokens: Option<TokenCount>,
    /// Why no whole answer came.
    pub failure: Option<FailureClass>,
    /// The HTTP status with which the provider refused it.
    pub refused_with: Option<u16>,
}

/// The tokens of one [`ModelCall`].
#[apply(record)]
#[derive(Copy)]
pub struct TokenCount {
    /// All of the input, the next two included.
    pub input: u64,
    /// Input that was read from the provider's cache.
    pub cached_input: u64,
    /// Input that was written to it.
    pub cache_write: u64,
    /// The answer, with its reasoning.
    pub output: u64,
}
