//! The repository that workers work in, and the one commit of it that a run builds on.

use remit_api::{
    Digest, Failure, FailureClass, Forge, Rules, SecretKeyRef, SecretRef, WorkspaceMode, protocol::Checkout,
};

use super::{Frame, Site};
use crate::{
    Repository,
    compile::{Bench, check_secret},
    diagnostic::Field,
    expr::Expr,
    value::{is_commit_id, web_url},
};

#[derive(Debug)]
pub struct Workspace {
    spec: remit_api::Workspace,
    repository_from: Option<Expr>,
    ref_from: Option<Expr>,
}

/// A workspace's repository, as one run finds it.
pub struct Place {
    /// The same for all workflows of a run that name one repository, ref and mode, which so share their commits.
    pub key: Digest,
    pub mode: WorkspaceMode,
    /// Whether the repository is the author's choice, and not the run's.
    pub is_fixed: bool,
    pub forge: Option<Forge>,
    /// A checkout with none of the run's own commits.
    pub base: Checkout,
}

impl Workspace {
    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Workspace) -> Self {
        if spec.mode == Some(WorkspaceMode::Artifacts) {
            let is_bare = *spec == remit_api::Workspace { mode: spec.mode, ..remit_api::Workspace::default() };
            bench.require(is_bare, at, "the mode Artifacts has no repository, so it takes no other field");
        } else {
            let given = [("repository", spec.repository.is_some()), ("repositoryFrom", spec.repository_from.is_some())];
            bench.one_of(at, given);
        }
        bench.require(spec.reference.is_none() || spec.ref_from.is_none(), at, "has ref and refFrom; give only one");
        let cause = "needs a fixed `repository`, or a run could send the credentials anywhere";
        bench.require(
            spec.credentials_ref.is_none() || spec.repository_from.is_none(),
            &at.key("credentialsRef"),
            cause,
        );
        if let Some(Err(cause)) = spec.repository.as_deref().map(Repository::parse) {
            bench.findings().error(&at.key("repository"), cause);
        }
        if let Some(secret) = &spec.credentials_ref {
            check_secret(bench.findings(), &at.key("credentialsRef"), &secret.name, None);
        }
        let endpoint = spec.forge.as_ref().and_then(|forge| forge.endpoint.as_deref());
        bench.findings().accept(&at.key("forge.endpoint"), endpoint.map(web_url).transpose());
        let mut over_input = |key: &str, source: Option<&String>| {
            let expr = bench.optional(at, key, source)?;
            let reads_input = expr.demand().fields().all(|(variable, _)| variable == "input");
            bench.require(reads_input, &at.key(key), "may read only `input`");
            Some(expr)
        };
        let repository_from = over_input("repositoryFrom", spec.repository_from.as_ref());
        Self { spec: spec.clone(), repository_from, ref_from: over_input("refFrom", spec.ref_from.as_ref()) }
    }

    /// Whether it may well be on the repository of `caller`, and yet is without the commits that are made there.
    pub fn misses(&self, caller: &remit_api::Workspace) -> bool {
        let is_elsewhere = self.spec.repository.as_ref().zip(caller.repository.as_ref()).is_some_and(|(a, b)| a != b);
        matches!(caller.mode, Some(WorkspaceMode::Branch | WorkspaceMode::Worktree))
            && ![caller.mode, Some(WorkspaceMode::Artifacts)].contains(&self.spec.mode)
            && !is_elsewhere
    }
}

fn commit_key(checkout: &Checkout) -> Digest {
    Digest::of_json(&(&checkout.repository, &checkout.reference))
}

/// A checkout of `reference` as it is, to read, with no credentials.
pub fn plain_checkout(repository: String, reference: String) -> Checkout {
    Checkout {
        repository,
        reference,
        commit: None,
        username: None,
        password: None,
        heads: Vec::new(),
        writable: None,
        resolves: false,
        trusted_config: Vec::new(),
    }
}

/// The checkout with the user name and password of `secret`, if there is one.
pub fn with_login(checkout: Checkout, secret: Option<&SecretRef>) -> Checkout {
    let Some(SecretRef { name }) = secret else { return checkout };
    let key = |key: &str, optional| Some(SecretKeyRef { name: name.clone(), key: key.to_owned(), optional });
    Checkout { username: key("username", true), password: key("password", false), ..checkout }
}

impl Site<'_, '_> {
    /// The workspace of this node's workflow or else of the nearest that calls it.
    fn workspace(&self) -> Option<(&Frame<'_>, &Workspace)> {
        self.frame.chain().find_map(|frame| Some((frame.top(), frame.graph.workspace.as_ref()?)))
    }

    pub fn workspace_mode(&self) -> Option<WorkspaceMode> {
        self.workspace().map(|(_, workspace)| workspace.spec.mode.unwrap_or(WorkspaceMode::ReadOnly))
    }

    pub fn place(&self) -> Result<Option<Place>, Failure> {
        let mode = self.workspace_mode().filter(|&mode| mode != WorkspaceMode::Artifacts);
        let Some(((frame, Workspace { spec, repository_from, ref_from }), mode)) = self.workspace().zip(mode) else {
            return Ok(None);
        };
        let reader = frame.reader(self.slot.draft);
        let repository = repository_from.as_ref().map(|expr| reader.text(expr)).transpose()?;
        if let Some(Err(cause)) = repository.as_deref().map(Repository::parse) {
            return Err(Failure::new(FailureClass::Retrieval, format!("the repository {cause}")));
        }
        let reference = ref_from.as_ref().map(|expr| reader.optional_text(expr)).transpose()?.flatten();
        let repository = repository.or_else(|| spec.repository.clone()).unwrap_or_default();
        let reference = reference.or_else(|| spec.reference.clone()).unwrap_or_else(|| "HEAD".to_owned());
        let mut checkout =
            Checkout { trusted_config: spec.trusted_config.clone(), ..plain_checkout(repository, reference) };
        let named = is_commit_id(&checkout.reference).then(|| checkout.reference.to_lowercase());
        checkout.commit = self.slot.draft.commit(&commit_key(&checkout)).cloned().or(named);
        let (key, is_fixed) = (Digest::of_json(&(commit_key(&checkout), mode)), repository_from.is_none());
        let base = with_login(checkout, spec.credentials_ref.as_ref());
        Ok(Some(Place { key, mode, is_fixed, forge: spec.forge.clone(), base }))
    }

    /// The checkout of a worker that may change the files `writable`, as far as the workspace keeps changes.
    pub fn checkout(&self, writable: Option<Rules>) -> Result<Option<Checkout>, Failure> {
        let Some(place) = self.place()? else { return Ok(None) };
        let (heads, writable) = (self.heads(&place), writable.filter(|_| place.mode != WorkspaceMode::ReadOnly));
        // To mend a failure, or to make one result of several, may well be to resolve a conflict.
        let mends = self.is_helper() || self.node.kind.behaviour().reconciles();
        let resolves = mends && writable.is_some() && heads.len() > 1;
        Ok(Some(Checkout { heads, writable, resolves, ..place.base }))
    }

    /// What an effect with no gate publishes: the newest commit that leads to it. `None` stands for `ref` as it is.
    pub fn commit_to_publish(&self, place: &Place) -> Result<Option<String>, Failure> {
        let newest = match (place.mode, self.heads(place).as_slice()) {
            (WorkspaceMode::Branch, _) => self.slot.draft.tip(&place.key).cloned(),
            (_, []) => None,
            (_, [head]) => Some(head.commit.clone()),
            _ => {
                let cause =
                    "several lines of work lead here; put a node that checks them out, and so merges them, first";
                return Err(Failure::new(FailureClass::Logic, cause));
            }
        };
        Ok(newest.or_else(|| place.base.commit.clone()))
    }

    /// The first commit that is reported holds for the run. Work on another, begun before that, must be done again.
    pub(super) fn pin_commit(&mut self, checkout: &mut Checkout, seen: String) -> Result<(), Failure> {
        match &checkout.commit {
            Some(pinned) if *pinned == seen => {}
            Some(pinned) => {
                let cause =
                    format!("{} moved: the run is on {pinned}, but this attempt saw {seen}", checkout.reference);
                return Err(Failure::new(FailureClass::Environment, cause));
            }
            None => {
                self.slot.draft.changes.commits.insert(commit_key(checkout), seen.clone());
                checkout.commit = Some(seen);
            }
        }
        Ok(())
    }
}
