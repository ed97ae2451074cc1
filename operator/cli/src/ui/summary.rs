//! A run in Markdown, for a CI job's page. Whatever an agent may have written is code there, and so never a link, an
//! image or a mention.

use std::{fs::File, io::Write as _, path::PathBuf};

use anyhow::{Context as _, Result};
use kube::ResourceExt;
use remit_api::{NodeStatus, WorkflowRun, clip};
use serde_json::Value;

use super::{advice, one_line, plain, progress, report, table};
use crate::{site::Site, waits};

/// These keep it under the 1 MiB that GitHub takes.
const MAX_ROWS: usize = 200;
const MAX_CELL_BYTES: usize = 300;
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const MAX_OUTPUTS: usize = 12;
const MAX_WAITS: usize = 10;

pub struct Summary {
    path: PathBuf,
    file: File,
}

impl Summary {
    /// Before the run starts, so that a wrong path costs nothing.
    pub fn open(path: PathBuf) -> Result<Self> {
        let file = File::options().create(true).append(true).open(&path);
        Ok(Self { file: file.with_context(|| format!("--summary: cannot open {}", path.display()))?, path })
    }

    pub fn add(mut self, site: &Site, run: &WorkflowRun, is_failing: bool) -> Result<()> {
        let name = run.name_any();
        let decisions = waits::open(run).take(MAX_WAITS).flat_map(|(node, _)| advice::for_node(site, &name, node));
        let commands: Vec<_> = [site.command(&format!("get {name}"))]
            .into_iter()
            .chain(decisions)
            .chain(advice::for_run(site, run))
            .collect();
        let written = self.file.write_all(render(run, is_failing, &commands).as_bytes());
        written.with_context(|| format!("--summary: cannot write {}", self.path.display()))
    }
}

fn render(run: &WorkflowRun, is_failing: bool, commands: &[String]) -> String {
    let (phase, nodes) = (waits::phase(run), waits::shown_nodes(run));
    let (mark, rider) = if is_failing { ("✗", ", with a failing verdict") } else { (progress::mark(phase).0, "") };
    let mut parts = vec![format!("### {mark} {} {phase}{rider}", run.name_any()), fenced(&report::summary(run))];
    if !nodes.is_empty() {
        let rows: Vec<_> = nodes.iter().take(MAX_ROWS).map(row).collect();
        parts.push(format!("| Node | Phase | Time | Detail |\n|---|---|---|---|\n{}", rows.join("\n")));
    }
    let outputs = run.status.as_ref().and_then(|status| status.outputs.as_ref()?.as_object());
    for (name, value) in outputs.into_iter().flatten().take(MAX_OUTPUTS) {
        let text = if let Value::String(text) = value { text.clone() } else { format!("{value:#}") };
        parts.push(format!("#### {}\n\n{}", code(name), fenced(&clip(&text, MAX_OUTPUT_BYTES))));
    }
    let has_stored_outputs = run.status.as_ref().is_some_and(|status| status.outputs_artifact.is_some());
    if has_stored_outputs || nodes.len() > MAX_ROWS || outputs.is_some_and(|all| all.len() > MAX_OUTPUTS) {
        parts.push("There is more than fits here. The first command shows it.".to_owned());
    }
    parts.push(fenced(&commands.join("\n")));
    format!("{}\n\n", parts.join("\n\n"))
}

fn row(node: &NodeStatus) -> String {
    let took = table::elapsed(node.started_at, node.finished_at);
    format!("| {} | {} | {took} | {} |", code(node.name.as_str()), node.phase, code(&report::detail(node)))
}

/// A span of code that is safe in a table's cell.
fn code(text: &str) -> String {
    let text = clip(&one_line(text), MAX_CELL_BYTES).replace('`', "'").replace('|', "¦");
    if text.is_empty() { text } else { format!("`{text}`") }
}

/// A block of code. A fence in the text is indented too far to end it.
fn fenced(text: &str) -> String {
    let indent =
        |line: &str| if line.trim_start().starts_with("```") { format!("    {line}") } else { line.to_owned() };
    format!("```text\n{}\n```", plain(text).lines().map(indent).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_agents_text_cannot_leave_its_cell_or_its_block() {
        let text = "` | x\n```\r\n![image](https://example.com/a.png)";
        let node = json!({"name": "review", "phase": "Succeeded", "verdict": text});
        let status = json!({"phase": "Succeeded", "nodes": [node], "outputs": {"report": text}});
        let run = json!({"metadata": {"name": "monday"}, "spec": {}, "status": status});
        let page = render(&serde_json::from_value(run).unwrap(), false, &["remit get monday".to_owned()]);
        for part in [
            "| `review` | Succeeded |  | `' ¦ x ''' ![image](https://example.com/a.png)` |\n",
            "#### `report`\n\n```text\n` | x\n    ```\n![image](https://example.com/a.png)\n```\n",
        ] {
            assert!(page.contains(part), "{page}");
        }
    }
}
