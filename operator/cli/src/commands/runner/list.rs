use anyhow::Result;
use kube::ResourceExt;
use remit_api::RunnerBinding;
use serde_json::json;

use crate::{
    Exit,
    cluster::ClusterArgs,
    ui::{self, Format, FormatArgs, table},
};

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl List {
    pub async fn execute(self) -> Result<Exit> {
        let bindings: Vec<RunnerBinding> = self.cluster.connect().await?.list().await?;
        if self.output.format == Format::Json {
            ui::print_json(&json!({"apiVersion": "v1", "kind": "List", "items": bindings}))?;
        } else if bindings.is_empty() {
            ui::note("There are no RunnerBindings.");
        } else {
            let header = ["NAME", "TYPE", "READY", "BUSY", "AGENTS", "LABELS", "STATUS"];
            ui::print(table::render(header, bindings.iter().map(row)))?;
        }
        Ok(Exit::Success)
    }
}

fn row(binding: &RunnerBinding) -> [String; 7] {
    let (spec, status) = (&binding.spec, binding.status.clone().unwrap_or_default());
    let (kind, capacity) = match (&spec.pool, &status.machine) {
        (Some(pool), _) => ("pool", Some(pool.max_pods)),
        (None, Some(machine)) => (&*machine.platform, Some(machine.capacity.min(spec.capacity.unwrap_or(u32::MAX)))),
        (None, None) => ("machine", None),
    };
    let ready = status.conditions.iter().find(|condition| condition.type_ == "Ready");
    let agents = status.machine.iter().flat_map(|machine| &machine.agents).map(|agent| agent.kind.to_string());
    let labels = binding.labels().iter().map(|(key, value)| format!("{key}={value}"));
    [
        binding.name_any(),
        kind.to_owned(),
        ready.map(|it| it.status.clone()).unwrap_or_default(),
        capacity.map(|most| format!("{}/{most}", status.claims.len())).unwrap_or_default(),
        agents.collect::<Vec<_>>().join(","),
        labels.collect::<Vec<_>>().join(","),
        ready.map(|it| it.message.clone()).unwrap_or_default(),
    ]
}
