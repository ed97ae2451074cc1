//! The built page, from the binary. It holds no data, so it needs no sign-in.

use axum::{
    http::{
        Method, Uri,
        header::{CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE},
    },
    response::{Html, IntoResponse as _, Response},
};
use uuid::Uuid;

use crate::{Reason, Result};

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

const INDEX: &str = "index.html";
const NONCE: &str = "__CSP_NONCE__";
/// The nonce is only for the styles that the code editor makes as it runs.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-__CSP_NONCE__'; \
    img-src 'self' data: blob:; media-src 'self'; font-src 'self'; connect-src 'self'; worker-src 'self'; \
    manifest-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub async fn serve(method: Method, uri: Uri) -> Result<Response> {
    let name = uri.path().trim_start_matches('/');
    let missing = || Reason::NotFound.because("the dashboard has no such route");
    if ![Method::GET, Method::HEAD].contains(&method) {
        return Err(missing());
    }
    if let Some(response) = file(name).filter(|_| name != INDEX) {
        return Ok(response);
    }
    let is_of_page = !["api/", "auth/", "assets/"].iter().any(|prefix| name.starts_with(prefix));
    is_of_page.then(|| index("")).ok_or_else(missing)
}

/// The page, saying why a sign-in has failed.
pub fn refusing(cause: &str) -> Response {
    let cause = cause.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    index(&format!(r#"<meta name="refusal" content="{cause}">"#))
}

fn index(head: &str) -> Response {
    let nonce = Uuid::new_v4().simple().to_string();
    let page = String::from_utf8_lossy(find(INDEX).unwrap_or_default()).replace(NONCE, &nonce);
    let page = Html(page.replace("</head>", &format!("{head}</head>")));
    ([(CONTENT_SECURITY_POLICY, POLICY.replace(NONCE, &nonce))], page).into_response()
}

fn find(name: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes)
}

/// Every browser takes gzip, so only that form need be kept.
fn file(name: &str) -> Option<Response> {
    let packed = find(&format!("{name}.gz"));
    let bytes = packed.or_else(|| find(name))?;
    let media = match name.rsplit('.').next()? {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" | "md" => "text/plain; charset=utf-8",
        "json" => "application/json",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "woff2" => "font/woff2",
        _ => "application/octet-stream",
    };
    // The name of an asset holds a digest of its bytes.
    let life = if name.starts_with("assets/") { "max-age=31536000, immutable" } else { "no-cache" };
    let encoding = packed.map(|_| [(CONTENT_ENCODING, "gzip")]);
    Some(([(CONTENT_TYPE, media), (CACHE_CONTROL, life)], encoding, bytes).into_response())
}
