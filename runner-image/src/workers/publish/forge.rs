//! Pull requests and comments, in the words of GitHub and of GitLab.

use std::time::Duration;

use remit_api::{Digest, Failure, FailureClass, ForgeKind, protocol::LogKind};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    api::{Answer, Api, unreadable},
    invalid, text,
};
use crate::patience::Patience;

/// Between tries, while the forge works out whether a pull request can be merged.
const CHECK_PAUSE: Duration = Duration::from_secs(3);
/// GitLab's values of `detailed_merge_status` for that time.
const CHECKING: [&str; 4] = ["unchecked", "checking", "preparing", "approvals_syncing"];

/// GitHub's refusal when another merge has just landed. Its status is that of a broken rule, but a second try passes.
const BASE_HAS_MOVED: &str = "Base branch was modified";

pub struct Forge<'a>(pub Api<'a>);

pub struct Proposal<'a> {
    pub branch: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
    pub draft: bool,
}

pub struct Opened {
    pub number: u64,
    pub url: String,
}

#[derive(Clone, Copy)]
pub enum Thread {
    PullRequest,
    Issue,
}

enum State {
    Merged(String),
    Closed,
    Conflicting,
    Checking,
    Open,
}

impl Forge<'_> {
    pub async fn default_branch(&self) -> Result<String, Failure> {
        string(&self.0.get("find the default branch", "").await?, "/default_branch")
    }

    /// Opens a pull request, unless one is open between these branches.
    pub async fn propose(&self, proposal: &Proposal<'_>) -> Result<Opened, Failure> {
        let Proposal { branch, base, title, body, draft } = *proposal;
        let pull = if let Some(pull) = self.find_open(proposal).await? {
            self.say("the branch has an open pull request already");
            pull
        } else {
            let marked = if draft { format!("Draft: {title}") } else { title.to_owned() };
            let request = self.pick(
                json!({"head": branch, "base": base, "title": title, "body": body, "draft": draft}),
                json!({"source_branch": branch, "target_branch": base, "title": marked, "description": body}),
            );
            let answer = self.0.send(Method::POST, self.pulls(), &[], Some(&request)).await?;
            let lost_race = matches!(answer.status.as_u16(), 409 | 422);
            match if lost_race { self.find_open(proposal).await? } else { None } {
                Some(pull) => pull,
                None => answer.success("open a pull request")?,
            }
        };
        let number = pull[self.pick("number", "iid")].as_u64().ok_or_else(|| unreadable("a number"))?;
        Ok(Opened { number, url: string(&pull, self.pick("/html_url", "/web_url"))? })
    }

    /// Gives the URL of the comment. A hidden first line tells whether an earlier attempt has made it.
    pub async fn comment(&self, thread: Thread, number: u64, body: &str) -> Result<String, Failure> {
        let Self(api) = self;
        if body.trim().is_empty() {
            return Err(invalid("the comment is empty"));
        }
        let (parent, action) = match thread {
            Thread::PullRequest => (self.pulls(), format!("comment on pull request {number}")),
            Thread::Issue => ("/issues", format!("comment on issue {number}")),
        };
        let parent = format!("{parent}/{number}");
        let page = string(&api.get(&action, &parent).await?, self.pick("/html_url", "/web_url"))?;
        let route = self.pick(format!("/issues/{number}/comments"), format!("{parent}/notes"));

        let marker = format!("<!-- remit {} -->", Digest::of(api.job.assignment.idempotency_key.as_bytes()).hex());
        let is_ours = |comment: &Value| comment["body"].as_str().is_some_and(|body| body.starts_with(&marker));
        let comment = if let Some(comment) = api.find(&action, &route, &[], is_ours).await? {
            self.say("the comment is there already");
            comment
        } else {
            let request = json!({"body": format!("{marker}\n\n{}", text::body(api.job, body))});
            api.send(Method::POST, &route, &[], Some(&request)).await?.success(&action)?
        };
        let id = comment["id"].as_u64().ok_or_else(|| unreadable("an id"))?;
        Ok(format!("{page}#{}{id}", self.pick("issuecomment-", "note_")))
    }

    /// Merges a pull request whose head is `commit`, and gives the commit that this made.
    pub async fn merge(&self, number: u64, commit: &str, squash: bool) -> Result<String, Failure> {
        let (route, action) = (format!("{}/{number}", self.pulls()), format!("merge pull request {number}"));
        let fail = |class, cause: &str| Err(Failure::new(class, format!("cannot {action}: {cause}")));
        let request = self.pick(
            json!({"sha": commit, "merge_method": if squash { "squash" } else { "merge" }}),
            json!({"sha": commit, "squash": squash}),
        );
        let (mut patience, mut refusal) = (Patience::default(), None::<(State, Answer)>);
        loop {
            // A refusal does not say why in a way that a program can read, but the pull request does.
            let pull = self.0.get(&action, &route).await?;
            if string(&pull, self.pick("/head/sha", "/sha"))? != commit {
                return fail(FailureClass::MergeConflict, &format!("its head is not the approved commit {commit}"));
            }
            match (self.state(&pull)?, refusal.take()) {
                (State::Merged(merge_commit), _) => return Ok(merge_commit),
                (State::Closed, _) => return fail(FailureClass::Logic, "it is closed"),
                (State::Conflicting, Some(_)) => {
                    return fail(FailureClass::MergeConflict, "it conflicts with its base");
                }
                // Only a refusal with no check under way before or after it is the forge's last word.
                (State::Open, Some((State::Open, answer))) if !has_met_another_merge(&answer) => {
                    let class =
                        if answer.status == 409 { FailureClass::MergeConflict } else { FailureClass::Permission };
                    return Err(answer.failure(class, &action));
                }
                (_, Some(_)) => {
                    let wait = async { Ok(patience.wait(&self.0.job.log, Some(CHECK_PAUSE)).await) };
                    if !self.0.job.until_halted(wait).await? {
                        return fail(FailureClass::Environment, "the forge is still checking it");
                    }
                }
                (state, None) => {
                    let answer = self.0.send(Method::PUT, &format!("{route}/merge"), &[], Some(&request)).await?;
                    if !matches!(answer.status.as_u16(), 405 | 406 | 409 | 422) {
                        return self.merge_commit(&answer.success(&action)?);
                    }
                    refusal = Some((state, answer));
                }
            }
        }
    }

    /// From the answer to a merge, which for GitLab is the merge request.
    fn merge_commit(&self, answer: &Value) -> Result<String, Failure> {
        match self.0.kind {
            ForgeKind::GitHub => string(answer, "/sha"),
            ForgeKind::GitLab => match self.state(answer)? {
                State::Merged(merge_commit) => Ok(merge_commit),
                _ => Err(Failure::new(FailureClass::Environment, "the forge took the merge, but has not made it")),
            },
        }
    }

    fn state(&self, pull: &Value) -> Result<State, Failure> {
        let status = pull["detailed_merge_status"].as_str().unwrap_or_default();
        Ok(match (self.0.kind, pull["state"].as_str().unwrap_or_default()) {
            (ForgeKind::GitHub, _) if pull["merged"] == true => State::Merged(string(pull, "/merge_commit_sha")?),
            // A fast-forward makes no merge commit.
            (ForgeKind::GitLab, "merged") => State::Merged(
                string(pull, "/merge_commit_sha")
                    .or_else(|_| string(pull, "/squash_commit_sha"))
                    .or_else(|_| string(pull, "/sha"))?,
            ),
            (_, "closed") => State::Closed,
            (ForgeKind::GitHub, _) => match pull["mergeable"].as_bool() {
                Some(true) => State::Open,
                Some(false) => State::Conflicting,
                None => State::Checking,
            },
            (ForgeKind::GitLab, state) if state == "locked" || CHECKING.contains(&status) => State::Checking,
            (ForgeKind::GitLab, _) if pull["has_conflicts"] == true || status == "need_rebase" => State::Conflicting,
            (ForgeKind::GitLab, _) => State::Open,
        })
    }

    async fn find_open(&self, &Proposal { branch, base, .. }: &Proposal<'_>) -> Result<Option<Value>, Failure> {
        let head = format!("{}:{branch}", self.0.owner);
        let query = self.pick(
            [("state", "open"), ("head", head.as_str()), ("base", base)],
            [("state", "opened"), ("source_branch", branch), ("target_branch", base)],
        );
        // Anyone can have a branch of this name in a fork.
        let [from, to] = self.pick(["/head/repo/id", "/base/repo/id"], ["/source_project_id", "/target_project_id"]);
        let is_ours = |pull: &Value| pull.pointer(from) == pull.pointer(to);
        self.0.find("list the pull requests", self.pulls(), &query, is_ours).await
    }

    fn pulls(&self) -> &'static str {
        self.pick("/pulls", "/merge_requests")
    }

    fn pick<T>(&self, github: T, gitlab: T) -> T {
        match self.0.kind {
            ForgeKind::GitHub => github,
            ForgeKind::GitLab => gitlab,
        }
    }

    fn say(&self, text: &str) {
        self.0.job.log.write(LogKind::Runner, text);
    }
}

fn has_met_another_merge(answer: &Answer) -> bool {
    answer.body["message"].as_str().is_some_and(|message| message.starts_with(BASE_HAS_MOVED))
}

fn string(value: &Value, pointer: &str) -> Result<String, Failure> {
    value.pointer(pointer).and_then(Value::as_str).map(String::from).ok_or_else(|| unreadable(&pointer[1..]))
}
