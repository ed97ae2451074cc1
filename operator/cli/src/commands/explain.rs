use anyhow::{Context, Result};
use remit_api::{NodePath, NodeStatus, Phase, SkipReason};

use crate::{
    Exit,
    site::SiteArgs,
    ui::{
        self, advice,
        explanation::{self, Section},
        report,
    },
    waits,
};

const MAX_NODES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Explain {
    /// The run
    run: String,
    /// A node, such as review or each[2].review [default: each that waits, failed or was skipped]
    node: Option<NodePath>,
    #[command(flatten)]
    site: SiteArgs,
}

impl Explain {
    pub async fn execute(self) -> Result<Exit> {
        let (site, run) = self.site.find(&self.run).await?;
        let status = run.status.clone().unwrap_or_default();
        let nodes = site.nodes(&run).await.unwrap_or_else(|error| {
            ui::note(ui::plain(&format!("warning: {error:#}; only the nodes that status shows are explained")));
            waits::shown_nodes(&run).to_vec()
        });
        let chosen = self.choose(&nodes)?;

        let mut head = Section::new(report::summary(&run));
        explanation::of_run(&mut head, &status);
        // Resuming would only lead back to the same question.
        let awaits_decision = !run.spec.suspend && waits::needs_person(&run, site.has_cluster());
        if run.status.is_none() && site.has_cluster() {
            head.fact("Why", ["The operator has not looked at it yet."]);
        } else if !status.phase.is_finished() && !awaits_decision && site.is_abandoned(&run)? {
            head.fact("Stopped", ["No process drives it, so nothing starts until it is resumed."]);
        }
        head.fact("Next", advice::for_run(&site, &run).filter(|_| !awaits_decision));
        ui::print(head)?;

        for node in chosen.iter().take(MAX_NODES_SHOWN) {
            let mut section = explanation::of_node(node, &status);
            section.fact("Next", advice::for_node(&site, &self.run, node));
            ui::print(format_args!("\n{section}"))?;
        }
        if let Some(more @ 1..) = chosen.len().checked_sub(MAX_NODES_SHOWN) {
            ui::print(format_args!("\nand {more} more: {}", site.command(&format!("get {} --all-nodes", self.run))))?;
        }
        Ok(Exit::Success)
    }

    /// The node that was named, then those that account for it, most pressing first.
    fn choose<'a>(&self, nodes: &'a [NodeStatus]) -> Result<Vec<&'a NodeStatus>> {
        let named = self.node.as_ref().map(|path| {
            nodes.iter().find(|node| node.name == *path).with_context(|| format!("the run has no node {path}"))
        });
        let named = named.transpose()?;
        let accounts = |node: &NodeStatus| match named {
            None => true,
            Some(named) if node.name == named.name => false,
            Some(named) if named.phase == Phase::Queued && named.waiting.is_none() => !node.phase.is_finished(),
            Some(named) => node.name.is_within(&named.name),
        };
        let mut causes: Vec<_> = nodes.iter().filter(|node| urgency(node).is_some() && accounts(node)).collect();
        causes.sort_by_key(|node| urgency(node));
        Ok(named.into_iter().chain(causes).collect())
    }
}

/// Lower is more pressing. A node that needs no explaining has none.
fn urgency(node: &NodeStatus) -> Option<u8> {
    match (&node.waiting, node.phase) {
        (Some(waiting), _) if !waiting.actions.is_empty() => Some(0),
        (_, Phase::Failed) => Some(1),
        (Some(_), _) => Some(2),
        (_, Phase::Running) => Some(3),
        (_, Phase::Cancelled | Phase::Skipped) if node.skip_reason != Some(SkipReason::RunEnded) => Some(4),
        _ => None,
    }
}
