//! The values of an attempt's secrets, and the search for them in whatever leaves it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Read},
    ops::Range,
};

use aho_corasick::{AhoCorasick, BuildError};
use remit_api::{Credential, EnvVar, Failure, FailureClass, SecretKeyRef, protocol::Assignment};
use serde_json::Value;

/// Anything shorter turns up by chance in honest text.
const SHORTEST: usize = 6;
/// As [`SHORTEST`], for one line of a secret that has several.
const SHORTEST_LINE: usize = 16;
const MASK: &[u8] = b"[redacted]";

pub struct Secrets {
    values: BTreeMap<SecretKeyRef, String>,
    searches: Result<(Detector, Redactor), BuildError>,
}

impl Secrets {
    /// `tokens` are sought too, though no Secret holds them. Each is what it is called, and its value.
    pub fn new(assignment: &Assignment, values: BTreeMap<SecretKeyRef, String>, tokens: &[(&str, &str)]) -> Self {
        // The user name for git is no secret: it is all over the repository's history.
        let username = assignment.checkout.as_ref().and_then(|checkout| checkout.username.as_ref());
        let sought = values.iter().filter(|(reference, _)| Some(*reference) != username);
        let sought = sought.map(|(reference, value)| (describe(reference), value.as_str()));
        let sought = sought.chain(tokens.iter().map(|&(name, value)| (name.to_owned(), value)));
        let forms = sought.flat_map(|(owner, value)| telltales(value).map(move |form| (owner.clone(), form)));
        let (owners, forms): (Vec<_>, Vec<_>) = forms.filter(|(_, form)| form.len() >= SHORTEST).unzip();
        let searches =
            AhoCorasick::new(&forms).and_then(|whole| Ok((Detector(Some((whole, owners))), Redactor::new(&forms)?)));
        Self { values, searches }
    }

    /// Fails unless every secret that the work needs is here, and can be kept out of its log and outputs.
    pub fn require(&self, assignment: &Assignment) -> Result<(), Failure> {
        if let Err(error) = &self.searches {
            return Err(Failure::new(FailureClass::Logic, format!("the secrets are too large to redact: {error}")));
        }
        let missing = assignment.secrets().into_iter().find(|secret| !secret.optional && self.get(secret).is_none());
        let Some(secret) = missing else { return Ok(()) };
        let remedy = format!("With no cluster, set the variable {}, or name a file with that Secret", secret.key);
        Err(Failure::new(FailureClass::Permission, format!("{} is missing. {remedy}", describe(secret))))
    }

    pub fn get(&self, secret: &SecretKeyRef) -> Option<&str> {
        self.values.get(secret).map(String::as_str)
    }

    /// The value without the line end that a Secret made from a file has.
    pub fn get_line(&self, secret: &SecretKeyRef) -> Option<&str> {
        self.get(secret).map(|value| value.trim_end_matches(['\r', '\n'])).filter(|value| !value.is_empty())
    }

    /// Each variable with its value. One whose optional secret is missing is left out.
    pub fn variables<'a>(&'a self, env: &'a [EnvVar]) -> impl Iterator<Item = (&'a str, &'a str)> {
        env.iter().filter_map(|EnvVar { name, value, value_from }| match value_from {
            Some(source) => Some((name.as_str(), self.get(&source.secret_key_ref)?)),
            None => Some((name.as_str(), value.as_deref().unwrap_or_default())),
        })
    }

    /// Each credential's header with its value. One whose optional secret is missing is left out.
    pub fn headers<'a>(&'a self, credentials: &'a [Credential]) -> impl Iterator<Item = (&'a str, String)> {
        credentials.iter().filter_map(|Credential { header, prefix, secret_key_ref }| {
            let secret = self.get_line(secret_key_ref)?;
            Some((header.as_str(), format!("{}{secret}", prefix.as_deref().unwrap_or_default())))
        })
    }

    pub fn detector(&self) -> Detector {
        self.searches.as_ref().map(|(detector, _)| detector.clone()).unwrap_or_default()
    }

    pub fn redactor(&self) -> Redactor {
        self.searches.as_ref().map(|(_, redactor)| redactor.clone()).unwrap_or_default()
    }
}

pub fn describe(secret: &SecretKeyRef) -> String {
    format!("key {} of Secret {}", secret.key, secret.name)
}

/// What gives a value away: itself, what a shell makes of it unquoted, and each of its longer lines.
fn telltales(value: &str) -> impl Iterator<Item = String> {
    // A key file in JSON has its PEM on one line, with the line ends escaped.
    let lines = value.lines().flat_map(|line| line.split("\\n")).map(str::trim);
    let is_pem_header = |line: &str| ["-----BEGIN ", "-----END ", "Proc-Type:"].iter().any(|it| line.starts_with(it));
    let lines = lines.filter(move |line| line.len() >= SHORTEST_LINE && !is_pem_header(line));
    let unquoted = value.split_whitespace().collect::<Vec<_>>().join(" ");
    let forms = lines.chain([value, &unquoted]).flat_map(written_forms);
    forms.collect::<BTreeSet<_>>().into_iter()
}

/// The value as it stands, and as it reads inside a JSON string.
fn written_forms(value: &str) -> [String; 2] {
    let quoted = Value::from(value.trim()).to_string();
    [value.trim().to_owned(), quoted[1..quoted.len() - 1].to_owned()]
}

/// Finds secrets in outputs.
#[derive(Clone, Default)]
pub struct Detector(Option<(AhoCorasick, Vec<String>)>);

impl Detector {
    /// What the first secret in these bytes is called.
    pub fn find(&self, bytes: impl Read) -> io::Result<Option<&str>> {
        let Some((search, owners)) = self.0.as_ref().filter(|(_, owners)| !owners.is_empty()) else { return Ok(None) };
        let found = search.stream_find_iter(bytes).next().transpose()?;
        Ok(found.and_then(|found| owners.get(found.pattern().as_usize())).map(String::as_str))
    }
}

/// Masks secrets in text. A log is cut into lines, so it also masks each line of a secret that has several.
#[derive(Clone, Default)]
pub struct Redactor(Option<AhoCorasick>);

impl Redactor {
    pub fn new(secrets: &[String]) -> Result<Self, BuildError> {
        let lines = secrets.iter().flat_map(|secret| secret.lines()).map(str::trim);
        let search = AhoCorasick::new(lines.filter(|line| line.len() >= SHORTEST))?;
        Ok(Self((search.patterns_len() > 0).then_some(search)))
    }

    /// The length of the longest thing that it masks.
    pub fn longest(&self) -> usize {
        self.0.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }

    /// Where the secrets are, in order, with those that overlap joined.
    pub fn spans(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for found in self.0.iter().flat_map(|search| search.find_overlapping_iter(bytes)) {
            let mut span = found.range();
            while let Some(earlier) = spans.pop_if(|earlier| earlier.end > span.start) {
                span.start = span.start.min(earlier.start);
            }
            spans.push(span);
        }
        spans
    }

    pub fn redact(&self, bytes: &[u8]) -> String {
        let mut masked = Vec::with_capacity(bytes.len());
        let mut done = 0;
        for span in self.spans(bytes) {
            masked.extend_from_slice(&bytes[done..span.start]);
            masked.extend_from_slice(MASK);
            done = span.end;
        }
        masked.extend_from_slice(&bytes[done..]);
        String::from_utf8_lossy(&masked).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_all_of_secrets_that_overlap_or_nest() {
        let redactor = Redactor::new(&["abcdefgh", "efghijkl", "0123456789", "234567"].map(String::from)).unwrap();
        assert_eq!(redactor.redact(b"<abcdefghijkl> <0123456789>"), "<[redacted]> <[redacted]>");
    }
}
