//! The result of each mutant, and the mutation score computed from the results.

use serde::Serialize;

use crate::model::string_enum;
use crate::plan::Plan;
use crate::session::query::compute_plan_fingerprint;

string_enum! {
    /// The result of testing a mutant.
    pub enum MutantState {
        Survived,
        Killed,
        /// The mutant is killed by at least 90% of a sample of the cases.
        Trivial,
        /// The mutant fails to build.
        Stillborn,
        /// The user declared the mutant equivalent to the unmodified target.
        Equivalent,
    }
}

/// One injected fault or patch, with its result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Mutant {
    pub name: String,
    pub state: MutantState,
    /// A description of the change, if `name` does not provide one.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[serde(rename = "about")]
    pub description: String,
    /// Whether the plan's examples and static values kill the mutant.
    pub by_static: bool,
    /// Whether the cases generated for each seed (random, combination and path) kill the mutant.
    pub by_fresh: bool,
    /// The failure that killed the mutant, its build error, or a hint on how to kill it.
    pub detail: String,
}

impl Mutant {
    pub(super) fn new(name: &str, description: String) -> Self {
        Self {
            name: name.to_owned(),
            state: MutantState::Survived,
            description,
            by_static: false,
            by_fresh: false,
            detail: String::new(),
        }
    }
}

/// The fraction of mutants that a plan kills. Each score is `None` if `scored` is 0.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct MutationScore {
    pub score: Option<f64>,
    /// The score of the examples and static values alone.
    pub static_score: Option<f64>,
    /// The score of the cases generated for each seed alone.
    pub fresh_score: Option<f64>,
    /// Number of killed mutants, including trivial ones.
    pub killed: usize,
    /// Number of mutants that build and are not equivalent.
    pub scored: usize,
    pub mutants: Vec<Mutant>,
    /// A hash of the plan's definition.
    pub fingerprint: String,
}

impl MutationScore {
    pub(super) fn new(plan: &Plan, mutants: Vec<Mutant>) -> Self {
        let count_mutants = |predicate: fn(&Mutant) -> bool| {
            mutants.iter().filter(|mutant| predicate(mutant)).count()
        };
        let killed_count = count_mutants(|mutant| {
            matches!(mutant.state, MutantState::Killed | MutantState::Trivial)
        });
        let scored_count =
            killed_count + count_mutants(|mutant| mutant.state == MutantState::Survived);
        let compute_score = |killed_count: usize| {
            (scored_count > 0).then(|| killed_count as f64 / scored_count as f64)
        };
        Self {
            score: compute_score(killed_count),
            static_score: compute_score(count_mutants(|mutant| mutant.by_static)),
            fresh_score: compute_score(count_mutants(|mutant| mutant.by_fresh)),
            killed: killed_count,
            scored: scored_count,
            fingerprint: compute_plan_fingerprint(plan),
            mutants,
        }
    }
}

impl std::fmt::Display for MutationScore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // Rounded down, so that a score is never overstated.
        let [total_percent, static_percent, generated_percent] =
            [self.score, self.static_score, self.fresh_score]
                .map(|score| (score.unwrap_or(0.0) * 100.0 + 1e-9).floor());
        write!(
            f,
            "{} of {} mutants killed ({total_percent}%); static data alone {static_percent}%, fresh data alone {generated_percent}%",
            self.killed, self.scored
        )
    }
}
