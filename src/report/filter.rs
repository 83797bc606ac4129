//! Filters sessions and notes, and sums the time of sessions by area.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use chrono::{Days, Local, NaiveDate, NaiveTime, TimeZone};
use icu_casemap::CaseMapper;
use icu_normalizer::ComposingNormalizer;
use itertools::Itertools;
use serde::Serialize;

use super::format::format_day;
use crate::model::error::{Error, Result};
use crate::model::ids::{SessionId, shorten_id};
use crate::model::observation::Verdict;
use crate::model::session::TimeSpent;
use crate::store::{Note, SessionRow, Store};

/// Selects the sessions that match every criterion that is set. Names are case-insensitive.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SessionFilter {
    pub plan: Option<String>,
    pub tester: Option<String>,
    pub area: Option<String>,
    pub build: Option<String>,
    /// The inclusive lower bound on the session's start timestamp.
    pub since: Option<i64>,
    /// The exclusive upper bound on the session's start timestamp.
    pub until: Option<i64>,
    /// `Pass` matches if every evaluated case passed. Any other verdict matches if at least one
    /// case has it.
    pub verdict: Option<Verdict>,
    pub unreviewed: bool,
}

/// Returns `text` case-folded and normalized to NFC, for comparison.
fn fold_text(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    ComposingNormalizer::new_nfc().normalize(&CaseMapper::new().fold_string(text)).into_owned()
}

/// Returns true if each of `words` occurs in one of `texts`, ignoring letter case.
pub fn contains_words(texts: impl IntoIterator<Item: AsRef<str>>, words: &str) -> bool {
    if words.is_empty() {
        return true;
    }
    let texts: Vec<String> = texts.into_iter().map(|text| fold_text(text.as_ref())).collect();
    fold_text(words).split_whitespace().all(|word| texts.iter().any(|text| text.contains(word)))
}

impl SessionFilter {
    /// Returns true if `row` meets every criterion.
    pub fn matches(&self, row: &SessionRow) -> bool {
        let (session_info, verdicts) = (&row.info, row.verdicts);
        let is_same_name =
            |expected_name: &str, name: &str| fold_text(expected_name) == fold_text(name);
        let is_build = |build: &str| {
            session_info.build == build
                || (!session_info.has_build_label() && build == shorten_id(&session_info.id))
        };
        self.plan.as_ref().is_none_or(|plan| is_same_name(plan, &session_info.plan))
            && self.tester.as_ref().is_none_or(|tester| is_same_name(tester, &session_info.tester))
            && self
                .area
                .as_ref()
                .is_none_or(|area| session_info.areas.iter().any(|name| is_same_name(area, name)))
            && self.build.as_deref().is_none_or(is_build)
            && self.since.is_none_or(|start_timestamp| session_info.started_at >= start_timestamp)
            && self.until.is_none_or(|end_timestamp| session_info.started_at < end_timestamp)
            && !(self.unreviewed && row.reviewer.is_some())
            && self.verdict.is_none_or(|verdict| match verdict {
                Verdict::Pass => verdicts.pass > 0 && verdicts.pass == verdicts.count_all_cases(),
                Verdict::Fail => verdicts.fail > 0,
                Verdict::Blocked => verdicts.blocked > 0,
                Verdict::Skipped => verdicts.skipped > 0,
            })
    }

    /// Formats the last day on which a matching session can start.
    pub fn format_last_day(&self) -> Option<String> {
        self.until.map(|end| format_day(end - 1))
    }

    /// Returns the matching sessions, newest first.
    pub fn list_sessions(&self, store: &Store) -> Result<Vec<SessionRow>> {
        Ok(store.list_session_rows()?.into_iter().filter(|row| self.matches(row)).collect())
    }

    /// Returns the notes of the matching sessions that contain all of `words`, oldest first.
    pub fn list_notes(&self, store: &Store, words: &str) -> Result<Vec<Note>> {
        let session_ids: HashSet<SessionId> =
            self.list_sessions(store)?.into_iter().map(|row| row.info.id).collect();
        Ok(store
            .list_notes(None)?
            .into_iter()
            .filter(|note| {
                session_ids.contains(&note.session) && contains_words([&note.text], words)
            })
            .collect())
    }
}

/// Formats the criteria that are set: `tester mia, build 1.4, not reviewed`.
impl fmt::Display for SessionFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            ("tester", self.tester.clone()),
            ("plan", self.plan.clone()),
            ("area", self.area.clone()),
            ("build", self.build.clone()),
            ("from", self.since.map(format_day)),
            ("to", self.format_last_day()),
            ("verdict", self.verdict.map(|verdict| verdict.to_string())),
            ("not", self.unreviewed.then(|| "reviewed".into())),
        ];
        let active_parts =
            parts.into_iter().filter_map(|(label, part)| Some(format!("{label} {}", part?)));
        write!(f, "{}", active_parts.format(", "))
    }
}

/// Parses `text` as a day in the local time zone, and returns its first timestamp. The forms are
/// `2027-01-31`, `today`, `yesterday` and `7d` (7 days ago).
pub fn parse_day_start(text: &str) -> Result<i64> {
    parse_midnight(text, 0)
}

/// Parses `text` as [`parse_day_start`] does, and returns the first timestamp of the next day.
pub fn parse_day_end(text: &str) -> Result<i64> {
    parse_midnight(text, 1)
}

fn parse_midnight(text: &str, day_offset: u64) -> Result<i64> {
    let days_ago = match text {
        "today" => Some(0),
        "yesterday" => Some(1),
        _ => text.strip_suffix('d').and_then(|day_count| day_count.parse().ok()),
    };
    let day = match days_ago {
        Some(day_count) => Local::now().date_naive().checked_sub_days(Days::new(day_count)),
        None => NaiveDate::parse_from_str(text, "%Y-%m-%d").ok(),
    };
    // If a daylight saving transition skips midnight, the day starts at 01:00.
    let find_day_start = |day: NaiveDate| {
        (0..2).find_map(|hour| {
            Local
                .from_local_datetime(&day.and_time(NaiveTime::from_hms_opt(hour, 0, 0)?))
                .earliest()
        })
    };
    let start = day.and_then(|day| find_day_start(day.checked_add_days(Days::new(day_offset))?));
    start
        .map(|start| start.timestamp_millis())
        .ok_or_else(|| Error::new("expected a date such as 2027-01-31, today, yesterday or 7d"))
}

/// The time spent on one area.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct AreaTime {
    /// The name of the area, or `None` for sessions whose plan specifies no area.
    pub area: Option<String>,
    pub sessions: u64,
    #[serde(flatten)]
    pub time: TimeSpent,
}

/// Sums the time of `sessions` by area, in descending order. A session's time is divided evenly
/// among its areas, so the rows sum to the total time.
pub fn sum_time_by_area(sessions: &[SessionRow]) -> Vec<AreaTime> {
    let mut areas: BTreeMap<Option<&String>, (u64, TimeSpent)> = BTreeMap::new();
    for SessionRow { info: session_info, .. } in sessions {
        let area_count = session_info.areas.len().max(1);
        for area_index in 0..area_count {
            let (session_count, time) =
                areas.entry(session_info.areas.get(area_index)).or_default();
            let add_area_time = |sum: &mut u64, duration_ms: u64| {
                *sum = sum.saturating_add(duration_ms / area_count as u64)
            };
            *session_count += 1;
            add_area_time(&mut time.setup_ms, session_info.time.setup_ms);
            add_area_time(&mut time.testing_ms, session_info.time.testing_ms);
            add_area_time(&mut time.investigating_ms, session_info.time.investigating_ms);
        }
    }
    let mut areas: Vec<_> = areas
        .into_iter()
        .map(|(area, (session_count, time))| AreaTime {
            area: area.cloned(),
            sessions: session_count,
            time,
        })
        .collect();
    areas.sort_by_key(|area| std::cmp::Reverse(area.time.compute_total_ms()));
    areas
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_match_regardless_of_letter_case_and_normalization_form() {
        assert!(contains_words(["Zoe\u{308}", "STRASSE"], "straße zoë"));
        assert!(!contains_words(["Zoe", "STRASSE"], "straße zoë"));
    }

    #[test]
    fn a_day_ends_where_the_next_begins() {
        assert_eq!(parse_day_end("2027-02-28").unwrap(), parse_day_start("2027-03-01").unwrap());
        assert_eq!(parse_day_start("1d").unwrap(), parse_day_start("yesterday").unwrap());
    }

    #[test]
    fn an_invalid_day_is_rejected() {
        for text in ["", "d", "2027-02-30", "31/01/2027", "99999999999999d"] {
            assert!(parse_day_start(text).is_err(), "{text}");
        }
    }
}
