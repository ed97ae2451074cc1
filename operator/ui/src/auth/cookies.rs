//! The cookies of a sign-in by OIDC. They are signed, so any replica can check them and none need remember them.

use std::time::Duration;

use axum::http::HeaderMap;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine as _};
use jiff::Timestamp;
use remit_api::Digest;
use ring::hmac;
use serde::{Serialize, de::DeserializeOwned};

use super::{OidcSettings, cookie};

const FORMAT: &str = "v1";

/// The cookie of a sign-in that is under way.
pub const LOGIN: &str = "login";
/// The cookie of a person who has signed in.
pub const SESSION: &str = "session";

pub struct Cookies {
    key: hmac::Key,
    origin: String,
    settings: OidcSettings,
}

impl Cookies {
    pub fn new(key: &[u8], origin: &str, settings: &OidcSettings) -> Self {
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, key), origin: origin.to_owned(), settings: settings.clone() }
    }

    /// The value of a `Set-Cookie`.
    pub fn set(&self, purpose: &str, content: &impl Serialize, life: Duration, now: Timestamp) -> String {
        let expires = now.saturating_add(life).unwrap_or_default();
        let body = BASE64.encode(serde_json::json!([expires, content]).to_string());
        let signature = BASE64.encode(hmac::sign(&self.key, self.signed(purpose, &body).as_bytes()));
        let (name, secure) = (self.name(purpose), if self.is_secure() { "; Secure" } else { "" });
        format!("{name}={body}.{signature}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{secure}", life.as_secs())
    }

    /// The value of a `Set-Cookie` that takes one back.
    pub fn remove(&self, purpose: &str) -> String {
        self.set(purpose, &(), Duration::ZERO, Timestamp::UNIX_EPOCH)
    }

    pub fn read<T: DeserializeOwned>(&self, purpose: &str, headers: &HeaderMap, now: Timestamp) -> Option<T> {
        let (body, signature) = cookie(headers, &self.name(purpose))?.split_once('.')?;
        hmac::verify(&self.key, self.signed(purpose, body).as_bytes(), &BASE64.decode(signature).ok()?).ok()?;
        let (expires, content): (Timestamp, T) = serde_json::from_slice(&BASE64.decode(body).ok()?).ok()?;
        (now < expires).then_some(content)
    }

    fn is_secure(&self) -> bool {
        self.origin.starts_with("https:")
    }

    /// With `__Host-`, no other host of the same domain can set it.
    fn name(&self, purpose: &str) -> String {
        format!("{}remit-{purpose}", if self.is_secure() { "__Host-" } else { "" })
    }

    /// One cookie cannot pass for another, and any change to who counts as whom ends every session.
    fn signed(&self, purpose: &str, body: &str) -> String {
        let OidcSettings { issuer, client_id, username_claim, groups_claim, prefix, groups, .. } = &self.settings;
        let context = (purpose, &self.origin, issuer, client_id, username_claim, groups_claim, prefix, groups);
        format!("{FORMAT}.{}.{body}", Digest::of_json(&context).hex())
    }
}

#[cfg(test)]
mod tests {
    use axum::http::header::COOKIE;

    use super::*;

    fn sent(cookie: &str) -> HeaderMap {
        HeaderMap::from_iter([(COOKIE, cookie.parse().unwrap())])
    }

    #[test]
    fn opens_only_with_the_same_key_settings_and_purpose_and_in_time() {
        let [start, end] = [0, 10].map(|second| Timestamp::from_second(second).unwrap());
        let jar = |key: &str, prefix: &str| {
            let settings = OidcSettings { prefix: prefix.to_owned(), ..OidcSettings::default() };
            Cookies::new(key.as_bytes(), "https://remit.test", &settings)
        };
        let (own, life) = (jar("key", ""), Duration::from_secs(10));
        let set = own.set(SESSION, &"ann", life, start);
        let open = |jar: &Cookies, cookie: &str, now| jar.read::<String>(SESSION, &sent(cookie), now);

        assert_eq!(open(&own, &set, start).as_deref(), Some("ann"));
        assert_eq!(open(&own, &set, end), None);
        assert_eq!(open(&jar("other", ""), &set, start), None);
        assert_eq!(open(&jar("key", "other:"), &set, start), None);
        assert_eq!(open(&own, &set.replacen('=', "=A", 1), start), None);
        assert_eq!(open(&own, &own.set(LOGIN, &"ann", life, start).replacen(LOGIN, SESSION, 1), start), None);
    }
}
