//! The commits that a run makes, and which of them each node sees.
//!
//! In a Worktree workspace commits flow along `needs`: an instance starts from those that its needs hand on, and hands
//! on its own in their place. In a Branch workspace there is one tip, and one writer at a time moves it.

use std::collections::BTreeSet;

use macro_rules_attribute::apply;
use remit_api::{
    Artifact, Digest, Failure, FailureClass, OutputKind, WaitReason, WorkspaceMode,
    protocol::{BUNDLE, Change, Checkout, DIFF, Head},
};

use super::{Activity, Frame, Site, draft::Draft, instance::Instance, slot::waiting, workspace::Place};

/// The most lines of work that may meet at one node.
const MAX_HEADS: usize = 64;

/// A commit that the run has made.
#[apply(stored)]
pub struct Made {
    /// The workspace that it belongs to.
    workspace: Digest,
    bundle: Artifact,
    diff: Option<Artifact>,
    /// The run's own commits that it was made from.
    parents: Vec<String>,
    /// Greater than that of each parent, which bounds the search for an ancestor.
    depth: u64,
}

impl Made {
    pub(super) fn artifacts(&self) -> impl Iterator<Item = &Artifact> {
        [&self.bundle].into_iter().chain(&self.diff)
    }
}

impl Instance {
    /// The commits that the nodes which need it start from.
    pub fn hands_on(&self) -> &[String] {
        self.made.as_deref().unwrap_or(&self.start)
    }
}

impl Draft<'_> {
    /// These commits in order, less those that another of them already holds.
    pub fn newest<'c>(&self, commits: impl IntoIterator<Item = &'c String>) -> Result<Vec<String>, Failure> {
        let mut seen = BTreeSet::new();
        let mut heads: Vec<&String> = commits.into_iter().filter(|commit| seen.insert(*commit)).collect();
        let depth = |commit: &str| self.made(commit).map_or(0, |made| made.depth);
        let floor = heads.iter().map(|commit| depth(commit)).min().unwrap_or(0);
        let (mut ancestors, mut pending) = (BTreeSet::new(), heads.clone());
        while let Some(commit) = pending.pop() {
            let parents = self.made(commit).filter(|made| made.depth > floor).into_iter().flat_map(|it| &it.parents);
            pending.extend(parents.filter(|parent| ancestors.insert(parent.as_str())));
        }
        heads.retain(|commit| !ancestors.contains(commit.as_str()));
        if heads.len() > MAX_HEADS {
            let cause = format!("more than {MAX_HEADS} lines of work meet here; use a Branch workspace");
            return Err(Failure::new(FailureClass::Logic, cause));
        }
        Ok(heads.into_iter().cloned().collect())
    }
}

impl Frame<'_> {
    /// The commits that the scope's first nodes start from.
    fn entry<'d>(&self, draft: &'d Draft) -> &'d [String] {
        match self.scope() {
            Some(id) if self.graph.nodes[id].kind.is_parallel() => &draft.instance(&self.path_of(id)).start,
            Some(id) => draft.instance(&self.path_of(id)).hands_on(),
            None => &draft.instance(&self.path).start,
        }
    }

    /// What the nodes that no other needs hand on. So what a fuse or a join has left behind stays behind.
    fn exit<'d>(&self, draft: &'d Draft) -> impl Iterator<Item = &'d String> {
        let (topology, mut needed) = (&self.graph.topology, self.graph.topology.none());
        let members = topology.members(self.scope());
        needed.extend(members.iter().flat_map(|&id| topology.needs(id)).copied());
        let last = members.iter().filter(move |&&id| !needed.contains(id));
        last.flat_map(move |&id| draft.instance(&self.path_of(id)).hands_on())
    }
}

impl Site<'_, '_> {
    /// Takes the commits that its needs hand on. A fuse, or a join with a quorum, takes only those of its successes,
    /// if it has any: without one it hands on all, so that the work before them is not lost.
    pub(super) fn inherit(&mut self) -> Result<(), Failure> {
        let draft = &*self.slot.draft;
        let start = if self.needs().next().is_none() {
            self.frame.entry(draft).to_vec()
        } else {
            let takes_all = !self.node.kind.behaviour().takes_only_successes() || self.successes().next().is_none();
            draft.newest(self.needs().filter(|it| takes_all || it.has_succeeded()).flat_map(Instance::hands_on))?
        };
        if start != self.slot.get().start {
            self.slot.edit().start = start;
        }
        Ok(())
    }

    /// Adds the commits of a scope inside it, which has ended, to those that it hands on.
    pub fn gather(&mut self, scope: &Frame) -> Result<(), Failure> {
        let draft = &*self.slot.draft;
        if draft.has_made_commits() {
            let mut made = draft.newest(self.slot.get().hands_on().iter().chain(scope.exit(draft)))?;
            // Iterations end in any order, and a retry must come to the same merge.
            made.sort();
            self.slot.edit().made = Some(made);
        }
        Ok(())
    }

    /// The run's commits that this instance works on, in its workspace.
    pub(super) fn heads(&self, place: &Place) -> Vec<Head> {
        let instance = self.slot.get();
        let commits = if place.mode == WorkspaceMode::Branch { instance.tip.as_slice() } else { &instance.start };
        commits.iter().filter_map(|commit| self.head(place, commit)).collect()
    }

    /// The commit, if the run made it in this workspace.
    pub fn head(&self, place: &Place, commit: &str) -> Option<Head> {
        let made = self.slot.draft.made(commit).filter(|made| made.workspace == place.key)?;
        Some(Head { commit: commit.to_owned(), bundle: made.bundle.digest })
    }

    /// Moves the instance to the tip of the run's branch, if it has one. Whoever answers a question stays with the asker.
    pub(super) fn catch_up(&mut self) -> Result<(), Failure> {
        let tip = self.branch()?.and_then(|place| self.slot.draft.tip(&place.key).cloned());
        if tip != self.slot.get().tip && !self.answers_question() {
            self.slot.edit().tip = tip;
        }
        Ok(())
    }

    /// Puts in status the one commit that the instance sees now, if there is one and it is known.
    pub fn show_commit(&mut self) -> Result<(), Failure> {
        self.catch_up()?;
        let Some(place) = self.place()? else { return Ok(()) };
        let seen = match self.heads(&place).as_slice() {
            [] => place.base.commit,
            [head] => Some(head.commit.clone()),
            _ => None,
        };
        if let Some(commit) = seen {
            self.show(commit);
        }
        Ok(())
    }

    pub(super) fn branch(&self) -> Result<Option<Place>, Failure> {
        if self.workspace_mode() == Some(WorkspaceMode::Branch) { self.place() } else { Ok(None) }
    }

    /// Whether no other instance is writing to the branch; if one is, status says so.
    pub(super) fn may_write(&mut self, branch: &Place) -> bool {
        let draft = &*self.slot.draft;
        let is_at_work =
            |path| matches!(draft.instance(path).activity, Some(Activity::Attempt(_) | Activity::Recalling));
        let rival = draft.ledger().writers.get(&branch.key).filter(|path| **path != self.slot.path && is_at_work(path));
        let Some(message) = rival.map(|rival| format!("{rival} to finish writing to the branch")) else { return true };
        self.slot.wait(waiting(WaitReason::Branch, message, None));
        false
    }

    /// Keeps the branch for as long as the work that has just begun lasts.
    pub(super) fn hold(&mut self, branch: &Place) {
        let is_held = self.slot.draft.ledger().writers.get(&branch.key) == Some(&self.slot.path);
        if self.slot.get().activity.is_some() && !is_held {
            self.slot.draft.ledger_mut().writers.insert(branch.key, self.slot.path.clone());
        }
    }

    /// Takes the commit that an attempt made from `checkout` as the instance's own.
    pub(super) fn adopt(&mut self, checkout: &Checkout, (change, size): (Change, u64)) -> Result<(), Failure> {
        let Some(place) = self.place()? else { return Ok(()) };
        let (Head { commit, bundle }, draft) = (change.head, &mut *self.slot.draft);
        let bundle = Artifact { name: BUNDLE.to_owned(), kind: OutputKind::File, digest: bundle, size };
        let parents: Vec<String> = checkout.heads.iter().map(|head| head.commit.clone()).collect();
        // A merge may come out as one of its heads, or as a commit that another node has made of the same.
        if draft.made(&commit).is_none_or(|known| known.workspace != place.key) && !parents.contains(&commit) {
            let depth = 1 + parents.iter().filter_map(|it| Some(draft.made(it)?.depth)).max().unwrap_or(0);
            let diff = change.diff.map(|diff| Artifact { name: DIFF.to_owned(), kind: OutputKind::File, ..diff });
            let made = Made { workspace: place.key, bundle, diff, parents: parents.clone(), depth };
            draft.changes.made.insert(commit.clone(), made);
        }
        if place.mode == WorkspaceMode::Branch {
            draft.changes.tips.insert(place.key, commit.clone());
        } else {
            let elsewhere = self.slot.get().start.iter().filter(|commit| !parents.contains(commit));
            self.slot.edit().made = Some(elsewhere.chain([&commit]).cloned().collect());
        }
        self.slot.edit().status.changed_files = Some(change.file_count);
        self.show(commit);
        Ok(())
    }

    fn show(&mut self, commit: String) {
        let made = self.slot.draft.made(&commit).into_iter();
        let artifacts: Vec<_> = made.flat_map(Made::artifacts).cloned().collect();
        let status = &mut self.slot.edit().status;
        status.artifacts.extend(artifacts);
        status.commit = Some(commit);
    }
}
