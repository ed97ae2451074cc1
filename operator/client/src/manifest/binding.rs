//! The rules that the RunnerBinding's CRD has the API server check.

use std::ops::RangeInclusive;

use remit_api::RunnerBindingSpec;

use super::{Document, Problem};

const SIZES: RangeInclusive<u32> = 1..=1000;

pub fn check(spec: &RunnerBindingSpec, document: &Document) -> Vec<Problem> {
    let (pool, size) = (spec.pool.as_ref(), format!("must be from {} to {}", SIZES.start(), SIZES.end()));
    let faults = [
        (pool.is_some() && spec.pairing.is_some(), "spec.pairing", "a pool cannot be paired"),
        (pool.is_some() && spec.capacity.is_some(), "spec.capacity", "is for a machine: a pool has pool.maxPods"),
        (spec.capacity.is_some_and(|it| !SIZES.contains(&it)), "spec.capacity", &size),
        (pool.is_some_and(|it| !SIZES.contains(&it.max_pods)), "spec.pool.maxPods", &size),
        (pool.is_some_and(|it| it.min_idle > Some(it.max_pods)), "spec.pool.minIdle", "must not exceed pool.maxPods"),
    ];
    faults.into_iter().filter(|(is_there, ..)| *is_there).map(|(_, at, cause)| document.problem(at, cause)).collect()
}
