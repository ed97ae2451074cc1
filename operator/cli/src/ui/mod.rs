//! All that is shown to a person. Results go to standard output, and everything else to standard error.

pub mod advice;
pub mod explanation;
pub mod findings;
mod markdown;
pub mod progress;
pub mod prompt;
pub mod report;
pub mod signals;
pub mod summary;
pub mod table;

use std::{
    fmt::Display,
    io::{self, Write},
    path::Path,
};

use anyhow::Result;
use clap::ValueEnum;
use remit_api::DecisionAction;
use remit_client::text::is_unsafe;
pub use remit_client::text::{count, note, one_line, plain};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, clap::Args)]
pub struct FormatArgs {
    /// With json, standard output holds one JSON value and nothing else
    #[arg(short = 'o', long = "output", value_enum, default_value = "text")]
    pub format: Format,
}

/// The reader of standard output has gone, as `head` does.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
struct ClosedPipe;

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.is::<ClosedPipe>()
}

/// Runs `write` on standard output.
pub fn to_stdout(write: impl FnOnce(&mut io::StdoutLock<'_>) -> io::Result<()>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ClosedPipe.into()),
        other => Ok(other?),
    }
}

/// Writes a line to standard output.
pub fn print(text: impl Display) -> Result<()> {
    to_stdout(|stdout| writeln!(stdout, "{text}"))
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(escape_json(&serde_json::to_string_pretty(value)?))
}

/// The same JSON value, safe for a terminal.
fn escape_json(json: &str) -> String {
    let escape = |part: &str| match part.chars().next_back().filter(|&last| is_unsafe(last)) {
        Some(last) => format!("{}\\u{:04x}", &part[..part.len() - last.len_utf8()], u32::from(last)),
        None => part.to_owned(),
    };
    json.split_inclusive(is_unsafe).map(escape).collect()
}

/// How the user called this program.
pub fn program() -> &'static str {
    let called = std::env::args_os().next().unwrap_or_default();
    if Path::new(&called).file_stem().is_some_and(|name| name == "kubectl-remit") { "kubectl remit" } else { "remit" }
}

/// `word`, quoted if a shell would otherwise change it.
pub fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Each action, as it is typed.
pub const ACTIONS: [(&str, DecisionAction); 9] = [
    ("approve", DecisionAction::Approve),
    ("reject", DecisionAction::Reject),
    ("revise", DecisionAction::Revise),
    ("choose", DecisionAction::Choose),
    ("retry", DecisionAction::Retry),
    ("skip", DecisionAction::Skip),
    ("signal", DecisionAction::Signal),
    ("top-up", DecisionAction::TopUp),
    ("answer", DecisionAction::Answer),
];

pub fn action_word(action: DecisionAction) -> &'static str {
    ACTIONS.iter().find(|(_, known)| *known == action).map_or("", |(word, _)| word)
}
