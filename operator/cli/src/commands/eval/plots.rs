//! The page's plots, as SVG. They hold only numbers and fixed words.

use super::{
    measures::Comparison,
    stats::Estimate,
    suite::Side,
    text::{amount, signed},
};

const WIDTH: f64 = 260.0;
const MARGIN: f64 = 10.0;

/// Maps values from `.0` to `.1` onto the plot's width.
#[derive(Clone, Copy)]
struct Scale(f64, f64);

impl Scale {
    fn x(self, value: f64) -> f64 {
        MARGIN + (value - self.0) / (self.1 - self.0) * (WIDTH - 2.0 * MARGIN)
    }

    /// A dot, on a bar for its interval.
    fn mark(self, estimate: Estimate, y: u32, class: &str) -> String {
        let ([from, to], x) = (ends(estimate).map(|end| self.x(end)), self.x(estimate.value));
        format!(r#"<g class="{class}"><path d="M{from:.1} {y}H{to:.1}"/><circle cx="{x:.1}" cy="{y}" r="4.5"/></g>"#)
    }

    /// The whole plot: `marks` over an axis with a label at each end.
    fn frame(self, marks: &str, label: impl Fn(f64) -> String) -> String {
        let (right, first, last) = (WIDTH - MARGIN, label(self.0), label(self.1));
        format!(
            r#"<svg viewBox="0 0 {WIDTH} 58" aria-hidden="true">{marks}<path class="axis" d="M{MARGIN} 44v-4H{right}v4"/>
<text x="{MARGIN}" y="55">{first}</text><text x="{right}" y="55" text-anchor="end">{last}</text></svg>"#
        )
    }
}

fn ends(estimate: Estimate) -> [f64; 2] {
    estimate.interval.unwrap_or([estimate.value; 2])
}

/// Both sides, on an axis from zero.
pub fn levels(&Comparison { measure, baseline, candidate, .. }: &Comparison) -> String {
    let highest = baseline.iter().chain(&candidate).map(|it| ends(*it)[1]).fold(0.0, f64::max);
    let scale = Scale(0.0, if measure.is_share() || highest <= 0.0 { 1.0 } else { highest });
    let sides = [(baseline, 12, Side::Baseline), (candidate, 28, Side::Candidate)];
    let marks: String = sides.into_iter().filter_map(|(it, y, side)| Some(scale.mark(it?, y, side.name()))).collect();
    if marks.is_empty() { marks } else { scale.frame(&marks, |value| amount(measure, value)) }
}

/// The change, against a line at zero and a shade over the losses that are beyond the tolerance.
pub fn change(&Comparison { measure, change, tolerance, .. }: &Comparison) -> String {
    let Some(change) = change else { return String::new() };
    let reach = ends(change).into_iter().map(f64::abs).fold((2.0 * tolerance).max(0.1), f64::max);
    let scale = Scale(-reach.min(1.0), if measure.is_share() { reach.min(1.0) } else { reach });
    let beyond = if measure.is_share() { [scale.0, -tolerance] } else { [tolerance, scale.1] };
    let ([from, to], zero) = (beyond.map(|value| scale.x(value)), scale.x(0.0));
    let marks = format!(
        r#"<path class="beyond" d="M{from:.1} 2H{to:.1}V40H{from:.1}z"/><path class="axis" d="M{zero:.1} 2V44"/>
<text x="{zero:.1}" y="55" text-anchor="middle">0</text>{}"#,
        scale.mark(change, 20, "change")
    );
    scale.frame(&marks, |value| signed(measure, value))
}

/// The time of each run of one case, on the axis that all cases share.
pub fn times(seconds: [Vec<f64>; 2], longest: f64) -> String {
    let scale = Scale(0.0, longest.max(0.001));
    let dots = Side::BOTH.into_iter().zip([6, 16]).zip(seconds).flat_map(|((side, y), seconds)| {
        let dot = move |it| format!(r#"<circle class="{}" cx="{:.1}" cy="{y}" r="3.5"/>"#, side.name(), scale.x(it));
        seconds.into_iter().map(dot)
    });
    let (dots, right) = (dots.collect::<String>(), WIDTH - MARGIN);
    format!(
        r#"<svg viewBox="0 0 {WIDTH} 22" aria-hidden="true"><path class="axis" d="M{MARGIN} 0v22M{right} 0v22"/>{dots}</svg>"#
    )
}
