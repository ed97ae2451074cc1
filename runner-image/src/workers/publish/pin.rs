//! Sets a version in one YAML file, on top of whatever its branch holds by now. Every other byte stays as it is.

use remit_api::{
    Failure, FailureClass,
    protocol::{Checkout, LogKind},
};

use super::{MAX_RACES, invalid};
use crate::{
    job::{Job, OrEnvironment as _},
    workspace::{Git, Remote, commit_message},
};

const MAX_FILE_BYTES: u64 = 4 << 20;

pub struct Pin<'a> {
    pub branch: &'a str,
    pub file: &'a str,
    pub marker: &'a str,
    pub value: &'a str,
}

impl Pin<'_> {
    /// Gives the branch's commit once that has the version, whoever made it.
    pub async fn commit(&self, job: &Job, checkout: &Checkout) -> Result<String, Failure> {
        let Self { branch, file, value, .. } = self;
        let git = Git::init(job).await?;
        let remote = Remote::new(git, checkout, FailureClass::Permission)?;
        for _ in 0..MAX_RACES {
            let tip = remote.fetch_base().await?.ok_or_else(|| invalid(format!("there is no branch {branch}")))?;
            let (mode, before) = self.read(git, &tip).await?;
            let after = self.rewrite(&before)?;
            if after == before {
                job.log.write(LogKind::Runner, &format!("{file} has {value} already, at {tip}"));
                return Ok(tip);
            }
            let commit = self.write(git, tip, &mode, &after).await?;
            if remote.push(&commit, branch).await? {
                job.log.write(LogKind::Runner, &format!("{file} has {value}, at {commit}"));
                return Ok(commit);
            }
        }
        Err(Failure::new(FailureClass::Environment, format!("the branch {branch} kept moving during the pin")))
    }

    /// The file's mode and text.
    async fn read(&self, git: Git<'_>, tip: &str) -> Result<(String, String), Failure> {
        let Self { branch, file, .. } = *self;
        let entry = git.call(["ls-tree", "--long", tip, "--", file]).env("GIT_LITERAL_PATHSPECS", "1").text().await?;
        let [mode @ ("100644" | "100755"), _, id, size, ..] = entry.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(invalid(format!("the branch {branch} has no regular file {file}")));
        };
        if !size.parse().is_ok_and(|size: u64| size <= MAX_FILE_BYTES) {
            return Err(invalid(format!("{file} is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let text = String::from_utf8(git.call(["cat-file", "blob", id]).bytes().await?);
        Ok((mode.to_owned(), text.map_err(|_| invalid(format!("{file} is not UTF-8")))?))
    }

    async fn write(&self, git: Git<'_>, tip: String, mode: &str, text: &str) -> Result<String, Failure> {
        let Self { file, value, .. } = *self;
        tokio::fs::write(git.file("pinned"), text).await.or_environment("write the pinned file")?;
        let blob = git.call(["hash-object", "-w", "--no-filters"]).arg(git.file("pinned")).text().await?;
        git.call(["read-tree", &tip]).bytes().await?;
        git.call(["update-index", "--cacheinfo", &format!("{mode},{blob},{file}")]).bytes().await?;
        let tree = git.call(["write-tree"]).text().await?;
        let message = commit_message(&format!("Pin {value} in {file}"), &git.job.assignment.attempt);
        git.commit_tree(&tree, &[tip], &message).text().await
    }

    fn rewrite(&self, text: &str) -> Result<String, Failure> {
        let Self { file, marker, value, .. } = *self;
        let (mut rewritten, mut is_found) = (String::new(), false);
        for (line, number) in text.split_inclusive('\n').zip(1_usize..) {
            let marked = line.rsplit_once(" #").filter(|(_, comment)| comment.trim() == marker);
            let Some((entry, _)) = marked.filter(|_| !line.trim_start().starts_with('#')) else {
                rewritten.push_str(line);
                continue;
            };
            let unfit = || invalid(format!("{file}:{number} is marked {marker}, but is not like `tag: v1 # {marker}`"));
            let (key, old) = split_entry(entry).ok_or_else(unfit)?;
            // In quotes, since a commit's id may look like a number.
            rewritten.extend([key, ": \"", value, "\"", &line[key.len() + ": ".len() + old.len()..]]);
            is_found = true;
        }
        is_found.then_some(rewritten).ok_or_else(|| invalid(format!("no line of {file} ends in `# {marker}`")))
    }
}

/// The key and value of `KEY: VALUE`, if the value is one word and no more than text: no anchor, block or collection.
fn split_entry(entry: &str) -> Option<(&str, &str)> {
    let (key, value) = entry.trim_end().split_once(": ")?;
    let is_word = !value.trim_start().contains(char::is_whitespace);
    (is_word && !entry.contains(['&', '*', '|', '>', '{', '}', '[', ']', ','])).then_some((key, value))
}
