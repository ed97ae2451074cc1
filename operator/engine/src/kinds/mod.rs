//! One module for each kind of node, with both its compile step and its behaviour.

mod approval;
mod branch;
mod collect;
mod delay;
mod effect;
mod fuse;
mod join;
mod listen;
mod moves;
mod program;
mod repeat;
mod staff;
mod subworkflow;
mod supervisor;
mod wait;
mod work;

use remit_api::{Failure, FailureClass, Usd};
use serde_json::{Map, Value};

pub use self::{
    approval::check_approvers,
    moves::Move,
    program::{History, Likeness, Turn, check_member},
    staff::{HOLDS_CLUSTER_RIGHTS, Staff},
};
use crate::{
    Reference,
    compile::{Bench, Cost},
    diagnostic::Field,
    plan::{Graph, Summary},
    run::{Progress, Revise, Setback, Site},
};

/// What sets a kind of node apart. Needs, `when`, `with`, timeouts and recovery are the same for all, in [`Site`].
pub trait Behaviour {
    /// What the instance receives, given its `with`. It is made once, and every retry gets the same.
    fn input(&self, _: &Site, with: Map<String, Value>) -> Result<Value, Failure> {
        Ok(with.into())
    }

    /// Moves an active instance on. It is called on every walk, and must change nothing when nothing has happened.
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback>;

    /// Stops the nodes inside the instance, and tells whether they have all ended.
    fn wind_down(&self, _: &mut Site) -> bool {
        true
    }

    /// Whether another try goes on from where it failed, so that the nodes inside it must outlast the failure.
    fn resumes(&self) -> bool {
        false
    }

    /// If it resumes: moves the nodes inside it on, while it recovers.
    fn linger(&self, _: &mut Site) {}

    /// If it resumes: prepares for another try.
    fn resume(&self, _: &mut Site) {}

    /// The command or role that works for it.
    fn staff(&self) -> Option<&Staff> {
        None
    }

    fn runs_worker(&self) -> bool {
        self.staff().is_some()
    }

    fn is_enabled(&self) -> bool {
        self.staff().is_none_or(|staff| staff.enabled)
    }

    /// Whether it has a use for `with`.
    fn takes_input(&self) -> bool {
        self.runs_worker()
    }

    /// Whether it sees to the node's `timeout` itself, as a runner does for each attempt.
    fn times_itself(&self) -> bool {
        self.runs_worker()
    }

    /// The names of its outputs, if they are known before it runs.
    fn output_names(&self) -> Option<Vec<&str>> {
        Some(self.staff().iter().flat_map(|staff| &staff.contract.outputs).map(|output| output.name.as_str()).collect())
    }

    /// What expressions see of it besides what every node has.
    fn extra_fields(&self) -> &'static [&'static str] {
        &[]
    }

    /// How many successes among its needs let it start, if it does not wait for them all.
    fn quorum(&self) -> Option<usize> {
        None
    }

    /// Whether it leaves behind the commits of the needs that have not succeeded.
    fn takes_only_successes(&self) -> bool {
        self.quorum().is_some()
    }

    /// The gates without whose approval it is skipped.
    fn gates(&self) -> &[usize] {
        &[]
    }

    fn revise(&self) -> Option<&Revise> {
        None
    }

    /// The workflow that runs inside it.
    fn callee(&self) -> Option<&Graph> {
        None
    }

    /// Whether its worker is there to make one result of several, and so may be given a conflict to resolve.
    fn reconciles(&self) -> bool {
        false
    }

    /// The least that it uses, given the least that one pass through what is inside it does.
    fn cheapest(&self, _body: Cost) -> Cost {
        let budget = self.staff().map(|staff| &staff.budget);
        Cost {
            executions: self.runs_worker().into(),
            assignments: self.staff().is_some_and(Staff::is_agent).into(),
            tokens: budget.and_then(|it| it.max_tokens).unwrap_or(0),
            micros: budget.and_then(|it| it.max_cost_usd).map_or(0, Usd::as_micros),
            millis: 0,
        }
    }

    /// What holds of it, given what holds of the nodes that are `inside` it.
    fn summary(&self, body: Summary) -> Summary {
        body
    }
}

/// Lists the kinds once: the variant, the field of a node with its name in a manifest, how it is compiled, and the
/// role or workflow that it names, if it can name one.
macro_rules! kinds {
    ($($variant:ident($type:ty) = $field:ident $name:literal by $compile:ident $(naming $named:ident)?,)*) => {
        #[derive(Debug)]
        pub enum Kind {
            $($variant($type),)*
        }

        impl Kind {
            pub fn compile(bench: &mut Bench, at: &Field, node: &remit_api::Node) -> Option<Self> {
                bench.one_of(at, [$(($name, node.$field.is_some())),*])?;
                $(if let Some(spec) = &node.$field {
                    return <$type>::$compile(bench, &at.key($name), spec).map(Self::$variant);
                })*
                None
            }

            /// The definitions that must be fetched before the node's kind can be compiled.
            pub fn named_by(node: &remit_api::Node) -> impl Iterator<Item = Reference> {
                [$($(node.$field.as_ref().and_then(<$type>::$named),)?)*].into_iter().flatten()
            }

            pub fn name(&self) -> &'static str {
                match self { $(Self::$variant(_) => $name,)* }
            }

            pub fn behaviour(&self) -> &dyn Behaviour {
                match self { $(Self::$variant(kind) => kind,)* }
            }
        }
    };
}

kinds! {
    Task(work::Work) = task "task" by task,
    Prompt(work::Work) = prompt "prompt" by prompt,
    Agent(work::Work) = agent "agent" by agent naming role,
    Branch(branch::Branch) = branch "branch" by compile naming judge,
    Loop(repeat::Loop) = repeat "loop" by compile,
    Join(join::Join) = join "join" by compile,
    Fuse(fuse::Fuse) = fuse "fuse" by compile naming role,
    Approval(approval::Approval) = approval "approval" by compile,
    Supervisor(supervisor::Supervisor) = supervisor "supervisor" by compile naming role,
    Subworkflow(subworkflow::Subworkflow) = subworkflow "subworkflow" by compile naming workflow,
    Delay(delay::Delay) = delay "delay" by compile,
    Wait(wait::Wait) = wait "wait" by compile,
    Collect(collect::Collect) = collect "collect" by compile,
    Effect(effect::Effect) = effect "effect" by compile,
    Program(program::Program) = program "program" by compile,
}

impl Kind {
    /// Whether its outputs are those of an AgentRole or of another Workflow.
    pub fn is_defined_elsewhere(&self) -> bool {
        let behaviour = self.behaviour();
        behaviour.callee().is_some() || behaviour.staff().is_some_and(|staff| !staff.name.is_empty())
    }

    /// Whether other nodes of its workflow may be `inside` it.
    pub fn has_members(&self) -> bool {
        matches!(self, Self::Loop(_) | Self::Program(_))
    }

    pub fn is_parallel(&self) -> bool {
        matches!(self, Self::Loop(repeat) if repeat.parallel > 1)
    }
}

fn logic(cause: impl AsRef<str>) -> Failure {
    Failure::new(FailureClass::Logic, cause)
}
