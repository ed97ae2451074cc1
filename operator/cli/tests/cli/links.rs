//! Every relative link in the repository's Markdown leads to a file, and to a heading if it names one.

use std::{collections::BTreeMap, path::PathBuf};

use regex::Regex;
use remit_tests::manual::Page;

/// As GitHub makes it from a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|it| it.is_alphanumeric() || matches!(it, '-' | '_')).collect()
}

fn has_heading(page: &str, name: &str) -> bool {
    page.lines().any(|line| line.starts_with('#') && anchor(line) == name)
}

#[test]
fn every_relative_link_leads_somewhere() {
    let pages: BTreeMap<PathBuf, String> = Page::all().unwrap().into_iter().map(|it| (it.path, it.prose)).collect();
    let (code, link) = (Regex::new("`[^`]*`").unwrap(), Regex::new(r"\]\(([^):\s]+)\)").unwrap());
    let (mut count, mut broken) = (0, Vec::new());
    for (page, prose) in &pages {
        let prose = code.replace_all(prose, "");
        for found in link.captures_iter(&prose) {
            let target = &found[1];
            let (path, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if path.is_empty() { page.clone() } else { page.parent().unwrap().join(path) };
            let leads_somewhere = file
                .canonicalize()
                .is_ok_and(|file| heading.is_empty() || pages.get(&file).is_some_and(|it| has_heading(it, heading)));
            if !leads_somewhere {
                broken.push(format!("{}: {target}", page.display()));
            }
            count += 1;
        }
    }
    assert!(broken.is_empty(), "these links are broken:\n{}", broken.join("\n"));
    assert!(count > 500, "only {count} links were found");
}
