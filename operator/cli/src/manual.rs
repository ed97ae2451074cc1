//! Every command line in the repository's Markdown is one that `remit` takes.

use clap::{CommandFactory, Parser, error::ErrorKind};
use regex::Regex;
use remit_tests::manual::Page;

use crate::Cli;

/// With a value in place of each placeholder that must have a certain form.
fn filled_in(text: &str) -> String {
    let digest = format!("sha256:{}", "0".repeat(64));
    let values = [
        ("sha256:…", digest.as_str()),
        ("DIGEST", &digest),
        ("SHELL", "bash"),
        ("JSON", "{}"),
        ("NAME", "name"),
        ("WORKFLOW", "workflow"),
        ("/srv/refund", "/"),
    ];
    values.iter().fold(text.to_owned(), |text, (placeholder, value)| text.replace(placeholder, value))
}

/// The words of the command that `text` begins with. A quotation may span lines.
fn first_command(text: &str) -> Vec<String> {
    let ends = text.match_indices('\n').map(|(at, _)| at).chain([text.len()]);
    let mut lines = ends.map(|end| filled_in(&text[..end]).replace("\\\n", ""));
    let words = lines.find_map(|it| shlex::split(&it)).unwrap_or_else(|| panic!("a quotation is open in {text}"));
    words.into_iter().take_while(|word| !matches!(word.as_str(), "|" | "&&" | ">")).collect()
}

fn refusal(words: &[String], harmless: &[ErrorKind]) -> Option<String> {
    let error = Cli::try_parse_from(words).err().filter(|it| it.use_stderr() && !harmless.contains(&it.kind()))?;
    Some(format!("{}\n{error}", words.join(" ")))
}

#[test]
fn every_command_in_a_block_parses() {
    let start = Regex::new(r"(?m)(?:^ *(?:\$ )?(?:\w+=\S+ )*|<\(| -- )(remit )").unwrap();
    let (mut count, mut refused) = (0, Vec::new());
    for page in Page::all().unwrap() {
        for block in [page.blocks("sh"), page.blocks("console")].concat() {
            for found in start.captures_iter(block) {
                let rest = &block[found.get(1).unwrap().start()..];
                let command = if found[0].starts_with("<(") { rest.split_once(')').unwrap().0 } else { rest };
                refused
                    .extend(refusal(&first_command(command), &[]).map(|it| format!("{}: {it}", page.path.display())));
                count += 1;
            }
        }
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    assert!(count > 80, "only {count} commands were found");
}

/// A sentence may name a command or a flag without all that it needs, and put what is optional in brackets.
#[test]
fn every_command_in_a_sentence_parses_as_far_as_it_goes() {
    use ErrorKind::{DisplayHelpOnMissingArgumentOrSubcommand, InvalidValue, MissingRequiredArgument};
    let unfinished = [MissingRequiredArgument, DisplayHelpOnMissingArgumentOrSubcommand, InvalidValue];
    let (span, cli) = (Regex::new("`(remit )?([^`]*?)(?: …)?`").unwrap(), Cli::command());
    let (mut count, mut refused) = (0, Vec::new());
    for page in Page::all().unwrap() {
        for found in span.captures_iter(&page.prose) {
            // The page on the command line leaves out the program's name.
            let is_bare = page.path.ends_with("docs/cli.md")
                && found[2].split_once(' ').is_some_and(|(name, _)| cli.find_subcommand(name).is_some());
            if found.get(1).is_none() && !is_bare {
                continue;
            }
            let words = first_command(&format!("remit {}", found[2].replace(['[', ']'], "").replace('\n', " ")));
            let ends_in_a_flag = words.last().is_some_and(|it| it.starts_with('-'));
            let harmless = if ends_in_a_flag { &unfinished[..] } else { &unfinished[..2] };
            refused.extend(refusal(&words, harmless).map(|it| format!("{}: {it}", page.path.display())));
            count += 1;
        }
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
    assert!(count > 100, "only {count} commands were found");
}
