//! Claude Code, as `claude --print`.

mod report;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use remit_api::{Failure, FailureClass, Tool, Usd, protocol::Spend};
use serde_json::json;
use uuid::Uuid;

use self::report::Report;
use super::{
    Adapter,
    login::Login,
    stage::{Access, Stage},
    stream,
};
use crate::{policy::Command, tools::Served};

const PROGRAM: &str = "claude";
const CREDENTIALS: &str = ".claude/.credentials.json";

const OWN_TOOLS: [(Tool, &str); 4] = [
    (Tool::Read, "Read,Grep,Glob"),
    (Tool::Edit, "Edit,Write,NotebookEdit"),
    (Tool::Shell, "Bash"),
    (Tool::Search, "WebSearch"),
];

/// Each names the model for some part of the work.
const MODEL_VARIABLES: [&str; 7] = [
    "ANTHROPIC_MODEL",
    "ANTHROPIC_DEFAULT_FABLE_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    "CLAUDE_CODE_WEB_SEARCH_MODEL",
];

/// Each would send its requests another way than the runner chose, and so past the proxy.
const ROUTING_VARIABLES: [&str; 12] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_UNIX_SOCKET",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_GATEWAY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];
const VARIABLES: [(&str, &str); 13] = [
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    ("ENABLE_CLAUDEAI_MCP_SERVERS", "false"),
    ("CLAUDE_CODE_NO_MODEL_FALLBACK", "1"),
    // Otherwise `@/some/file` in the input is replaced by that file.
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    // By default it tries a refused key for three minutes.
    ("CLAUDE_CODE_MAX_RETRIES", "3"),
    // Nothing would wait for work in the background, so a command gets an hour in the foreground.
    ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
    ("BASH_MAX_TIMEOUT_MS", "3600000"),
    // A question may wait for days. This is the longest that its timers can be.
    ("MCP_TOOL_TIMEOUT", "2147483647"),
    ("CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT", "0"),
    ("ENABLE_TOOL_SEARCH", "false"),
    // It refuses to bypass its own permissions as root without this.
    ("IS_SANDBOX", "1"),
];

pub struct Claude {
    role: PathBuf,
    servers: PathBuf,
    session: Uuid,
    /// The turns of the runs so far.
    turns: u32,
    /// What the session has used, as of its latest run.
    used: Spend,
}

impl Adapter for Claude {
    const PROGRAM: Option<&str> = Some(PROGRAM);
    const CONFIG_FOLDERS: &[&str] = &[".claude", ".claude-plugin"];

    fn stand_ins(_: &BTreeSet<Tool>) -> Result<BTreeSet<Tool>, Failure> {
        // Its own WebFetch asks Anthropic about each host, and gives a summary in place of the page.
        Ok([Tool::Fetch].into())
    }

    fn login(home: &Path) -> Result<Login, Failure> {
        let (theirs, token) = Login::read(home, CREDENTIALS, "/claudeAiOauth/accessToken", "claude auth login")?;
        let [scopes, plan] = ["scopes", "subscriptionType"].map(|field| &theirs["claudeAiOauth"][field]);
        let file = json!({"claudeAiOauth": {"accessToken": token, "scopes": scopes, "subscriptionType": plan}});
        Ok(Login { token, file, host: "api.anthropic.com" })
    }

    async fn open(stage: &Stage<'_>) -> Result<Self, Failure> {
        if let Access::Login(login) = &stage.access {
            stage.write_home(CREDENTIALS, login.file.to_string()).await?;
        }
        let servers = stage.served.as_ref().map_or(json!({}), |Served { url, token, .. }| {
            json!({Served::NAME: {"type": "http", "url": url, "headers": {"Authorization": format!("Bearer {token}")}}})
        });
        Ok(Self {
            role: stage.write_setting("role.md", stage.role()).await?,
            servers: stage.write_setting("servers.json", json!({"mcpServers": servers}).to_string()).await?,
            session: Uuid::new_v4(),
            turns: 0,
            used: Spend::NOTHING,
        })
    }

    async fn answer(&mut self, stage: &Stage<'_>, prompt: &str) -> Result<String, Failure> {
        let mut command = self.command(stage);
        self.connect(&mut command, stage)?;
        let mut report = Report::default();
        let exit = stream::follow(stage, &command, prompt, |message| report.hear(stage.job, message)).await;
        self.turns += report.turns().max(1);
        self.used = report.spend();
        report.answer(&exit?)
    }

    async fn close(self, _: &Stage<'_>) -> Spend {
        self.used
    }
}

impl Claude {
    fn command(&self, stage: &Stage<'_>) -> Command {
        let (model, mut command) = (&stage.work.model, stage.command());
        command
            .envs(VARIABLES)
            .envs(MODEL_VARIABLES.map(|name| (name, &model.model)))
            .env("CLAUDE_CONFIG_DIR", stage.home.join(".claude"))
            .env("CLAUDE_CODE_TMPDIR", stage.job.scratch_folder())
            .args(["--print", "--verbose", "--output-format=stream-json", "--thinking-display=summarized"])
            .arg(format!("--model={}", model.model))
            .args(model.effort.map(|effort| format!("--effort={effort}")))
            .args(stage.form.schema().map(|schema| format!("--json-schema={schema}")))
            .arg(format!("--{}={}", if self.turns == 0 { "session-id" } else { "resume" }, self.session))
            .arg("--append-system-prompt-file")
            .arg(&self.role)
            .arg("--mcp-config")
            .arg(&self.servers);

        // No other tool exists for it, whatever a setting or a hook allows.
        let mut tools: Vec<_> = OWN_TOOLS.iter().filter(|(tool, _)| stage.permits(*tool)).map(|own| own.1).collect();
        if stage.trusted {
            tools.push("Skill");
            command.arg("--setting-sources=project,local");
        } else {
            command.args(["--setting-sources=", "--strict-mcp-config", "--disable-slash-commands"]);
        }
        let tools = tools.join(",");
        command.arg(format!("--tools={tools}"));
        if stage.permits(Tool::Shell) {
            command.arg("--permission-mode=bypassPermissions");
        } else {
            // This mode keeps its tools from files that would run commands, such as git's configuration.
            command.args(["--permission-mode=dontAsk", &format!("--allowedTools=mcp__{},{tools}", Served::NAME)]);
        }
        command
    }

    fn connect(&self, command: &mut Command, stage: &Stage<'_>) -> Result<(), Failure> {
        for name in ROUTING_VARIABLES {
            command.env_remove(name);
        }
        if let Access::Metered(proxy) = &stage.access {
            command.env("ANTHROPIC_BASE_URL", proxy.base_url()).env("ANTHROPIC_API_KEY", proxy.token());
            // Otherwise a trusted repository's settings could set those variables again.
            command.env("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1");
            return Ok(());
        }
        // Its own limits are all there is, and they count one run only.
        let (model, budget) = (&stage.work.model, stage.job.assignment.allowance.cost_usd);
        let turns = model.max_turns.saturating_sub(self.turns);
        let dollars = budget.saturating_sub(self.used.cost_usd.unwrap_or(budget));
        if turns == 0 || dollars == Usd::default() {
            return Err(Failure::new(FailureClass::Budget, "no turns or dollars are left for another answer"));
        }
        let base = model.endpoint.as_ref().map(|endpoint| endpoint.trim_end_matches('/').trim_end_matches("/v1"));
        command.envs(base.map(|base| ("ANTHROPIC_BASE_URL", base)));
        command.args([format!("--max-turns={turns}"), format!("--max-budget-usd={dollars}")]);
        Ok(())
    }
}
