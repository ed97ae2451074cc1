use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, Exit, ui};

#[derive(clap::Args)]
pub struct Completion {
    /// The shell
    shell: Shell,
}

impl Completion {
    pub fn execute(self) -> Result<Exit> {
        // The library panics on a write that fails, so it is not given standard output.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "remit", &mut script);
        ui::to_stdout(|stdout| stdout.write_all(&script))?;
        Ok(Exit::Success)
    }
}
