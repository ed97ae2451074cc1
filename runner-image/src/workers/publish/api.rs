//! Requests to a forge's REST API about one project, within its rate limits.

use std::time::Duration;

use jiff::Timestamp;
use remit_api::{
    Failure, FailureClass, Forge, ForgeKind, clip,
    protocol::{Checkout, LogKind},
};
use reqwest::{Client, Method, Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::invalid;
use crate::{
    job::Job,
    patience::{Patience, retry_after, seconds},
    web,
    workspace::credential,
};

/// Later versions leave out a pull request's `merge_commit_sha`.
const GITHUB_VERSION: &str = "2022-11-28";
const TIMEOUT: Duration = Duration::from_mins(2);
/// Room for a page of long comments.
const MAX_BODY: usize = 32 << 20;
const MAX_LOGGED: usize = 4 << 10;
const PAGE_SIZE: &str = "100";
const MAX_PAGES: u32 = 100;
/// What GitHub asks for when a limit names no time.
const BLIND_WAIT: Duration = Duration::from_mins(1);

pub struct Api<'a> {
    pub job: &'a Job,
    pub kind: ForgeKind,
    /// The first part of the project's path.
    pub owner: String,
    client: Client,
    project: Url,
    token: &'a str,
}

pub struct Answer {
    pub status: StatusCode,
    pub body: Value,
    has_next_page: bool,
    /// How long to wait, if the server is busy or a limit is reached.
    pause: Option<Duration>,
}

impl<'a> Api<'a> {
    pub fn new(job: &'a Job, checkout: &Checkout, forge: Option<&Forge>) -> Result<Self, Failure> {
        let Some(&Forge { kind, endpoint: Some(ref api) }) = forge else { return Err(invalid("it needs a forge")) };
        let mut project = web::parse_url(api)?;
        let path = project_path(&checkout.repository, &project).unwrap_or_default();
        let (owner, route) = match (kind, path.split('/').collect::<Vec<_>>().as_slice()) {
            (ForgeKind::GitHub, [.., owner, name]) => (*owner, vec!["repos", *owner, *name]),
            (ForgeKind::GitLab, [owner, _, ..]) => (*owner, vec!["projects", &path]),
            _ => return Err(invalid("a forge needs a repository whose URL ends in OWNER/NAME")),
        };
        project.path_segments_mut().map_err(|()| invalid("the forge's URL has no path"))?.pop_if_empty().extend(route);
        let token = credential(job, checkout.password.as_ref())?.ok_or_else(|| {
            Failure::new(FailureClass::Permission, "the forge needs a token, as the password of credentialsRef")
        })?;
        let client = web::client(&project).timeout(TIMEOUT).build().map_err(|it| web::no_answer(&project, &it))?;
        Ok(Self { job, kind, owner: owner.to_owned(), client, project, token })
    }

    /// `route` goes on from the project's URL, as `/pulls/1` does.
    pub async fn get(&self, action: &str, route: &str) -> Result<Value, Failure> {
        self.send(Method::GET, route, &[], None).await?.success(action)
    }

    /// The first item of a list that is `wanted`.
    pub async fn find(
        &self,
        action: &str,
        route: &str,
        query: &[(&str, &str)],
        wanted: impl Fn(&Value) -> bool,
    ) -> Result<Option<Value>, Failure> {
        let mut found = None;
        self.scan(action, route, query, "", |item| {
            found = Some(item).filter(&wanted);
            found.is_some()
        })
        .await?;
        Ok(found)
    }

    /// Shows `visit` each item of a list, until it gives true. `list` points to the items within a page.
    pub async fn scan(
        &self,
        action: &str,
        route: &str,
        query: &[(&str, &str)],
        list: &str,
        mut visit: impl FnMut(Value) -> bool,
    ) -> Result<(), Failure> {
        for page in 1..=MAX_PAGES {
            let page = page.to_string();
            let query = [query, &[("per_page", PAGE_SIZE), ("page", &page)]].concat();
            let answer = self.send(Method::GET, route, &query, None).await?;
            // A short page need not be the last: GitLab filters notes after it has paged them.
            let is_last = !answer.has_next_page;
            let Some(Value::Array(items)) = answer.success(action)?.pointer_mut(list).map(Value::take) else {
                return Err(unreadable("a list"));
            };
            if items.into_iter().any(&mut visit) || is_last {
                return Ok(());
            }
        }
        Err(invalid(format!("cannot {action}: there are more than {MAX_PAGES} pages of {PAGE_SIZE}")))
    }

    pub async fn send(
        &self,
        method: Method,
        route: &str,
        query: &[(&str, &str)],
        body: Option<&Value>,
    ) -> Result<Answer, Failure> {
        let exchange = async {
            let mut patience = Patience::default();
            loop {
                let mut request = self.client.request(method.clone(), format!("{}{route}", self.project)).query(query);
                if self.kind == ForgeKind::GitHub {
                    request = request.header("accept", "application/vnd.github+json");
                    request = request.header("x-github-api-version", GITHUB_VERSION);
                }
                if let Some(body) = body {
                    request = request.json(body);
                }
                let sent = async { self.read(request.bearer_auth(self.token).send().await?).await };
                let answer = sent.await.map_err(|error| web::no_answer(&self.project, &error))?;
                if !patience.wait(&self.job.log, answer.pause).await {
                    return Ok(answer);
                }
            }
        };
        self.job.until_halted(exchange).await
    }

    async fn read(&self, response: Response) -> reqwest::Result<Answer> {
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let (status, has_next_page) = (response.status(), header("link").contains("rel=\"next\""));
        let may_be_limited = matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS);
        let reset = || until(header("x-ratelimit-reset")).filter(|_| header("x-ratelimit-remaining") == "0");
        let limit = seconds(header("retry-after")).or_else(reset).filter(|_| may_be_limited);
        let asked = retry_after(&response).or(limit);

        let bytes = web::read_body(response, MAX_BODY).await?;
        let mut is_limited = status == StatusCode::TOO_MANY_REQUESTS;
        if !status.is_success() {
            let text = self.job.secrets.redactor().redact(&bytes);
            is_limited |= may_be_limited && text.contains("rate limit");
            self.job.log.write(LogKind::Runner, &format!("the forge answered {status}: {}", clip(&text, MAX_LOGGED)));
        }
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Answer { status, body, has_next_page, pause: asked.or(is_limited.then_some(BLIND_WAIT)) })
    }
}

impl Answer {
    pub fn success(self, action: &str) -> Result<Value, Failure> {
        if self.status.is_success() {
            return Ok(self.body);
        }
        let class = if self.pause.is_some() { FailureClass::Environment } else { web::class_of(self.status) };
        Err(self.failure(class, action))
    }

    pub fn failure(&self, class: FailureClass, action: &str) -> Failure {
        let words =
            ["/errors/0/message", "/message/0", "/message"].iter().find_map(|it| self.body.pointer(it)?.as_str());
        let cause = match (self.status, words) {
            (StatusCode::NOT_FOUND, _) => ": it does not exist, or the token may not see it".to_owned(),
            (status, _) if status.is_redirection() => ": the repository may have moved".to_owned(),
            // What a busy server says has request ids in it, which would make equal failures differ.
            (_, Some(words)) if class != FailureClass::Environment => format!(": {words}"),
            _ => String::new(),
        };
        Failure::new(class, format!("cannot {action}: the forge answered {}{cause}", self.status))
    }
}

pub fn unreadable(what: &str) -> Failure {
    invalid(format!("the forge's answer lacks {what}; check the forge's type and endpoint"))
}

/// Such as `group/app`. A GitLab below a path of its host has that path before both its API and its projects.
fn project_path(repository: &str, api: &Url) -> Option<String> {
    let repository = Url::parse(repository).ok()?;
    let root = api.path().trim_end_matches('/').strip_suffix("api/v4").filter(|_| api.host() == repository.host());
    let path =
        root.and_then(|root| repository.path().strip_prefix(root)).unwrap_or(repository.path()).trim_matches('/');
    Some(path.strip_suffix(".git").unwrap_or(path).to_owned())
}

/// The time that is left until a moment in seconds of Unix time.
fn until(moment: &str) -> Option<Duration> {
    let moment = Timestamp::from_second(moment.parse().ok()?).ok()?;
    Some(moment.duration_since(Timestamp::now()).try_into().unwrap_or_default())
}
