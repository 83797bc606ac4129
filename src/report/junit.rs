//! Renders JUnit XML, with a suite for each plan or selected session, and a test for each
//! partition.
//!
//! A test passes only with sufficient evidence. Insufficient evidence is `skipped`, and a failed
//! setup is an `error`.

use std::time::Duration;

use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::format::{self, format_build_label, format_count, format_percent};
use super::{FindingRow, PlanStatus, ReportContents, tables};
use crate::evidence::{BOUND_CAVEAT, PartitionState, PartitionStatus};
use crate::model::error::{Error, Result};
use crate::model::ids::shorten_id;
use crate::model::observation::Verdicts;
use crate::model::session::EndReason;
use crate::store::SessionRow;
use crate::unicode::display;

fn make_test_status(
    kind: Option<NonSuccessKind>,
    type_name: &str,
    message: String,
    findings: &[&FindingRow],
) -> TestCaseStatus {
    let describe_finding = |row| {
        format::list_finding_properties(row)
            .into_iter()
            .map(|(label, value)| format!("{label}: {value}"))
            .join("\n")
    };
    let mut status = kind.map_or_else(TestCaseStatus::skipped, TestCaseStatus::non_success);
    status.set_type(type_name).set_message(message);
    if !findings.is_empty() {
        status.set_description(findings.iter().copied().map(describe_finding).join("\n\n"));
    }
    status
}

fn make_test_case(plan: &str, name: &str, status: TestCaseStatus, output: String) -> TestCase {
    let mut test = TestCase::new(display(name), status);
    test.set_classname(display(plan)).set_system_out(output);
    test
}

fn make_partition_test(
    contents: &ReportContents,
    plan: &str,
    partition: &PartitionStatus,
) -> TestCase {
    let is_in_partition =
        |row: &&FindingRow| row.finding.plan == plan && row.partitions.contains(&partition.name);
    let findings = contents.findings.iter().filter(is_in_partition).collect_vec();
    let (state, state_detail) = (partition.state.to_string(), tables::format_remark(partition));
    let needed_text = (partition.needed > 0)
        .then(|| format!("{} needed", format_count(partition.needed, "more sample")));
    let test_status = match partition.state {
        PartitionState::Met => TestCaseStatus::success(),
        PartitionState::Failing => {
            make_test_status(Some(NonSuccessKind::Failure), &state, state_detail, &findings)
        }
        _ => {
            let parts = [state.clone(), state_detail]
                .into_iter()
                .chain(needed_text)
                .filter(|part| !part.is_empty());
            make_test_status(None, &state, parts.format("; ").to_string(), &[])
        }
    };
    let bound =
        partition.bound.map(|bound| format!("; at most {} of values fail", format_percent(bound)));
    make_test_case(
        plan,
        &partition.name,
        test_status,
        format_count(partition.counts.samples, "sample") + &bound.unwrap_or_default(),
    )
}

fn make_plan_suite(contents: &ReportContents, plan: &PlanStatus) -> TestSuite {
    let mut suite = TestSuite::new(display(&plan.plan));
    suite.add_properties(
        plan.build
            .as_deref()
            .map(|build| quick_junit::Property::new("build", display(format_build_label(build)))),
    );
    suite.add_property(("goal", plan.format_goal().as_str())).set_system_out(BOUND_CAVEAT);
    suite.add_test_cases(
        plan.partitions
            .iter()
            .map(|partition| make_partition_test(contents, &plan.plan, partition)),
    );
    for row in
        contents.findings.iter().filter(|row| plan.unscoped_finding_ids.contains(&row.finding.id))
    {
        let failure = make_test_status(
            Some(NonSuccessKind::Failure),
            "failing",
            "the finding belongs to no partition".into(),
            &[row],
        );
        suite.add_test_case(make_test_case(
            &plan.plan,
            &format!("finding {}", shorten_id(&row.finding.id)),
            failure,
            String::new(),
        ));
    }
    for coverage in plan.coverage.iter().filter(|coverage| coverage.required) {
        let text = display(&coverage.text);
        let outcome = if coverage.met {
            TestCaseStatus::success()
        } else {
            make_test_status(None, "thin", text.clone(), &[])
        };
        suite.add_test_case(make_test_case(&plan.plan, coverage.name, outcome, text));
    }
    suite
}

/// Maps `verdicts` to a test status. As for the session's exit code, failures do not fail the test
/// if all `findings` are `known` or `not-a-bug`.
fn classify_verdicts(
    verdicts: Verdicts,
    findings: &[&FindingRow],
    is_voided: bool,
) -> TestCaseStatus {
    let is_known =
        !findings.is_empty() && findings.iter().all(|row| !row.finding.status.should_fail_job());
    let (kind, type_name) = match verdicts {
        Verdicts { fail: 1.., .. } if is_known => (None, "known"),
        Verdicts { fail: 1.., .. } => (Some(NonSuccessKind::Failure), "fail"),
        Verdicts { blocked: 1.., .. } => (Some(NonSuccessKind::Error), "blocked"),
        Verdicts { skipped: 1.., .. } => (None, "skipped"),
        _ if is_voided => (None, "voided"),
        _ => return TestCaseStatus::success(),
    };
    make_test_status(kind, type_name, verdicts.to_string(), findings)
}

fn make_session_suite(contents: &ReportContents, row: &SessionRow) -> Result<TestSuite> {
    let (session_info, store) = (&row.info, contents.store);
    let mut suite = TestSuite::new(format!(
        "{} ({})",
        display(&session_info.plan),
        shorten_id(&session_info.id)
    ));
    suite.set_time(Duration::from_millis(session_info.time.compute_total_ms()));
    if let Some(start_time) = chrono::DateTime::from_timestamp_millis(session_info.started_at) {
        suite.set_timestamp(start_time);
    }
    suite.add_properties(
        format::list_session_properties(store, row)?
            .iter()
            .map(|(label, value)| (*label, value.as_str())),
    );
    let error_type = match session_info.end_reason {
        Some(end_reason @ (EndReason::BaselineFailed | EndReason::Blocked)) => {
            Some(end_reason.into())
        }
        None => Some("unfinished"),
        Some(_) => (!store.has_tested_cases(&session_info.id)?).then_some("nothing-ran"),
    };
    if let Some(type_name) = error_type {
        let status = make_test_status(
            Some(NonSuccessKind::Error),
            type_name,
            format!("could not test: {type_name}"),
            &[],
        );
        suite.add_test_case(make_test_case(
            &session_info.plan,
            "session",
            status,
            row.verdicts.to_string(),
        ));
    }
    let partition_findings = store.list_findings_by_partition(&session_info.id)?;
    for (partition, verdicts) in store.count_verdicts_by_partition(&session_info.id)? {
        let is_in_partition = |row: &&FindingRow| {
            partition_findings.contains(&(partition.clone(), row.finding.id.clone()))
        };
        let status = classify_verdicts(
            verdicts,
            &contents.findings.iter().filter(is_in_partition).collect_vec(),
            session_info.voided.is_some(),
        );
        let name = partition.as_deref().unwrap_or(tables::UNFOCUSED_LABEL);
        suite.add_test_case(make_test_case(&session_info.plan, name, status, verdicts.to_string()));
    }
    Ok(suite)
}

/// Renders `contents` as JUnit XML.
pub fn render_junit(contents: &ReportContents) -> Result<String> {
    let mut report = Report::new("sortie");
    if contents.is_session_report {
        for row in contents.sessions.iter().rev() {
            report.add_test_suite(make_session_suite(contents, row)?);
        }
    } else {
        report.add_test_suites(
            contents.overview.plans.iter().map(|plan| make_plan_suite(contents, plan)),
        );
    }
    report.to_string().map_err(Error::new)
}
