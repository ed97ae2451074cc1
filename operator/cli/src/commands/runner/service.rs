use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::unit::{LAUNCHD_LABEL, Unit};
use crate::{Exit, files::stage, local::Home, ui};

/// What a service would otherwise not have of the shell's environment.
const CARRIED_OVER: [&str; 11] = [
    "PATH",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

#[derive(clap::Args)]
pub struct Service {
    /// What is to run it
    #[arg(long, value_enum, default_value = if cfg!(target_os = "macos") { "launchd" } else { "systemd" })]
    manager: Manager,
    /// Print the unit, and write no file
    #[arg(long)]
    print: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Manager {
    Systemd,
    Launchd,
}

impl Service {
    pub fn execute(self) -> Result<Exit> {
        let home = env::home_dir().context("there is no home folder: set HOME")?;
        let unit = describe()?;
        let text = match self.manager {
            Manager::Systemd => unit.for_systemd()?,
            Manager::Launchd => unit.for_launchd(&as_text("HOME", home.join("Library/Logs/remit-runner.log").into())?),
        };
        if self.print {
            ui::print(text.trim_end())?;
            return Ok(Exit::Success);
        }
        let path = self.manager.place(&home);
        write(&path, &text).with_context(|| format!("cannot write {}", path.display()))?;
        ui::print(path.display())?;
        ui::note(format_args!("\nTo start it, now and from now on:\n{}", self.manager.instructions(&path)));
        Ok(Exit::Success)
    }
}

impl Manager {
    fn place(self, home: &Path) -> PathBuf {
        match self {
            Self::Systemd => {
                let named = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
                named.unwrap_or_else(|| home.join(".config")).join("systemd/user/remit-runner.service")
            }
            Self::Launchd => home.join(format!("Library/LaunchAgents/{LAUNCHD_LABEL}.plist")),
        }
    }

    fn instructions(self, path: &Path) -> String {
        match self {
            Self::Systemd => "  systemctl --user daemon-reload\n  systemctl --user enable --now remit-runner\n  \
                              loginctl enable-linger    # so that it outlasts your login"
                .to_owned(),
            Self::Launchd => format!("  launchctl bootstrap gui/$(id -u) {}", ui::shell_word(&path.to_string_lossy())),
        }
    }
}

/// The daemon as it would run from this shell.
fn describe() -> Result<Unit> {
    let carried = CARRIED_OVER.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
    let variables = [("REMIT_HOME", Home::locate()?.path().into())].into_iter().chain(carried);
    Ok(Unit {
        program: as_text("the path of this program", env::current_exe()?.into())?,
        variables: variables.map(|(name, value)| Ok((name, as_text(name, value)?))).collect::<Result<_>>()?,
    })
}

fn as_text(what: &str, value: OsString) -> Result<String> {
    let text = value.into_string().ok().with_context(|| format!("{what} is not UTF-8, which a unit must be"))?;
    ensure!(!text.contains(char::is_control), "{what} has a control character, which a unit cannot hold");
    Ok(text)
}

/// For this user alone, since a proxy's URL may hold a password.
fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    stage(path, text.as_bytes())?.persist(path)?;
    Ok(())
}
