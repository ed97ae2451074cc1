//! Showing a proposal, asking about it, and saving it.

use std::{
    fs,
    io::{self, Write as _},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use remit_client::drafting::{Definition, Proposal, Section};

use crate::{Exit, commands::catalog::Target, files::create, ui};

/// Someone else's text, with each line marked so that it cannot pass for one of ours.
pub fn quoted(text: &str) -> String {
    ui::plain(text).lines().map(|line| format!("  │ {line}")).collect::<Vec<_>>().join("\n")
}

pub fn describe(proposal: &Proposal, target: &Target, folder: Option<&Path>) -> String {
    let mut parts = vec![format!("The supervisor says\n{}", quoted(&proposal.scope))];
    let write = |Definition { id, .. }: &Definition| {
        format!("{} {id}", if target.holdings.0.contains_key(id) { "changes" } else { "creates" })
    };
    let tests = tests_of(proposal, folder).filter(|(path, _)| !path.exists());
    let tests = tests.map(|(path, _)| format!("creates {}", path.display()));
    let saving = Section { title: "Saving", lines: proposal.definitions.iter().map(write).chain(tests).collect() };
    let sections = proposal.terms.iter().chain([&saving]).filter(|section| !section.lines.is_empty());
    parts.extend(sections.map(|Section { title, lines }| format!("{title}\n  {}", lines.join("\n  "))));
    format!("\n{}", parts.join("\n\n"))
}

pub fn manifests(proposal: &Proposal) -> Result<String> {
    let definitions = proposal.definitions.iter().map(Definition::yaml).collect::<Result<Vec<_>>>()?;
    Ok(definitions.into_iter().chain(proposal.tests.clone()).collect::<Vec<_>>().join("---\n"))
}

pub fn is_agreed(proposal: &Proposal) -> Result<bool> {
    loop {
        write!(io::stderr(), "\nSave this? Type yes, no, or show to read the manifests: ")?;
        match io::stdin().lines().next().transpose()?.unwrap_or_default().trim().to_lowercase().as_str() {
            "y" | "yes" => return Ok(true),
            "s" | "show" => ui::note(ui::plain(&manifests(proposal)?)),
            _ => return Ok(false),
        }
    }
}

/// What is there already is left out of a proposal, so a save that broke off can be repeated.
pub async fn save(proposal: &Proposal, target: &Target, folder: Option<&Path>) -> Result<Exit> {
    if let Some((path, tests)) = tests_of(proposal, folder) {
        if let Ok(held) = fs::read(&path) {
            ensure!(held == tests.as_bytes(), "nothing is saved: {} is there already", path.display());
        } else {
            create(&path, tests.as_bytes())?;
            ui::note(format_args!("{} created", path.display()));
        }
    }
    for Definition { id, group, object } in &proposal.definitions {
        target.store(id, group, object, "changed").await?;
    }
    if proposal.definitions.is_empty() {
        ui::note("There is nothing to save.");
    }
    if let Some(name) = &proposal.workflow {
        let next = match folder {
            Some(folder) => format!("run {} --workflow {name}", ui::shell_word(&folder.to_string_lossy())),
            None => format!("submit {name} {}", target.flags()),
        };
        ui::note(format_args!("\nNothing has been started. To run it:\n  {} {next} --input JSON", ui::program()));
    }
    Ok(Exit::Success)
}

/// A cluster holds no tests.
fn tests_of<'p>(proposal: &'p Proposal, folder: Option<&Path>) -> Option<(PathBuf, &'p str)> {
    Some((folder?.join(format!("tests/{}.yaml", proposal.workflow.as_ref()?)), proposal.tests.as_ref()?))
}
