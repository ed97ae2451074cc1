//! Enough of Markdown for a report to read well on a terminal. Nothing but the marks is dropped.

use console::style;

pub fn render(text: &str) -> String {
    let mut in_code = false;
    let lines = text.lines().map(|line| {
        let is_fence = line.trim_start().starts_with("```");
        in_code ^= is_fence;
        let heading = line.starts_with('#').then(|| line.trim_start_matches('#').strip_prefix(' ')).flatten();
        match heading {
            _ if is_fence => style(line).dim().to_string(),
            _ if in_code => line.to_owned(),
            Some(title) => style(title).bold().underlined().to_string(),
            None => between(line, "`", |code| style(code).cyan().to_string(), bold),
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn bold(text: &str) -> String {
    between(text, "**", |strong| style(strong).bold().to_string(), str::to_owned)
}

/// Maps what lies between pairs of `mark` with `inside`, and the rest with `outside`.
fn between(text: &str, mark: &str, inside: fn(&str) -> String, outside: fn(&str) -> String) -> String {
    if text.matches(mark).count() % 2 == 1 {
        return outside(text);
    }
    text.split(mark).zip([outside, inside].into_iter().cycle()).map(|(part, map)| map(part)).collect()
}
