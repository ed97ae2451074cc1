//! 95% intervals for ratios of sums, with the case as the unit. Nothing is resampled at random.
//!
//! Repeats of a case are not independent, so they are summed first, and the spread comes from leaving out one case at
//! a time: the jackknife. Both sides of a case are left out together, which pairs them.

use serde::Serialize;

/// One case's part of a ratio: accepted runs and all runs, say. Whole numbers, so that leaving one out is exact.
pub type Part = [f64; 2];

/// Made-up cases, each a value and a weight. Without them, cases that all agree would claim an interval of no width.
type Padding = &'static [(f64, f64)];
/// After Agresti and Coull.
const AROUND_A_SHARE: Padding = &[(0.0, 2.0), (1.0, 2.0)];
/// After Agresti and Min.
const AROUND_A_DIFFERENCE: Padding = &[(-1.0, 0.5), (0.0, 1.0), (1.0, 0.5)];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    /// None if it all rests on one case.
    pub interval: Option<[f64; 2]>,
    /// How many cases it rests on.
    pub cases: usize,
}

impl Estimate {
    pub fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { value: rising(self.value), interval: self.interval.map(|ends| ends.map(rising)), ..self }
    }

    fn exact(value: f64, cases: usize) -> Self {
        Self { value, interval: (cases > 1).then_some([value; 2]), cases }
    }
}

/// A share from 0 to 1, over the cases that have a denominator.
pub fn share(cases: &[Part]) -> Option<Estimate> {
    let cases: Vec<_> = cases.iter().copied().filter(|[_, of]| *of > 0.0).collect();
    Some(jackknife(&cases, |[some, of]| some / of, AROUND_A_SHARE)?.map(|it| it.clamp(0.0, 1.0)))
}

/// The second side's share less the first's, over the cases where both have a denominator.
pub fn difference(cases: &[[Part; 2]]) -> Option<Estimate> {
    let cases: Vec<_> = cases.iter().map(flat).filter(|[_, first, _, second]| first * second > 0.0).collect();
    Some(
        jackknife(&cases, |[a, of_a, b, of_b]| b / of_b - a / of_a, AROUND_A_DIFFERENCE)?.map(|it| it.clamp(-1.0, 1.0)),
    )
}

/// An amount for each thing counted. Times and costs are skewed, so the interval is made for the logarithm.
pub fn rate(cases: &[Part]) -> Option<Estimate> {
    match sums(cases) {
        [_, 0.0] => None,
        [0.0, _] => Some(Estimate::exact(0.0, cases.len())),
        _ => Some(jackknife(cases, |[amount, count]| (amount / count).ln(), &[])?.map(f64::exp)),
    }
}

/// The second side's rate over the first's. None if either has no rate, or only the first's is zero.
pub fn factor(cases: &[[Part; 2]]) -> Option<Estimate> {
    let cases: Vec<_> = cases.iter().map(flat).collect();
    match sums(&cases) {
        [_, 0.0, _, _] | [_, _, _, 0.0] => None,
        [0.0, _, 0.0, _] => Some(Estimate::exact(1.0, cases.len())),
        [_, _, 0.0, _] => Some(Estimate::exact(0.0, cases.len())),
        _ => Some(jackknife(&cases, |[a, per_a, b, per_b]| ((b / per_b) / (a / per_a)).ln(), &[])?.map(f64::exp)),
    }
}

fn flat(&[[a, b], [c, d]]: &[Part; 2]) -> [f64; 4] {
    [a, b, c, d]
}

fn sums<const N: usize>(cases: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|column| cases.iter().map(|case| case[column]).sum())
}

fn jackknife<const N: usize>(
    cases: &[[f64; N]],
    of_sums: impl Fn([f64; N]) -> f64,
    padding: Padding,
) -> Option<Estimate> {
    let (all, n) = (sums(cases), real(cases.len()));
    let value = Some(of_sums(all)).filter(|value| value.is_finite())?;
    let without: Vec<_> = cases.iter().map(|case| of_sums(std::array::from_fn(|at| all[at] - case[at]))).collect();
    let mean = without.iter().sum::<f64>() / n;
    let squares = without.iter().map(|it| ((n - 1.0) * (it - mean)).powi(2)).sum::<f64>();

    let weight = n + padding.iter().map(|(_, weight)| weight).sum::<f64>();
    let points = || padding.iter().copied().chain([(value, n)]);
    let centre = points().map(|(point, weight)| point * weight).sum::<f64>() / weight;
    let squares = squares + points().map(|(point, weight)| weight * (point - centre).powi(2)).sum::<f64>();
    // Padding does the work of the usual `n - 1`.
    let variance = squares / if padding.is_empty() { n - 1.0 } else { weight };
    let reach = student(cases.len() - 1) * (variance / weight).sqrt();
    let interval = reach.is_finite().then(|| [value.min(centre - reach), value.max(centre + reach)]);
    Some(Estimate { value, interval, cases: cases.len() })
}

/// The 97.5th percentile of Student's t. From four degrees of freedom on, it is a series around the normal's.
fn student(freedom: usize) -> f64 {
    const FIRST: [f64; 4] = [f64::INFINITY, 12.706, 4.303, 3.182];
    const SERIES: [f64; 5] = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    FIRST.get(freedom).copied().unwrap_or_else(|| SERIES.iter().rfold(0.0, |sum, term| term + sum / real(freedom)))
}

#[expect(clippy::cast_precision_loss, reason = "counts are far below 2^53")]
pub fn real(count: usize) -> f64 {
    count as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(estimate: Option<Estimate>) -> String {
        match estimate {
            None => "none".to_owned(),
            Some(Estimate { value, interval: None, .. }) => format!("{value:.3}"),
            Some(Estimate { value, interval: Some([low, high]), .. }) => format!("{value:.3} in {low:.3} {high:.3}"),
        }
    }

    #[test]
    fn has_students_percentiles() {
        for (freedom, expected) in [(1, 12.706), (4, 2.776), (5, 2.571), (9, 2.262), (29, 2.045), (120, 1.980)] {
            assert!((student(freedom) - expected).abs() < 0.001, "{freedom}: {}", student(freedom));
        }
    }

    #[test]
    fn a_share_of_single_runs_has_the_interval_of_agresti_and_coull_with_students_t() {
        for (passed, failed, expected) in [
            (8, 2, "0.800 in 0.441 0.987"),
            (10, 0, "1.000 in 0.646 1.000"),
            (0, 10, "0.000 in 0.000 0.354"),
            (1, 0, "1.000"),
            (0, 0, "none"),
        ] {
            let cases = [vec![[1.0, 1.0]; passed], vec![[0.0, 1.0]; failed], vec![[0.0, 0.0]; 3]].concat();
            assert_eq!(shown(share(&cases)), expected);
        }
    }

    #[test]
    fn repeats_that_agree_do_not_narrow_an_interval() {
        let cases = |repeats: f64| [[repeats, repeats], [0.0, repeats]].repeat(5);
        assert_eq!(shown(share(&cases(50.0))), shown(share(&cases(1.0))));
    }

    #[test]
    fn a_difference_counts_only_where_the_sides_disagree() {
        let [pass, fail] = [[1.0, 1.0], [0.0, 1.0]];
        for (cases, expected) in [
            (vec![[pass, pass]; 20], "0.000 in -0.095 0.095"),
            ([[pass, pass], [fail, fail]].repeat(10), "0.000 in -0.095 0.095"),
            ([[pass, fail], [fail, pass]].repeat(10), "0.000 in -0.436 0.436"),
            (vec![[pass, fail]; 4], "-1.000 in -1.000 0.143"),
            (vec![[pass, fail]; 5], "-1.000 in -1.000 -0.096"),
            (vec![[pass, [0.0, 0.0]]; 5], "none"),
        ] {
            assert_eq!(shown(difference(&cases)), expected);
        }
    }

    #[test]
    fn a_rate_charges_failures_to_the_successes() {
        for (cases, expected) in [
            (vec![[3.0, 1.0]; 5], "3.000 in 3.000 3.000"),
            (vec![[1.0, 1.0], [2.0, 1.0], [3.0, 1.0]], "2.000 in 0.560 7.139"),
            (vec![[3.0, 1.0], [3.0, 0.0]], "6.000"),
            (vec![[3.0, 0.0]; 5], "none"),
            (vec![[0.0, 1.0]; 5], "0.000 in 0.000 0.000"),
        ] {
            assert_eq!(shown(rate(&cases)), expected);
        }
    }

    #[test]
    fn a_factor_is_sure_however_much_the_cases_differ_in_size() {
        let scaled =
            |first: f64, second: f64| [1.0, 10.0, 100.0].map(|size| [[first * size, 1.0], [second * size, 1.0]]);
        for (first, second, expected) in [
            (1.0, 2.0, "2.000 in 2.000 2.000"),
            (0.0, 0.0, "1.000 in 1.000 1.000"),
            (1.0, 0.0, "0.000 in 0.000 0.000"),
            (0.0, 1.0, "none"),
        ] {
            assert_eq!(shown(factor(&scaled(first, second))), expected);
        }
    }
}
