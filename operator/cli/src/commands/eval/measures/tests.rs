use std::f64::consts::TAU;

use fastrand::Rng;

use super::{Standing::*, Verdict::*, *};

const GOOD: Totals = Totals { runs: 1, completed: 1, accepted: 1, milliseconds: 1000, micros: Some(100) };

#[test]
fn each_measure_is_judged_by_itself() {
    let (wrong, broken) = (Totals { accepted: 0, ..GOOD }, Totals { accepted: 0, completed: 0, ..GOOD });
    let (slow, slower) = (Totals { milliseconds: 1400, ..GOOD }, Totals { milliseconds: 1600, ..GOOD });
    let [dear, free, unpriced] = [Some(200), Some(0), None].map(|micros| Totals { micros, ..GOOD });
    for (count, case, verdict, standings) in [
        (20, [GOOD, GOOD], NoRegression, [NoWorse; 5]),
        (10, [GOOD, GOOD], TooFewCases, [Unclear, Unclear, Unclear, NoWorse, NoWorse]),
        (4, [GOOD, slower], TooFewCases, [Unclear; 5]),
        (20, [GOOD, wrong], Regression, [Worse, Worse, NoWorse, NoWorse, Unknown]),
        (20, [GOOD, broken], Regression, [Worse, Unknown, Worse, NoWorse, Unknown]),
        (20, [wrong, GOOD], NoRegression, [Better, Better, NoWorse, NoWorse, Unknown]),
        (20, [GOOD, slow], NoRegression, [NoWorse; 5]),
        (20, [GOOD, slower], Regression, [NoWorse, NoWorse, NoWorse, Worse, NoWorse]),
        (20, [GOOD, dear], Regression, [NoWorse, NoWorse, NoWorse, NoWorse, Worse]),
        (20, [free, GOOD], Regression, [NoWorse, NoWorse, NoWorse, NoWorse, Worse]),
        (20, [GOOD, free], NoRegression, [NoWorse, NoWorse, NoWorse, NoWorse, Better]),
        (20, [GOOD, unpriced], NoRegression, [NoWorse, NoWorse, NoWorse, NoWorse, Unknown]),
        (20, [broken, broken], NothingAccepted, [NoWorse, Unknown, NoWorse, NoWorse, Unknown]),
    ] {
        let (found, comparisons) = compare(&vec![case; count], Tolerance::default());
        assert_eq!((found, comparisons.map(|it| it.standing)), (verdict, standings));
    }
}

#[test]
fn one_unknown_cost_leaves_its_side_without_a_cost() {
    let mut cases = vec![[GOOD; 2]; 20];
    cases[7][1].micros = None;
    let [.., cost] = compare(&cases, Tolerance::default()).1;
    assert_eq!((cost.baseline.is_some(), cost.candidate, cost.change), (true, None, None));
}

/// A side's share of cases that are within its reach, and a factor on its times.
type Ability = (f64, f64);

/// 95% of runs complete. Of those, 90% pass on a case that is within the side's reach, and 10% on any other.
const USUAL: Ability = (0.8, 1.0);
const WEAKER: Ability = (0.4, 1.0);
const SLOWER: Ability = (0.8, 2.0);

fn acceptance((reach, _): Ability) -> f64 {
    0.95 * (0.1 + 0.8 * reach)
}

fn log_normal(rng: &mut Rng, spread: f64) -> f64 {
    (spread * (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()).exp()
}

/// Three runs a side. They share the case's size and the side's luck with it, so they are far from independent.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the amounts are small and positive")]
fn simulate(rng: &mut Rng, candidate: Ability) -> [Totals; 2] {
    let (size, hardness, is_shared) = (10_000.0 * log_normal(rng, 0.7), rng.f64(), rng.f64() < 0.75);
    [USUAL, candidate].map(|(reach, slowness)| {
        let hardness = if is_shared { hardness } else { rng.f64() };
        let (chance, size) = (if hardness < reach { 0.9 } else { 0.1 }, size * log_normal(rng, 0.2));
        let completed = (0..3).filter(|_| rng.f64() < 0.95).count();
        let accepted = (0..completed).filter(|_| rng.f64() < chance).count();
        let work: f64 = (0..3).map(|_| size * log_normal(rng, 0.3)).sum();
        Totals { runs: 3, completed, accepted, milliseconds: (work * slowness) as u64, micros: Some(work as u64) }
    })
}

/// The percentages of 1,000 evaluations that find a regression, and whose interval holds the true change in acceptance.
fn rates(cases: usize, candidate: Ability) -> [f64; 2] {
    let (mut rng, truth, mut counts) = (Rng::with_seed(1), acceptance(candidate) - acceptance(USUAL), [0, 0]);
    for _ in 0..1000 {
        let cases: Vec<_> = (0..cases).map(|_| simulate(&mut rng, candidate)).collect();
        let (verdict, [acceptance, ..]) = compare(&cases, Tolerance::default());
        let [low, high] = acceptance.change.unwrap().interval.unwrap();
        counts[0] += usize::from(verdict == Regression);
        counts[1] += usize::from((low..=high).contains(&truth));
    }
    counts.map(|count| real(count) / 10.0)
}

#[test]
fn false_alarms_are_rare_and_the_manual_states_the_power() {
    let manual = include_str!("../../../../../../docs/evaluation.md");
    let rows = [5, 10, 20, 50].map(|cases| {
        let [[alarms, covered], [weaker, covered_too], [slower, _]] =
            [USUAL, WEAKER, SLOWER].map(|it| rates(cases, it));
        let covered = covered.min(covered_too);
        assert!(alarms <= 6.0 && covered >= 93.0, "{cases} cases: {alarms}% false alarms, {covered}% covered");
        assert!(cases < 50 || weaker.min(slower) >= 95.0, "{weaker}% and {slower}% found");
        format!("| {cases} | {alarms:.1}% | {weaker:.1}% | {slower:.1}% | {covered:.1}% |")
    });
    assert!(manual.contains(&rows.join("\n")), "the manual should have:\n{}", rows.join("\n"));
}
