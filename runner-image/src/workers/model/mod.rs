//! Asks a model, runs the tools that it calls, and asks again until its answer keeps the contract.

mod outfit;
mod provider;
mod relay;
mod response;
mod turn;

use std::sync::Arc;

use genai::chat::{ChatMessage, ChatRequest};
use remit_api::{
    Failure, FailureClass, Tool,
    protocol::{LogKind, ModelWork, Spend},
};
use remit_engine::prompt::quote_input;

pub use self::outfit::offers;
use self::{outfit::Outfit, provider::Model, turn::Move};
use super::answer::Form;
use crate::{Gateway, artifacts::inputs, job::Job, metering::Upstream, tools::Toolbox};

pub async fn run(
    job: &Arc<Job>,
    work: &ModelWork,
    toolbox: &Arc<Toolbox>,
    gateway: &impl Gateway,
    spend: &mut Spend,
) -> Result<(), Failure> {
    let outfit = Outfit::new(job, work, toolbox)?;
    let form = Form::of(&job.assignment.contract, outfit.has(Tool::Edit))?;
    let upstream = Upstream::open(job, work)?;
    let _report = upstream.report_to(spend);
    let model = Model::new(job, work, &upstream, &outfit, form.schema());
    let input = if outfit.has(Tool::Read) {
        inputs::with_paths(job, gateway).await?
    } else {
        inputs::with_text(job, gateway).await?
    };
    let folders = if outfit.has(Tool::Read) { job.premises.directions() } else { String::new() };
    let question = folders + &quote_input(&input) + &outfit.briefing() + &form.instructions(job);
    let mut chat = ChatRequest::new(vec![ChatMessage::user(question)]);
    (chat.system, chat.tools) = (job.assignment.prompt.clone(), outfit.tools());

    for number in 1..=work.max_turns {
        let (turn, is_last) = (model.ask(chat.clone()).await?, number == work.max_turns);
        let response = match turn.next {
            Move::Call(_) | Move::Pause if is_last => break,
            Move::Call(calls) => Some(outfit.run(&calls).await.into()),
            Move::Pause => None,
            Move::Answer(answer) => {
                let Some(breach) = form.review(job, &answer).await? else { return Ok(()) };
                job.log.write(LogKind::Runner, &format!("answer {number} breaks the contract: {}", breach.message));
                if is_last {
                    return Err(breach);
                }
                let cause = job.scrub(&breach.message);
                Some(ChatMessage::user(format!("That answer was refused: {cause}\n\nAnswer again, in full.")))
            }
        };
        chat.messages.push(turn.message);
        chat.messages.extend(response);
    }
    let message = format!("the model was still using tools when its {} turns were used up", work.max_turns);
    Err(Failure::new(FailureClass::Budget, message))
}
