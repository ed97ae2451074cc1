//! A Mermaid flowchart.

use super::picture::{Arrow, Form, Shape, flatten};

pub fn render(shapes: &[Shape]) -> Vec<String> {
    let arrows = flatten(shapes).into_iter().flat_map(|shape| &shape.arrows).map(arrow);
    let body = shapes.iter().flat_map(declare).chain(arrows).map(|line| format!("  {line}"));
    ["flowchart TD".to_owned()].into_iter().chain(body).collect()
}

fn declare(shape: &Shape) -> Vec<String> {
    let label: Vec<String> = [&shape.name].into_iter().chain(&shape.notes).map(|line| escape(line)).collect();
    if shape.members.is_empty() {
        let (open, close) = match shape.form {
            Form::Work => ("[", "]"),
            Form::Choice => ("{", "}"),
            Form::Gate => ("{{", "}}"),
            Form::Effect => ("[/", "/]"),
            Form::Plumbing => ("([", "])"),
        };
        return vec![format!("{}{open}\"{}\"{close}", shape.id, label.join("<br>"))];
    }
    // A second line in a subgraph's title would lie under its first node.
    let title = format!("subgraph {}[\"{}\"]", shape.id, label.join(" · "));
    let members = shape.members.iter().flat_map(declare).map(|line| format!("  {line}"));
    [title].into_iter().chain(members).chain(["end".to_owned()]).collect()
}

fn arrow(Arrow { from, to, is_back, label, .. }: &Arrow) -> String {
    let label = label.as_ref().map(|label| format!("|\"{}\"|", escape(label))).unwrap_or_default();
    format!("{} {}{label} {}", from.id, if *is_back { "-.->" } else { "-->" }, to.id)
}

/// A label is read as Markdown, HTML, icons and mathematics, so all but the tamest ASCII becomes an entity code.
fn escape(text: &str) -> String {
    let is_tame = |c: char| !c.is_ascii_punctuation() || ".,-=()'/?".contains(c);
    let code = |c: char| if is_tame(c) { c.to_string() } else { format!("#{};", u32::from(c)) };
    // Mermaid takes any line with `direction LR` in it for that statement, even between quotes.
    text.chars().map(code).collect::<String>().replace("direction ", "direction#32;")
}
