use std::{
    fs::{self, File},
    io::Write,
    path::PathBuf,
};

use anyhow::{Context, Result, bail};

use crate::{Exit, ui};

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
        fs::create_dir_all(&self.folder).with_context(|| format!("cannot create {}", self.folder.display()))?;
        for (path, text) in &files {
            let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
            written.with_context(|| format!("cannot write {}", path.display()))?;
            ui::note(format_args!("Wrote {}", path.display()));
        }
        let (remit, folder) = (ui::program(), ui::shell_word(&self.folder.to_string_lossy()));
        ui::note(format_args!("\nNext:\n  {remit} test {folder}\n  {remit} run {folder}"));
        Ok(Exit::Success)
    }
}
