//! Collects the cases of a harness from a plan and a seed, a session, or a plan's findings.
//!
//! Each source includes a baseline case, so that a call that rejects every input cannot pass.

use std::sync::Arc;

use crate::generate::Shape;
use crate::model::case::Case;
use crate::model::error::{Error, Result};
use crate::model::finding::FindingStatus;
use crate::model::ids::shorten_id;
use crate::model::job::Options;
use crate::model::provenance::{Origin, Provenance};
use crate::model::seed::Seed;
use crate::model::session::SessionInfo;
use crate::plan::Plan;
use crate::session::CaseGenerator;
use crate::store::Store;

/// A case with a reference to its source.
#[derive(Debug, Clone)]
pub struct HarnessEntry {
    pub case: Case,
    /// The seed and case number, or the finding id, that identifies the case.
    pub source: String,
}

impl HarnessEntry {
    /// Formats the record's label, such as `seed 7, random case 12, name.latin`.
    pub(super) fn format_label(&self) -> String {
        match (&self.case.focus, self.case.cells.as_slice()) {
            (Some(focus), _) => format!("{}, {focus}", self.source),
            (None, []) => self.source.clone(),
            (None, cells) => format!("{}, {}", self.source, cells.join(" + ")),
        }
    }
}

/// Generates the cases that `sortie run` generates from `seed`.
pub fn generate_entries(
    plan: Arc<Plan>,
    seed: Seed,
    options: &Options,
) -> Result<impl Iterator<Item = Result<HarnessEntry>> + use<>> {
    let generator = CaseGenerator::new(Arc::clone(&plan), seed, options);
    let (mut record_count, mut min_byte_count) = (0, 0);
    for (partition_index, partition) in plan.partitions.iter().enumerate() {
        let draw_range = generator.get_draw_range(partition_index);
        let draw_count = u128::from(draw_range.end - draw_range.start);
        record_count += draw_count;
        // Every length unit takes at least one byte.
        if let Shape::Text { length, .. } = partition.domain.get_shape() {
            min_byte_count += draw_count * *length.start() as u128;
        }
    }
    if record_count > super::MAX_RECORDS as u128 || min_byte_count > super::MAX_DATA_BYTES as u128 {
        return Err(super::create_size_limit_error());
    }
    let cases = std::iter::once(generator.generate_baseline(0)).chain(generator.into_cases()?);
    Ok(cases.map(move |case| {
        let case = case?;
        let case_number = match case.provenance {
            Provenance::Random { draw_index: case_number }
            | Provenance::Fixed { ordinal: case_number, .. } => case_number,
            _ => None,
        };
        let source =
            format!("seed {seed}, {} case {}", case.get_origin(), case_number.unwrap_or_default());
        Ok(HarnessEntry { case, source })
    }))
}

/// Loads the stored cases of `session`, excluding repeated baselines and isolation probes.
pub fn load_session_entries(
    store: &Store,
    session: &SessionInfo,
    plan: &Plan,
) -> Result<Vec<HarnessEntry>> {
    let (mut entries, mut has_baseline) = (Vec::new(), false);
    let (id, seed) = (shorten_id(&session.id), session.seed);
    store.for_each_case(&session.id, 0, |record| {
        let is_repeat = record.case.is_baseline() && std::mem::replace(&mut has_baseline, true);
        if !is_repeat && record.case.get_original_origin() != Origin::Isolate {
            let source = format!("seed {seed}, case {} of session {id}", record.index);
            entries.push(HarnessEntry { case: record.case, source });
        }
        // One entry over the limit is enough to trigger the size limit error.
        Ok(entries.len() <= super::MAX_RECORDS)
    })?;
    if !has_baseline {
        entries.insert(0, build_baseline_entry(plan)?);
    }
    Ok(entries)
}

/// Loads the minimal case of each finding of `plan`, including fixed findings but not those marked
/// as not a bug.
pub fn load_finding_entries(store: &Store, plan: &Plan) -> Result<Vec<HarnessEntry>> {
    let findings = store.list_findings(Some(&plan.metadata.name))?.into_iter();
    let mut entries = vec![build_baseline_entry(plan)?];
    for (finding, nonce) in
        findings.filter(|stored_finding| stored_finding.status != FindingStatus::NotABug).zip(1..)
    {
        let case =
            plan.as_case_builder().rebuild_stored_case(&finding.details.minimal_case, nonce)?;
        entries.push(HarnessEntry { case, source: format!("finding {}", shorten_id(&finding.id)) });
    }
    if entries.len() == 1 {
        return Err(Error::new("the plan has no findings")
            .with_help("run `sortie run PLAN` to test the target first"));
    }
    Ok(entries)
}

fn build_baseline_entry(plan: &Plan) -> Result<HarnessEntry> {
    let generator = CaseGenerator::new(Arc::new(plan.clone()), Seed::from(0), &Options::default());
    Ok(HarnessEntry { case: generator.generate_baseline(0)?, source: "baseline".into() })
}
