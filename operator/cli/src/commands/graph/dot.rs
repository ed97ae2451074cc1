//! A Graphviz digraph.

use std::collections::BTreeMap;

use super::picture::{Arrow, Form, Shape, flatten};

const STYLE: [&str; 3] =
    ["graph [compound=true, fontname=Helvetica];", "node [fontname=Helvetica];", "edge [fontname=Helvetica];"];

pub fn render(workflow: &str, shapes: &[Shape]) -> Vec<String> {
    let all = flatten(shapes);
    let by_id: BTreeMap<&str, &Shape> = all.iter().map(|shape| (shape.id.as_str(), *shape)).collect();
    let arrows = all.iter().flat_map(|shape| &shape.arrows).filter_map(|it| arrow(it, &by_id));
    let body = STYLE.map(str::to_owned).into_iter().chain(shapes.iter().flat_map(declare)).chain(arrows);
    block(&format!("digraph \"{}\"", escape(workflow)), body)
}

fn block(head: &str, body: impl Iterator<Item = String>) -> Vec<String> {
    [format!("{head} {{")].into_iter().chain(body.map(|line| format!("  {line}"))).chain(["}".to_owned()]).collect()
}

fn declare(shape: &Shape) -> Vec<String> {
    let lines: Vec<String> = [&shape.name].into_iter().chain(&shape.notes).map(|line| escape(line)).collect();
    let label = format!("label=\"{}\"", lines.join(r"\n"));
    if !shape.members.is_empty() {
        let members = shape.members.iter().flat_map(declare);
        return block(&format!("subgraph cluster_{}", shape.id), [format!("{label};")].into_iter().chain(members));
    }
    let form = match shape.form {
        Form::Work => "shape=box",
        Form::Choice => "shape=diamond",
        Form::Gate => "shape=octagon",
        Form::Effect => "shape=box, peripheries=2",
        Form::Plumbing => "shape=box, style=rounded",
    };
    vec![format!("{} [{label}, {form}];", shape.id)]
}

/// An edge cannot end on a cluster. It ends on a node inside, and is cut off at the border.
fn arrow(Arrow { from, to, is_back, label, .. }: &Arrow, by_id: &BTreeMap<&str, &Shape>) -> Option<String> {
    let (from, to) = (*by_id.get(from.id.as_str())?, *by_id.get(to.id.as_str())?);
    let tail = std::iter::successors(Some(from), |shape| shape.members.last()).last()?;
    let head = std::iter::successors(Some(to), |shape| shape.members.first()).last()?;
    let attributes = [
        label.as_ref().map(|label| format!("label=\"{}\"", escape(label))),
        (tail.id != from.id).then(|| format!("ltail=cluster_{}", from.id)),
        (head.id != to.id).then(|| format!("lhead=cluster_{}", to.id)),
        is_back.then(|| "style=dashed, constraint=false".to_owned()),
    ];
    let attributes: Vec<String> = attributes.into_iter().flatten().collect();
    let attributes = if attributes.is_empty() { String::new() } else { format!(" [{}]", attributes.join(", ")) };
    Some(format!("{} -> {}{attributes};", tail.id, head.id))
}

/// Graphviz reads `\N` and `&lt;` in a label too.
fn escape(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}
