use anyhow::{Result, ensure};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use remit_catalog::{Entry, Preset, Standing};

use super::{
    exit, presets,
    target::{Target, TargetArgs},
    text,
};
use crate::{Exit, ui};

#[derive(clap::Args)]
pub struct Install {
    /// The presets [default: all]
    #[arg(value_name = "PRESET")]
    presets: Vec<String>,
    /// Write the manifests to standard output, and nowhere else
    #[arg(long, conflicts_with_all = ["dir", "namespace", "context", "kubeconfig"])]
    print: bool,
    #[command(flatten)]
    target: TargetArgs,
}

impl Install {
    pub async fn execute(self) -> Result<Exit> {
        let presets = presets(&self.presets)?;
        if self.print {
            return print(&presets);
        }
        let target = self.target.open().await?;
        let (entries, mut is_complete) = (target.holdings.survey()?, true);
        for preset in presets {
            let own: Vec<_> = entries.iter().filter(|entry| entry.preset == preset.name).collect();
            is_complete &= install(preset, &own, &target).await.unwrap_or_else(|error| {
                ui::note(ui::plain(&format!("error: {} is not installed: {error:#}", preset.name)));
                false
            });
        }
        Ok(exit(is_complete))
    }
}

/// `false` if one of its names is taken.
async fn install(preset: &Preset, entries: &[&Entry], target: &Target) -> Result<bool> {
    if target.holdings.0.contains_key(&preset.root()) {
        ensure!(target.holdings.copy(&preset.root())?.is_some(), "{} is not the catalog's", preset.root());
        ui::note(format_args!("{} is installed already; see `{}`", preset.name, target.suggest("diff")));
        return Ok(true);
    }
    let (mut writes, mut is_complete) = (Vec::new(), true);
    for Entry { id, standing, .. } in entries {
        match standing {
            Standing::Absent(latest) => writes.push(latest.copy()?),
            Standing::Untouchable(cause) => {
                ui::note(ui::plain(&format!("warning: {id} is left alone, and {} will use it: {cause}", preset.name)));
                is_complete = false;
            }
            _ => {}
        }
    }
    target.write(&writes, "created").await?;
    Ok(is_complete)
}

fn print(presets: &[&Preset]) -> Result<Exit> {
    for preset in presets {
        for original in preset.originals()? {
            let manifest = original.copy()?.object(ObjectMeta::default()).manifest(original.id.kind);
            let document = text::yaml(&manifest)?;
            ui::print(format_args!("---\n{}", document.strip_suffix('\n').unwrap_or(&document)))?;
        }
    }
    Ok(Exit::Success)
}
