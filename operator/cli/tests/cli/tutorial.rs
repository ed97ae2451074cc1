//! The tutorial's commands, taken from its page, print what it shows.

use std::os::unix::fs::symlink;

use regex::Regex;

use crate::{
    manual::blocks,
    sandbox::{Running, Sandbox, until},
};

const PAGE: &str = "docs/tutorial.md";

/// Each command after a `$`, with the lines under it.
fn steps() -> Vec<(String, String)> {
    let session = format!("\n{}", blocks(PAGE, "console").concat());
    let steps = session.split("\n$ ").skip(1).map(|step| step.split_once('\n').unwrap_or((step, "")));
    steps.map(|(command, shown)| (command.to_owned(), shown.to_owned())).collect()
}

/// `…` stands for a part of a line or, alone, for any number of lines.
fn pattern(shown: &str) -> Regex {
    let line = |line: &str| match line {
        "…" => "(.*\n)*".to_owned(),
        _ => regex::escape(line).replace('…', ".*") + "\n",
    };
    Regex::new(&format!("^{}$", shown.lines().map(line).collect::<String>())).unwrap()
}

/// With a line end after the last line too.
fn whole_lines(text: &str) -> String {
    text.lines().flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn the_tutorial_can_be_followed_to_the_letter() {
    let sandbox = Sandbox::new();
    symlink(env!("CARGO_BIN_EXE_remit"), sandbox.path("bin/remit")).unwrap();
    let start = |command: &str| Running::spawn(sandbox.program("sh").args(["-c", &format!("exec {command} 2>&1")]));

    let mut steps = steps();
    let (serve, link) = steps.pop().unwrap();
    for (command, shown) in steps {
        let stops_for_a_person = command.starts_with("remit run ") || command.starts_with("remit retry ");
        let printed = whole_lines(&start(&command).finish().exits(if stops_for_a_person { 3 } else { 0 }).stdout());
        assert!(pattern(&shown).is_match(&printed), "for `{command}` the page shows:\n{shown}\nIt printed:\n{printed}");
    }

    let (dashboard, link) = (start(&serve), pattern(&link));
    until("the dashboard has printed its link", || {
        link.is_match(&String::from_utf8_lossy(&dashboard.stream("stdout")))
    });

    let written = sandbox.read("workflows/workflow.yaml") + &sandbox.read("workflows/role.yaml");
    for excerpt in blocks(PAGE, "yaml") {
        assert!(written.contains(&excerpt), "`init` does not write:\n{excerpt}");
    }
}
