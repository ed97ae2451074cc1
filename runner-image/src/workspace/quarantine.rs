//! Keeps a repository's own executable agent configuration from an agent, until its digest is trusted.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use remit_api::{
    AgentConfig, Digest, Failure,
    protocol::{LogKind, MAX_LISTED_FILES},
};

use super::{
    git::{Git, records, split_entry},
    name::Name,
};
use crate::{
    artifacts::digest_of,
    job::{Job, OrEnvironment as _, blocking},
    workers::agent::config_folders,
};

/// All that is in these folders counts, but for guidance, so that a kind of file that an agent gains is covered.
static FOLDERS: LazyLock<BTreeSet<&str>> = LazyLock::new(config_folders);
/// Antigravity reads these too. Since a Python package may have such a name, only [`ENTRIES`] count in them.
const SHARED_FOLDERS: [&str; 2] = ["_agents", "_agent"];
/// Each as a folder, or with `.json`.
const ENTRIES: [&str; 7] = ["agents", "hooks", "mcp_config", "plugins", "settings", "skills", "workflows"];
const FILES: [&str; 2] = [".mcp.json", ".lsp.json"];
const GUIDANCE: [&str; 3] = ["claude.md", "agents.md", "gemini.md"];
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// The files that are out of the workspace.
#[derive(Default)]
pub struct Quarantine(pub BTreeSet<Name>);

struct Entry {
    name: Name,
    mode: String,
    id: String,
}

impl Quarantine {
    /// Looks at the fresh checkout. A repository with no such configuration has no digest.
    pub async fn impose(git: Git<'_>, trusted: &[Digest]) -> Result<(Self, Option<AgentConfig>), Failure> {
        let entries: Vec<_> =
            records(&git.call(["ls-files", "-z", "--stage"]).bytes().await?).filter_map(parse).collect();
        let found: BTreeSet<_> =
            entries.iter().map(|it| &it.name).filter(|it| is_config(&it.text())).cloned().collect();
        if found.is_empty() {
            return Ok((Self::default(), None));
        }
        let root = git.job.workspace();
        let manifest =
            blocking(move || manifest(&root, &entries).or_environment("read the agent configuration")).await?;
        let digest = Digest::of(manifest.join("\n").as_bytes());
        let config = AgentConfig { digest, trusted: trusted.contains(&digest) };
        announce(git.job, config, &manifest);
        if config.trusted {
            return Ok((Self::default(), Some(config)));
        }
        git.update_index(&["--skip-worktree"], &found).await?;
        let root = git.job.workspace();
        blocking(move || {
            found.iter().try_for_each(|name| remove(&root, name)).or_environment("quarantine a file")?;
            Ok((Self(found), Some(config)))
        })
        .await
    }

    /// What the agent wrote in the place of such a file is a change like any other.
    pub async fn notice_rewrites(&self, git: Git<'_>) -> Result<(), Failure> {
        let root = git.job.workspace();
        let rewritten: Vec<_> = self.0.iter().filter(|name| name.under(&root).symlink_metadata().is_ok()).collect();
        if rewritten.is_empty() { Ok(()) } else { git.update_index(&["--no-skip-worktree"], rewritten).await }
    }
}

fn parse(record: &[u8]) -> Option<Entry> {
    let (fields, path) = split_entry(record)?;
    let mut fields = fields.split(' ').map(String::from);
    Some(Entry { name: Name::new(path), mode: fields.next()?, id: fields.next()? })
}

/// Whatever the case of its letters, which some file systems ignore.
fn is_config(path: &str) -> bool {
    let path = path.to_lowercase();
    let parts: Vec<_> = path.split('/').collect();
    parts.iter().enumerate().any(|(index, part)| match &parts[index + 1..] {
        [] => FILES.contains(part) || FOLDERS.contains(part) || SHARED_FOLDERS.contains(part),
        [entry, ..] if SHARED_FOLDERS.contains(part) => ENTRIES.contains(&entry.trim_end_matches(".json")),
        [file] if GUIDANCE.contains(file) => false,
        ["rules", .., file] if Path::new(file).extension().is_some_and(|it| it == "md") => false,
        _ => FOLDERS.contains(part),
    })
}

/// A line for each file of the configuration, and for each file of the repository that a link in it leads to.
fn manifest(root: &Path, entries: &[Entry]) -> io::Result<Vec<String>> {
    let root = root.canonicalize()?;
    let by_path: BTreeMap<_, _> = entries.iter().map(|entry| (entry.name.path(), entry)).collect();
    let mut waiting: Vec<_> = entries.iter().filter(|entry| is_config(&entry.name.text())).collect();
    let (mut lines, mut followed) = (BTreeMap::new(), BTreeSet::new());
    while let Some(Entry { name, mode, id }) = waiting.pop() {
        if lines.contains_key(name) {
            continue;
        }
        let (path, mut arrow) = (name.under(&root), String::new());
        let digest = match mode.as_str() {
            SUBMODULE => Digest::of(id.as_bytes()),
            LINK => {
                if let Some(target) = target(&root, &path) {
                    arrow = format!(" -> ./{}", target.as_os_str().as_encoded_bytes().escape_ascii());
                    if followed.insert(target.clone()) {
                        let within = by_path.range(target.as_path()..).take_while(|(it, _)| it.starts_with(&target));
                        waiting.extend(within.map(|(_, entry)| *entry));
                    }
                }
                Digest::of(fs::read_link(&path)?.as_os_str().as_encoded_bytes())
            }
            _ => digest_of(&path)?,
        };
        lines.insert(name, format!("{mode} {digest} \"{}\"{arrow}", name.as_ref().escape_ascii()));
    }
    Ok(lines.into_values().collect())
}

/// Where a link ends, if that is in the workspace.
fn target(root: &Path, link: &Path) -> Option<PathBuf> {
    Some(link.canonicalize().ok()?.strip_prefix(root).ok()?.to_owned())
}

fn announce(job: &Job, AgentConfig { digest, trusted }: AgentConfig, manifest: &[String]) {
    let say = |text: &str| job.log.write(LogKind::Runner, text);
    say(&format!("the repository's agent configuration is {}:", if trusted { "trusted" } else { "quarantined" }));
    for line in manifest.iter().take(MAX_LISTED_FILES) {
        say(&format!("  {line}"));
    }
    if manifest.len() > MAX_LISTED_FILES {
        say(&format!("  and {} more", manifest.len() - MAX_LISTED_FILES));
    }
    if !trusted {
        say(&format!("to let agents load it, review these files and add {digest} to workspace.trustedConfig"));
    }
}

/// With the folders that it leaves empty. A submodule is one.
fn remove(root: &Path, name: &Name) -> io::Result<()> {
    let path = name.under(root);
    if !path.symlink_metadata()?.is_dir() {
        fs::remove_file(&path)?;
    }
    for folder in path.ancestors().take_while(|folder| *folder != root) {
        // It fails for a folder with anything else in it, which stays.
        fs::remove_dir(folder).ok();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_can_run_is_told_from_guidance_and_code() {
        let config = ".mcp.json a/.mcp.json .claude .Claude/settings.json .claude/skills/CLAUDE.md .gemini/.env .agent/a \
            .codex/rules/default.rules .claude/rules/a/.claude/commands/b.md _agents/hooks.json a/_agent/skills/b/c.md";
        let plain = "CLAUDE.md .claude/CLAUDE.md .claude/rules/a/b.md .agents/rules/a.md mcp.json a/_agents/hooks.py";
        for (paths, expected) in [(config, true), (plain, false)] {
            for path in paths.split(' ') {
                assert_eq!(is_config(path), expected, "{path}");
            }
        }
    }
}
