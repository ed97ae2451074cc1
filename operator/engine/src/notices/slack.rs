//! A message in Slack's Block Kit.

use remit_api::{Occasion, clip};
use serde_json::{Value, json};

use super::{Message, name, namespace};

/// A block's text may have 3000 characters, its fences included.
const MAX_QUOTED: usize = 2900;

pub fn body(message: &Message) -> Value {
    let run = format!("{}/{}", namespace(message.run), name(message.run));
    let node = message.node.map(|node| node.name.as_str()).unwrap_or_default();
    let news = match message.occasion {
        Occasion::Gate => format!("waits for a person at {node}"),
        Occasion::DeadLetter => format!("has a dead letter at {node}"),
        Occasion::Succeeded => "has succeeded".to_owned(),
        Occasion::Failed => "has failed".to_owned(),
        Occasion::Cancelled => "was cancelled".to_owned(),
    };
    let title = match message.link {
        Some(link) => format!("<{}|{run}> {news}", escape(link).replace('|', "%7C")),
        None => format!("*{run}* {news}"),
    };
    let verdict = message.status.verdict.as_deref();
    let texts = [Some(title), message.cause().or(verdict).map(quote), Some(quote(&message.command()))];
    // Without `verbatim`, Slack makes links and mentions of bare words such as @here.
    let section = |text: String| json!({"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": true}});
    let blocks: Vec<_> = texts.into_iter().flatten().map(section).collect();
    json!({"text": format!("{run} {news}"), "blocks": blocks})
}

/// A block of code that the text cannot leave.
fn quote(text: &str) -> String {
    format!("```{}```", clip(&escape(text).replace('`', "'"), MAX_QUOTED))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
