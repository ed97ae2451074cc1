//! The addresses and credentials that a namespace has handed to the operator, in the one Secret that it may read.
//!
//! A connection is the keys `NAME.url`, `NAME.token` and `NAME.secret`. An author can name one, and so can never send
//! its token to another address.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};

use k8s_openapi::{ByteString, api::core::v1::Secret};
use tokio::{sync::OnceCell, time::Instant};

use crate::{
    cluster::{Clients, cause, is_name},
    lock::lock,
};

pub const SECRET: &str = "remit-connections";
/// How long an answer stands, that there is no Secret too. Strangers can make the operator ask.
const FRESH_FOR: Duration = Duration::from_secs(5);
/// With [`FRESH_FOR`], this bounds both the memory and the rate of reads.
const MAX_NAMESPACES: usize = 256;

/// It has no `Debug`, since each part may be a credential.
pub struct Connection {
    pub url: Option<String>,
    pub token: Option<String>,
    pub secret: Option<String>,
}

/// Why it is not known whether there is a connection. Another try may tell.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot read the Secret {SECRET}: {0}")]
pub struct Unreadable(String);

type Keys = BTreeMap<String, ByteString>;
/// Those who ask at once share one read.
type Reading = Arc<OnceCell<Result<Keys, Unreadable>>>;

#[derive(Clone)]
pub struct Connections {
    clients: Clients,
    recent: Arc<Mutex<Recent>>,
}

impl Connections {
    pub fn new(clients: Clients) -> Self {
        Self { clients, recent: Arc::default() }
    }

    /// `None` if the namespace is not served, has no such Secret, or has none of the connection's keys in it.
    pub async fn get(&self, namespace: &str, name: &str) -> Result<Option<Connection>, Unreadable> {
        if !is_name(namespace) || !self.clients.serves(namespace) {
            return Ok(None);
        }
        let reading = lock(&self.recent).of(namespace, Instant::now())?;
        let keys = reading.get_or_init(|| self.read(namespace)).await;
        Ok(Connection::among(keys.as_ref().map_err(Clone::clone)?, name))
    }

    async fn read(&self, namespace: &str) -> Result<Keys, Unreadable> {
        let found = self.clients.api::<Secret>(namespace).get_opt(SECRET).await;
        Ok(found.map_err(|error| Unreadable(cause(&error)))?.and_then(|secret| secret.data).unwrap_or_default())
    }
}

impl Connection {
    fn among(keys: &Keys, name: &str) -> Option<Self> {
        // A value that came from a file or from `echo` ends in a newline.
        let part = |part| {
            let text = str::from_utf8(&keys.get(&format!("{name}.{part}"))?.0).ok()?.trim();
            (!text.is_empty()).then(|| text.to_owned())
        };
        let (url, token, secret) = (part("url"), part("token"), part("secret"));
        (url.is_some() || token.is_some() || secret.is_some()).then_some(Self { url, token, secret })
    }
}

#[derive(Default)]
struct Recent(HashMap<String, (Instant, Reading)>);

impl Recent {
    fn of(&mut self, namespace: &str, now: Instant) -> Result<Reading, Unreadable> {
        self.0.retain(|_, (since, _)| now < *since + FRESH_FOR);
        if self.0.len() >= MAX_NAMESPACES && !self.0.contains_key(namespace) {
            return Err(Unreadable("too many namespaces are asked for at once".to_owned()));
        }
        Ok(self.0.entry(namespace.to_owned()).or_insert_with(|| (now, Reading::default())).1.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_is_its_own_keys_and_an_empty_one_is_no_key() {
        let keys = [("a.url", "https://a.example\n"), ("a.secret", "\n"), ("b.token", "t"), ("c.secret", "")];
        let keys = keys.map(|(key, value)| (key.to_owned(), ByteString(value.into()))).into();
        let Connection { url, token, secret } = Connection::among(&keys, "a").unwrap();
        assert_eq!((url.as_deref(), token, secret), (Some("https://a.example"), None, None));
        assert!(Connection::among(&keys, "c").is_none());
    }

    #[test]
    fn a_read_is_shared_for_a_while_and_only_so_many_are_kept() {
        let (mut recent, now) = (Recent::default(), Instant::now());
        let first = recent.of("0", now).unwrap();
        assert!((1..MAX_NAMESPACES).all(|number| recent.of(&number.to_string(), now).is_ok()));
        assert!(recent.of("another", now).is_err());
        assert!(Arc::ptr_eq(&first, &recent.of("0", now + FRESH_FOR / 2).unwrap()));
        assert!(!Arc::ptr_eq(&first, &recent.of("0", now + FRESH_FOR).unwrap()));
        assert!(recent.of("another", now + FRESH_FOR).is_ok());
    }
}
