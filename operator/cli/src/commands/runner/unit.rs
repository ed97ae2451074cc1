//! The daemon, in the words of systemd and of launchd.

use anyhow::{Result, ensure};

pub const LAUNCHD_LABEL: &str = "dev.remit.runner";
const ARGUMENTS: [&str; 3] = ["runner", "run", "--as-service"];
/// How long the daemon has to finish its attempts once it is asked to stop.
const STOP_SECONDS: u32 = 600;
const RESTART_SECONDS: u32 = 10;

/// None of its text has a control character.
pub struct Unit {
    pub program: String,
    pub variables: Vec<(&'static str, String)>,
}

impl Unit {
    pub fn for_systemd(&self) -> Result<String> {
        let Self { program, variables } = self;
        ensure!(
            !program.contains(['"', '\'', '\\']),
            "systemd runs no program with a quote or a backslash in its path: move {program}"
        );
        // The colon keeps a `$` in the path from naming a variable.
        let (program, arguments) = (quoted(&format!(":{program}")), ARGUMENTS.join(" "));
        let assign = |(name, value): &(_, String)| format!("Environment={}", quoted(&format!("{name}={value}")));
        let environment = variables.iter().map(assign).collect::<Vec<_>>().join("\n");
        Ok(format!(
            "[Unit]
Description=Remit's Runner

[Service]
ExecStart={program} {arguments}
{environment}
Restart=on-failure
RestartSec={RESTART_SECONDS}
# Only the daemon is asked to stop, so that its workers can finish.
KillMode=mixed
TimeoutStopSec={STOP_SECONDS}
# A worker that runs out of memory does not take the daemon with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
"
        ))
    }

    pub fn for_launchd(&self, log: &str) -> String {
        let arguments = [self.program.as_str()].into_iter().chain(ARGUMENTS).map(string);
        let arguments = arguments.collect::<Vec<_>>().join("\n    ");
        let environment = self.variables.iter().map(|(name, value)| format!("<key>{name}</key>{}", string(value)));
        let environment = environment.collect::<Vec<_>>().join("\n    ");
        let log = string(log);
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>{LAUNCHD_LABEL}</string>
  <key>ProgramArguments</key>
  <array>
    {arguments}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    {environment}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>{RESTART_SECONDS}</integer>
  <key>ExitTimeOut</key><integer>{STOP_SECONDS}</integer>
  <key>StandardErrorPath</key>{log}
</dict>
</plist>
"#
        )
    }
}

/// One word of a systemd unit, where `%` would begin a specifier.
fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

fn string(text: &str) -> String {
    format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}
