//! Comparing secrets, and signing with them.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use remit_api::Digest;
use ring::hmac::{Context, HMAC_SHA256, Key};

/// Marks a secret of Standard Webhooks that is base64 after it, such as GitLab's signing token.
pub const ENCODED: &str = "whsec_";

/// Digests are compared, so that the time it takes tells nothing.
pub fn is_same(given: &str, secret: &str) -> bool {
    Digest::of(given.as_bytes()) == Digest::of(secret.as_bytes())
}

/// The `webhook-signature` of Standard Webhooks. `None` if the secret holds no key.
pub fn webhook_signature(secret: &str, id: &str, time: &str, body: &[u8]) -> Option<String> {
    let key = match secret.strip_prefix(ENCODED) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok().filter(|key| !key.is_empty())?,
        None => secret.into(),
    };
    let mut signer = Context::with_key(&Key::new(HMAC_SHA256, &key));
    signer.update(format!("{id}.{time}.").as_bytes());
    signer.update(body);
    Some(format!("v1,{}", BASE64_STANDARD.encode(signer.sign())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_base64_only_after_its_prefix() {
        let sign = |secret| webhook_signature(secret, "id", "1", b"{}");
        // From `printf id.1.{} | openssl dgst -sha256 -hmac key -binary | base64`.
        let expected = Some("v1,5PVmP2AfJGwnp9flV+flrzfukNWA9zyUdqvI+IQalVs=".to_owned());
        assert_eq!(["key", "whsec_a2V5", "whsec_!", "whsec_"].map(sign), [expected.clone(), expected, None, None]);
    }
}
