//! All that a Decision rests on, in one answer.

use axum::Json;
use futures::{StreamExt as _, stream};
use macro_rules_attribute::apply;
use remit_api::{
    Artifact, Envelope, NodePath, NodeStatus, Usage, WorkflowRun,
    protocol::{BUNDLE, DIFF},
};

use super::{
    AT_ONCE,
    diff::{self, CommitDiff},
    inbox::why_not,
    run::{RunView, no_node},
};
use crate::{
    Result, Site,
    content::{Content, Exhibit, MAX_FILES},
    extract::{Caller, Node, Run},
    gist::RunSummary,
    media::Media,
    receipts::{self, ReceiptCheck},
    sarif::{Finding, Findings, TOO_MUCH},
};

const MAX_NODES: usize = 200;
const MAX_EXHIBITS: usize = 500;
const MAX_SARIF_BYTES: u64 = 16 << 20;
/// Of one output. Each takes another pass through its archive.
const MAX_SARIF_FILES: usize = 20;

/// A node, and what has led to it. All of it is from one reading of the run, which its `evidenceDigest` names.
#[apply(view)]
pub struct Review {
    /// Its run.
    run: RunSummary,
    /// The node to decide on.
    node: NodeStatus,
    /// Its whole `with`.
    input: Option<remit_api::Json>,
    /// Why this person may not decide here.
    refusal: Option<String>,
    /// What the run has used.
    usage: Option<Usage>,
    /// What it may use.
    envelope: Option<Envelope>,
    /// The instances that have given a result, first to last, but for other iterations of the node's own loops.
    nodes: Vec<NodeStatus>,
    /// Their outputs.
    exhibits: Vec<Exhibit>,
    /// From the run's base to the commit that the node shows or, if it shows none, the latest.
    diff: Option<CommitDiff>,
    /// Those in each SARIF output, gravest first.
    findings: Vec<Finding>,
    /// How the receipt of each of `nodes` stands up.
    receipts: Vec<ReceiptCheck>,
    /// What was too much, or could not be read.
    omitted: Vec<String>,
}

pub async fn show(Caller(account): Caller, Run { site, run }: Run, Node(path): Node) -> Result<Json<Review>> {
    let RunView { run, nodes, partial, .. } = RunView::of(&*site, run).await;
    let node = nodes.iter().find(|node| node.name == path).cloned().ok_or_else(|| no_node(&path))?;
    let refusal = match why_not(&account.identity().await?, &node) {
        None if !site.may_decide().await? => Some("you may not create Decisions in this project".to_owned()),
        refusal => refusal,
    };
    let status = run.status.clone().unwrap_or_default();
    let mut review = Review {
        run: RunSummary::of(&run),
        input: node.waiting.as_ref().and_then(|waiting| waiting.subject.clone()),
        refusal,
        usage: status.usage,
        envelope: status.envelope,
        nodes: leading_to(&path, &nodes),
        node,
        exhibits: Vec::new(),
        diff: None,
        findings: Vec::new(),
        receipts: Vec::new(),
        omitted: Vec::new(),
    };
    let excess = review.nodes.len().saturating_sub(MAX_NODES);
    review.nodes.drain(..excess);
    review.omitted.extend((excess > 0).then(|| format!("the {excess} earliest nodes")));
    match partial {
        Some(cause) => review.omitted.push(format!("all outputs and receipts: {cause}")),
        None => review.gather(&*site, &run, &nodes).await?,
    }
    Ok(Json(review))
}

fn leading_to(own: &NodePath, instances: &[NodeStatus]) -> Vec<NodeStatus> {
    let nodes = instances.iter().filter(|node| {
        let has_result = node.verdict.is_some() || node.failure.is_some() || node.receipt.is_some();
        (has_result || !node.artifacts.is_empty()) && !is_in_other_iteration(&node.name, own)
    });
    let mut nodes: Vec<_> = nodes.cloned().collect();
    nodes.sort_by_key(|node| (node.finished_at.is_none(), node.finished_at));
    nodes
}

/// Whether the first step at which the paths part is two iterations of one loop.
fn is_in_other_iteration(path: &NodePath, own: &NodePath) -> bool {
    let parting = path.as_str().split('.').zip(own.as_str().split('.')).find(|(theirs, ours)| theirs != ours);
    let loops = parting.and_then(|(theirs, ours)| theirs.split_once('[').zip(ours.split_once('[')));
    loops.is_some_and(|((theirs, _), (ours, _))| theirs == ours)
}

impl Review {
    async fn gather(&mut self, site: &dyn Site, run: &WorkflowRun, instances: &[NodeStatus]) -> Result<()> {
        let detail = site.node(run, &self.node.name).await?.ok_or_else(|| no_node(&self.node.name))?;
        if detail.status.evidence_digest == self.node.evidence_digest {
            self.input = detail.input;
        }
        let key = site.key(run).await?;
        let latest = self.nodes.iter().rev().find(|node| diff::shown_by(node).is_some());
        let holder = latest.filter(|_| self.node.commit.is_none()).unwrap_or(&self.node);
        match diff::of(site, run, &key, holder, instances).await {
            Ok(diff) => self.diff = diff,
            Err(error) => self.omitted.push(format!("the diff: {}", error.message)),
        }

        let (mut checks, mut reads) = (Vec::new(), Vec::new());
        for node in &self.nodes {
            checks.extend(node.receipt.map(|digest| async move {
                receipts::check(node, digest, site.receipt(run, &digest).await.map_err(|it| it.message), &key)
            }));
            let outputs = node.artifacts.iter().filter(|it| ![BUNDLE, DIFF].contains(&it.name.as_str()));
            for artifact in outputs {
                reads.push(async move { (node, artifact, examine(site, run, node, artifact).await) });
            }
        }
        self.receipts = stream::iter(checks).buffered(AT_ONCE).collect().await;
        let (mut reads, mut all, mut earlier) = (stream::iter(reads).buffered(AT_ONCE), Findings::default(), 0);
        while let Some((node, artifact, found)) = reads.next().await {
            let Examined { exhibits, findings, omitted } =
                found.unwrap_or_else(|error| Examined { omitted: vec![error.message], ..Examined::default() });
            self.exhibits.extend(exhibits);
            earlier += self.exhibits.drain(..self.exhibits.len().saturating_sub(MAX_EXHIBITS)).count();
            all.add(findings);
            self.omitted.extend(omitted.iter().map(|cause| format!("{} of {}: {cause}", artifact.name, node.name)));
        }

        self.findings = all.gravest;
        self.omitted.extend((all.others > 0).then(|| format!("the {} least grave findings", all.others)));
        self.omitted.extend((earlier > 0).then(|| format!("the {earlier} earliest outputs and files")));
        Ok(())
    }
}

#[derive(Default)]
struct Examined {
    exhibits: Vec<Exhibit>,
    findings: Findings,
    omitted: Vec<String>,
}

async fn examine(site: &dyn Site, run: &WorkflowRun, node: &NodeStatus, artifact: &Artifact) -> Result<Examined> {
    let (content, mut found, mut logs) = (Content { site, run, artifact }, Examined::default(), 0);
    for piece in content.shown(node).await? {
        let exhibit = content.exhibit(node, &piece);
        if piece.media == Media::Sarif {
            logs += 1;
            let findings = if exhibit.size > MAX_SARIF_BYTES || logs > MAX_SARIF_FILES {
                Err(TOO_MUCH)
            } else {
                Findings::read(&node.name, &content.read(piece.bytes).await?)
            };
            match findings {
                Ok(findings) => found.findings.add(findings),
                Err(cause) => found.omitted.push(cause.to_owned()),
            }
        }
        found.exhibits.push(exhibit);
    }
    found.omitted.dedup();
    found.omitted.extend((found.exhibits.len() >= MAX_FILES).then(|| format!("any files after the first {MAX_FILES}")));
    Ok(found)
}

#[cfg(test)]
mod tests {
    #[test]
    fn leaves_out_only_other_iterations_of_the_gates_own_loops() {
        let own = "each[1].gate".parse().unwrap();
        let cases = [("each[0].build", true), ("each[1].build", false), ("other[0].a", false), ("each", false)];
        for (path, is_other) in cases {
            assert_eq!(super::is_in_other_iteration(&path.parse().unwrap(), &own), is_other, "{path}");
        }
    }
}
