//! The report in words and as a table. The page uses the same words.

use remit_api::clip;

use super::{
    measures::{Comparison, MIN_CASES, Measure, Standing, Verdict},
    report::{Lost, Report, totals},
    stats::Estimate,
    trial::Trial,
};
use crate::ui::{self, table};

const MAX_LISTED_CASES: usize = 20;
const MAX_FAULT_BYTES: usize = 160;

pub fn progress(done: usize, total: usize, trial: &Trial) -> String {
    let outcome = trial.fault().map_or("accepted".to_owned(), |fault| clip(&fault, MAX_FAULT_BYTES));
    ui::one_line(&format!("[{done}/{total}] {}, {}: {outcome}", trial.case, trial.side.name()))
}

pub fn loss(Lost { case, error }: &Lost) -> String {
    ui::one_line(&format!("The case {case} is lost, and counts for neither side: {error}."))
}

pub fn render(report: &Report) -> String {
    let sides = report.sides().map(|(side, it)| format!("{:<9}  {}, {:.12}", side.name(), it.subject, it.digest.hex()));
    let measures =
        table::render(["MEASURE", "BASELINE", "CANDIDATE", "CHANGE", "STANDING"], report.measures.iter().map(row));
    let mut sections = vec![format!("{}: {}\n{}", report.name, extent(report), sides.join("\n")), measures];
    sections.extend(faults(report));
    sections.push(notes(report).into_iter().chain([conclusion(report)]).collect::<Vec<_>>().join("\n"));
    sections.join("\n\n")
}

pub fn extent(report: &Report) -> String {
    format!("{}, {} of each on each side", ui::count(report.cases, "case"), ui::count(report.repeats, "run"))
}

/// The cases with a run that was not accepted, the candidate's greatest losses first.
fn faults(report: &Report) -> Option<String> {
    let mut cases: Vec<_> = report.by_case().map(|sides| (sides, sides.map(|runs| totals(runs).accepted))).collect();
    cases.sort_by_key(|(_, [baseline, candidate])| report.repeats + candidate - baseline);
    let rows = cases.into_iter().filter_map(|([baseline, candidate], accepted)| {
        let (run, fault) = candidate.iter().chain(baseline).find_map(|run| Some((run, run.fault()?)))?;
        let [before, after] = accepted.map(|count| format!("{count}/{}", report.repeats));
        Some([run.case.clone(), before, after, format!("{}: {}", run.side.name(), clip(&fault, MAX_FAULT_BYTES))])
    });
    let mut rows: Vec<_> = rows.collect();
    let more = rows.len().checked_sub(MAX_LISTED_CASES).filter(|more| *more > 0);
    let more = more.map(|more| format!("\nand {more} more, which --html and -o json list")).unwrap_or_default();
    rows.truncate(MAX_LISTED_CASES);
    (!rows.is_empty()).then(|| table::render(["CASE", "BASELINE", "CANDIDATE", "FIRST FAULT"], rows) + &more)
}

pub fn row(Comparison { measure, baseline, candidate, change, standing, .. }: &Comparison) -> [String; 5] {
    let level = |estimate: &Option<Estimate>| with_interval(*estimate, |value| amount(*measure, value));
    let unit = if measure.is_share() { " points" } else { "" };
    let change = with_interval(*change, |value| signed(*measure, value)).replacen(" (", &format!("{unit} ("), 1);
    let standing = match standing {
        Standing::Better => "better",
        Standing::NoWorse => "no worse",
        Standing::Worse => "WORSE",
        Standing::Unclear => "unclear",
        Standing::Unknown => "unknown",
    };
    [title(*measure).to_owned(), level(baseline), level(candidate), change, standing.to_owned()]
}

fn title(measure: Measure) -> &'static str {
    match measure {
        Measure::Time => "time per run",
        Measure::Cost => "cost per accepted run",
        share => share.name(),
    }
}

fn with_interval(estimate: Option<Estimate>, show: impl Fn(f64) -> String) -> String {
    match estimate {
        None => "-".to_owned(),
        Some(Estimate { value, interval: None, .. }) => format!("{} (no interval)", show(value)),
        Some(Estimate { value, interval: Some([low, high]), .. }) => {
            format!("{} ({} to {})", show(value), show(low), show(high))
        }
    }
}

pub fn amount(measure: Measure, value: f64) -> String {
    // About three figures, and no more places than a dollar has millionths.
    let places = [100.0, 10.0, 0.1, 0.01, 0.001, 0.0001].iter().filter(|&&limit| value > 0.0 && value < limit).count();
    match measure {
        Measure::Time => format!("{value:.places$}s"),
        Measure::Cost => format!("${value:.*}", places.max(2)),
        _ => format!("{:.0}%", value * 100.0),
    }
}

/// A change: in points for a share, and otherwise in percent.
pub fn signed(measure: Measure, value: f64) -> String {
    // Adding zero turns -0 into 0.
    format!("{:+}{}", (value * 100.0).round() + 0.0, if measure.is_share() { "" } else { "%" })
}

pub fn notes(report: &Report) -> Vec<String> {
    let count =
        |holds: fn(&Trial) -> bool| Some(report.runs.iter().filter(|run| holds(run)).count()).filter(|n| *n > 0);
    let total = report.runs.len();
    let unpriced = count(|run| run.cost_usd.is_none())
        .map(|n| format!("The cost of {n} of {total} runs is unknown, so costs are not compared."));
    let unverified = count(|run| !run.verified).map(|n| {
        format!("{n} of {total} runs were not accepted for a cause outside the work, such as a provider or a missing Decision.")
    });
    let lost = report.lost.iter().take(MAX_LISTED_CASES).map(loss);
    let legend = "In brackets: 95% intervals over cases.".to_owned();
    [legend].into_iter().chain(unpriced).chain(unverified).chain(lost).collect()
}

pub fn conclusion(report: &Report) -> String {
    let names = |standing| {
        let names = report.measures.iter().filter(|it| it.standing == standing).map(|it| it.measure.name());
        names.collect::<Vec<_>>().join(", ")
    };
    match report.verdict {
        Verdict::Regression => format!("Regression: the candidate is worse in {}.", names(Standing::Worse)),
        Verdict::NoRegression => {
            "No regression: a loss beyond the tolerance is ruled out in all that was measured.".to_owned()
        }
        Verdict::NothingAccepted => "No run was accepted on either side, so there is nothing to compare.".to_owned(),
        Verdict::TooFewCases if report.cases < MIN_CASES => {
            format!("Too few cases to tell: no verdict is given on fewer than {MIN_CASES}.")
        }
        Verdict::TooFewCases => {
            format!("Too few cases to tell: a loss in {} is neither shown nor ruled out.", names(Standing::Unclear))
        }
    }
}
