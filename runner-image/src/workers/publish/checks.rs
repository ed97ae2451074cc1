//! Asks the forge how CI stands on one commit. So a result counts whenever it came, and no webhook can lose it.

use std::{collections::BTreeMap, time::Duration};

use remit_api::{Failure, FailureClass, ForgeKind, clip, protocol::LogKind};
use serde_json::Value;

use super::{api::Api, text};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const MAX_DETAIL_BYTES: usize = 8 << 10;

/// One of a forge's lists of checks, and where an item has each fact.
struct Source {
    /// What stands before and after the commit.
    route: [&'static str; 2],
    list: &'static str,
    name: &'static str,
    state: &'static str,
    details: &'static [&'static str],
}

const GITHUB: [Source; 2] = [
    Source {
        route: ["commits", "check-runs"],
        list: "/check_runs",
        name: "name",
        state: "conclusion",
        details: &["/html_url", "/output/title", "/output/summary", "/output/text"],
    },
    Source {
        route: ["commits", "statuses"],
        list: "",
        name: "context",
        state: "state",
        details: &["/target_url", "/description"],
    },
];
const GITLAB: [Source; 1] = [Source {
    route: ["repository/commits", "statuses"],
    list: "",
    name: "name",
    state: "status",
    details: &["/target_url", "/description"],
}];
const PASSED: [&str; 2] = ["success", "neutral"];
/// A job is also skipped when one that it needs has failed. Any word in neither list is of a check that has not ended.
const FAILED: [&str; 10] = [
    "action_required",
    "canceled",
    "cancelled",
    "error",
    "failed",
    "failure",
    "skipped",
    "stale",
    "startup_failure",
    "timed_out",
];

struct Check {
    id: u64,
    name: String,
    state: String,
    details: String,
}

/// Waits until each check of these names has passed or one has failed, and leaves the output `report`.
pub async fn wait(api: &Api<'_>, commit: &str, names: &[String]) -> Result<(), Failure> {
    let (job, mut pause, mut last_said) = (api.job, FIRST_PAUSE, String::new());
    loop {
        let checks = newest(api, commit, names).await?;
        let has_passed = |name: &&String| {
            let mut own = checks.iter().filter(|check| check.name == **name).peekable();
            own.peek().is_some() && own.all(|check| PASSED.contains(&check.state.as_str()))
        };
        let open: Vec<_> = names.iter().filter(|name| !has_passed(name)).map(String::as_str).collect();
        let failed: Vec<_> = checks.iter().filter(|check| FAILED.contains(&check.state.as_str())).collect();
        if !failed.is_empty() {
            job.write_output("report", text::body(job, &report(failed.iter().copied()))).await?;
            let failed: Vec<_> = failed.iter().map(|check| format!("{} ({})", check.name, check.state)).collect();
            return Err(Failure::new(FailureClass::Tests, format!("CI did not pass: {}", failed.join(", "))));
        }
        if open.is_empty() {
            return job.write_output("report", text::body(job, &report(checks.iter()))).await;
        }
        let news = format!("waiting for these checks on {commit}: {}", open.join(", "));
        if news != last_said {
            job.log.write(LogKind::Runner, &news);
            last_said = news;
        }
        let rest = async {
            tokio::time::sleep(pause).await;
            Ok(())
        };
        job.until_halted(rest).await?;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// From each list, the newest check of each name: one that is run again takes the place of the earlier.
async fn newest(api: &Api<'_>, commit: &str, names: &[String]) -> Result<Vec<Check>, Failure> {
    let sources: &[Source] = if api.kind == ForgeKind::GitHub { &GITHUB } else { &GITLAB };
    let mut checks = Vec::new();
    for source in sources {
        let (route, mut by_name) = (source.route.join(&format!("/{commit}/")), BTreeMap::<String, Check>::new());
        let note = |item: Value| {
            let check = source.read(&item);
            if names.contains(&check.name) && by_name.get(&check.name).is_none_or(|known| known.id < check.id) {
                by_name.insert(check.name.clone(), check);
            }
            false
        };
        api.scan("list the commit's checks", &format!("/{route}"), &[], source.list, note).await?;
        checks.extend(by_name.into_values());
    }
    Ok(checks)
}

impl Source {
    fn read(&self, item: &Value) -> Check {
        let word = |key: &str| item[key].as_str().unwrap_or_default().to_owned();
        let details: Vec<_> = self.details.iter().filter_map(|it| item.pointer(it)?.as_str()).collect();
        let details = clip(&details.join("\n"), MAX_DETAIL_BYTES);
        Check { id: item["id"].as_u64().unwrap_or_default(), name: word(self.name), state: word(self.state), details }
    }
}

fn report<'c>(checks: impl Iterator<Item = &'c Check>) -> String {
    let entries = checks.map(|Check { name, state, details, .. }| format!("{name}: {state}\n{details}"));
    entries.collect::<Vec<_>>().join("\n\n")
}
