//! `remit catalog`. What to write is decided in `remit_catalog`; this reads, shows, asks and writes.

mod diff;
mod folder;
mod install;
mod opinion;
mod reset;
mod target;
mod text;
mod upgrade;

use anyhow::Result;
use remit_catalog::{Kind, PRESETS, Preset};

pub use self::target::Target;
use crate::{
    Exit,
    ui::{self, table},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the presets
    List,
    /// Print a preset's manual
    Show {
        /// A preset
        preset: String,
    },
    /// Copy presets to a namespace or a folder, or print them
    Install(install::Install),
    /// Show your edits, and what an upgrade would change
    Diff(diff::Diff),
    /// Take the catalog's changes, and keep your edits
    Upgrade(upgrade::Upgrade),
    /// Drop your edits, or bring back what you have deleted
    Reset(reset::Reset),
    /// List, edit, add, switch and reset a role's opinions
    #[command(subcommand)]
    Opinion(opinion::Command),
}

impl Command {
    pub async fn execute(self) -> Result<Exit> {
        match self {
            Self::List => list(),
            Self::Show { preset } => ui::print(Preset::named(&preset)?.readme.trim_end()).map(|()| Exit::Success),
            Self::Install(command) => command.execute().await,
            Self::Diff(command) => command.execute().await,
            Self::Upgrade(command) => command.execute().await,
            Self::Reset(command) => command.execute().await,
            Self::Opinion(command) => command.execute().await,
        }
    }
}

fn list() -> Result<Exit> {
    let mut rows = Vec::new();
    for preset in PRESETS {
        let roles = preset.originals()?.iter().filter(|it| it.id.kind == Kind::AgentRole).count();
        rows.push([preset.name.to_owned(), roles.to_string(), preset.summary()]);
    }
    ui::print(table::render(["PRESET", "ROLES", "SUMMARY"], rows))?;
    ui::note(format_args!("\nThis is the catalog {}.", remit_catalog::version()));
    Ok(Exit::Success)
}

/// Those that are named, or all.
fn presets(names: &[String]) -> Result<Vec<&'static Preset>> {
    for name in names {
        Preset::named(name)?;
    }
    Ok(PRESETS.iter().filter(|preset| names.is_empty() || names.iter().any(|name| name == preset.name)).collect())
}

fn exit(is_complete: bool) -> Exit {
    if is_complete { Exit::Success } else { Exit::Failed }
}
