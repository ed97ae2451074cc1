//! Gathers what a worker left in its output folder, and holds it against the contract.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read as _},
    path::{Path, PathBuf},
};

use remit_api::{Artifact, Contract, Failure, FailureClass, Output, OutputKind};
use remit_engine::contract::Checker;
use serde_json::Value;

use super::{
    archive::{self, Unfit},
    digest_of,
};
use crate::{
    job::{Job, OrEnvironment as _, blocking, entry},
    secrets::Detector,
};

/// The entry of the output folder that holds the verdict.
pub const VERDICT: &str = "verdict";
const MAX_VERDICT_BYTES: u64 = 1024;

/// What a worker handed back.
#[derive(Default)]
pub struct Delivery {
    /// The outputs that are fit to store, each with the file that holds its bytes.
    pub outputs: Vec<(Artifact, PathBuf)>,
    pub verdict: Option<String>,
    /// The first way in which the contract is broken.
    pub breach: Option<Failure>,
}

impl Delivery {
    pub async fn gather(job: &Job) -> Result<Self, Failure> {
        let (from, to) = (job.output_folder(), job.folder.join("gathered"));
        let gatherer = Gatherer { from, to, secrets: job.secrets.detector(), pages: job.pages.to_json() };
        let (contract, input) = (job.assignment.contract.clone(), job.assignment.input.clone());
        blocking(move || gatherer.gather(&contract, &input)).await
    }

    /// Notes a breach and goes on, so that the other outputs are still kept.
    fn tolerate<T>(&mut self, taken: Result<Option<T>, Failure>) -> Result<Option<T>, Failure> {
        match taken {
            Err(failure) if failure.class == FailureClass::Contract => {
                self.breach.get_or_insert(failure);
                Ok(None)
            }
            other => other,
        }
    }
}

/// It copies each output first, so that what is searched, hashed and uploaded is one and the same.
struct Gatherer {
    from: PathBuf,
    to: PathBuf,
    secrets: Detector,
    /// Each `fetched` output, whatever the worker left under its name.
    pages: String,
}

impl Gatherer {
    fn gather(&self, contract: &Contract, input: &Value) -> Result<Delivery, Failure> {
        if !fs::symlink_metadata(&self.from).is_ok_and(|metadata| metadata.is_dir()) {
            return Err(Failure::new(FailureClass::Contract, "REMIT_OUTPUT is no longer a folder"));
        }
        fs::create_dir_all(&self.to).or_environment("gather the outputs")?;

        let mut delivery = Delivery::default();
        let mut contents = BTreeMap::new();
        for output in &contract.outputs {
            let Some((artifact, file)) = delivery.tolerate(self.output(output))? else { continue };
            if output.kind.is_value() {
                contents.insert(output.name.clone(), fs::read(&file).or_environment("read an output")?);
            }
            delivery.outputs.push((artifact, file));
        }
        delivery.verdict = delivery.tolerate(self.verdict())?;

        if delivery.breach.is_none() {
            let artifacts: Vec<_> = delivery.outputs.iter().map(|(artifact, _)| artifact.clone()).collect();
            delivery.breach =
                Checker::new(contract)?.check(input, delivery.verdict.as_deref(), &artifacts, &contents).breach;
        }
        Ok(delivery)
    }

    fn output(&self, output: &Output) -> Result<Option<(Artifact, PathBuf)>, Failure> {
        let Output { name, kind, .. } = output;
        let file = if output.fetched {
            let file = entry(&self.to, name)?;
            fs::write(&file, &self.pages).or_environment("write an output")?;
            Some(file)
        } else {
            self.take(name, &format!("outputs.{name}"), *kind, output.size_limit())?
        };
        let Some(file) = file else { return Ok(None) };
        let digest = digest_of(&file).or_environment("read an output")?;
        let size = fs::metadata(&file).or_environment("read an output")?.len();
        Ok(Some((Artifact { name: name.clone(), kind: *kind, digest, size }, file)))
    }

    fn verdict(&self) -> Result<Option<String>, Failure> {
        let Some(file) = self.take(VERDICT, "the verdict", OutputKind::Text, MAX_VERDICT_BYTES)? else {
            return Ok(None);
        };
        let bytes = fs::read(file).or_environment("read the verdict")?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned()).filter(|word| !word.is_empty()))
    }

    /// The copy of the entry `name`, if the worker made one.
    fn take(&self, name: &str, label: &str, kind: OutputKind, limit: u64) -> Result<Option<PathBuf>, Failure> {
        let (from, to) = (entry(&self.from, name)?, entry(&self.to, name)?);
        if fs::symlink_metadata(&from).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            return Ok(None);
        }
        let copied = if kind == OutputKind::Directory { archive::pack } else { copy_regular }(&from, &to, limit);
        copied.map_err(|unfit| {
            let class =
                if matches!(unfit, Unfit::Copy(_)) { FailureClass::Environment } else { FailureClass::Contract };
            Failure::new(class, format!("{label} {unfit}"))
        })?;
        match File::open(&to).and_then(|file| self.secrets.find(file)).or_environment("read an output")? {
            Some(secret) => Err(Failure::new(FailureClass::Contract, format!("{label} holds the value of {secret}"))),
            None => Ok(Some(to)),
        }
    }
}

fn copy_regular(from: &Path, to: &Path, limit: u64) -> Result<(), Unfit> {
    let (file, metadata) = archive::open_regular(from)?;
    if metadata.len() > limit {
        return Err(Unfit::Larger(limit));
    }
    io::copy(&mut file.take(metadata.len()), &mut File::create(to)?)?;
    Ok(())
}
