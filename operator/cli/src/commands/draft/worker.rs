//! The flags that choose who supervises.

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use remit_api::{Provider, Worker, WorkerKind};

#[derive(clap::Args)]
#[command(next_help_heading = "Supervisor")]
pub struct WorkerArgs {
    /// Its type of worker [default: its role's]
    #[arg(long, value_name = "TYPE", value_parser = kinds())]
    worker: Option<WorkerKind>,
    /// Its model [default: its role's]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    #[arg(required_if_eq_any = kinds_that_need_a_model())]
    model: Option<String>,
    /// A compatible API that takes no key, such as http://localhost:11434/v1
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// Use the agent's own login on this machine, and no key
    #[arg(long, conflicts_with = "endpoint")]
    login: bool,
}

/// Those that need no command.
fn kinds() -> impl TypedValueParser<Value = WorkerKind> {
    let agents = WorkerKind::natives().filter(|kind| kind.provider().is_some());
    PossibleValuesParser::new([WorkerKind::Model].into_iter().chain(agents).map(<&str>::from))
        .try_map(|word| serde_json::from_value(word.into()))
}

/// The role's own model is one of Anthropic's.
fn kinds_that_need_a_model() -> impl Iterator<Item = (&'static str, &'static str)> {
    let others = WorkerKind::natives().filter(|kind| kind.provider().is_some_and(|it| it != Provider::Anthropic));
    others.map(|kind| ("worker", kind.into()))
}

impl WorkerArgs {
    pub fn change(&self, mut worker: Worker) -> Worker {
        if let Some(kind) = self.worker.filter(|kind| *kind != worker.kind) {
            let Worker { model, endpoint, api_key_ref, .. } = worker;
            worker = Worker { kind, model, endpoint, api_key_ref, ..Worker::default() };
        }
        worker.model = self.model.clone().or(worker.model);
        worker.endpoint = self.endpoint.clone().or(worker.endpoint);
        worker.login |= self.login;
        // The role's key is its provider's, and must not go to another address.
        worker.api_key_ref.take_if(|_| self.login || self.endpoint.is_some());
        worker
    }
}
