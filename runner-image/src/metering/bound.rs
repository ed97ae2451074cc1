//! An upper bound on a request's tokens of input.
//!
//! No token is shorter than a byte, so the bytes are a bound, though about four times too high. A conversation mostly
//! grows at its end, so the provider's count of an earlier request stands in for all that the two have in common.

use std::{
    collections::HashMap,
    hash::{BuildHasher as _, DefaultHasher, Hash as _, Hasher as _, RandomState},
};

use serde_json::{Value, json};

use super::{Api, media};
use crate::json::items;

/// For what a provider adds: its framing, and its instructions on tools and structured output.
const PREAMBLE: u64 = 1000;
/// Agents rewrite their last messages as they move their cache marks, so a count also serves for a shorter start.
const REWRITTEN_MESSAGES: usize = 2;
/// These change from one request to the next, and are no part of the input.
const NOT_INPUT: [&str; 6] =
    ["client_metadata", "max_completion_tokens", "max_output_tokens", "max_tokens", "maxOutputTokens", "metadata"];
/// Gemini keeps its limit in here, beside settings that are input.
const NESTED_SETTINGS: &str = "generationConfig";

/// A request as its settings and then each message.
pub struct Outline {
    pieces: Vec<Piece>,
    /// Tools that enter the count only once a message refers to them.
    deferred: u64,
}

struct Piece {
    /// Stands for this piece and all before it.
    start: u64,
    most_tokens: u64,
}

/// The provider's counts, by the start of a conversation that they are a bound for.
#[derive(Default)]
pub struct Counts(HashMap<u64, u64>);

impl Outline {
    /// `keys` is random, so that an agent cannot make two conversations look alike.
    pub fn of(api: Api, body: &Value, keys: &RandomState) -> Self {
        let mut scale = Scale { api, hasher: keys.build_hasher() };
        let is_conversation = |name: &str, value: &Value| name == api.conversation() && value.is_array();
        let settings = [body, &body[NESTED_SETTINGS]].into_iter().filter_map(Value::as_object).flatten();
        let settings = settings.filter(|(name, value)| {
            !is_conversation(name, value) && *name != NESTED_SETTINGS && !NOT_INPUT.contains(&name.as_str())
        });
        let most_tokens = settings.map(|(name, value)| scale.field(name, value, false)).sum();
        let mut pieces = vec![Piece { start: scale.hasher.finish(), most_tokens }];
        for message in items(&body[api.conversation()]) {
            let most_tokens = scale.weigh(message, true);
            pieces.push(Piece { start: scale.hasher.finish(), most_tokens });
        }
        let deferred = items(&body["tools"]).filter(|tool| tool["defer_loading"] == true);
        Self { pieces, deferred: deferred.map(|tool| scale.weigh(tool, false)).sum() }
    }
}

impl Counts {
    pub fn bound(&self, outline: &Outline) -> u64 {
        let up_to = |before: u64, piece: &Piece| {
            let counted = self.0.get(&piece.start).map_or(u64::MAX, |count| count + outline.deferred);
            counted.min(before + piece.most_tokens)
        };
        PREAMBLE + outline.pieces.iter().fold(0, up_to)
    }

    pub fn learn(&mut self, outline: &Outline, input: u64) {
        self.0.extend(outline.pieces.iter().rev().take(1 + REWRITTEN_MESSAGES).map(|piece| (piece.start, input)));
    }
}

/// Weighs JSON and hashes it in one pass.
struct Scale {
    api: Api,
    hasher: DefaultHasher,
}

impl Scale {
    /// Only a part of a message can be an image, or have a cache mark. In a tool's arguments, the same JSON is text.
    fn weigh(&mut self, value: &Value, is_part: bool) -> u64 {
        let inside: u64 = match value {
            Value::Array(items) => items.iter().map(|item| 1 + self.weigh(item, is_part)).sum(),
            Value::Object(fields) => fields.iter().map(|(name, value)| self.field(name, value, is_part)).sum(),
            plain => {
                plain.hash(&mut self.hasher);
                return plain.to_string().len() as u64;
            }
        };
        inside.hash(&mut self.hasher);
        match media::inline_image(value).filter(|_| is_part) {
            // Whatever stands beside the image's data may be read as text.
            Some(data) => inside.saturating_sub(data.len() as u64) + media::most_tokens_of_an_image(self.api),
            None => inside + 2,
        }
    }

    fn field(&mut self, name: &str, value: &Value, in_part: bool) -> u64 {
        if in_part && name == "cache_control" && *value == json!({"type": "ephemeral"}) {
            return 0;
        }
        name.hash(&mut self.hasher);
        name.len() as u64 + 4 + self.weigh(value, in_part && media::HOLDERS.contains(&name))
    }
}
