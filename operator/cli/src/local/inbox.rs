//! How a process changes a run that another may be driving: it leaves a request, and whoever holds the lock answers.

use std::{fs, path::PathBuf};

use anyhow::{Result, anyhow};
use remit_api::DecisionSpec;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    Home, Session,
    folder::{RunFolder, read_json, write_json},
};
use crate::site::POLL;

const REQUEST: &str = "request";
const ANSWER: &str = "answer";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    Decide { decision: Box<DecisionSpec>, author: String },
    Suspend,
    Resume,
    Cancel,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    refusal: Option<String>,
}

/// Carries out `request`, through the process that drives the run if there is one.
pub async fn send(home: &Home, name: &str, request: &Request) -> Result<()> {
    let folder = home.folder(name)?;
    let letter = folder.inbox().join(Uuid::new_v4().to_string());
    let (request_file, answer_file) = (letter.with_extension(REQUEST), letter.with_extension(ANSWER));
    let mut posted = false;
    loop {
        // The lock comes first: once it is ours, no answer can still be on its way.
        let lock = folder.try_lock()?;
        if answer_file.exists() {
            let answer: Answer = read_json(&answer_file)?;
            fs::remove_file(answer_file)?;
            return answer.refusal.map_or(Ok(()), |refusal| Err(anyhow!(refusal)));
        }
        if let Some(lock) = lock {
            if posted {
                fs::remove_file(request_file)?;
            }
            return Session::visit(home, lock, request).await;
        }
        if !posted {
            write_json(&request_file, request)?;
            posted = true;
        }
        tokio::time::sleep(POLL / 4).await;
    }
}

/// Answers every request that is waiting.
pub(super) async fn serve(folder: &RunFolder, session: &Session) -> Result<()> {
    let files = fs::read_dir(folder.inbox())?.filter_map(|entry| Some(entry.ok()?.path()));
    let requests: Vec<PathBuf> = files.filter(|file| file.extension().is_some_and(|it| it == REQUEST)).collect();
    for file in requests {
        let result = async { session.apply(&read_json(&file)?).await }.await;
        write_json(&file.with_extension(ANSWER), &Answer { refusal: result.err().map(|error| format!("{error:#}")) })?;
        fs::remove_file(file)?;
    }
    Ok(())
}
