use anyhow::{Context as _, Result};
use remit_catalog::{Entry, Side, Standing, Upgrade as Upgraded};

use super::{
    exit, presets,
    target::{Target, TargetArgs},
    text,
};
use crate::{Exit, ui};

#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if anything is left to settle. `diff` shows what it would do.")]
pub struct Upgrade {
    /// The presets [default: those that are installed]
    #[arg(value_name = "PRESET")]
    presets: Vec<String>,
    /// Settle each conflict for one side [default: keep your words, and show it again next time]
    #[arg(long, value_enum, value_name = "SIDE")]
    prefer: Option<Preference>,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preference {
    Mine,
    Catalog,
}

impl Upgrade {
    pub async fn execute(self) -> Result<Exit> {
        presets(&self.presets)?;
        let target = self.target.open().await?;
        let mut is_complete = true;
        for entries in target.select(&self.presets)?.chunk_by(|one, other| one.preset == other.preset) {
            is_complete &= self.upgrade(entries, &target).await.unwrap_or_else(|error| {
                ui::note(ui::plain(&format!("error: {} is not upgraded: {error:#}", entries[0].preset)));
                false
            });
        }
        if is_complete {
            ui::note(format_args!("Up to date with the catalog {}.", remit_catalog::version()));
        }
        Ok(exit(is_complete))
    }

    /// Upgrades one preset. `false` if something is left.
    async fn upgrade(&self, entries: &[Entry], target: &Target) -> Result<bool> {
        let prefer = self.prefer.map(|side| match side {
            Preference::Mine => Side::Mine,
            Preference::Catalog => Side::Catalog,
        });
        let (mut writes, mut has_conflicts, mut has_skipped) = (Vec::new(), false, false);
        for Entry { id, standing, .. } in entries {
            match standing {
                Standing::Copied(before, latest) => {
                    let Upgraded { copy, conflicts } = before.upgrade(latest, prefer).context(id.clone())?;
                    for conflict in &conflicts {
                        ui::note(format_args!("{id}: {}", text::conflict(conflict)?));
                    }
                    has_conflicts |= prefer.is_none() && !conflicts.is_empty();
                    writes.extend((copy != **before).then_some(copy));
                }
                Standing::Added(latest) => writes.push(latest.copy()?),
                Standing::Absent(_) => ui::note(format_args!("{id} is not installed")),
                Standing::Deleted(_) => ui::note(format_args!("{id} stays deleted")),
                Standing::Retired => ui::note(format_args!("{id} is no longer in the catalog, and stays")),
                Standing::Untouchable(cause) => {
                    ui::note(format_args!("{id} is left alone: {}", ui::one_line(cause)));
                    // What is the team's own is as they want it.
                    has_skipped |= target.holdings.has_copy(id);
                }
            }
        }
        target.write(&writes, "upgraded").await?;
        if has_conflicts {
            let command = target.suggest(&format!("upgrade {} --prefer mine", entries[0].preset));
            ui::note(format_args!("Your words stand. To settle that, run `{command}`, or prefer `catalog`."));
        }
        Ok(!has_conflicts && !has_skipped)
    }
}
