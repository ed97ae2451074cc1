//! For an agent whose settings the runner does not know, or cannot check. The proxy holds it to its tools.

use std::collections::BTreeSet;

use remit_api::{Failure, FailureClass, Provider, Tool};

use super::stage::{Access, Stage};
use crate::{policy::Command, tools::Served};

/// What agents call their tools for the web, in lower case and without separators.
const SEARCHES: [&str; 3] = ["googlewebsearch", "searchweb", "websearch"];
const FETCHES: [&str; 3] = ["fetch", "readurlcontent", "webfetch"];
/// Antigravity reaches all MCP tools through this one.
const MCP_CALLER: &str = "callmcptool";

/// An agent's own tools cannot be told apart, so it keeps all of them or none.
pub fn stand_ins(agent: &str, permitted: &BTreeSet<Tool>) -> Result<BTreeSet<Tool>, Failure> {
    match [Tool::Read, Tool::Edit].into_iter().find(|tool| !permitted.contains(tool)) {
        Some(tool) if permitted.contains(&Tool::Shell) => Err(Failure::new(
            FailureClass::Permission,
            format!("{agent} cannot be denied the tool {tool} while it has shell: allow {tool}, or deny shell"),
        )),
        // Its own tools may not reach the folders of the input and the outputs.
        _ => Ok([Tool::Read, Tool::Edit, Tool::Fetch].into()),
    }
}

/// The agent's program, pointed at the proxy by the variables that its provider's own libraries read.
pub fn command(stage: &Stage<'_>) -> Result<Command, Failure> {
    let denial = |message| Err(Failure::new(FailureClass::Permission, message));
    let Access::Metered(proxy) = &stage.access else { return denial("this agent cannot use the machine's login") };
    let [has_shell, may_search, may_fetch] = [Tool::Shell, Tool::Search, Tool::Fetch].map(|tool| stage.permits(tool));
    if stage.withheld {
        return denial(
            "this agent cannot be kept from running the repository's trusted hooks, and so needs the tool shell",
        );
    }
    let served: Vec<_> = stage.served.iter().flat_map(|served| &served.tools).map(|tool| plain(tool)).collect();
    proxy.keep_to_tools(move |name| {
        let name = plain(name);
        let of_the_runner = name.trim_start_matches("mcp").strip_prefix(Served::NAME);
        match name.as_str() {
            _ if served.iter().any(|tool| Some(tool.as_str()) == of_the_runner) => true,
            MCP_CALLER => true,
            name if SEARCHES.contains(&name) => may_search,
            name if FETCHES.contains(&name) => may_fetch && has_shell,
            _ => has_shell,
        }
    });

    let model = &stage.work.model;
    let ([url, key, name], version) = match model.provider {
        Provider::Anthropic => (["ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_MODEL"], ""),
        Provider::OpenAi => (["OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL"], "/v1"),
        Provider::Gemini => (["GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "GEMINI_MODEL"], ""),
    };
    let mut command = stage.command();
    command.env(url, proxy.base_url() + version).env(key, proxy.token()).env(name, &model.model);
    Ok(command)
}

/// These agents take no system prompt, so the role follows the first message's opening words.
pub fn with_role(stage: &Stage<'_>, prompt: &str) -> String {
    format!("These are your instructions.\n\n{}\n\n{prompt}", stage.role())
}

/// Agents join a server's name to its tool's in many ways.
fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}
