//! CloudEvents 1.0 over HTTP, in binary mode and in structured mode with JSON.

use base64::{Engine as _, engine::general_purpose::STANDARD};
use percent_encoding::percent_decode_str;
use remit_api::{OutsideEvent, clip};
use serde_json::Value;

use super::{Delivery, MAX_NAME_BYTES};
use crate::triggers::event::{completed, id_of};

const STRUCTURED: &str = "application/cloudevents+json";

pub(super) fn event(delivery: &Delivery) -> Result<OutsideEvent, String> {
    match delivery.media_type() {
        media if media == STRUCTURED => structured(delivery),
        media if media.starts_with("application/cloudevents") => {
            Err(format!("{} is not supported: send one event, as {STRUCTURED} or in binary mode", clip(&media, 80)))
        }
        media => assemble(delivery, |name| header(delivery, name), data(&media, delivery.body)?),
    }
}

fn structured(delivery: &Delivery) -> Result<OutsideEvent, String> {
    let envelope = delivery.payload()?;
    let data = match envelope["data_base64"].as_str() {
        Some(encoded) => {
            let bytes = STANDARD.decode(encoded).map_err(|error| format!("data_base64 is not Base64: {error}"))?;
            data(envelope["datacontenttype"].as_str().unwrap_or_default(), &bytes)?
        }
        None => envelope["data"].clone(),
    };
    assemble(delivery, |name| envelope[name].as_str().map(str::to_owned), data)
}

fn header(delivery: &Delivery, attribute: &str) -> Option<String> {
    let value = delivery.header(&format!("ce-{attribute}")).trim();
    let quoted = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let unescape = |text: &str| text.split(r"\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join(r"\");
    let bare = quoted.map_or_else(|| value.to_owned(), unescape);
    Some(percent_decode_str(&bare).decode_utf8().ok()?.into_owned())
}

fn data(content_type: &str, bytes: &[u8]) -> Result<Value, String> {
    let media = content_type.split(';').next().unwrap_or_default().trim();
    if bytes.is_empty() {
        Ok(Value::Null)
    } else if media.ends_with("/json") || media.ends_with("+json") {
        serde_json::from_slice(bytes).map_err(|error| format!("the data is not JSON: {error}"))
    } else {
        str::from_utf8(bytes).map(Value::from).map_err(|_| "the data is neither JSON nor text".to_owned())
    }
}

/// Whoever holds the connection's secret belongs.
fn assemble(delivery: &Delivery, find: impl Fn(&str) -> Option<String>, data: Value) -> Result<OutsideEvent, String> {
    let attribute = |name: &str| {
        find(name).filter(|value| !value.is_empty()).ok_or_else(|| format!("the CloudEvent has no readable {name}"))
    };
    if attribute("specversion")? != "1.0" {
        return Err("the CloudEvent's specversion is not 1.0".to_owned());
    }
    let (kind, source) = (attribute("type")?, attribute("source")?);
    completed(OutsideEvent {
        id: id_of(&(delivery.connection, &kind, &source, attribute("id")?)),
        kind,
        time: delivery.time,
        connection: delivery.connection.to_owned(),
        forge: None,
        sender: clip(&source, MAX_NAME_BYTES),
        member: true,
        data,
    })
}
