//! Effects on the workspace's repository: push, pull request, comment, checks and merge.

use remit_api::{
    Contract, Failure, FailureClass, Forge, ForgeKind, Output, OutputKind, SecretRef,
    protocol::{Checkout, Publication, PublishWork, Work},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{AllowedHosts, logic, text::Text};
use crate::{
    Repository,
    compile::Bench,
    diagnostic::Field,
    expr::Expr,
    run::{
        Site,
        attempt::{Assignee, Job},
        workspace::{Place, with_login},
    },
    value::web_url,
};

const MAX_CHECKS: usize = 100;

#[derive(Debug)]
pub struct Publish {
    action: Action,
    allowed: AllowedHosts,
    credentials: Option<SecretRef>,
}

#[derive(Debug)]
enum Action {
    Push { branch: Text },
    PullRequest { branch: Text, base: Option<Text>, title: Text, body: Option<Text>, draft: bool },
    Comment { number: Expr, on_issue: bool, body: Text },
    Checks { names: Vec<String> },
    Merge { into: Text },
    MergePullRequest { number: Expr, squash: bool },
}

/// What an instance publishes. It is settled once, as the instance's input, so that every retry does the same.
#[derive(Serialize, Deserialize)]
struct Order {
    action: Publication,
    commit: Option<String>,
}

impl Action {
    fn compile(bench: &mut Bench, effect: &Field, spec: &remit_api::Effect) -> Option<Self> {
        if let Some(it) = &spec.push {
            let branch = Text::required(bench, &effect.key("push"), "branch", [&it.branch, &it.branch_from])?;
            return Some(Self::Push { branch });
        }
        if let Some(it) = &spec.pull_request {
            let at = &effect.key("pullRequest");
            return Some(Self::PullRequest {
                base: Text::optional(bench, at, "base", [&it.base, &it.base_from]),
                body: Text::optional(bench, at, "body", [&it.body, &it.body_from]),
                branch: Text::required(bench, at, "branch", [&it.branch, &it.branch_from])?,
                title: Text::required(bench, at, "title", [&it.title, &it.title_from])?,
                draft: it.draft,
            });
        }
        if let Some(it) = &spec.comment {
            let (at, on_issue) = (&effect.key("comment"), it.issue_from.is_some());
            bench.one_of(at, [("pullRequestFrom", it.pull_request_from.is_some()), ("issueFrom", on_issue)])?;
            let issue = bench.optional(at, "issueFrom", it.issue_from.as_ref());
            let number = bench.optional(at, "pullRequestFrom", it.pull_request_from.as_ref()).or(issue)?;
            let body = Text::required(bench, at, "body", [&it.body, &it.body_from])?;
            return Some(Self::Comment { number, on_issue, body });
        }
        if let Some(remit_api::Checks { names }) = &spec.checks {
            let is_fit = (1..=MAX_CHECKS).contains(&names.len()) && names.iter().all(|name| !name.is_empty());
            bench.require(is_fit, &effect.key("checks.names"), format!("must name from 1 to {MAX_CHECKS} checks"));
            return Some(Self::Checks { names: names.clone() });
        }
        let (it, at) = (spec.merge.as_ref()?, &effect.key("merge"));
        let into = Text::optional(bench, at, "into", [&it.into, &it.into_from]);
        match (into, bench.optional(at, "pullRequestFrom", it.pull_request_from.as_ref())) {
            (Some(_), None) if it.squash => bench.findings().refuse(&at.key("squash"), "is only for a pull request"),
            (Some(into), None) => Some(Self::Merge { into }),
            (None, Some(number)) => Some(Self::MergePullRequest { number, squash: it.squash }),
            _ => bench.findings().refuse(at, "give one of into, intoFrom, pullRequestFrom"),
        }
    }

    fn needs_forge(&self) -> bool {
        !matches!(self, Self::Push { .. } | Self::Merge { .. })
    }

    fn read(&self, site: &Site) -> Result<Publication, Failure> {
        let optional = |text: &Option<Text>| text.as_ref().map(|text| text.read(site)).transpose();
        let whole = |expr: &Expr| {
            let value = site.reader().value(expr)?;
            value.as_u64().filter(|&number| number > 0).ok_or_else(|| expr.mismatch(&value, "a whole number from 1 up"))
        };
        Ok(match self {
            Self::Push { branch } => Publication::Push { branch: branch.read(site)? },
            Self::PullRequest { branch, base, title, body, draft } => Publication::PullRequest {
                branch: branch.read(site)?,
                base: optional(base)?.filter(|base| !base.is_empty()),
                title: title.read(site)?,
                body: optional(body)?.unwrap_or_default(),
                draft: *draft,
            },
            Self::Comment { number, on_issue: true, body } => {
                Publication::CommentOnIssue { number: whole(number)?, body: body.read(site)? }
            }
            Self::Comment { number, body, .. } => {
                Publication::CommentOnPullRequest { number: whole(number)?, body: body.read(site)? }
            }
            Self::Checks { names } => Publication::Checks { names: names.clone() },
            Self::Merge { into } => Publication::Merge { into: into.read(site)? },
            Self::MergePullRequest { number, squash } => {
                Publication::MergePullRequest { number: whole(number)?, squash: *squash }
            }
        })
    }
}

impl Publish {
    pub fn compile(
        bench: &mut Bench,
        at: &Field,
        spec: &remit_api::Effect,
        gates: &[usize],
        allowed: AllowedHosts,
    ) -> Option<Self> {
        let is_guarded = spec.merge.is_none() || gates.iter().any(|&gate| bench.workflow.nodes[gate].required);
        bench.require(is_guarded, &at.key("requires"), "a merge must require an `approval` node that is `required`");
        let action = Action::compile(bench, at, spec)?;
        let publish = Self { action, allowed, credentials: spec.credentials_ref.clone() };

        // A workflow with no workspace may yet be called by one that has.
        if let Some(workspace) = &bench.workflow.workspace {
            let has_repository = workspace.repository.is_some() || workspace.repository_from.is_some();
            bench.require(has_repository, at, "needs a workspace with a repository");
            let routed = workspace.repository.as_deref().map(|it| publish.route(it, workspace.forge.as_ref(), true));
            bench.findings().accept(at, routed.transpose().map_err(|failure| failure.message));
            if workspace.mode.is_none() && publish.takes_commit() {
                let cause = "publishes `ref` as it is, since a workspace with no `mode` keeps no changes; give one";
                bench.findings().warn(at, cause);
            }
        }
        Some(publish)
    }

    pub fn takes_commit(&self) -> bool {
        !matches!(self.action, Action::Comment { .. })
    }

    pub fn output_names(&self) -> &'static [&'static str] {
        match self.action {
            Action::Push { .. } => &["commit", "branch"],
            Action::PullRequest { .. } => &["commit", "branch", "number", "url"],
            Action::Comment { .. } => &["url"],
            Action::Checks { .. } => &["commit", "report"],
            Action::Merge { .. } | Action::MergePullRequest { .. } => &["commit", "mergeCommit"],
        }
    }

    pub fn input(&self, site: &Site, gates: &[usize]) -> Result<Value, Failure> {
        let commit = match gates {
            _ if !self.takes_commit() => None,
            [] => site.commit_to_publish(&place(site)?)?,
            _ => Some(reviewed_commit(site, gates)?),
        };
        Ok(json!(Order { action: self.action.read(site)?, commit }))
    }

    /// Checks each host that the credentials would go to, and gives the forge if one is needed.
    fn route(&self, repository: &str, forge: Option<&Forge>, is_fixed: bool) -> Result<Option<Forge>, Failure> {
        let url = match Repository::parse(repository) {
            Ok(Repository::Remote(url)) => Some(url),
            _ => None,
        };
        let permit = |url: &Url| if is_fixed && self.allowed.0.is_empty() { Ok(()) } else { self.allowed.permit(url) };
        url.iter().try_for_each(permit)?;
        if !self.action.needs_forge() {
            return Ok(None);
        }
        let url = url.ok_or_else(|| logic("a repository that is a path has no forge"))?;
        let kind = match (forge, url.host_str()) {
            (Some(forge), _) => forge.kind,
            (None, Some("github.com")) => ForgeKind::GitHub,
            (None, Some("gitlab.com")) => ForgeKind::GitLab,
            (None, _) => {
                return Err(logic(format!("give the workspace a `forge`, to say what {} is", url.authority())));
            }
        };
        let endpoint = forge.and_then(|forge| forge.endpoint.clone()).unwrap_or_else(|| usual_api(kind, &url));
        permit(&web_url(&endpoint).map_err(|cause| logic(format!("the forge's API {cause}")))?)?;
        Ok(Some(Forge { kind, endpoint: Some(endpoint) }))
    }
}

fn usual_api(kind: ForgeKind, repository: &Url) -> String {
    let (scheme, host) = (repository.scheme(), repository.authority());
    match kind {
        ForgeKind::GitHub if host == "github.com" => "https://api.github.com".to_owned(),
        ForgeKind::GitHub => format!("{scheme}://{host}/api/v3"),
        ForgeKind::GitLab => format!("{scheme}://{host}/api/v4"),
    }
}

/// The commit that the gates showed, whatever has been made since.
fn reviewed_commit(site: &Site, gates: &[usize]) -> Result<String, Failure> {
    let shown = |&gate: &usize| site.slot.draft.instance(&site.gate_path(gate)).status.commit.clone();
    let mut commits: Vec<Option<String>> = gates.iter().map(shown).collect();
    commits.dedup();
    if let [Some(commit)] = commits.as_slice() {
        return Ok(commit.clone());
    }
    let cause = "its gates showed different commits; require only those that review this one";
    Err(Failure::new(FailureClass::Permission, cause))
}

fn place(site: &Site) -> Result<Place, Failure> {
    site.place()?.ok_or_else(|| logic("there is no workspace with a repository to publish to"))
}

impl Assignee for Publish {
    fn job(&self, site: &Site) -> Result<Job, Failure> {
        let Order { action, commit } = Order::deserialize(&*site.input()).map_err(|it| logic(it.to_string()))?;
        let place = place(site)?;
        let forge = self.route(&place.base.repository, place.forge.as_ref(), place.is_fixed)?;
        let made = commit.filter(|commit| place.base.commit.as_ref() != Some(commit));
        let unknown = || logic("its commit is not of this workspace");
        let heads = Vec::from_iter(made.map(|commit| site.head(&place, &commit).ok_or_else(unknown)).transpose()?);
        let checkout = with_login(Checkout { heads, ..place.base }, self.credentials.as_ref());

        let kind = |name| if name == "number" { OutputKind::Json } else { OutputKind::Text };
        let outputs = self.output_names().iter().map(|&name| Output::new(name, kind(name))).collect();
        let job = Job::new(Work::Publish(PublishWork { action, forge }), Contract { outputs, ..Contract::default() });
        Ok(Job { checkout: Some(checkout), ..job })
    }
}
