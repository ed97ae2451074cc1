//! The results as JUnit XML, for a CI system.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use remit_client::testing::{Outcome, Results};

pub fn write(path: &Path, results: &Results) -> Result<()> {
    let mut report = Report::new("remit");
    for (suite, outcomes) in &results.suites {
        let mut cases = TestSuite::new(suite);
        cases.add_test_cases(outcomes.iter().map(|outcome| test_case(suite, outcome)));
        report.add_test_suite(cases);
    }
    let xml = report.to_string()?;
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, xml))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn test_case(suite: &str, Outcome { case, position, failure }: &Outcome) -> TestCase {
    let status = failure.as_ref().map_or_else(TestCaseStatus::success, |text| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(format!("the case at {position} failed")).set_description(text);
        status
    });
    let mut case = TestCase::new(case, status);
    case.set_classname(suite);
    case
}
