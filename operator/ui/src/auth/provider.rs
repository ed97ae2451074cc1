//! The calls to an OpenID provider. Nothing is kept between sign-ins, so a new key or endpoint counts at once.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use reqwest::{Certificate, Client, RequestBuilder, header::CONTENT_TYPE, redirect::Policy};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use url::{Host, Url, form_urlencoded};

use super::OidcSettings;

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_ANSWER_BYTES: usize = 1 << 20;

pub struct Provider {
    http: Client,
    issuer: String,
    client_id: String,
    /// A public client has none.
    client_secret: Option<String>,
    redirect_uri: String,
}

/// The query with which the provider sends a browser back.
#[derive(Deserialize)]
pub struct Answer {
    #[serde(default)]
    pub state: String,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

impl Answer {
    /// RFC 9207, 2.4: a provider that says that it names itself here must do so, also in an error.
    fn into_code(self, issuer: &str, names_itself: bool) -> Result<String> {
        ensure!(self.iss.map_or(!names_itself, |it| it == issuer), "the answer does not name this provider");
        let cause = [self.error, self.error_description].into_iter().flatten().collect::<Vec<_>>().join(": ");
        self.code.with_context(|| format!("the provider says {}", if cause.is_empty() { "nothing" } else { &cause }))
    }
}

/// What a code was worth.
pub struct Grant {
    pub id_token: String,
    pub keys: Vec<Value>,
    access_token: String,
    userinfo_endpoint: Option<String>,
}

#[derive(Deserialize)]
struct Metadata {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
    #[serde(default)]
    authorization_response_iss_parameter_supported: Value,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

/// Whether nobody on the network can read or change what is sent there.
pub fn is_private_line(url: &Url) -> bool {
    let is_loopback = url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    });
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback)
}

fn endpoint(name: &str, url: &str) -> Result<Url> {
    Url::parse(url).ok().filter(is_private_line).with_context(|| format!("{name}: it must be an https URL"))
}

impl Provider {
    pub fn new(settings: &OidcSettings, client_secret: Option<String>, redirect_uri: String) -> Result<Self> {
        endpoint("oidc.issuer", &settings.issuer)?;
        ensure!(!settings.client_id.is_empty(), "oidc.clientId: it is required");
        let authorities = Certificate::from_pem_bundle(settings.authorities.as_bytes()).context("oidc.authorities")?;
        let http = Client::builder().timeout(TIMEOUT).redirect(Policy::none()).tls_certs_merge(authorities).build()?;
        let (issuer, client_id) = (settings.issuer.clone(), settings.client_id.clone());
        Ok(Self { http, issuer, client_id, client_secret, redirect_uri })
    }

    async fn discover(&self) -> Result<Metadata> {
        let url = format!("{}/.well-known/openid-configuration", self.issuer.trim_end_matches('/'));
        let metadata: Metadata = call(self.http.get(url)).await.context("cannot read the provider's configuration")?;
        ensure!(metadata.issuer == self.issuer, "the provider calls itself {}, not {}", metadata.issuer, self.issuer);
        Ok(metadata)
    }

    pub async fn authorization_url(&self, scopes: &[String], state: &str, nonce: &str, challenge: &str) -> Result<Url> {
        let mut url = endpoint("authorization_endpoint", &self.discover().await?.authorization_endpoint)?;
        let scope: Vec<_> =
            ["openid"].into_iter().chain(scopes.iter().map(String::as_str).filter(|it| *it != "openid")).collect();
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", &self.redirect_uri),
            ("scope", &scope.join(" ")),
            ("state", state),
            ("nonce", nonce),
            ("code_challenge", challenge),
            ("code_challenge_method", "S256"),
        ]);
        Ok(url)
    }

    pub async fn redeem(&self, answer: Answer, verifier: &str) -> Result<Grant> {
        let metadata = self.discover().await?;
        let code = answer.into_code(&self.issuer, metadata.authorization_response_iss_parameter_supported == true)?;
        let mut request = self.http.post(endpoint("token_endpoint", &metadata.token_endpoint)?);
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("redirect_uri", &self.redirect_uri),
            ("code_verifier", verifier),
        ];
        let methods = metadata.token_endpoint_auth_methods_supported;
        match &self.client_secret {
            Some(secret) if methods.is_none_or(|all| all.iter().any(|it| it == "client_secret_basic")) => {
                // RFC 6749, 2.3.1: both are form-encoded first.
                let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
                request = request.basic_auth(encoded(&self.client_id), Some(encoded(secret)));
            }
            Some(secret) => form.extend([("client_id", &*self.client_id), ("client_secret", secret)]),
            None => form.push(("client_id", &self.client_id)),
        }
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(body);
        let Tokens { id_token, access_token } = call(request).await.context("the provider gave no ID token")?;
        let keys = call(self.http.get(endpoint("jwks_uri", &metadata.jwks_uri)?));
        let KeySet { keys } = keys.await.context("cannot read the provider's keys")?;
        Ok(Grant { id_token, keys, access_token, userinfo_endpoint: metadata.userinfo_endpoint })
    }

    /// Adds the claims that the ID token leaves to the UserInfo endpoint, as a provider may in this flow.
    pub async fn complete(&self, claims: &mut Value, grant: &Grant) -> Result<()> {
        let Some(url) = &grant.userinfo_endpoint else { return Ok(()) };
        let request = self.http.get(endpoint("userinfo_endpoint", url)?).bearer_auth(&grant.access_token);
        let more: Map<String, Value> = call(request).await.context("cannot read the provider's UserInfo")?;
        ensure!(more.get("sub") == claims.get("sub"), "the provider's UserInfo is of another person");
        for (name, value) in more {
            if claims[&name].is_null() {
                claims[name] = value;
            }
        }
        Ok(())
    }
}

/// An error quotes nothing of the answer but its code, since the rest may hold a token.
async fn call<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let (mut response, mut body) = (request.header("accept", "application/json").send().await?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        ensure!(body.len() <= MAX_ANSWER_BYTES, "its answer has more than {MAX_ANSWER_BYTES} bytes");
    }
    let (status, answer) = (response.status(), serde_json::from_slice::<Value>(&body).unwrap_or_default());
    ensure!(status.is_success(), "it answers {status} {:.80}", answer["error"].as_str().unwrap_or_default());
    serde_json::from_value(answer).ok().context("its answer lacks what the specification requires")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn takes_a_code_only_from_the_provider_that_was_asked() {
        let foreign = "the answer does not name this provider";
        let refusal = json!({"error": "access_denied", "error_description": "Not assigned"});
        let cases = [
            (json!({"code": "c"}), false, "c"),
            (json!({"code": "c", "iss": "https://id.test"}), true, "c"),
            (json!({"code": "c"}), true, foreign),
            (json!({"code": "c", "iss": "https://other.test"}), false, foreign),
            (refusal, false, "the provider says access_denied: Not assigned"),
        ];
        for (query, names_itself, expected) in cases {
            let code = Answer::deserialize(&query).unwrap().into_code("https://id.test", names_itself);
            assert_eq!(code.unwrap_or_else(|error| error.to_string()), expected, "{query}");
        }
    }
}
