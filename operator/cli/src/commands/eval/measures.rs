//! From each case's totals to a verdict. The measures are never blended into one score.

use serde::Serialize;

use super::{
    format::Tolerance,
    stats::{self, Estimate, Part, real},
};

/// With fewer, even a loss on every case comes about by chance more than once in twenty.
pub const MIN_CASES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Measure {
    Acceptance,
    Quality,
    Reliability,
    Time,
    Cost,
}

/// The runs of one case on one side.
#[derive(Clone, Copy)]
pub struct Totals {
    pub runs: usize,
    pub completed: usize,
    pub accepted: usize,
    pub milliseconds: u64,
    /// Millionths of a dollar, if the cost of every run is known.
    pub micros: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Standing {
    Better,
    /// A loss beyond the tolerance is ruled out.
    NoWorse,
    /// Surely worse, and probably beyond the tolerance.
    Worse,
    Unclear,
    /// A side has no figure.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Verdict {
    NoRegression,
    Regression,
    TooFewCases,
    /// Neither side had a run accepted, as when a key is missing. That must not pass for a tie.
    NothingAccepted,
}

#[derive(Serialize)]
pub struct Comparison {
    pub measure: Measure,
    /// A share, seconds or dollars.
    pub baseline: Option<Estimate>,
    pub candidate: Option<Estimate>,
    /// For a share, the candidate's less the baseline's. Otherwise the candidate's over the baseline's, less 1.
    pub change: Option<Estimate>,
    pub tolerance: f64,
    pub standing: Standing,
}

impl Measure {
    pub const ALL: [Self; 5] = [Self::Acceptance, Self::Quality, Self::Reliability, Self::Time, Self::Cost];

    pub fn name(self) -> &'static str {
        ["acceptance", "quality", "reliability", "time", "cost"][self as usize]
    }

    pub fn is_share(self) -> bool {
        !matches!(self, Self::Time | Self::Cost)
    }

    pub fn tolerance(self, Tolerance { acceptance, quality, reliability, time, cost }: Tolerance) -> f64 {
        [acceptance, quality, reliability, time, cost][self as usize]
    }

    #[expect(clippy::cast_precision_loss, reason = "times and costs are far below 2^53")]
    fn part(self, totals: Totals) -> Option<Part> {
        let [runs, completed, accepted] = [totals.runs, totals.completed, totals.accepted].map(real);
        Some(match self {
            Self::Acceptance => [accepted, runs],
            Self::Quality => [accepted, completed],
            Self::Reliability => [completed, runs],
            Self::Time => [totals.milliseconds as f64, runs],
            Self::Cost => [totals.micros? as f64, accepted],
        })
    }

    fn level(self, parts: &[Part]) -> Option<Estimate> {
        match self {
            Self::Acceptance | Self::Quality | Self::Reliability => stats::share(parts),
            Self::Time => Some(stats::rate(parts)?.map(|milliseconds| milliseconds / 1e3)),
            Self::Cost => Some(stats::rate(parts)?.map(|micros| micros / 1e6)),
        }
    }

    fn compare(self, cases: &[[Totals; 2]], tolerance: f64) -> Comparison {
        let sides = [0, 1].map(|side| cases.iter().map(|case| self.part(case[side])).collect::<Option<Vec<_>>>());
        let [baseline, candidate] = sides.each_ref().map(|parts| self.level(parts.as_ref()?));
        let change = sides[0].as_ref().zip(sides[1].as_ref()).and_then(|(first, second)| {
            let pairs: Vec<_> = first.iter().zip(second).map(|(a, b)| [*a, *b]).collect();
            if self.is_share() { stats::difference(&pairs) } else { Some(stats::factor(&pairs)?.map(|it| it - 1.0)) }
        });
        let standing = match (baseline, candidate, change) {
            (None, ..) | (_, None, _) => Standing::Unknown,
            (.., Some(change)) => self.judge(change, tolerance),
            // What was free no longer is, which no factor can say.
            (_, Some(it), None) if !self.is_share() && it.cases >= MIN_CASES && it.interval.is_some() => {
                Standing::Worse
            }
            _ => Standing::Unclear,
        };
        Comparison { measure: self, baseline, candidate, change, tolerance, standing }
    }

    fn judge(self, Estimate { value, interval, cases }: Estimate, tolerance: f64) -> Standing {
        let Some([low, high]) = interval.filter(|_| cases >= MIN_CASES) else { return Standing::Unclear };
        let [least, loss, most] = if self.is_share() { [-high, -value, -low] } else { [low, value, high] };
        if least > 0.0 && loss > tolerance {
            Standing::Worse
        } else if most < 0.0 {
            Standing::Better
        } else if most <= tolerance {
            Standing::NoWorse
        } else {
            Standing::Unclear
        }
    }
}

/// Each case has the baseline's totals, and then the candidate's.
pub fn compare(cases: &[[Totals; 2]], tolerance: Tolerance) -> (Verdict, [Comparison; 5]) {
    let comparisons = Measure::ALL.map(|measure| measure.compare(cases, measure.tolerance(tolerance)));
    let any = |standing| comparisons.iter().any(|it| it.standing == standing);
    let verdict = if cases.as_flattened().iter().all(|totals| totals.accepted == 0) {
        Verdict::NothingAccepted
    } else if any(Standing::Worse) {
        Verdict::Regression
    } else if any(Standing::Unclear) {
        Verdict::TooFewCases
    } else {
        Verdict::NoRegression
    };
    (verdict, comparisons)
}

#[cfg(test)]
mod tests;
