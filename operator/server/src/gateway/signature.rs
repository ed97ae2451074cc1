//! Whether a delivery is from someone who holds the connection's secret.

use remit_api::ForgeKind;
use remit_engine::triggers::{Delivery, Source};
use ring::hmac::{self, HMAC_SHA256, Key};

use crate::secrets::{ENCODED, is_same, webhook_signature};

const MAX_AGE_SECONDS: u64 = 300;

pub fn holds(delivery: &Delivery, secret: &str) -> bool {
    match (delivery.source(), secret.starts_with(ENCODED)) {
        (Source::Forge(ForgeKind::GitHub), _) => has_hub_signature(delivery, secret),
        (Source::Forge(ForgeKind::GitLab), true) => has_standard_signature(delivery, secret),
        (Source::Forge(ForgeKind::GitLab), false) => is_same(delivery.header("x-gitlab-token"), secret),
        (Source::CloudEvents, _) => {
            let credentials = delivery.header("authorization").split_once(' ');
            credentials.is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && is_same(token, secret))
        }
    }
}

fn has_hub_signature(delivery: &Delivery, secret: &str) -> bool {
    let tag = delivery.header("x-hub-signature-256").strip_prefix("sha256=").and_then(|tag| hex::decode(tag).ok());
    tag.is_some_and(|tag| hmac::verify(&Key::new(HMAC_SHA256, secret.as_bytes()), delivery.body, &tag).is_ok())
}

fn has_standard_signature(delivery: &Delivery, secret: &str) -> bool {
    let (id, time) = (delivery.header("webhook-id"), delivery.header("webhook-timestamp"));
    let is_fresh = time.parse().is_ok_and(|time| delivery.time.as_second().abs_diff(time) <= MAX_AGE_SECONDS);
    let expected = webhook_signature(secret, id, time, delivery.body).filter(|_| is_fresh);
    expected.is_some_and(|expected| delivery.header("webhook-signature").split(' ').any(|it| is_same(it, &expected)))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    /// By `openssl dgst -sha256 -hmac open-sesame`, of `{}` and of `7.1000.{}`.
    const HUB: &str = "sha256=da84ee6cfad1986dc7f206512939fd72945fa724b52c0f78b2c408c9eab2a6e0";
    const STANDARD_TAG: &str = "v1,old v1,9IG/f811CWFNM1yUE7zskrjVkOVUaE6IF+YQ3LsAheI=";
    const SIGNING: &str = "whsec_b3Blbi1zZXNhbWU=";

    fn check(headers: &[(&str, &str)], body: &str, secret: &str, second: i64) -> bool {
        let (headers, time) = (headers.iter().copied().collect(), Timestamp::from_second(second).unwrap());
        holds(&Delivery { connection: "forge", headers, body: body.as_bytes(), time }, secret)
    }

    #[test]
    fn each_source_proves_itself_in_its_own_way_and_in_no_other() {
        let (github, gitlab) = (("x-github-event", "push"), ("x-gitlab-event", "Push Hook"));
        let proofs =
            [("x-hub-signature-256", HUB), ("x-gitlab-token", "open-sesame"), ("authorization", "Bearer open-sesame")];
        for (own, source) in [github, gitlab, ("ce-id", "1")].into_iter().enumerate() {
            assert!(!check(&[source], "{}", "open-sesame", 0));
            for (index, proof) in proofs.into_iter().enumerate() {
                assert_eq!(check(&[source, proof], "{}", "open-sesame", 0), index == own, "{source:?} {proof:?}");
                assert!(!check(&[source, proof], "{}", "another", 0));
            }
        }
        assert!(!check(&[github, proofs[0]], "{ }", "open-sesame", 0));
        assert!(!check(&[github, ("x-hub-signature-256", "sha256=")], "{}", "open-sesame", 0));
    }

    #[test]
    fn a_signing_token_covers_the_id_the_time_and_the_body() {
        let signed = |id| {
            let gitlab = ("x-gitlab-event", "Push Hook");
            [gitlab, ("webhook-id", id), ("webhook-timestamp", "1000"), ("webhook-signature", STANDARD_TAG)]
        };
        for (id, body, second, expected) in [
            ("7", "{}", 1300, true),
            ("7", "{}", 1301, false),
            ("7", "{}", 699, false),
            ("8", "{}", 1000, false),
            ("7", "[]", 1000, false),
        ] {
            assert_eq!(check(&signed(id), body, SIGNING, second), expected, "{id} {body} {second}");
        }
        assert!(!check(&[("x-gitlab-event", "Push Hook"), ("x-gitlab-token", SIGNING)], "{}", SIGNING, 1000));
    }
}
