use anyhow::{Context, Result, anyhow, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use remit_api::{DecisionAction, DecisionSpec, Digest, Json, NodePath, NodeStatus, WorkflowRun};

use super::control::ensure_unfinished;
use crate::{
    Exit, local,
    site::{Site, SiteArgs},
    ui::{self, prompt, report},
    waits,
};

#[derive(clap::Args)]
pub struct Target {
    /// The run
    run: String,
    /// The waiting node, such as review or each[2].review [default: the only one]
    node: Option<NodePath>,
    /// Why, for the record and for whoever does the work again
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    /// The evidence that you saw; the Decision is refused if the node's is another [default: the node's]
    #[arg(long, value_name = "DIGEST")]
    evidence: Option<Digest>,
    /// The name to record, with --local [default: $USER]
    #[arg(long = "by", value_name = "NAME", requires = "local")]
    author: Option<String>,
    #[command(flatten)]
    site: SiteArgs,
}

#[derive(clap::Args)]
pub struct Decide {
    /// What to do
    #[arg(long, ignore_case = true, value_parser = actions())]
    action: DecisionAction,
    /// For choose, a node's name; for signal, the payload; for top-up, the amounts to add to the envelope; for answer, the text or the result
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    value: Option<String>,
    #[command(flatten)]
    target: Target,
}

fn actions() -> impl TypedValueParser<Value = DecisionAction> {
    PossibleValuesParser::new(ui::ACTIONS.map(|(word, _)| word)).try_map(|typed| {
        let known = ui::ACTIONS.iter().find(|(word, _)| word.eq_ignore_ascii_case(&typed));
        known.map(|(_, action)| *action).ok_or("unknown action")
    })
}

impl Decide {
    pub async fn execute(self) -> Result<Exit> {
        let value = self.value.map(|text| prompt::value(self.action, &text)).transpose();
        self.target.decide(self.action, value.map_err(|cause| anyhow!("--value: {cause}"))?).await
    }
}

impl Target {
    pub async fn decide(self, action: DecisionAction, value: Option<Json>) -> Result<Exit> {
        let (site, run) = self.site.find(&self.run).await?;
        ensure_unfinished(&run)?;
        let node = match &self.node {
            Some(path) => named_node(&site, &run, path).await?,
            None => only_node(&run, action)?,
        };
        let decision = DecisionSpec {
            run: self.run.clone(),
            node: node.name.clone(),
            action,
            comment: self.comment,
            value,
            evidence: self.evidence.or(node.evidence_digest),
            stamp: None,
        };
        site.decide(decision, self.author.unwrap_or_else(local::user_name)).await?;
        ui::print(format_args!("Recorded {action} on {} of {}", node.name, self.run))?;
        if !site.has_cluster() {
            let run = site.run(&self.run).await?;
            if waits::phase(&run).is_finished() {
                ui::note(report::summary(&run));
            } else if site.is_abandoned(&run)? {
                ui::note(format_args!("Go on with:\n  {}", site.resume_command(&self.run)));
            }
        }
        Ok(Exit::Success)
    }
}

async fn named_node(site: &Site, run: &WorkflowRun, path: &NodePath) -> Result<NodeStatus> {
    if let Some(node) = waits::shown_nodes(run).iter().find(|node| node.name == *path) {
        return Ok(node.clone());
    }
    let node = site.nodes(run).await?.into_iter().find(|node| node.name == *path);
    node.with_context(|| format!("the run has no node {path}; {}", what_waits(run)))
}

fn only_node(run: &WorkflowRun, action: DecisionAction) -> Result<NodeStatus> {
    let takers: Vec<_> = waits::open(run).filter(|(_, waiting)| waiting.actions.contains(&action)).collect();
    match takers[..] {
        [(node, _)] => Ok(node.clone()),
        [] => bail!("no node can take {} now; {}", ui::action_word(action), what_waits(run)),
        _ => bail!("name the node: {}", what_waits(run)),
    }
}

fn what_waits(run: &WorkflowRun) -> String {
    let waits = waits::open(run).map(|(node, waiting)| {
        let actions: Vec<_> = waiting.actions.iter().map(|action| ui::action_word(*action)).collect();
        format!("{} waits for {}", node.name, actions.join(" or "))
    });
    waits.reduce(|all, next| format!("{all}, {next}")).unwrap_or_else(|| "nothing waits for a Decision".to_owned())
}
