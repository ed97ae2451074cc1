//! One module for each kind of node, with both its compile step and its behaviour.

mod approval;
mod branch;
mod collect;
mod delay;
mod effect;
mod fuse;
mod join;
mod listen;
mod program;
mod repeat;
mod staff;
mod subworkflow;
mod supervisor;
mod wait;
mod work;

use remit_api::Failure;
use serde_json::{Map, Value};

pub use self::{
    approval::check_approvers,
    program::{History, Likeness, Turn, check_member},
    staff::{HOLDS_CLUSTER_RIGHTS, Staff},
    supervisor::Move,
};
use crate::{
    compile::Bench,
    diagnostic::Field,
    plan::Summary,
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

    /// What holds of it, given what holds of the nodes that are `inside` it.
    fn summary(&self, body: Summary) -> Summary {
        body
    }
}

#[derive(Debug)]
pub enum Kind {
    Task(work::Work),
    Prompt(work::Work),
    Agent(work::Work),
    Branch(branch::Branch),
    Loop(repeat::Loop),
    Join(join::Join),
    Fuse(fuse::Fuse),
    Approval(approval::Approval),
    Supervisor(supervisor::Supervisor),
    Subworkflow(subworkflow::Subworkflow),
    Delay(delay::Delay),
    Wait(wait::Wait),
    Collect(collect::Collect),
    Effect(effect::Effect),
    Program(program::Program),
}

/// Lists the kinds once: the variant, the field of a node, its name in a manifest, and how it is compiled.
macro_rules! kinds {
    ($($variant:ident $field:ident $name:literal $compile:path,)*) => {
        impl Kind {
            pub fn compile(bench: &mut Bench, at: &Field, node: &remit_api::Node) -> Option<Self> {
                bench.one_of(at, [$(($name, node.$field.is_some())),*])?;
                $(if let Some(spec) = &node.$field {
                    return $compile(bench, &at.key($name), spec).map(Self::$variant);
                })*
                None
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
    Task task "task" work::Work::task,
    Prompt prompt "prompt" work::Work::prompt,
    Agent agent "agent" work::Work::agent,
    Branch branch "branch" branch::Branch::compile,
    Loop repeat "loop" repeat::Loop::compile,
    Join join "join" join::Join::compile,
    Fuse fuse "fuse" fuse::Fuse::compile,
    Approval approval "approval" approval::Approval::compile,
    Supervisor supervisor "supervisor" supervisor::Supervisor::compile,
    Subworkflow subworkflow "subworkflow" subworkflow::Subworkflow::compile,
    Delay delay "delay" delay::Delay::compile,
    Wait wait "wait" wait::Wait::compile,
    Collect collect "collect" collect::Collect::compile,
    Effect effect "effect" effect::Effect::compile,
    Program program "program" program::Program::compile,
}

impl Kind {
    /// Whether its outputs are those of an AgentRole or of another Workflow.
    pub fn is_defined_elsewhere(&self) -> bool {
        matches!(self, Self::Subworkflow(_)) || self.behaviour().staff().is_some_and(|staff| !staff.name.is_empty())
    }

    pub fn is_parallel(&self) -> bool {
        matches!(self, Self::Loop(repeat) if repeat.parallel > 1)
    }
}
