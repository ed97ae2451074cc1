//! The report as one HTML file, with no script and nothing to fetch.

use std::time::Duration;

use super::{
    measures::{Comparison, Measure},
    plots,
    report::Report,
    text,
    trial::Trial,
};
use crate::ui;

const STYLE: &str = include_str!("page.css");

pub fn render(report: &Report) -> String {
    let (name, verdict, conclusion) = (escape(&report.name), report.verdict, text::conclusion(report));
    let (extent, date) = (text::extent(report), report.started_at.strftime("%Y-%m-%d %H:%M UTC"));
    let sides = report.sides().map(|(side, it)| {
        let (side, subject, digest) = (side.name(), escape(&it.subject), it.digest.hex());
        format!(r#"<li><b class="{side}">● {side}</b> {subject} <code>{digest:.12}</code></li>"#)
    });
    let (sides, notes) = (sides.concat(), escape(&text::notes(report).join(" ")));
    let measures: String = report.measures.iter().map(measure).collect();
    let longest = report.runs.iter().map(seconds).fold(0.0, f64::max);
    let cases: String = report.by_case().map(|sides| case(sides, longest)).collect();
    let longest = text::amount(Measure::Time, longest);
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Evaluation of {name}</title>
<style>{STYLE}</style>
<h1>Evaluation of {name}</h1>
<p class="verdict {verdict:?}">{conclusion}</p>
<p>{extent}, on {date}.</p>
<ul class="sides">{sides}</ul>
<h2>Measures</h2>
<table>
<tr><th>Measure<th class="baseline">Baseline<th class="candidate">Candidate<th><th>Change<th><th>Standing</tr>
{measures}</table>
<p class="note">{notes} A change in the shade is a loss beyond the tolerance.</p>
<h2>Cases</h2>
<table>
<tr><th>Case<th class="baseline">Baseline<th class="candidate">Candidate<th>Time, from 0 to {longest}<th>Faults</tr>
{cases}</table>
<p class="note">✓ accepted, ✗ failed a check, ! did not complete.</p>
</html>
"#
    )
}

fn measure(comparison: &Comparison) -> String {
    let [title, baseline, candidate, change, standing] =
        text::row(comparison).map(|it| it.replace(" (", "<br><small>("));
    let (levels, plot, class) = (plots::levels(comparison), plots::change(comparison), comparison.standing);
    let cell = |text: String| if text.contains("<small>") { text + "</small>" } else { text };
    let [baseline, candidate, change] = [baseline, candidate, change].map(cell);
    format!(
        "<tr class=\"measure\"><th>{title}<td>{baseline}<td>{candidate}<td>{levels}<td>{change}<td>{plot}\
         <td class=\"{class:?}\">{standing}</tr>\n"
    )
}

fn case(sides: [&[Trial]; 2], longest: f64) -> String {
    let name = sides[0].first().map(|run| escape(&run.case)).unwrap_or_default();
    let [baseline, candidate] = sides.map(|runs| runs.iter().map(mark).collect::<String>());
    let times = plots::times(sides.map(|runs| runs.iter().map(seconds).collect()), longest);
    let fault = |run: &Trial| {
        let (side, fault) = (run.side.name(), escape(&run.fault()?));
        Some(format!(r#"<div><b class="{side}">{side}</b> {fault}</div>"#))
    };
    let mut faults: Vec<_> = sides.into_iter().flatten().filter_map(fault).collect();
    faults.sort();
    faults.dedup();
    format!("<tr><th>{name}<td>{baseline}<td>{candidate}<td>{times}<td class=\"faults\">{}</tr>\n", faults.concat())
}

fn mark(run: &Trial) -> &'static str {
    match (run.accepted, &run.incomplete) {
        (true, _) => r#"<span class="run accepted">✓</span>"#,
        (false, None) => r#"<span class="run rejected">✗</span>"#,
        (false, Some(_)) => r#"<span class="run incomplete">!</span>"#,
    }
}

fn seconds(run: &Trial) -> f64 {
    Duration::from_millis(run.milliseconds).as_secs_f64()
}

/// For the content of an element. No user's text goes into an attribute.
fn escape(text: &str) -> String {
    ui::plain(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
