//! Cookies that any replica can check, and none need remember.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine as _};
use jiff::Timestamp;
use ring::hmac;
use serde::{Serialize, de::DeserializeOwned};

const FORMAT: &str = "v1";

pub struct Seal(hmac::Key);

impl Seal {
    pub fn new(secret: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    /// The signature covers `purpose`, so that one cookie cannot pass for another.
    pub fn close(&self, purpose: &str, content: &impl Serialize, expires: Timestamp) -> String {
        let body = BASE64.encode(serde_json::json!([expires, content]).to_string());
        let signature = hmac::sign(&self.0, format!("{FORMAT}.{purpose}.{body}").as_bytes());
        format!("{body}.{}", BASE64.encode(signature))
    }

    pub fn open<T: DeserializeOwned>(&self, purpose: &str, sealed: &str, now: Timestamp) -> Option<T> {
        let (body, signature) = sealed.split_once('.')?;
        hmac::verify(&self.0, format!("{FORMAT}.{purpose}.{body}").as_bytes(), &BASE64.decode(signature).ok()?).ok()?;
        let (expires, content): (Timestamp, T) = serde_json::from_slice(&BASE64.decode(body).ok()?).ok()?;
        (now < expires).then_some(content)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opens_only_with_the_same_key_and_purpose_and_in_time() {
        let [before, end] = [9, 10].map(|second| Timestamp::from_second(second).unwrap());
        let sealed = Seal::new(b"key").close("session", &"ann", end);
        let open = |key: &[u8], purpose, sealed: &str, now| Seal::new(key).open::<String>(purpose, sealed, now);

        assert_eq!(open(b"key", "session", &sealed, before).as_deref(), Some("ann"));
        assert_eq!(open(b"key", "session", &sealed, end), None);
        assert_eq!(open(b"key", "login", &sealed, before), None);
        assert_eq!(open(b"other", "session", &sealed, before), None);
        assert_eq!(open(b"key", "session", &format!("A{sealed}"), before), None);
    }
}
