//! Definitions and their differences, as people read them.

use anyhow::Result;
use console::style;
use remit_catalog::{Conflict, Kind};
use remit_client::text::in_order;
pub use remit_client::text::yaml;
use serde_json::Value;

use crate::ui;

/// A unified diff of two specs, each with its heading.
pub fn patch(kind: Kind, (from, before): (&str, &Value), (to, after): (&str, &Value)) -> Result<String> {
    let (before, after) = (yaml(&in_order(kind, before))?, yaml(&in_order(kind, after))?);
    let hunks = diffy::create_patch(&before, &after).to_string();
    let hunks = hunks.split_inclusive('\n').skip_while(|line| !line.starts_with("@@")).collect::<String>();
    let whole = ui::plain(&format!("--- {from}\n+++ {to}\n{hunks}"));
    let lines = whole.lines().map(|line| match line.chars().next() {
        Some('-') => format!("{}\n", style(line).red()),
        Some('+') => format!("{}\n", style(line).green()),
        _ => format!("{line}\n"),
    });
    Ok(lines.collect())
}

pub fn conflict(conflict: &Conflict) -> Result<String> {
    let mut lines = vec![format!("conflict at {}", ui::one_line(&conflict.to_string()))];
    for (side, value) in [("was", &conflict.base), ("mine", &conflict.mine), ("catalog", &conflict.theirs)] {
        let shown = match value {
            None => "(nothing)".to_owned(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => yaml(other)?,
        };
        lines.push(format!("  {side:<9}{}", ui::plain(shown.trim_end()).replace('\n', &format!("\n{:11}", ""))));
    }
    Ok(lines.join("\n") + "\n")
}
