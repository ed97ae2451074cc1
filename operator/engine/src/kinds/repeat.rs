//! `loop`: a scope for each iteration, of which only a window is open at a time.

use remit_api::{Failure, FailureClass, Iterations};
use serde_json::Value;

use super::Behaviour;
use crate::{
    compile::{Bench, Cost, Position},
    diagnostic::Field,
    expr::Expr,
    plan::Summary,
    run::{Activity, Cursor, Frame, Mode, Progress, Setback, Site},
};

const MAX_ITERATIONS: u32 = 100_000;
const MAX_PARALLEL: u32 = 256;
/// Past this many iterations with dead letters, the next ones keep their places, and so the loop comes to a halt.
const MAX_PARKED: usize = 100;

#[derive(Debug)]
pub struct Loop {
    extent: Extent,
    pub parallel: u32,
}

#[derive(Debug)]
enum Extent {
    Count(u32),
    CountFrom(Expr),
    Over(Expr),
    Until(Expr, u32),
}

impl Loop {
    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Loop) -> Option<Self> {
        let remit_api::Loop { count, count_from, over, parallel, until, max_iterations } = spec;
        let given = [
            ("count", count.is_some()),
            ("countFrom", count_from.is_some()),
            ("over", over.is_some()),
            ("until", until.is_some()),
        ];
        bench.one_of(at, given)?;
        let body = Position { scope: bench.position.node, node: None };
        bench.require(!bench.topology.members(body.scope).is_empty(), at, "no node is `inside` this loop");
        for (key, value, range) in [
            ("count", count, 0..=MAX_ITERATIONS),
            ("maxIterations", max_iterations, 1..=MAX_ITERATIONS),
            ("parallel", parallel, 1..=MAX_PARALLEL),
        ] {
            let cause = format!("must be from {} to {}", range.start(), range.end());
            bench.require(value.is_none_or(|value| range.contains(&value)), &at.key(key), cause);
        }
        bench.require(until.is_some() == max_iterations.is_some(), at, "`until` and `maxIterations` go together");
        bench.require(
            until.is_none() || *parallel <= Some(1),
            &at.key("parallel"),
            "`until` runs one iteration at a time",
        );

        let extent = match (
            count,
            bench.optional(at, "countFrom", count_from.as_ref()),
            bench.optional(at, "over", over.as_ref()),
        ) {
            (Some(count), ..) => Extent::Count(*count),
            (_, Some(count), _) => Extent::CountFrom(count),
            (.., Some(list)) => Extent::Over(list),
            _ => {
                let outside = std::mem::replace(&mut bench.position, body);
                let until = bench.optional(at, "until", until.as_ref());
                bench.position = outside;
                Extent::Until(until?, (*max_iterations)?)
            }
        };
        Some(Self { extent, parallel: parallel.unwrap_or(1) })
    }

    fn fewest_iterations(&self) -> u32 {
        match self.extent {
            Extent::Count(count) => count,
            Extent::CountFrom(_) | Extent::Over(_) => 0,
            Extent::Until(..) => 1,
        }
    }

    /// How many iterations there are or may be. A list is kept as the loop's input.
    fn measure(&self, site: &mut Site) -> Result<u32, Failure> {
        let (expr, count) = match &self.extent {
            Extent::Count(count) | Extent::Until(_, count) => return Ok(*count),
            Extent::CountFrom(expr) => {
                let value = site.reader().value(expr)?;
                (expr, value.as_u64().ok_or_else(|| expr.mismatch(&value, "a whole number from 0 up"))?)
            }
            Extent::Over(expr) => {
                let value = site.reader().value(expr)?;
                let Value::Array(items) = &value else { return Err(expr.mismatch(&value, "a list")) };
                let count = items.len() as u64;
                site.slot.draft.set_input(&site.slot.path, value);
                (expr, count)
            }
        };
        let allowed = u32::try_from(count).ok().filter(|&count| count <= MAX_ITERATIONS);
        allowed.ok_or_else(|| expr.failure(format_args!("gave {count} iterations, past the limit of {MAX_ITERATIONS}")))
    }

    fn turn(&self, site: &mut Site, cursor: &mut Cursor) -> Result<Progress, Setback> {
        let mut progress = Progress::Done;
        for index in cursor.running.clone() {
            progress = progress.max(self.tend(site, cursor, index)?);
        }
        for index in cursor.parked.clone() {
            let parked = walk(site, index, Mode { parked: true, ..site.mode() })?;
            if parked == Progress::Done {
                site.gather(&frame(site, index))?;
            }
            if parked == Progress::Done || (parked == Progress::Moving && self.has_place(cursor)) {
                cursor.parked.remove(&index);
                cursor.running.extend((parked == Progress::Moving).then_some(index));
            }
            progress = progress.max(parked);
        }
        while cursor.next < cursor.total && self.has_place(cursor) {
            site.check_room()?;
            cursor.running.insert(cursor.next);
            cursor.next += 1;
            progress = progress.max(self.tend(site, cursor, cursor.next - 1)?);
        }
        Ok(progress)
    }

    fn has_place(&self, cursor: &Cursor) -> bool {
        cursor.running.len() < self.parallel as usize
    }

    fn tend(&self, site: &mut Site, cursor: &mut Cursor, index: u32) -> Result<Progress, Setback> {
        let progress = walk(site, index, site.mode())?;
        let parks = progress == Progress::Stuck && self.parallel > 1 && cursor.parked.len() < MAX_PARKED;
        if parks || progress == Progress::Done {
            cursor.running.remove(&index);
            cursor.parked.extend(parks.then_some(index));
        }
        if site.mode().stop.is_some() {
            // The run has just failed: this iteration ended by being stopped, and no other may start.
            cursor.total = cursor.next;
            return Ok(Progress::Moving);
        }
        if progress == Progress::Done {
            site.gather(&frame(site, index))?;
        }
        if let (Progress::Done, Extent::Until(until, max)) = (progress, &self.extent) {
            if frame(site, index).reader(site.slot.draft).truth(until)? {
                cursor.total = cursor.next;
            } else if cursor.next == *max {
                return Err(
                    Failure::new(FailureClass::Logic, format!("`until` did not hold after {max} iterations")).into()
                );
            }
        }
        Ok(progress)
    }
}

fn frame<'s>(site: &Site<'s, '_>, index: u32) -> Frame<'s> {
    let path = site.slot.path.iteration(index);
    Frame { graph: site.frame.graph, path, iteration: Some((site.id, index)), outer: Some(site.frame) }
}

fn walk(site: &mut Site, index: u32, mode: Mode) -> Result<Progress, Setback> {
    frame(site, index).walk(site.slot.draft, mode).map_err(|failure| Setback { failure, from_body: true })
}

fn keep(site: &mut Site, cursor: Cursor) {
    let open = u32::try_from(cursor.running.len() + cursor.parked.len()).unwrap_or(cursor.next);
    let iterations = Iterations { started: cursor.next, finished: cursor.next - open, total: cursor.total };
    if site.slot.keep(Activity::Loop(cursor)) {
        site.slot.edit().status.iterations = Some(iterations);
    }
}

impl Behaviour for Loop {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        let mut cursor = match &site.slot.get().activity {
            Some(Activity::Loop(cursor)) => cursor.clone(),
            _ => Cursor { total: self.measure(site)?, ..Cursor::default() },
        };
        let progress = self.turn(site, &mut cursor);
        keep(site, cursor);
        progress
    }

    fn wind_down(&self, site: &mut Site) -> bool {
        let Some(Activity::Loop(mut cursor)) = site.slot.get().activity.clone() else { return true };
        for open in [&mut cursor.running, &mut cursor.parked] {
            open.retain(|&index| {
                let mode = site.mode();
                !frame(site, index).stop(site.slot.draft, mode)
            });
        }
        let has_ended = cursor.running.is_empty() && cursor.parked.is_empty();
        keep(site, cursor);
        has_ended
    }

    fn extra_fields(&self) -> &'static [&'static str] {
        &["results", "last"]
    }

    fn cheapest(&self, body: Cost) -> Cost {
        body.times(self.fewest_iterations().into())
    }

    fn summary(&self, body: Summary) -> Summary {
        Summary { nesting: body.nesting + 1, width: body.width.saturating_mul(self.parallel), ..body }
    }
}
