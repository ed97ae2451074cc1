use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::{Exit, files::create, ui};

const FILES: [(&str, &str); 3] = [
    ("workflow.yaml", include_str!("init/workflow.yaml")),
    ("role.yaml", include_str!("init/role.yaml")),
    ("test.yaml", include_str!("init/test.yaml")),
];

#[derive(clap::Args)]
pub struct Init {
    /// Where to write them
    #[arg(default_value = super::DEFAULT_FOLDER, value_name = "DIR")]
    folder: PathBuf,
}

impl Init {
    pub fn execute(self) -> Result<Exit> {
        let files = FILES.map(|(name, text)| (self.folder.join(name), text));
        if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            bail!("{} is there already, so nothing is written; name another folder", path.display());
        }
        for (path, text) in &files {
            create(path, text.as_bytes())?;
            ui::note(format_args!("Wrote {}", path.display()));
        }
        let (remit, folder) = (ui::program(), ui::shell_word(&self.folder.to_string_lossy()));
        ui::note(format_args!("\nNext:\n  {remit} test {folder}\n  {remit} run {folder}"));
        Ok(Exit::Success)
    }
}
