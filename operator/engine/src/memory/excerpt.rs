//! Text as an episode keeps it.

use std::sync::LazyLock;

use regex::Regex;
use remit_api::clip;

const MAX_BYTES: usize = 300;
/// Far enough past the cut that a credential which straddles it is still seen whole.
const MAX_READ_BYTES: usize = 2048;

/// The runner has already taken the values of Secrets out of what workers say. This is for what people paste.
static CREDENTIAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let forms = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*)",
        r"(?-u:\b)(?:sk-|sk_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|ASIA|AIza|eyJ)[A-Za-z0-9_.-]{12,}",
        r"(?-u:\b)(?:hf|npm)_[A-Za-z0-9]{30,}",
        r"(?i-u:bearer|authorization: basic) [A-Za-z0-9_.~+/=-]{16,}",
        r#"(?i-u:password|passwd|secret|token|(?:api|access|private|secret)[_-]?key)["']? ?[:=] ?["']?[!#-&(-~]{6,}"#,
        r"[!-.0-9;-~]+:[!-.0-?A-~]+@",
    ];
    Regex::new(&forms.join("|")).ok()
});

/// The start of `text` on one line, less anything that has the form of a credential.
pub fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(MAX_READ_BYTES)];
    let words: Vec<&str> =
        start.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.is_empty()).collect();
    let line = words.join(" ");
    clip(&CREDENTIAL.as_ref().map(|it| it.replace_all(&line, "[redacted]")).unwrap_or_default(), MAX_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_one_short_line_with_no_credentials() {
        let filler = "a".repeat(20);
        let cases = [
            ("Too long.\r\n\n\u{1b}Cut it.".to_owned(), "Too long. Cut it."),
            (format!("use sk-{filler} or ghp_{filler}"), "use [redacted] or [redacted]"),
            (format!("Authorization: Bearer {filler}"), "Authorization: [redacted]"),
            (r#"{"password":"opensesame","n":1}"#.to_owned(), r#"{"[redacted]","n":1}"#),
            ("password:\t  opensesame".to_owned(), "[redacted]"),
            (format!("AWS_SECRET_ACCESS_KEY={filler} SECRET_KEY = {filler}"), "AWS_SECRET_[redacted] [redacted]"),
            (format!("-H 'Authorization: Basic {filler}'"), "-H '[redacted]'"),
            ("clone https://me:pass@example.com/a".to_owned(), "clone https://[redacted]example.com/a"),
            ("key -----BEGIN EC PRIVATE KEY-----\nabc".to_owned(), "key [redacted]"),
            ("the task-management-overview lacks a token".to_owned(), "the task-management-overview lacks a token"),
        ];
        for (text, kept) in cases {
            assert_eq!(excerpt(&text), kept);
        }
        assert!(excerpt(&"é".repeat(5000)).len() <= MAX_BYTES);
    }
}
