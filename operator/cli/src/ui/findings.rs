//! What a doctor found.

use anyhow::Result;
use console::style;
use remit_runner::daemon::{Finding, Health};

use crate::{Exit, ui};

/// A fault fails the command. A doubt does not.
pub fn print(findings: &[Finding]) -> Result<Exit> {
    for Finding { subject, detail, remedy, health } in findings {
        let mark = match health {
            Health::Good => style("✓").green(),
            Health::Doubtful => style("!").yellow(),
            Health::Bad => style("✗").red(),
        };
        ui::print(format_args!("{mark} {subject}: {}", indented(detail)))?;
        remedy.iter().try_for_each(|remedy| ui::print(format_args!("  Fix: {}", indented(remedy))))?;
    }
    let is_unfit = findings.iter().any(|finding| matches!(finding.health, Health::Bad));
    Ok(if is_unfit { Exit::Failed } else { Exit::Success })
}

fn indented(text: &str) -> String {
    ui::plain(text).trim_end().replace('\n', "\n    ")
}
