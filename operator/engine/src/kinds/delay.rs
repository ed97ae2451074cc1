//! `delay`: a timer that outlasts restarts.

use jiff::Timestamp;
use remit_api::{Duration, Failure, WaitReason};

use super::Behaviour;
use crate::{
    compile::{Bench, Cost},
    diagnostic::Field,
    expr::Expr,
    run::{Activity, Progress, Setback, Site, Slot, waiting},
};

#[derive(Debug)]
pub enum Delay {
    For(Duration),
    ForFrom(Expr),
    UntilFrom(Expr),
}

impl Delay {
    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Delay) -> Option<Self> {
        let remit_api::Delay { duration, duration_from, until_from } = spec;
        let given = [
            ("duration", duration.is_some()),
            ("durationFrom", duration_from.is_some()),
            ("untilFrom", until_from.is_some()),
        ];
        bench.one_of(at, given)?;
        let duration_from = bench.optional(at, "durationFrom", duration_from.as_ref()).map(Self::ForFrom);
        let until_from = bench.optional(at, "untilFrom", until_from.as_ref()).map(Self::UntilFrom);
        duration.map(Self::For).or(duration_from).or(until_from)
    }

    fn end(&self, site: &Site) -> Result<Timestamp, Failure> {
        match self {
            Self::For(duration) => Ok(duration.after(site.slot.now())),
            Self::ForFrom(expr) => {
                let duration: Duration = site.reader().text(expr)?.parse().map_err(|error| expr.failure(error))?;
                Ok(duration.after(site.slot.now()))
            }
            Self::UntilFrom(expr) => site.reader().text(expr)?.parse().map_err(|error| expr.failure(error)),
        }
    }
}

impl Behaviour for Delay {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        let end = match site.slot.get().activity {
            Some(Activity::Timer(end)) => end,
            _ => self.end(site)?,
        };
        Ok(wait_until(&mut site.slot, end))
    }

    fn cheapest(&self, _: Cost) -> Cost {
        match self {
            Self::For(duration) => Cost { millis: duration.as_millis(), ..Cost::default() },
            Self::ForFrom(_) | Self::UntilFrom(_) => Cost::default(),
        }
    }
}

pub fn wait_until(slot: &mut Slot, end: Timestamp) -> Progress {
    if slot.draft.has_passed(end) {
        return Progress::Done;
    }
    slot.keep(Activity::Timer(end));
    slot.wait(waiting(WaitReason::Delay, "its delay to pass", Some(end)));
    Progress::Moving
}
