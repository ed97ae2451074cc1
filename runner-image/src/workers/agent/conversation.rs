//! What an agent is told, until its answer keeps the contract.

use remit_api::{
    Failure,
    protocol::{LogKind, Spend},
};
use remit_engine::prompt::quote_input;
use serde_json::Value;

use super::{
    Adapter, guidance,
    stage::{Access, Stage},
};
use crate::job::stopped;

/// How many answers an agent may give, if the earlier ones break the contract.
const MAX_ANSWERS: u32 = 3;
/// Every prompt starts with words of ours, since an agent takes a leading `/` for a command.
const OPENING: &str = "Do the job that your instructions describe. Nobody is at a terminal to reply to you.";

pub async fn opening(stage: &Stage<'_>, input: &Value) -> Result<String, Failure> {
    let job = stage.job;
    let guidance = if stage.trusted { String::new() } else { guidance::read(job).await? };
    let folders = job.premises.directions();
    Ok(format!("{OPENING}\n\n{guidance}{folders}{}{}", quote_input(input), stage.form.instructions(job)))
}

/// Starts the agent and ends it. `spend` is true however that goes.
pub async fn hold<A: Adapter>(stage: &Stage<'_>, prompt: String, spend: &mut Spend) -> Result<(), Failure> {
    let mut agent = A::open(stage).await?;
    *spend = Spend::default();
    let outcome = insist(&mut agent, stage, prompt).await;
    let reported = agent.close(stage).await;

    let cause = match &stage.access {
        Access::Login(_) => {
            *spend = Spend { reported: true, ..reported };
            None
        }
        Access::Metered(proxy) => {
            // The agent has only seen a request fail. The proxy knows why.
            let cause = proxy.ending().or_else(|| proxy.refusal().filter(|_| outcome.is_err()));
            *spend = proxy.close();
            cause
        }
    };
    if stage.job.halt.is_cancelled() { Err(stopped()) } else { cause.map_or(outcome, Err) }
}

async fn insist(agent: &mut impl Adapter, stage: &Stage<'_>, mut prompt: String) -> Result<(), Failure> {
    let job = stage.job;
    let mut answers = 1;
    loop {
        let answer = agent.answer(stage, &prompt).await?;
        let Some(breach) = job.until_halted(stage.form.review(job, &answer)).await? else { return Ok(()) };
        job.log.write(LogKind::Runner, &format!("answer {answers} breaks the contract: {}", breach.message));
        if answers >= MAX_ANSWERS.min(stage.work.model.max_turns) {
            return Err(breach);
        }
        answers += 1;
        let cause = job.scrub(&breach.message);
        prompt = format!("That was refused: {cause}\n\nPut it right, and answer again in full.");
        prompt += &stage.form.instructions(job);
    }
}
