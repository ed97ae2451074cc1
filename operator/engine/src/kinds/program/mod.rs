//! `program`: the user's own code, which calls the nodes that are inside it.
//!
//! Each activation is an attempt of the node. It replays the code over the calls so far, and hands back a step: its
//! result, or more calls. Each call is a scope with one node in it, which lives as any other node does.

mod calls;
mod members;
mod request;
mod step;

use remit_api::{
    Contract, EnvVar, Failure, FailureClass, Output, OutputKind, WorkerKind, WorkspaceMode,
    protocol::{CommandWork, Work},
};

use self::step::Step;
pub use self::{
    calls::{History, Likeness, Turn},
    members::check_member,
};
use super::{Behaviour, logic};
use crate::{
    charter::{Charter, Setting},
    compile::{Bench, check_command, check_environment, spelling},
    diagnostic::Field,
    plan::Summary,
    run::{
        Activity, Progress, Setback, Site,
        attempt::{self, Assignee, Job},
    },
    schema::Schema,
    value::MAX_BYTES,
};

const STEP: &str = "step";
const MEMO: &str = "memo";
const MAX_MEMO_BYTES: u64 = 64 << 20;

#[derive(Debug)]
pub struct Program {
    name: String,
    version: String,
    command: Vec<String>,
    image: Option<String>,
    env: Vec<EnvVar>,
    output_schema: Option<Box<Schema>>,
    keep: bool,
}

impl Program {
    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Program) -> Option<Self> {
        let remit_api::Program { name, version, command, image, env, output_schema, keep } = spec.clone();
        for (key, label) in [("name", name.as_ref()), ("version", Some(&version))] {
            let is_sound = label.is_none_or(|label| remit_api::Program::is_label(label));
            bench.require(is_sound, &at.key(key), "must be from 1 to 63 letters, digits, `.`, `-` and `_`");
        }
        if command.is_empty() {
            bench.require(image.is_none(), &at.key("image"), "needs a `command`");
            check_environment(bench.findings(), at, &env);
        } else {
            check_command(bench.findings(), at, &command, &env, &[]);
        }
        let output_schema =
            spelling::schema(bench.findings(), &at.key("outputSchema"), output_schema.as_deref(), Schema::new)?
                .map(Box::new);
        let name = name.unwrap_or(bench.spec()?.name.clone());
        Some(Self { name, version, command, image, env, output_schema, keep })
    }

    /// `refund@1`, by which a machine says that it serves it.
    fn release(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    /// Takes an activation from its start to its step.
    fn activate(&self, site: &mut Site) -> Result<Progress, Setback> {
        if site.slot.get().live().is_none() {
            if site.slot.get().activity == Some(Activity::Calls) {
                site.slot.release();
            }
            calls::update(site, |history| history.shown = history.ended);
        }
        match attempt::poll(site, self)? {
            Progress::Done => Step::take(site)?.follow(site, self),
            progress => Ok(progress),
        }
    }
}

impl Assignee for Program {
    fn job(&self, site: &Site) -> Result<Job, Failure> {
        let is_on_runner = site.slot.draft.world.has_cluster && site.placement().runner.is_some();
        if self.command.is_empty() && !is_on_runner {
            return Err(logic("the program has no `command`, so it needs a cluster and placement.runner"));
        }
        let is_bounded = site.workspace_mode() == Some(WorkspaceMode::Artifacts);
        let policy = Charter::of_task(None).policy(WorkerKind::Command, Setting { is_bounded, takes_questions: false });
        let policy = policy.map_err(|cause| Failure::new(FailureClass::Permission, cause))?;

        let step = Output { max_bytes: Some(MAX_BYTES as u64), ..Output::new(STEP, OutputKind::Json) };
        let memo = Output {
            required: Some(false),
            max_bytes: Some(MAX_MEMO_BYTES),
            keep: self.keep,
            ..Output::new(MEMO, OutputKind::File)
        };
        let work = CommandWork {
            command: self.command.clone(),
            image: self.image.clone(),
            env: self.env.clone(),
            exit_codes: Vec::new(),
            program: Some(self.release()),
        };
        let job = Job::new(Work::Command(work), Contract { outputs: vec![step, memo], ..Contract::default() });
        // Never the run's own commits, so that code in the repository is the same at each replay.
        let checkout = site.place()?.filter(|_| !self.command.is_empty()).map(|place| place.base);
        Ok(Job { policy, checkout, input: Some(request::make(site, self, is_on_runner)?), ..job })
    }
}

impl Behaviour for Program {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        let progress = calls::tend(site);
        let history = calls::history(site);
        if site.mode().stop.is_some() {
            // A call has just failed the run.
            Ok(Progress::Moving)
        } else if history.replayed == Some(history.ended) && site.slot.get().live().is_none() {
            site.slot.keep(Activity::Calls);
            Ok(progress.max(Progress::Stuck))
        } else {
            self.activate(site)
        }
    }

    fn wind_down(&self, site: &mut Site) -> bool {
        calls::cancel(site);
        true
    }

    fn resumes(&self) -> bool {
        true
    }

    fn linger(&self, site: &mut Site) {
        calls::tend(site);
    }

    fn resume(&self, site: &mut Site) {
        calls::reopen(site);
    }

    fn runs_worker(&self) -> bool {
        true
    }

    fn output_names(&self) -> Option<Vec<&str>> {
        None
    }

    fn summary(&self, body: Summary) -> Summary {
        Summary { nesting: body.nesting + 1, ..body }
    }
}
