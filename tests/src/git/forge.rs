//! A stand-in for the pull requests, comments and checks of GitHub and GitLab, which merges in a real repository.

use std::{
    collections::{BTreeMap, VecDeque},
    io,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse as _, Response},
};
use serde_json::{Value, json};
use tokio::{
    net::{TcpListener, ToSocketAddrs},
    task::JoinHandle,
};

use super::{Bare, PROJECT, READ_TOKEN, WRITE_TOKEN};

/// Less than a client asks for, so that a few items make several pages.
const PAGE_SIZE: usize = 2;

/// The API that it speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// GitHub's, as its enterprise server places it.
    GitHub,
    /// GitLab's.
    GitLab,
}

/// A pull request. Its number is its place in [`Project::pulls`], from 1.
#[derive(Clone, Debug, Default)]
pub struct Pull {
    /// The branch to merge.
    pub branch: String,
    /// The branch to merge into.
    pub base: String,
    /// The request that opened it.
    pub request: Value,
    /// Whether the branch is in a fork.
    pub is_foreign: bool,
    /// Whether a rule, such as a required review, keeps it from being merged.
    pub is_blocked: bool,
    /// The commit that merged it.
    pub merge_commit: Option<String>,
}

/// What the forge holds.
#[derive(Default)]
pub struct Project {
    /// The pull requests.
    pub pulls: Vec<Pull>,
    /// The texts of the comments, by the route of their thread, such as `issues/1`.
    pub comments: BTreeMap<String, Vec<String>>,
    /// The checks, oldest first, by the route of their list, such as `COMMIT/check-runs`. Each gets an `id`.
    pub checks: BTreeMap<String, Vec<Value>>,
    /// Answers that the next requests get, whatever they ask.
    pub setbacks: VecDeque<Response>,
}

/// The server, which stops listening when it is dropped. It takes [`WRITE_TOKEN`] and, for checks, [`READ_TOKEN`].
pub struct Forge {
    address: SocketAddr,
    service: Arc<Service>,
    task: JoinHandle<io::Result<()>>,
}

struct Service {
    dialect: Dialect,
    repository: Bare,
    project: Mutex<Project>,
}

impl Forge {
    /// Listens on `address`, such as `127.0.0.1:0`.
    pub async fn start(address: impl ToSocketAddrs, dialect: Dialect, repository: Bare) -> io::Result<Self> {
        let service = Arc::new(Service { dialect, repository, project: Mutex::default() });
        let listener = TcpListener::bind(address).await?;
        let address = listener.local_addr()?;
        let routes = Router::new().fallback(serve).with_state(service.clone());
        Ok(Self { address, service, task: tokio::spawn(axum::serve(listener, routes).into_future()) })
    }

    /// A workspace's `forge`, for a client that reaches this machine as `host`.
    pub fn spec(&self, host: &str) -> Value {
        let (kind, version) = self.service.pick(("GitHub", 3), ("GitLab", 4));
        json!({"type": kind, "endpoint": format!("http://{host}:{}/api/v{version}", self.address.port())})
    }

    /// What it holds, to look at or to change.
    pub fn project(&self) -> MutexGuard<'_, Project> {
        self.service.project()
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        self.task.abort();
    }
}

type Parameters = BTreeMap<String, String>;

async fn serve(
    State(service): State<Arc<Service>>,
    Query(query): Query<Parameters>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let holds = |token: &str| headers.get("authorization").is_some_and(|login| *login == format!("Bearer {token}"));
    let is_allowed = holds(WRITE_TOKEN) || (holds(READ_TOKEN) && uri.path().contains("/commits/"));
    if !is_allowed {
        return refusal(StatusCode::UNAUTHORIZED, "Bad credentials");
    }
    let setback = service.project().setbacks.pop_front();
    let root =
        service.pick(format!("/api/v3/repos/{PROJECT}"), format!("/api/v4/projects/{}", PROJECT.replace('/', "%2F")));
    let answer = || {
        let route: Vec<_> = uri.path().strip_prefix(&root)?.split('/').skip(1).collect();
        service.answer(method.as_str(), &route, &query, &serde_json::from_slice(&body).unwrap_or_default())
    };
    setback.or_else(answer).unwrap_or_else(|| refusal(StatusCode::NOT_FOUND, "Not Found"))
}

impl Service {
    fn answer(&self, method: &str, route: &[&str], query: &Parameters, body: &Value) -> Option<Response> {
        let mut project = self.project();
        let (pulls, comments) = self.pick(("pulls", "comments"), ("merge_requests", "notes"));
        let number = route.get(1).and_then(|number| number.parse::<usize>().ok()).unwrap_or_default();
        Some(match (method, route) {
            ("GET", []) => Json(json!({"default_branch": "main"})).into_response(),
            ("GET", [kind]) if *kind == pulls => {
                let [branch, base] =
                    self.pick(["head", "base"], ["source_branch", "target_branch"]).map(|it| query.get(it));
                let (branch, base) = (branch?.strip_prefix(self.pick("team:", ""))?, base?);
                let is_open = query.get("state")? == self.pick("open", "opened");
                let found = project.pulls.iter().zip(1..).filter(|(pull, _)| {
                    pull.branch == branch && pull.base == *base && pull.merge_commit.is_none() == is_open
                });
                page(&found.map(|(pull, number)| self.describe(pull, number)).collect::<Vec<_>>(), None, query)?
            }
            ("POST", [kind]) if *kind == pulls => {
                let [branch, base] =
                    self.pick(["head", "base"], ["source_branch", "target_branch"]).map(|it| body[it].as_str());
                self.repository.tip(branch?)?;
                let pull =
                    Pull { branch: branch?.into(), base: base?.into(), request: body.clone(), ..Pull::default() };
                let described = self.describe(&pull, project.pulls.len() + 1);
                project.pulls.push(pull);
                (StatusCode::CREATED, Json(described)).into_response()
            }
            ("GET", [kind, _]) if *kind == pulls => {
                Json(self.describe(project.pulls.get(number.checked_sub(1)?)?, number)).into_response()
            }
            ("PUT", [kind, _, "merge"]) if *kind == pulls => {
                self.merge(project.pulls.get_mut(number.checked_sub(1)?)?, number, body)?
            }
            ("GET", [start @ .., commit, list]) if start.join("/") == self.pick("commits", "repository/commits") => {
                let mut checks = project.checks.get(&format!("{commit}/{list}")).cloned().unwrap_or_default();
                for (index, check) in checks.iter_mut().enumerate() {
                    check["id"] = json!(index + 1);
                }
                if self.dialect == Dialect::GitHub {
                    checks.reverse();
                }
                page(&checks, (*list == "check-runs").then_some("check_runs"), query)?
            }
            ("GET", ["issues", _]) => {
                Json(json!({self.pick("html_url", "web_url"): format!("https://forge.example/issues/{number}")}))
                    .into_response()
            }
            (_, [kind, _, last]) if *last == comments && ["issues", "merge_requests"].contains(kind) => {
                let thread = project.comments.entry(format!("{kind}/{number}")).or_default();
                if method == "POST" {
                    thread.push(body["body"].as_str()?.to_owned());
                    return Some((StatusCode::CREATED, Json(json!({"id": thread.len()}))).into_response());
                }
                page(
                    &thread.iter().zip(1..).map(|(body, id)| json!({"id": id, "body": body})).collect::<Vec<_>>(),
                    None,
                    query,
                )?
            }
            _ => return None,
        })
    }

    fn merge(&self, pull: &mut Pull, number: usize, request: &Value) -> Option<Response> {
        let (head, base) = (self.repository.tip(&pull.branch)?, self.repository.tip(&pull.base)?);
        if request["sha"] != head {
            return Some(refusal(StatusCode::CONFLICT, "the head has moved"));
        }
        let Some(tree) = self.merged_tree(pull).filter(|_| !pull.is_blocked && pull.merge_commit.is_none()) else {
            return Some(refusal(StatusCode::METHOD_NOT_ALLOWED, "it may not be merged"));
        };
        let squashes = self.pick(request["merge_method"] == "squash", request["squash"] == true);
        let parents: &[&str] = if squashes { &["-p", &base] } else { &["-p", &base, "-p", &head] };
        let commit = self.repository.git(&[&["commit-tree", "-m", "Merge", &tree], parents].concat()).ok()?;
        self.repository.git(&["update-ref", &format!("refs/heads/{}", pull.base), &commit]).ok()?;
        let short = json!({"merged": true, "sha": commit});
        pull.merge_commit = Some(commit);
        Some(Json(self.pick(short, self.describe(pull, number))).into_response())
    }

    fn merged_tree(&self, pull: &Pull) -> Option<String> {
        self.repository.git(&["merge-tree", "--write-tree", &pull.base, &pull.branch]).ok()
    }

    fn describe(&self, pull: &Pull, number: usize) -> Value {
        let (head, is_clean) = (self.repository.tip(&pull.branch), self.merged_tree(pull).is_some());
        let (is_merged, source) = (pull.merge_commit.is_some(), if pull.is_foreign { 2 } else { 1 });
        let url = format!("https://forge.example/pulls/{number}");
        self.pick(
            json!({
                "number": number, "html_url": url, "state": if is_merged { "closed" } else { "open" },
                "head": {"sha": head, "repo": {"id": source}}, "base": {"repo": {"id": 1}},
                "merged": is_merged, "mergeable": is_clean, "merge_commit_sha": pull.merge_commit,
            }),
            json!({
                "iid": number, "web_url": url, "state": if is_merged { "merged" } else { "opened" },
                "sha": head, "source_project_id": source, "target_project_id": 1,
                "has_conflicts": !is_clean, "merge_commit_sha": pull.merge_commit,
            }),
        )
    }

    fn pick<T>(&self, github: T, gitlab: T) -> T {
        match self.dialect {
            Dialect::GitHub => github,
            Dialect::GitLab => gitlab,
        }
    }

    fn project(&self) -> MutexGuard<'_, Project> {
        self.project.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Some lists are the field `key` of an object.
fn page(items: &[Value], key: Option<&str>, query: &Parameters) -> Option<Response> {
    let number: usize = query.get("page").map_or(Ok(1), |number| number.parse()).ok()?;
    let relation = if items.len() > number * PAGE_SIZE { "next" } else { "first" };
    let items = items.chunks(PAGE_SIZE).nth(number.checked_sub(1)?).unwrap_or_default();
    let body = key.map_or_else(|| json!(items), |key| json!({key: items}));
    Some(([("link", format!("<?page={}>; rel=\"{relation}\"", number + 1))], Json(body)).into_response())
}

fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"message": message}))).into_response()
}
