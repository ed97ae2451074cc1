//! The machine's own subscription login.
//!
//! The agent gets the access token and never the refresh token. A refresh replaces that token, so one made in the
//! agent's home would log the user out.

use std::{ffi::OsString, fs, path::Path};

use remit_api::{Failure, FailureClass, protocol::ModelWork};
use serde_json::Value;

use crate::web;

pub struct Login {
    pub token: String,
    /// The file of credentials, as the agent is to find it.
    pub file: Value,
    /// Where the provider serves subscribers.
    pub host: &'static str,
}

impl Login {
    /// The user's file of credentials at `path` in `home`, and the access token at `pointer` in that.
    pub fn read(home: &Path, path: &str, pointer: &str, remedy: &str) -> Result<(Value, String), Failure> {
        let unusable = |cause: &str| {
            Failure::new(FailureClass::Permission, format!("no login in ~/{path}: {cause}; run `{remedy}`"))
        };
        let bytes = fs::read(home.join(path)).map_err(|error| unusable(&error.to_string()))?;
        let file: Value = serde_json::from_slice(&bytes).map_err(|_| unusable("it is not JSON"))?;
        let token = file.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        Ok((file, token.ok_or_else(|| unusable("it has no subscription's access token"))?))
    }

    /// The rule of egress that lets the agent reach its model.
    pub fn host(&self, model: &ModelWork) -> Result<String, Failure> {
        let Some(endpoint) = &model.endpoint else { return Ok(self.host.to_owned()) };
        Ok(web::host_and_port(&web::parse_url(endpoint)?))
    }
}

/// The home of the machine's user.
pub fn home(env: &[(OsString, OsString)]) -> &Path {
    env.iter().rfind(|(name, _)| name == "HOME").map_or(Path::new("/"), |(_, home)| Path::new(home))
}

/// The provider's refusal, as an agent tells of it. The proxy's own account of one takes its place.
pub fn refused(program: &str, status: u16) -> Failure {
    let class = reqwest::StatusCode::from_u16(status).map_or(FailureClass::Logic, web::class_of);
    let advice = if status == 401 { format!("; to renew a login, run `{program}` once") } else { String::new() };
    Failure::new(class, format!("the provider answered {program} with status {status}{advice}"))
}
