use std::{fs, path::Path};

use anyhow::{Context, Result, bail, ensure};
use kube::ResourceExt;
use remit_api::{WorkflowRun, signing::PublicKey};
use remit_driver::{
    Contents,
    bundle::{Trust, Verification, verify},
};
use tokio::{fs::File, io::BufReader};
use tokio_util::io::StreamReader;

use crate::{
    Exit,
    local::Home,
    site::SiteArgs,
    ui::{self, count, report},
};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(clap::Args)]
pub struct Verify {
    /// A run, or a file that `export` has written
    #[arg(value_name = "RUN|FILE")]
    subject: String,
    /// A public key to trust, as ed25519:HEX or as a file of such lines [default with --local: this machine's]
    #[arg(long = "public-key", value_name = "KEY|FILE")]
    keys: Vec<String>,
    #[command(flatten)]
    site: SiteArgs,
}

impl Verify {
    pub async fn execute(self) -> Result<Exit> {
        let keys = self.keys()?;
        let path = Path::new(&self.subject);
        let is_file = self.subject.contains('/') || path.is_file() || path.extension().is_some_and(|it| it == "tar");
        let Verification { record, findings } = if is_file {
            let read = async {
                verify(BufReader::with_capacity(BUFFER_BYTES, File::open(path).await?), Trust::Keys(&keys)).await
            };
            read.await.with_context(|| format!("cannot read {}", path.display()))?
        } else {
            let (site, run) = self.site.find(&self.subject).await?;
            let checked = verify(StreamReader::new(site.bundle(&run).await?), Trust::Keys(&keys)).await;
            let mut checked = checked.context("cannot read the run")?;
            if checked.record.as_ref().is_some_and(|(recorded, _)| recorded.uid() != run.uid()) {
                checked.findings.push("record.json: it is the record of another run".to_owned());
            }
            checked
        };
        match record {
            Some((run, contents)) if findings.is_empty() => print_summary(&run, &contents),
            _ => print_findings(&findings),
        }
    }

    fn keys(&self) -> Result<Vec<PublicKey>> {
        let mut keys = Vec::new();
        for given in &self.keys {
            let text = if given.starts_with("ed25519:") {
                given.clone()
            } else {
                fs::read_to_string(given).with_context(|| format!("--public-key: cannot read {given}"))?
            };
            // The text is not shown: by mistake, it may be a private key.
            for word in text.split_whitespace() {
                let Ok(key) = word.parse() else { bail!("--public-key: a public key is ed25519: and 64 hex digits") };
                keys.push(key);
            }
        }
        if self.keys.is_empty() && self.site.local {
            keys.push(Home::locate()?.key()?.public_key());
        }
        ensure!(
            !keys.is_empty(),
            "give the installation's --public-key, or --local for this machine's. Its administrator gets it with\n  \
             kubectl get secret remit-signing-key -n remit-system -o 'go-template={{{{index .data \"key.pub\" | base64decode}}}}'"
        );
        Ok(keys)
    }
}

fn print_summary(run: &WorkflowRun, contents: &Contents) -> Result<Exit> {
    let place = format!("{}/{}@{}", run.namespace().unwrap_or_default(), run.name_any(), run.uid().unwrap_or_default());
    ui::print(format_args!(
        "{}\nVerified {}: {}, {}, {} and {}",
        report::summary(run),
        ui::one_line(&place),
        count(contents.journal.len(), "journal segment"),
        count(contents.receipts.len(), "receipt"),
        count(contents.artifacts.len(), "artifact"),
        count(contents.logs.len(), "log"),
    ))?;
    Ok(Exit::Success)
}

pub fn print_findings(findings: &[String]) -> Result<Exit> {
    for finding in findings {
        ui::print(ui::one_line(finding))?;
    }
    ui::note(format_args!("Not verified: {}", count(findings.len(), "finding")));
    Ok(Exit::Failed)
}
