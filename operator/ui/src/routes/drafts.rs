//! Drafting, for the editor. Each round is an ordinary run that is started with the caller's rights.

use axum::Json;
use kube::ResourceExt as _;
use macro_rules_attribute::apply;
use remit_api::{Phase, Worker, WorkflowRun};
use remit_catalog::Kind;
use remit_client::{
    drafting::{self, Judgement, MAX_ROUNDS, Proposal, Request, Section},
    waits,
};
use serde_json::Value;
use uuid::Uuid;

use crate::{
    Reason, Result, Site,
    content::Content,
    extract::{Body, Project, Run},
};

/// A draft to begin.
#[apply(request)]
pub struct NewDraft {
    /// What the workflow is to achieve.
    goal: String,
    /// A model in place of the supervisor's own.
    model: Option<String>,
    /// Whether to install the preset `drafting` if the project lacks it.
    #[serde(default)]
    install: bool,
}

/// Where a draft stands.
#[apply(view)]
pub struct DraftView {
    /// Its latest round, at which to ask next.
    run: String,
    /// The number of that round, from 1.
    round: u64,
    /// How many rounds there may be.
    max_rounds: u64,
    /// How that round stands.
    stage: DraftStage,
    /// The supervisor's scope or questions, or why the round has stopped or waits.
    message: Option<String>,
    /// What was wrong with the latest answer.
    problems: Vec<String>,
    /// The workflow that meets the goal.
    workflow: Option<String>,
    /// What saving it would mean.
    terms: Vec<Section>,
    /// What is not saved yet, in the order in which to save it.
    definitions: Vec<DraftedDefinition>,
    /// Its WorkflowTests, as YAML. A preset has none.
    tests: Option<String>,
}

/// `Stopped` is a round that failed, and `Exhausted` a last round that still has problems.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub enum DraftStage {
    Working,
    Stopped,
    Unclear,
    Exhausted,
    Ready,
}

/// A Workflow or an AgentRole of a draft.
#[apply(view)]
pub struct DraftedDefinition {
    /// `Workflow` or `AgentRole`.
    #[schemars(with = "String")]
    kind: Kind,
    /// Its `metadata.name`.
    name: String,
    /// The whole manifest.
    yaml: String,
}

fn invalid(error: anyhow::Error) -> crate::ApiError {
    Reason::Invalid.because(error)
}

pub async fn start(Project(site): Project, Body(new): Body<NewDraft>) -> Result<Json<DraftView>> {
    let holdings = site.definitions().await?;
    let missing = drafting::missing(&holdings).map_err(invalid)?;
    if !missing.is_empty() && !new.install {
        return Err(Reason::NotFound.because(format_args!("the preset {} is not installed", drafting::PRESET)));
    }
    let request = Request { goal: new.goal, repository: None };
    let run = drafting::first_round(request, &holdings, &Uuid::new_v4().simple().to_string()).map_err(invalid)?;
    let change = |own: Worker| Worker { model: new.model.or(own.model), ..own };
    let run = drafting::employ(run, &holdings, change).map_err(invalid)?;
    for definition in &missing {
        site.store(&definition.id, &definition.object).await?;
    }
    Ok(Json(DraftView::of(&site.start(run).await?, DraftStage::Working)))
}

pub async fn advance(Run { site, run }: Run) -> Result<Json<DraftView>> {
    drafting::successor(&run).map_err(invalid)?;
    let phase = waits::phase(&run);
    if phase != Phase::Succeeded {
        let stage = if phase.is_finished() { DraftStage::Stopped } else { DraftStage::Working };
        let idle = site.is_idle(&run).then(|| "No process drives it: resume it on its page.".to_owned());
        let message = run.status.clone().and_then(|status| status.message.or(status.waiting_for)).or(idle);
        return Ok(Json(DraftView { message, ..DraftView::of(&run, stage) }));
    }
    let (outputs, holdings, limits) = (outputs(&*site, &run).await?, site.definitions().await?, site.limits()?);
    let judged = run.clone();
    let judgement = tokio::task::spawn_blocking(move || drafting::judge(&judged, outputs, &holdings, &limits)).await;
    Ok(Json(match judgement.map_err(|error| Reason::Unavailable.because(error))?.map_err(invalid)? {
        Judgement::Sound(proposal) => DraftView::ready(&run, *proposal)?,
        Judgement::Unclear(questions) => {
            DraftView { message: Some(questions), ..DraftView::of(&run, DraftStage::Unclear) }
        }
        Judgement::Faulty { problems, next: None, .. } => {
            DraftView { problems, ..DraftView::of(&run, DraftStage::Exhausted) }
        }
        Judgement::Faulty { next: Some(next), .. } => once(&*site, *next).await?,
    }))
}

pub async fn retry(Run { site, run }: Run) -> Result<Json<DraftView>> {
    if !matches!(waits::phase(&run), Phase::Failed | Phase::Cancelled) {
        return Err(Reason::Conflict.because("this round has not failed"));
    }
    once(&*site, drafting::successor(&run).map_err(invalid)?).await.map(Json)
}

/// Starts a round, unless an earlier request has.
async fn once(site: &dyn Site, round: WorkflowRun) -> Result<DraftView> {
    let view = DraftView::of(&round, DraftStage::Working);
    match site.start(round).await {
        Err(error) if site.run(&view.run).await.is_err() => Err(error),
        _ => Ok(view),
    }
}

async fn outputs(site: &dyn Site, run: &WorkflowRun) -> Result<Value> {
    let status = run.status.clone().unwrap_or_default();
    let Some(artifact) = &status.outputs_artifact else { return Ok(status.outputs.unwrap_or_default().0) };
    let bytes = Content { site, run, artifact }.read(0..artifact.size).await?;
    serde_json::from_slice(&bytes).map_err(|error| Reason::Invalid.because(error))
}

impl DraftView {
    fn of(run: &WorkflowRun, stage: DraftStage) -> Self {
        let problems = run.spec.input.as_ref().filter(|_| stage == DraftStage::Working);
        let problems = problems.and_then(|input| serde_json::from_value(input.0["problems"].clone()).ok());
        Self {
            run: run.name_any(),
            round: drafting::round(run),
            max_rounds: MAX_ROUNDS,
            stage,
            message: None,
            problems: problems.unwrap_or_default(),
            workflow: None,
            terms: Vec::new(),
            definitions: Vec::new(),
            tests: None,
        }
    }

    fn ready(run: &WorkflowRun, Proposal { scope, workflow, terms, definitions, tests, .. }: Proposal) -> Result<Self> {
        let definitions = definitions
            .iter()
            .map(|it| Ok(DraftedDefinition { kind: it.id.kind, name: it.id.name.clone(), yaml: it.yaml()? }));
        let definitions = definitions.collect::<Result<_>>()?;
        Ok(Self { message: Some(scope), workflow, terms, definitions, tests, ..Self::of(run, DraftStage::Ready) })
    }
}
