//! The diff that a reviewer is shown. A bundle cannot be read without the base, which only the runner has.

use remit_api::{
    Artifact, Digest, Failure, FailureClass, OutputKind,
    protocol::{DIFF, MAX_DIFF_BYTES},
};
use tokio::{fs, io::AsyncReadExt as _};

use super::git::Git;
use crate::{Gateway, job::OrEnvironment as _};

const CUT: &str = "\\ The diff is cut here; `remit fetch` gives the whole commit.\n";

impl Git<'_> {
    pub async fn send_diff(self, base: &str, commit: &str, gateway: &impl Gateway) -> Result<Artifact, Failure> {
        let file = self.file("diff");
        let options = ["diff-tree", "-r", "--patch", "--find-renames", "--ignore-submodules=none", "--output"];
        self.call(options).arg(&file).arg(base).arg(commit).bytes().await?;
        let mut bytes = Vec::new();
        let read = async { fs::File::open(&file).await?.take(MAX_DIFF_BYTES + 1).read_to_end(&mut bytes).await };
        let is_long = read.await.or_environment("read the diff")? as u64 > MAX_DIFF_BYTES;

        // The base may hold a secret too.
        let mut text = self.job.secrets.redactor().redact(&bytes);
        if is_long || text.len() as u64 > MAX_DIFF_BYTES {
            let room = usize::try_from(MAX_DIFF_BYTES).unwrap_or(usize::MAX) - CUT.len();
            text.truncate(text[..text.floor_char_boundary(room)].rfind('\n').map_or(0, |end| end + 1));
            text.push_str(CUT);
        }
        fs::write(&file, &text).await.or_environment("write the diff")?;
        let digest = Digest::of(text.as_bytes());
        let failure = |error| Failure::new(FailureClass::Environment, format!("cannot store the diff: {error}"));
        self.job.until_halted(async { gateway.upload(&digest, &file).await.map_err(failure) }).await?;
        Ok(Artifact { name: DIFF.to_owned(), kind: OutputKind::File, digest, size: text.len() as u64 })
    }
}
