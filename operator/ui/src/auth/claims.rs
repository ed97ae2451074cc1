//! From an ID token to a person, as OpenID Connect Core 3.1.3.7 has it. Nothing here does I/O or reads a clock.

use anyhow::{Context as _, Result, bail, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine as _};
use jiff::Timestamp;
use remit_api::Identity;
use ring::signature::{ECDSA_P256_SHA256_FIXED, RSA_PKCS1_2048_8192_SHA256, RsaPublicKeyComponents, UnparsedPublicKey};
use serde_json::Value;

use super::{OidcSettings, is_same_secret};

/// How far the provider's clock may be from this one. The nonce keeps a token from being used again.
const LEEWAY_SECONDS: f64 = 300.0;
/// Against the specification, its tokens may name it without the scheme.
const GOOGLE: &str = "https://accounts.google.com";
const MAX_NAME_BYTES: usize = 256;
const RESERVED: &str = "system:";

/// The claims of a token that one of these JSON Web Keys has signed.
pub fn verify(token: &str, keys: &[Value]) -> Result<Value> {
    let parts =
        token.rsplit_once('.').and_then(|(signed, signature)| Some((signed, signed.split_once('.')?, signature)));
    let (signed, (header, claims), signature) = parts.context("the ID token is not a signed JWT")?;
    let json = |part: &str| anyhow::Ok(serde_json::from_slice::<Value>(&BASE64.decode(part)?)?);
    let (header, signature) = (json(header).context("the ID token has no header")?, BASE64.decode(signature)?);
    let algorithm = header["alg"].as_str().filter(|it| ["RS256", "ES256"].contains(it) && header["crit"].is_null());
    let algorithm = algorithm.context("the ID token is not signed with RS256 or ES256")?;

    let has_signed = |key: &Value| {
        let part = |name: &str| BASE64.decode(key[name].as_str()?.trim_end_matches('=')).ok();
        let verified = if algorithm == "RS256" {
            // Some providers write a leading zero, which ring refuses.
            let n: Vec<u8> = part("n")?.into_iter().skip_while(|byte| *byte == 0).collect();
            RsaPublicKeyComponents { n, e: part("e")? }.verify(
                &RSA_PKCS1_2048_8192_SHA256,
                signed.as_bytes(),
                &signature,
            )
        } else {
            let point = [vec![4], part("x")?, part("y")?].concat();
            UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, point).verify(signed.as_bytes(), &signature)
        };
        verified.ok()
    };
    ensure!(
        keys.iter().filter(|key| key["use"] != "enc").find_map(has_signed).is_some(),
        "the provider did not sign the ID token"
    );
    json(claims).context("the ID token has no claims")
}

/// Whether the token was made for this client and this sign-in.
pub fn check(claims: &Value, settings: &OidcSettings, nonce: &str, now: Timestamp) -> Result<()> {
    let (client, audiences) = (settings.client_id.as_str(), strings(&claims["aud"]));
    let now = now.as_duration().as_secs_f64();
    let is_bare_google = settings.issuer == GOOGLE && claims["iss"] == "accounts.google.com";
    ensure!(claims["iss"] == settings.issuer || is_bare_google, "the ID token is from another issuer");
    ensure!(audiences.contains(&client), "the ID token is for another client");
    // Other audiences are trusted only if the provider says that it was this client that asked.
    let is_party = claims.get("azp").map_or(audiences.len() == 1, |party| party == client);
    ensure!(is_party, "the ID token was issued to another client");
    ensure!(claims["exp"].as_f64().is_some_and(|end| now < end + LEEWAY_SECONDS), "the ID token has expired");
    let has_come = |time: &Value| time.as_f64().is_some_and(|time| time <= now + LEEWAY_SECONDS);
    ensure!(claims["iat"].is_number(), "the ID token does not say when it was issued");
    ensure!(
        has_come(&claims["iat"]) && claims.get("nbf").is_none_or(has_come),
        "the ID token is not valid yet; the provider's clock and the dashboard's may differ"
    );
    ensure!(claims["nonce"].as_str().is_some_and(|it| is_same_secret(it, nonce)), "the ID token is of another sign-in");
    ensure!(claims["sub"].as_str().is_some_and(|it| !it.is_empty()), "the ID token has no subject");
    Ok(())
}

/// Whether a claim that is needed has been left to the UserInfo endpoint.
pub fn is_incomplete(claims: &Value, settings: &OidcSettings) -> bool {
    claims[&settings.username_claim].is_null() || lacks_groups(claims, settings)
}

/// Whether the groups are a distributed claim (Core 5.6.2), which is not followed. Entra ID makes one past 200 groups.
pub fn has_groups_elsewhere(claims: &Value, settings: &OidcSettings) -> bool {
    lacks_groups(claims, settings) && claims["_claim_names"].get(&settings.groups_claim).is_some()
}

fn lacks_groups(claims: &Value, settings: &OidcSettings) -> bool {
    !settings.groups.is_empty() && claims[&settings.groups_claim].is_null()
}

/// The Kubernetes user and groups that the claims stand for.
pub fn person(claims: &Value, settings: &OidcSettings) -> Result<Identity> {
    let claim = &settings.username_claim;
    let name = claims[claim].as_str().filter(|it| !it.is_empty());
    let name = name.with_context(|| format!("the provider gave no claim {claim}; the scopes may not ask for it"))?;
    // As the API server has it: an address counts unless the provider says that it is not verified.
    if claim == "email" && claims.get("email_verified").is_some_and(|it| *it != true && it != "true") {
        bail!("the provider has not verified the address {name}");
    }
    let username = format!("{}{name}", settings.prefix);
    ensure!(is_usable(&username), "{:?} cannot be the name of a person", remit_api::clip(&username, 80));
    let held = strings(&claims[&settings.groups_claim]);
    let groups = settings.groups.iter().filter(|group| held.contains(&group.as_str()));
    let groups = groups.map(|group| format!("{}{group}", settings.prefix)).filter(|group| is_usable(group)).collect();
    Ok(Identity { username, groups, authenticated: true })
}

/// A header loses the space around its value, which would make ` system:admin` another name.
fn is_usable(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name == name.trim()
        && !name.starts_with(RESERVED)
        && !name.contains(char::is_control)
}

/// A claim that is one string, or a list of them.
fn strings(claim: &Value) -> Vec<&str> {
    claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}

#[cfg(test)]
mod tests {
    use ring::{
        rand::SystemRandom,
        signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair as _},
    };
    use serde_json::json;

    use super::*;

    fn settings(prefix: &str) -> OidcSettings {
        let groups = ["leads", "system:masters"];
        let settings = json!({"issuer": "https://id.test", "clientId": "remit", "prefix": prefix, "groups": groups});
        serde_json::from_value(settings).unwrap()
    }

    #[test]
    fn takes_only_what_a_listed_key_has_signed() {
        let random = SystemRandom::new();
        let pair = EcdsaKeyPair::generate_pkcs8(&ES256, &random).unwrap();
        let pair = EcdsaKeyPair::from_pkcs8(&ES256, pair.as_ref(), &random).unwrap();
        let (x, y) = pair.public_key().as_ref()[1..].split_at(32);
        let keys = [json!({"n": "AQAB", "e": "AQAB"}), json!({"x": BASE64.encode(x), "y": BASE64.encode(y)})];
        let token = |algorithm: &str| {
            let signed = format!("{}.{}", BASE64.encode(json!({"alg": algorithm}).to_string()), BASE64.encode("{}"));
            format!("{signed}.{}", BASE64.encode(pair.sign(&random, signed.as_bytes()).unwrap()))
        };
        assert_eq!(verify(&token("ES256"), &keys).unwrap(), json!({}));
        assert!(verify(&token("ES256"), &keys[..1]).is_err());
        let altered = token("ES256").replace(".e30.", ".W10.");
        for refused in [token("none"), token("HS256"), token("RS256"), altered, "a.b".into(), String::new()] {
            assert!(verify(&refused, &keys).is_err(), "{refused}");
        }
    }

    #[test]
    fn takes_only_a_token_of_this_issuer_client_and_sign_in() {
        let cases = [
            (json!({}), true),
            (json!({"iss": "https://id.test/"}), false),
            (json!({"aud": "other"}), false),
            (json!({"aud": ["remit", "other"]}), false),
            (json!({"aud": ["remit", "other"], "azp": "remit"}), true),
            (json!({"azp": "other"}), false),
            (json!({"iss": "accounts.google.com"}), false),
            (json!({"exp": 700}), false),
            (json!({"iat": 1300, "nbf": 1300, "exp": 2000}), true),
            (json!({"nbf": 1301}), false),
            (json!({"nbf": "soon"}), false),
            (json!({"iat": 1301}), false),
            (json!({"iat": null}), false),
            (json!({"sub": ""}), false),
            (json!({"nonce": null}), false),
            (json!({"nonce": "m"}), false),
        ];
        for (change, is_taken) in cases {
            let mut claims =
                json!({"iss": "https://id.test", "aud": "remit", "iat": 900, "exp": 990, "nonce": "n", "sub": "1"});
            claims.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
            let checked = check(&claims, &settings(""), "n", Timestamp::from_second(1000).unwrap());
            assert_eq!(checked.is_ok(), is_taken, "{change}");
        }
    }

    #[test]
    fn knows_when_a_token_leaves_claims_out() {
        let cases = [
            (json!({"email": "a@b", "groups": []}), (false, false)),
            (json!({"groups": []}), (true, false)),
            (json!({"email": "a@b", "groups": null}), (true, false)),
            (json!({"email": "a@b", "_claim_names": {"groups": "src1"}}), (true, true)),
        ];
        for (claims, expected) in cases {
            let found = (is_incomplete(&claims, &settings("")), has_groups_elsewhere(&claims, &settings("")));
            assert_eq!(found, expected, "{claims}");
        }
    }

    #[test]
    fn claims_never_become_system_names_or_unlisted_groups() {
        let cases = [
            ("oidc:", json!({"email": "a@b", "groups": ["leads", "admins"]}), Some("oidc:a@b oidc:leads")),
            ("", json!({"email": "a@b", "groups": ["system:masters", "leads"]}), Some("a@b leads")),
            ("", json!({"email": "a@b", "groups": "leads", "email_verified": "true"}), Some("a@b leads")),
            ("", json!({"email": "a@b", "email_verified": false}), None),
            ("", json!({"email": "system:admin"}), None),
            ("", json!({"email": " system:admin"}), None),
            ("sys", json!({"email": "tem:admin"}), None),
            ("oidc:", json!({"email": "a\r\nb"}), None),
            ("oidc:", json!({"email": ""}), None),
        ];
        for (prefix, claims, expected) in cases {
            let found = person(&claims, &settings(prefix)).map(|it| format!("{} {}", it.username, it.groups.join(" ")));
            assert_eq!(found.ok().as_deref(), expected, "{claims}");
        }
    }
}
