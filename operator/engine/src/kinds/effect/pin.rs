//! `pin`: one version, committed to a file of a repository that need not be the workspace's.

use remit_api::{
    Contract, Failure, Output, OutputKind, SecretRef, clip,
    protocol::{Checkout, Publication, PublishWork, Work},
};
use serde::Deserialize as _;
use serde_json::{Value, json};

use super::{AllowedHosts, logic, text::Text};
use crate::{
    Repository,
    compile::Bench,
    diagnostic::Field,
    run::{
        Site,
        attempt::{Assignee, Job},
        workspace::{plain_checkout, with_login},
    },
};

pub const OUTPUT: &str = "commit";
const MAX_WORD_BYTES: usize = 512;

#[derive(Debug)]
pub struct Pin {
    spec: remit_api::Pin,
    value: Text,
    checkout: Checkout,
}

impl Pin {
    pub fn compile(
        bench: &mut Bench,
        at: &Field,
        spec: &remit_api::Pin,
        credentials: Option<&SecretRef>,
        allowed: &AllowedHosts,
    ) -> Option<Self> {
        let reachable = match Repository::parse(&spec.repository) {
            Ok(Repository::Remote(url)) if !allowed.0.is_empty() => allowed.permit(&url).map_err(|it| it.message),
            other => other.map(drop).map_err(String::from),
        };
        bench.findings().accept(&at.key("repository"), reachable);
        let is_path = spec.file.split('/').all(|part| !["", ".", ".."].contains(&part));
        bench.require(is_path, &at.key("file"), "is not a path from the repository's root, such as rc/values.yaml");
        bench.findings().accept(&at.key("marker"), check_word(&spec.marker));
        bench.findings().accept(&at.key("value"), spec.value.as_deref().map(check_word).transpose());
        let value = Text::required(bench, at, "value", [&spec.value, &spec.value_from])?;
        let checkout = plain_checkout(spec.repository.clone(), format!("refs/heads/{}", spec.branch));
        Some(Self { spec: spec.clone(), value, checkout: with_login(checkout, credentials) })
    }

    pub fn input(&self, site: &Site) -> Result<Value, Failure> {
        let (remit_api::Pin { branch, file, marker, .. }, value) = (self.spec.clone(), self.value.read(site)?);
        check_word(&value).map_err(|cause| logic(format!("the version {cause}")))?;
        Ok(json!({"action": Publication::Pin { branch, file, marker, value }}))
    }
}

/// Room for any image's name, and for nothing that YAML, a template or a shell would act on.
fn check_word(text: &str) -> Result<(), String> {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "._-+:/@".contains(c));
    if is_plain && (1..=MAX_WORD_BYTES).contains(&text.len()) {
        return Ok(());
    }
    Err(format!("{:?} is not 1 to {MAX_WORD_BYTES} letters, digits and ._-+:/@", clip(text, 80)))
}

impl Assignee for Pin {
    fn job(&self, site: &Site) -> Result<Job, Failure> {
        let action = Publication::deserialize(&site.input()["action"]).map_err(|it| logic(it.to_string()))?;
        let contract = Contract { outputs: vec![Output::new(OUTPUT, OutputKind::Text)], ..Contract::default() };
        let job = Job::new(Work::Publish(PublishWork { action, forge: None }), contract);
        Ok(Job { checkout: Some(self.checkout.clone()), ..job })
    }
}
