use anyhow::Result;
use remit_catalog::{Copied, Entry, Original, Standing, Upgrade};

use super::{exit, target::TargetArgs, text};
use crate::{Exit, ui};

#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if anything differs.")]
pub struct Diff {
    /// Presets, or single definitions as NAME or KIND/NAME [default: the presets that are installed]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    target: TargetArgs,
}

impl Diff {
    pub async fn execute(self) -> Result<Exit> {
        let mut reports = Vec::new();
        for Entry { id, standing, .. } in self.target.open().await?.select(&self.names)? {
            let report = match standing {
                Standing::Absent(_) => "is not installed\n".to_owned(),
                Standing::Added(_) => "is new in the catalog, and an upgrade adds it\n".to_owned(),
                Standing::Deleted(_) => "has been deleted, and only a reset brings it back\n".to_owned(),
                Standing::Retired => "is no longer in the catalog, and stays until you delete it\n".to_owned(),
                Standing::Untouchable(cause) => format!("is left alone: {}\n", ui::one_line(&cause)),
                Standing::Copied(copy, latest) => match compare(&copy, &latest)? {
                    Some(report) => report,
                    None => continue,
                },
            };
            reports.push(format!("{id} {report}"));
        }
        if reports.is_empty() {
            ui::note(format_args!("Nothing differs from the catalog {}.", remit_catalog::version()));
        } else {
            ui::print(reports.join("\n").trim_end())?;
        }
        Ok(exit(reports.is_empty()))
    }
}

fn compare(copy: &Copied, latest: &Original) -> Result<Option<String>> {
    let state = match (copy.is_edited(), copy.original.spec != latest.spec) {
        (false, false) => return Ok(None),
        (true, false) => "is edited\n",
        (false, true) => "has changed in the catalog\n",
        (true, true) => "is edited, and has changed in the catalog\n",
    };
    let (mut report, yours) = (state.to_owned(), copy.spec.to_value());
    if copy.is_edited() {
        report += &text::patch(
            latest.id.kind,
            (&format!("catalog {}", copy.original.version), &copy.original.spec),
            ("yours", &yours),
        )?;
    }
    let Upgrade { copy: upgraded, conflicts } = copy.upgrade(latest, None)?;
    if upgraded.spec != copy.spec {
        let heading = format!("after an upgrade to {}", latest.version);
        report += &text::patch(latest.id.kind, ("yours", &yours), (&heading, &upgraded.spec.to_value()))?;
    }
    for conflict in &conflicts {
        report += &text::conflict(conflict)?;
    }
    Ok(Some(report))
}
