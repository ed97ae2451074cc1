//! A tree of scopes, in which each node comes after all that it needs and names them.

use console::{Alignment, measure_text_width, pad_str};

use super::{Arrow, Shape};

/// Its lines, under the name of the workflow.
pub fn render(workflow: &str, shapes: &[Shape]) -> Vec<String> {
    let rows = rows(shapes, "");
    let width = rows.iter().map(|(tree, _)| measure_text_width(tree)).max().unwrap_or_default();
    let lines = rows.iter().map(|(tree, note)| format!("{}  {note}", pad_str(tree, width, Alignment::Left, None)));
    [workflow.to_owned()].into_iter().chain(lines).collect()
}

/// Each line's part of the tree, and its text.
fn rows(shapes: &[Shape], indent: &str) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (place, shape) in shapes.iter().enumerate() {
        let (twig, trunk) = if place + 1 == shapes.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let below = format!("{indent}{trunk}{}", if shape.members.is_empty() { "" } else { "│" });
        let trees = [format!("{indent}{twig}{}", shape.name)].into_iter().chain(std::iter::repeat(below));
        all.extend(trees.zip(notes(shape)));
        all.extend(rows(&shape.members, &format!("{indent}{trunk}")));
    }
    all
}

/// Plain needs share the first line, and each labelled arrow has its own.
fn notes(shape: &Shape) -> Vec<String> {
    let mut notes = shape.notes.clone();
    let plain = shape.arrows.iter().filter(|arrow| arrow.label.is_none());
    let needs: Vec<&str> = plain.map(|arrow| arrow.from.name.as_str()).collect();
    if let Some(first) = notes.first_mut().filter(|_| !needs.is_empty()) {
        *first = format!("{first}  ← {}", needs.join(", "));
    }
    notes.extend(shape.arrows.iter().filter_map(|Arrow { from, to, is_back, label, .. }| {
        let (sign, other) = if *is_back { ('↺', to) } else { ('←', from) };
        Some(format!("{sign} {}: {}", other.name, label.as_ref()?))
    }));
    notes
}
