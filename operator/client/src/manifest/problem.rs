//! What is wrong with the user's files, shown with the line that it is on.

use std::{fmt, ops::Range, sync::Arc};

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, Report,
    Severity, SourceCode, SourceSpan, SpanContents,
};

use super::files::Source;
use crate::text;

const MAX_SHOWN: usize = 50;
const MAX_MESSAGE_BYTES: usize = 2048;
const MAX_QUOTED_BYTES: usize = 300;

/// One error or warning.
#[derive(Clone, Debug)]
pub struct Problem {
    message: String,
    is_warning: bool,
    /// The field, and the cause alone.
    detail: Option<Box<(String, String)>>,
    place: Option<(Arc<Source>, Range<usize>)>,
}

impl Problem {
    /// An error with no place.
    pub fn new(message: impl AsRef<str>) -> Self {
        Self {
            message: text::plain(&remit_api::clip(message.as_ref(), MAX_MESSAGE_BYTES)),
            is_warning: false,
            detail: None,
            place: None,
        }
    }

    /// The same, as a warning.
    pub(super) fn into_warning(self) -> Self {
        Self { is_warning: true, ..self }
    }

    pub(super) fn at(self, source: &Arc<Source>, span: &Range<usize>) -> Self {
        Self { place: Some((source.clone(), span.clone())), ..self }
    }

    pub(super) fn about(self, field: &str, cause: &str) -> Self {
        Self { detail: Some(Box::new((field.to_owned(), remit_api::clip(cause, MAX_MESSAGE_BYTES)))), ..self }
    }

    /// The field that it is about, such as `spec.nodes[2].needs[0]`.
    pub fn field(&self) -> Option<&str> {
        self.detail.as_deref().map(|(field, _)| field.as_str()).filter(|field| !field.is_empty())
    }

    /// What is wrong, for a reader who is shown the place.
    pub fn cause(&self) -> &str {
        self.detail.as_deref().map_or(&self.message, |(_, cause)| cause)
    }

    /// The bytes of its file that it points at.
    pub fn span(&self) -> Option<Range<usize>> {
        self.place.as_ref().map(|(_, span)| span.clone())
    }

    fn key(&self) -> (Option<(&str, usize)>, &str) {
        (self.place.as_ref().map(|(source, span)| (source.name.as_str(), span.start)), &self.message)
    }

    fn report(&self) -> Report {
        let severity = if self.is_warning { Severity::Warning } else { Severity::Error };
        let diagnostic = |message: &str| MietteDiagnostic::new(message).with_severity(severity);
        let Some((source, span)) = &self.place else { return diagnostic(&self.message).into() };
        let (name, number) = (text::one_line(&source.name), source.line(span.start));
        let start = source.text.floor_char_boundary(span.start);
        let (before, after) = source.text.split_at(start);
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = after.split(['\r', '\n']).next().unwrap_or_default();
        if before.len() + after.len() > MAX_QUOTED_BYTES || may_hold_login(&format!("{before}{after}")) {
            return diagnostic(&format!("{name}:{number}: {}", self.message)).into();
        }
        let lead = text::plain(before);
        let marked = text::plain(&after[..after.floor_char_boundary(span.len())]).len();
        let label = LabeledSpan::underline((lead.len(), marked));
        let quote =
            Quote { name, number, column: lead.chars().count(), text: format!("{lead}{}\n", text::plain(after)) };
        Report::new(diagnostic(&self.message).with_label(label)).with_source_code(quote)
    }
}

/// Whether a line has an address with a user or a query, either of which may be a token.
fn may_hold_login(line: &str) -> bool {
    let is_address = |word: &str| word.contains("://") || line.contains("repository:");
    line.split_whitespace().any(|word| word.contains(['@', '?']) && is_address(word))
}

/// One whole line, and none of its neighbours, which may belong to a Secret.
struct Quote {
    name: String,
    number: usize,
    column: usize,
    text: String,
}

impl SourceCode for Quote {
    fn read_span(&self, _: &SourceSpan, _: usize, _: usize) -> Result<Box<dyn SpanContents<'_> + '_>, MietteError> {
        let (name, bytes) = (self.name.clone(), self.text.as_bytes());
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            bytes,
            (0, bytes.len()).into(),
            self.number - 1,
            self.column,
            1,
        )))
    }
}

/// All that is wrong, to be shown at once.
#[derive(Clone, Debug, Default)]
pub struct Problems(Vec<Problem>);

impl Problems {
    /// Keeps the problems of a step that failed.
    pub(crate) fn absorb(&mut self, result: Result<(), Self>) {
        self.extend(result.err().into_iter().flatten());
    }

    /// One line for each error, with its place and no drawing.
    pub fn in_lines(&self) -> String {
        let line = |problem: &Problem| match &problem.place {
            Some((source, span)) => format!("{}:{}: {}", source.name, source.line(span.start), problem.message),
            None => problem.message.clone(),
        };
        self.0.iter().filter(|it| !it.is_warning).take(MAX_SHOWN).map(line).collect::<Vec<_>>().join("\n")
    }

    /// Fails if there is an error. Otherwise it prints the warnings and gives `value`.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.iter().any(|problem| !problem.is_warning) {
            return Err(self);
        }
        if !self.0.is_empty() {
            text::note(&self);
        }
        Ok(value)
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colored = console::colors_enabled_stderr();
        let theme = if colored { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
        let mut problems: Vec<_> = self.0.iter().collect();
        problems.sort_by_key(|problem| (problem.is_warning, problem.key()));
        problems.dedup_by_key(|problem| problem.key());
        for problem in problems.iter().take(MAX_SHOWN) {
            handler.render_report(f, problem.report().as_ref())?;
        }
        let warnings = problems.iter().filter(|problem| problem.is_warning).count();
        let counts = [(problems.len() - warnings, "error"), (warnings, "warning")];
        let counts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|&(n, noun)| text::count(n, noun)).collect();
        f.write_str(&counts.join(", "))?;
        if problems.len() > MAX_SHOWN {
            write!(f, "; the first {MAX_SHOWN} are shown")?;
        }
        Ok(())
    }
}

impl std::error::Error for Problems {}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Self {
        Self(problems.into_iter().collect())
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = std::vec::IntoIter<Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Extend<Problem> for Problems {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        self.0.extend(problems);
    }
}
