use anyhow::Result;
use remit_catalog::{Entry, Standing};

use super::{
    exit,
    target::{Consent, TargetArgs},
};
use crate::{Exit, ui};

#[derive(clap::Args)]
pub struct Reset {
    /// Presets, or single definitions as NAME or KIND/NAME
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    target: TargetArgs,
}

impl Reset {
    pub async fn execute(self) -> Result<Exit> {
        let target = self.target.open().await?;
        let (mut writes, mut losses, mut is_complete) = (Vec::new(), Vec::new(), true);
        for Entry { id, standing, .. } in target.select(&self.names)? {
            match standing {
                Standing::Copied(before, latest) => {
                    let after = latest.copy()?;
                    writes.extend((after != *before).then(|| after.clone()));
                    losses.extend(before.is_edited().then_some((*before, after)));
                }
                Standing::Absent(latest) | Standing::Added(latest) | Standing::Deleted(latest) => {
                    writes.push(latest.copy()?);
                }
                Standing::Retired => ui::note(format_args!("{id} is no longer in the catalog, and stays")),
                Standing::Untouchable(cause) => {
                    ui::note(format_args!("{id} is left alone: {}", ui::one_line(&cause)));
                    is_complete = false;
                }
            }
        }
        // Before anyone is asked in vain.
        target.check(&writes)?;
        self.consent.ask(losses.iter().map(|(before, after)| (before, after)))?;
        target.write(&writes, "reset").await?;
        if writes.is_empty() {
            ui::note("There is nothing to reset.");
        }
        Ok(exit(is_complete))
    }
}
