use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use remit_api::{Emission, Json, Reception};
use remit_engine::triggers::emitted;
use serde_json::Value;

use crate::{
    Exit,
    cluster::ClusterArgs,
    manifest::Document,
    ui::{self, Format, FormatArgs},
};

#[derive(clap::Args)]
pub struct Emit {
    /// Such as ci.passed, release.cut, or one of your own
    #[arg(value_name = "TYPE")]
    kind: String,
    /// The event's data
    #[arg(long, value_name = "JSON", conflicts_with = "data_file")]
    data: Option<String>,
    /// A JSON or YAML file with the event's data, or - for standard input
    #[arg(long, value_name = "FILE")]
    data_file: Option<PathBuf>,
    /// An event of this type and id that is sent again starts nothing [default: a random one]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: Option<String>,
    #[command(flatten)]
    output: FormatArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Emit {
    pub async fn execute(self) -> Result<Exit> {
        let (data, id) = (self.data()?, self.id.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()));
        let emission = Emission { kind: self.kind, id, data };
        emitted(emission.clone(), "", Timestamp::now()).map_err(|cause| anyhow!(cause))?;

        let answer = self.cluster.connect().await?.emit(&emission).await?;
        for reception in &answer.events {
            match self.output.format {
                Format::Json => ui::print_json(reception)?,
                Format::Text => describe(reception)?,
            }
        }
        Ok(Exit::Success)
    }

    fn data(&self) -> Result<Value> {
        match (&self.data, &self.data_file) {
            (Some(text), _) => serde_json::from_str(text).context("--data is not JSON"),
            (None, Some(path)) => {
                let document = Document::read_one(path)?.with_context(|| format!("{} is empty", path.display()))?;
                Ok(document.decode::<Json>()?.0)
            }
            (None, None) => Ok(Value::Null),
        }
    }
}

/// The runs go to standard output, one to a line.
fn describe(Reception { kind, repeated, pending, runs, skipped, .. }: &Reception) -> Result<()> {
    let came = if *repeated { "had come before, and" } else { "is stored, and" };
    let did = if *pending {
        "has yet to fire its triggers".to_owned()
    } else {
        format!("started {}", ui::count(runs.len(), "run"))
    };
    ui::note(ui::one_line(&format!("The event {kind} {came} {did}.")));
    for skip in skipped {
        ui::note(format_args!("skipped: {}", ui::one_line(skip)));
    }
    runs.iter().try_for_each(|run| ui::print(ui::one_line(run)))
}
