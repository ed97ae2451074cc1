use anyhow::{Context as _, Result};
use clap::{ArgGroup, builder::NonEmptyStringValueParser};
use remit_api::Opinion;
use remit_catalog::{Amendment, Copied, Id, Kind};

use super::target::{Consent, Target, TargetArgs};
use crate::{
    Exit,
    ui::{self, table},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a role's opinions, and whose each is
    List(Role),
    /// Reword an opinion, or add one. It becomes your organisation's.
    #[command(group(ArgGroup::new("words").args(["guidance", "title"]).multiple(true).required(true)))]
    Set {
        /// What the role is to prefer
        #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
        guidance: Option<String>,
        /// Its heading in the prompt
        #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
        title: Option<String>,
        #[command(flatten)]
        opinion: Named,
    },
    /// Leave an opinion out of the prompt
    Off(Named),
    /// Put an opinion back into the prompt
    On(Named),
    /// Make an opinion the catalog's again, or remove one that you added
    Reset {
        #[command(flatten)]
        consent: Consent,
        #[command(flatten)]
        opinion: Named,
    },
}

#[derive(clap::Args)]
pub struct Role {
    /// A copy of one of the catalog's roles
    #[arg(index = 1)]
    role: String,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(clap::Args)]
pub struct Named {
    /// The opinion's name
    #[arg(index = 2)]
    opinion: String,
    #[command(flatten)]
    role: Role,
}

impl Command {
    pub async fn execute(self) -> Result<Exit> {
        let (Named { opinion, role }, amendment, consent) = match self {
            Self::List(role) => return list(&role.open().await?.1),
            Self::Set { guidance, title, opinion } => (opinion, Amendment::Set { title, guidance }, None),
            Self::Off(opinion) => (opinion, Amendment::Switch(false), None),
            Self::On(opinion) => (opinion, Amendment::Switch(true), None),
            Self::Reset { consent, opinion } => (opinion, Amendment::Reset, Some(consent)),
        };
        let (target, before) = role.open().await?;
        let after = before.amend(&opinion, amendment)?;
        if let Some(consent) = consent {
            consent.ask([(&before, &after)])?;
        }
        if after == before {
            ui::note(format_args!("{} unchanged", before.original.id));
        } else {
            target.write(&[after], "changed").await?;
        }
        Ok(Exit::Success)
    }
}

impl Role {
    async fn open(&self) -> Result<(Target, Copied)> {
        let target = self.target.open().await?;
        let id = Id { kind: Kind::AgentRole, name: self.role.trim_start_matches("agentrole/").to_owned() };
        let copy = target.holdings.copy(&id).context(id.clone())?;
        Ok((target, copy.with_context(|| format!("there is no copy of the catalog's named {id} here"))?))
    }
}

fn list(role: &Copied) -> Result<Exit> {
    let row = |opinion: &Opinion| {
        let state = if opinion.enabled == Some(false) { "off" } else { "on" };
        [opinion.name.clone(), opinion.origin.clone().unwrap_or_default(), state.to_owned(), opinion.guidance.clone()]
    };
    ui::print(table::render(["NAME", "ORIGIN", "STATE", "GUIDANCE"], role.opinions().iter().map(row)))?;
    Ok(Exit::Success)
}
