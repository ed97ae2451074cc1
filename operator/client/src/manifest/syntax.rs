//! Parsing YAML within limits, and saying why a text is not YAML.

use std::sync::Arc;

use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter, budget::BudgetBreach};

use super::{
    Problem,
    files::{Source, may_hold_secret},
    tree::Tree,
};

const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 1_000_000;
const MAX_ALIASED_VALUES: usize = 100_000;
const MAX_DOCUMENTS: usize = 10_000;

/// The documents that are not empty. Like kubectl, this reads YAML 1.1: `no` is false, and `010` is 8.
pub fn parse(source: &Arc<Source>) -> Result<Vec<Tree>, Problem> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_VALUES,
            max_events: 3 * MAX_VALUES,
            max_documents: MAX_DOCUMENTS,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_VALUES },
        emit_comments: false,
        legacy_octal_numbers: true,
        // Otherwise `when: !input.trusted` is a tag on nothing, and the condition is silently gone.
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_multiple_with_options(&source.text, options).map_err(|error| locate(source, &error))
}

fn locate(source: &Arc<Source>, error: &Error) -> Problem {
    let Some(location) = error.location() else { return Problem::new(format!("{}: {}", source.name, cause(error))) };
    let [line, column] = [location.line(), location.column()].map(|it| usize::try_from(it).unwrap_or_default());
    if may_hold_secret(&source.text) {
        return Problem::new(format!("{}:{line}: {}", source.name, cause(error)));
    }
    let text = source.text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let mut nearby = source.text.lines().skip(line.saturating_sub(2)).take(2);
    let advice = if nearby.any(|text| text.contains('\u{a0}')) {
        "; this line or the one before has a no-break space, which YAML does not take for a space"
    } else if text.contains("{{") {
        "; there are no templates, so write an expression without braces"
    } else if text.contains(": !") || text.contains(" ? ") {
        "; if this is an expression, quote it"
    } else {
        ""
    };
    let (cause, start) = (cause(error), source.offset(line, column));
    // The scanner places a stray tab at the value before it.
    let start = start + source.text[start..].find('\t').filter(|_| cause.ends_with("found a tab")).unwrap_or_default();
    Problem::new(cause + advice).at(source, &(start..start + 1))
}

fn cause(error: &Error) -> String {
    match error {
        Error::AliasError { error, .. } => cause(error),
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => format!("it nests deeper than {MAX_DEPTH} levels"),
        Error::Budget { breach: BudgetBreach::Documents { .. }, .. } => {
            format!("it has more than {MAX_DOCUMENTS} documents")
        }
        Error::Budget { breach: BudgetBreach::Nodes { .. } | BudgetBreach::Events { .. }, .. } => {
            format!("it has more than {MAX_VALUES} values")
        }
        Error::UnknownAnchor { .. } => "this alias has no anchor before it in its own document".to_owned(),
        Error::AliasReplayLimitExceeded { .. } => {
            format!("its aliases stand for more than {MAX_ALIASED_VALUES} values")
        }
        _ => match UserMessageFormatter.format_message(error) {
            // The scanner reads brackets ahead, and so may meet its own limit first.
            cause if cause == "recursion limit exceeded" => format!("it nests deeper than {MAX_DEPTH} levels"),
            cause => cause.into_owned(),
        },
    }
}
