//! Codex CLI, as `codex exec`.

mod config;
mod report;
mod usage;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use remit_api::{Failure, FailureClass, Tool, protocol::Spend};
use serde_json::{Value, json};

use self::report::Report;
use super::{
    Adapter,
    login::Login,
    stage::{Access, Stage},
    stream,
};
use crate::{
    job::{OrEnvironment as _, blocking},
    policy::Command,
};

const PROGRAM: &str = "codex";
const HOME: &str = ".codex";
const CREDENTIALS: &str = ".codex/auth.json";
/// The variables with the tokens of the runner's own two servers.
const PROXY_TOKEN: &str = "REMIT_PROXY_TOKEN";
const TOOLS_TOKEN: &str = "REMIT_TOOLS_TOKEN";

pub struct Codex {
    settings: Vec<String>,
    schema: Option<PathBuf>,
    thread: Option<String>,
}

impl Adapter for Codex {
    const PROGRAM: Option<&str> = Some(PROGRAM);
    const CONFIG_FOLDERS: &[&str] = &[".agents", ".codex", ".codex-plugin"];

    fn stand_ins(permitted: &BTreeSet<Tool>) -> Result<BTreeSet<Tool>, Failure> {
        match (permitted.contains(&Tool::Shell), permitted.contains(&Tool::Read)) {
            (true, false) => Err(Failure::new(
                FailureClass::Permission,
                "codex cannot be denied the tool read while it has shell, which is how it reads: allow both or neither",
            )),
            // Its shell gives no evidence of what it reads, so it gets the runner's tools for that too.
            (true, true) => Ok([Tool::Read, Tool::Fetch].into()),
            (false, _) => Ok([Tool::Read, Tool::Edit, Tool::Fetch].into()),
        }
    }

    fn login(home: &Path) -> Result<Login, Failure> {
        let (theirs, token) = Login::read(home, CREDENTIALS, "/tokens/access_token", "codex login")?;
        let [identity, account] = ["id_token", "account_id"].map(|field| &theirs["tokens"][field]);
        let tokens = json!({"id_token": identity, "access_token": token, "account_id": account, "refresh_token": ""});
        // In this mode the tokens are another program's to refresh.
        let file = json!({"auth_mode": "chatgptAuthTokens", "tokens": tokens, "last_refresh": jiff::Timestamp::now()});
        Ok(Login { token, file, host: "chatgpt.com" })
    }

    async fn open(stage: &Stage<'_>) -> Result<Self, Failure> {
        tokio::fs::create_dir_all(stage.home.join(HOME)).await.or_environment("make the agent's home")?;
        if let Access::Login(login) = &stage.access {
            stage.write_home(CREDENTIALS, login.file.to_string()).await?;
        }
        let patches = stage.permits(Tool::Edit) && stage.permits(Tool::Shell);
        let catalog = if patches { None } else { Some(catalog_without_patches(stage).await?) };
        let schema = match stage.form.schema() {
            Some(schema) => Some(stage.write_setting("schema.json", schema.to_string()).await?),
            None => None,
        };
        Ok(Self { settings: config::settings(stage, catalog.as_deref())?, schema, thread: None })
    }

    async fn answer(&mut self, stage: &Stage<'_>, prompt: &str) -> Result<String, Failure> {
        let mut command = command(stage);
        // Its own sandbox needs user namespaces, which a restricted pod lacks. It runs in the runner's.
        command.args(["exec", "--json", "--strict-config", "--skip-git-repo-check", "--sandbox=danger-full-access"]);
        command.arg(if stage.trusted { "--dangerously-bypass-hook-trust" } else { "--ignore-rules" });
        command.arg(format!("--model={}", stage.work.model.model)).args(&self.settings);
        if let Some(schema) = &self.schema {
            command.arg("--output-schema").arg(schema);
        }
        command.args(self.thread.iter().flat_map(|thread| ["resume", thread])).arg("-");

        let mut report = Report::default();
        let exit = stream::follow(stage, &command, prompt, |message| report.hear(stage.job, message)).await?;
        self.thread = report.thread.take();
        report.answer(&exit)
    }

    async fn close(self, stage: &Stage<'_>) -> Spend {
        let Access::Login(_) = stage.access else { return Spend::default() };
        let (home, price) = (stage.home.clone(), stage.work.model.price);
        blocking(move || Ok(usage::recorded(&home, price))).await.unwrap_or_default()
    }
}

fn command(stage: &Stage<'_>) -> Command {
    let mut command = stage.command();
    command.env("CODEX_HOME", stage.home.join(HOME)).env_remove("CODEX_API_KEY");
    command.envs(stage.served.iter().map(|served| (TOOLS_TOKEN, &served.token)));
    if let Access::Metered(proxy) = &stage.access {
        command.env(PROXY_TOKEN, proxy.token());
    }
    command
}

/// No setting removes the tool `apply_patch`: Codex has it if its catalog says that the model can use it.
async fn catalog_without_patches(stage: &Stage<'_>) -> Result<PathBuf, Failure> {
    let mut catalog = Value::Null;
    let mut command = command(stage);
    let exit = stream::follow(stage, command.args(["debug", "models", "--bundled"]), "", |it| catalog = it).await?;
    let Some(models) = catalog.get_mut("models").and_then(Value::as_array_mut) else {
        let message =
            format!("codex did not list its models, so its tool apply_patch cannot be removed: {}", exit.stderr);
        return Err(Failure::new(FailureClass::Permission, message));
    };
    for model in models.iter_mut().filter_map(Value::as_object_mut) {
        model.insert("apply_patch_tool_type".into(), Value::Null);
    }
    stage.write_setting("models.json", catalog.to_string()).await
}
