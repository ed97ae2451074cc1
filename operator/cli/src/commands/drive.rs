//! Keeping a person company while a local run moves: progress, questions and interrupts.

use std::collections::HashSet;

use anyhow::Result;
use kube::ResourceExt;
use remit_api::{Digest, NodePath, NodeStatus, WorkflowRun};

use crate::{
    local::{self, Request, Session},
    site::POLL,
    ui::{
        self,
        progress::Progress,
        prompt::{self, Prompt},
        report,
        signals::{Interruption, Signals},
    },
    waits,
};

/// Returns when the run has ended, or needs a Decision that nobody here makes.
pub async fn drive(session: Session) -> Result<WorkflowRun> {
    let result = Attendant::default().attend(&session).await;
    let run = session.close().await;
    result.map(|()| run)
}

#[derive(Default)]
struct Attendant {
    progress: Progress,
    prompt: Prompt,
    /// The node whose question is on the screen.
    asked: Option<NodeStatus>,
    /// The nodes that the person chose to leave waiting.
    left: HashSet<NodePath>,
    /// The evidence of each question for which the way to answer has been printed.
    announced: HashSet<Digest>,
}

impl Attendant {
    async fn attend(mut self, session: &Session) -> Result<()> {
        let mut signals = Signals::listen()?;
        let (mut changes, mut inbox) = (session.changes(), tokio::time::interval(POLL));
        loop {
            let run = changes.borrow_and_update().clone();
            if !self.present(&run) {
                return Ok(());
            }
            tokio::select! {
                open = changes.changed() => open?,
                _ = inbox.tick() => session.serve_inbox().await?,
                line = self.prompt.line(), if self.asked.is_some() => self.answer(session, &run, line).await,
                interruption = signals.next() => {
                    if interruption == Interruption::HangUp || run.spec.cancel {
                        return Ok(());
                    }
                    self.progress.say("\nCancelling; interrupt again to leave without waiting.");
                    session.apply(&Request::Cancel).await?;
                }
            }
        }
    }

    /// Shows the run, asks if it must, and says whether there is reason to stay.
    fn present(&mut self, run: &WorkflowRun) -> bool {
        let stuck = waits::needs_person(run, false);
        if let Some(asked) = &self.asked {
            if (stuck || waits::is_question(asked)) && waits::shown_nodes(run).contains(asked) {
                return true;
            }
            self.asked = None;
            ui::note("");
        }
        self.progress.show(run);
        // An agent that has asked is still at work, so its question is put at once, and this process must stay.
        let is_due = |node: &NodeStatus| (stuck && !run.spec.suspend) || waits::is_question(node);
        let next = waits::open(run).find(|(node, _)| is_due(node) && !self.left.contains(&node.name));
        let Some((node, waiting)) = next.filter(|_| prompt::is_possible()) else {
            self.announce_questions(run);
            return !stuck && !waits::phase(run).is_finished();
        };
        self.progress.clear();
        self.prompt.ask(node, waiting);
        self.asked = Some(node.clone());
        true
    }

    fn announce_questions(&mut self, run: &WorkflowRun) {
        for (node, waiting) in waits::open(run).filter(|(node, _)| waits::is_question(node)) {
            if node.evidence_digest.is_some_and(|evidence| self.announced.insert(evidence)) {
                let (name, path) = (run.name_any(), ui::shell_word(node.name.as_str()));
                let command = format!("{} decide {name} {path} --local --action answer --value TEXT", ui::program());
                self.progress.say(&format!("{}\nTo answer:\n  {command}", report::question(node, waiting)));
            }
        }
    }

    async fn answer(&mut self, session: &Session, run: &WorkflowRun, line: Option<String>) {
        let Some(node) = self.asked.take() else { return };
        let Some(line) = line else {
            ui::note("");
            return self.left.extend(waits::open(run).map(|(node, _)| node.name.clone()));
        };
        let refusal = match prompt::interpret(&line, &run.name_any(), &node) {
            Ok(Some(decision)) => {
                let request = Request::Decide { decision: Box::new(decision), author: local::user_name() };
                session.apply(&request).await.err().map(|error| error.to_string())
            }
            Ok(None) => {
                self.left.insert(node.name);
                None
            }
            Err(cause) => Some(cause),
        };
        if let Some(refusal) = refusal {
            ui::note(format_args!("error: {}", ui::plain(&refusal)));
        }
    }
}
