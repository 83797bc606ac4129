//! A partition filtered by a `where` rule. A sampled value is mutated until it satisfies the rule,
//! guided by the rule's distance from true. Every search has a step budget.

mod edits;
mod evaluator;
mod ranks;

use std::sync::OnceLock;

use super::generator::{Shape, ValueGenerator};
use super::population::Population;
use super::stream::RandomStream;
use crate::expression::Expression;
use crate::model::error::{Error, Result};
use crate::model::value::Value;
use edits::{EditHints, EditSearch};
use evaluator::{DistanceEvaluator, VALUE_VARIABLE, bind_value, reject_expensive_rule};
use ranks::RankSearch;

/// Maximum number of members in a partition that is filtered exhaustively.
const MAX_ENUMERATED_MEMBERS: u128 = 20_000;
/// Step budget for finding the first solution, after which the rule is reported as unsatisfiable.
const MAX_INITIAL_SEARCH_STEPS: usize = 400_000;
/// Step budget for each sample after the first solution. It is much larger than
/// `MAX_INITIAL_SEARCH_STEPS`, so that a satisfiable rule is unlikely to end a session by chance.
const MAX_SAMPLE_STEPS: usize = 25 * MAX_INITIAL_SEARCH_STEPS;
/// Step budget for editing a boundary or problem value until it satisfies the rule.
const MAX_REPAIR_STEPS: usize = 6_000;
/// Number of rejection sampling attempts before a search, so that a rule with many solutions does
/// not bias the distribution.
const MAX_REJECTION_SAMPLES: usize = 64;

#[derive(Debug)]
pub(super) struct FilteredGenerator {
    base_generator: Box<dyn ValueGenerator>,
    rule: Expression,
    hints: EditHints,
    initial_solution: OnceLock<Result<InitialSolution>>,
}

#[derive(Debug)]
struct InitialSolution {
    simplest_value: Value,
    /// The ranks of all members that satisfy the rule, if the partition was filtered exhaustively.
    ranks: Option<Vec<u128>>,
}

fn sample_any_value(generator: &dyn ValueGenerator, stream: &mut RandomStream) -> Option<Value> {
    generator.sample_value(stream)
}

fn sample_simple_value(generator: &dyn ValueGenerator, stream: &mut RandomStream) -> Option<Value> {
    generator.generate_simple_value(stream.sample_case_index())
}

/// Creates the stream for `nonce`, for searches that must not depend on the seed.
fn create_fixed_stream(nonce: u64) -> RandomStream {
    let mut stream = RandomStream::new(0, "", "");
    stream.seek_case(nonce);
    stream
}

impl FilteredGenerator {
    pub fn new(base_generator: Box<dyn ValueGenerator>, rule: Expression) -> Result<Self> {
        rule.check_variables(&[VALUE_VARIABLE])?;
        Ok(Self {
            hints: EditHints::new(&*base_generator, rule.list_literals()),
            base_generator,
            rule,
            initial_solution: OnceLock::new(),
        })
    }

    fn satisfies_rule(&self, value: &Value) -> bool {
        self.rule.holds(&bind_value(value)).unwrap_or(false)
    }

    fn get_initial_solution(&self) -> Option<&InitialSolution> {
        self.initial_solution.get_or_init(|| self.find_initial_solution()).as_ref().ok()
    }

    /// Returns the number of members if they are searched by rank. Strings are searched by edits
    /// instead.
    fn count_ranked_members(&self) -> Option<u128> {
        self.base_generator
            .count_members()
            .filter(|_| !matches!(self.base_generator.get_shape(), Shape::Text { .. }))
    }

    fn find_initial_solution(&self) -> Result<InitialSolution> {
        self.base_generator
            .find_simplest_value()
            .map_or(Ok(()), |value| reject_expensive_rule(&self.rule, &value))?;
        let mut evaluator = DistanceEvaluator::new(&self.rule, MAX_INITIAL_SEARCH_STEPS);
        let satisfying_ranks = self
            .base_generator
            .count_members()
            .filter(|&member_count| member_count <= MAX_ENUMERATED_MEMBERS)
            .and_then(|member_count| {
                let distances = (0..member_count).map(|rank| {
                    evaluator.measure_distance(self.base_generator.get_value_by_rank(rank).as_ref())
                });
                let distances: Vec<f64> = distances.collect::<Option<_>>()?;
                Some(
                    (0..member_count)
                        .zip(distances)
                        .filter(|(_, distance)| *distance == 0.0)
                        .map(|(rank, _)| rank)
                        .collect::<Vec<_>>(),
                )
            });
        let simplest_value = self
            .base_generator
            .find_simplest_value()
            .filter(|value| self.satisfies_rule(value))
            .or_else(|| match &satisfying_ranks {
                Some(ranks) => self.base_generator.get_value_by_rank(*ranks.get(ranks.len() / 2)?),
                None => self
                    .find_simple_solution(self.base_generator.find_simplest_value(), 0)
                    .or_else(|| {
                        let literal = self
                            .rule
                            .list_literals()
                            .into_iter()
                            .find(|value| self.contains(value));
                        let mut stream = create_fixed_stream(0);
                        literal.or_else(|| {
                            self.find_solution(
                                self.base_generator.sample_value(&mut stream),
                                sample_any_value,
                                &mut evaluator,
                                &mut stream,
                            )
                        })
                    }),
            });
        match (simplest_value, evaluator.into_error()) {
            (Some(simplest_value), _) => {
                Ok(InitialSolution { simplest_value, ranks: satisfying_ranks })
            }
            (None, Some(error)) => Err(error),
            (None, None) => Err(self.make_unsatisfiable_error(satisfying_ranks.is_some())),
        }
    }

    fn make_unsatisfiable_error(&self, is_exhaustive: bool) -> Error {
        let message = match is_exhaustive {
            true => format!("no value of the partition satisfies `{}`", self.rule),
            false => {
                format!(
                    "found no value that satisfies `{}` within {MAX_INITIAL_SEARCH_STEPS} steps",
                    self.rule
                )
            }
        };
        Error::new(message).with_help("check that the `where` rule is satisfiable, or restrict the partition to values closer to it")
    }

    fn find_simple_solution(&self, initial_value: Option<Value>, nonce: u64) -> Option<Value> {
        let mut evaluator = DistanceEvaluator::new(&self.rule, MAX_INITIAL_SEARCH_STEPS / 10);
        let repaired_value = initial_value
            .clone()
            .filter(|_| self.count_ranked_members().is_none())
            .and_then(|initial_value| self.repair_value(initial_value));
        repaired_value.or_else(|| {
            self.find_solution(
                initial_value,
                sample_simple_value,
                &mut evaluator,
                &mut create_fixed_stream(nonce),
            )
        })
    }

    fn find_solution(
        &self,
        initial_value: Option<Value>,
        sample_candidate: fn(&dyn ValueGenerator, &mut RandomStream) -> Option<Value>,
        evaluator: &mut DistanceEvaluator,
        stream: &mut RandomStream,
    ) -> Option<Value> {
        let generator = &*self.base_generator;
        let Some(member_count) = self.count_ranked_members() else {
            return EditSearch { generator, hints: &self.hints, evaluator, sample_candidate }
                .find_solution(initial_value, stream);
        };
        let mut rank_search = RankSearch { generator, member_count, evaluator };
        let rank = rank_search.find_solution(generator.find_rank(&initial_value?)?, stream)?;
        generator.get_value_by_rank(rank_search.randomize_solution(rank, stream))
    }

    /// Returns the minimum and maximum satisfying ranks that the search finds.
    fn find_boundary_ranks(&self) -> Option<[u128; 2]> {
        let (solution, Shape::Ordered { len: member_count }) =
            (self.get_initial_solution()?, self.base_generator.get_shape())
        else {
            return None;
        };
        if let Some(ranks) = &solution.ranks {
            return Some([*ranks.first()?, *ranks.last()?]);
        }
        let satisfying_rank = self.base_generator.find_rank(&solution.simplest_value)?;
        Some([0, member_count - 1].map(|end_rank| {
            let evaluator = &mut DistanceEvaluator::new(&self.rule, MAX_INITIAL_SEARCH_STEPS / 10);
            RankSearch { generator: &*self.base_generator, member_count, evaluator }
                .find_extreme_solution(end_rank, satisfying_rank)
                .unwrap_or(satisfying_rank)
        }))
    }

    /// Yields the values `offset` ranks below and above each boundary rank.
    fn list_values_near_boundaries(&self, offset: u128) -> impl Iterator<Item = Value> {
        let ranks =
            self.find_boundary_ranks().into_iter().flatten().flat_map(move |boundary_rank| {
                [boundary_rank.checked_sub(offset), boundary_rank.checked_add(offset)]
            });
        ranks.filter_map(|rank| self.base_generator.get_value_by_rank(rank?))
    }

    fn repair_values(&self, values: Vec<Value>) -> Vec<Value> {
        if self.count_ranked_members().is_some() || self.get_initial_solution().is_none() {
            return values;
        }
        values.into_iter().filter_map(|value| self.repair_value(value)).collect()
    }

    fn repair_value(&self, value: Value) -> Option<Value> {
        let evaluator = &mut DistanceEvaluator::new(&self.rule, MAX_REPAIR_STEPS);
        EditSearch {
            generator: &*self.base_generator,
            hints: &self.hints,
            evaluator,
            sample_candidate: sample_simple_value,
        }
        .repair_value(value, &mut create_fixed_stream(0))
    }
}

impl ValueGenerator for FilteredGenerator {
    fn format_definition(&self) -> String {
        format!(
            "{} where {}",
            self.base_generator.format_definition(),
            self.rule.to_canonical_string()
        )
    }

    fn compute_population(&self) -> Population {
        self.base_generator.compute_population().to_upper_bound()
    }

    fn get_shape(&self) -> Shape<'_> {
        self.base_generator.get_shape()
    }

    fn contains(&self, value: &Value) -> bool {
        // Evaluate the rule on the value as it is generated: in a number partition, the text `30`
        // is the number 30.
        let canonical_value = self
            .base_generator
            .find_rank(value)
            .and_then(|rank| self.base_generator.get_value_by_rank(rank));
        self.base_generator.contains(value)
            && self.satisfies_rule(canonical_value.as_ref().unwrap_or(value))
    }

    fn get_value_by_rank(&self, rank: u128) -> Option<Value> {
        self.base_generator.get_value_by_rank(rank)
    }

    fn find_rank(&self, value: &Value) -> Option<u128> {
        self.base_generator.find_rank(value)
    }

    fn sample_value(&self, stream: &mut RandomStream) -> Option<Value> {
        if let Some(ranks) = &self.get_initial_solution()?.ranks {
            return self.base_generator.get_value_by_rank(*stream.choose_item(ranks)?);
        }
        let sampled_value = (0..MAX_REJECTION_SAMPLES).find_map(|_| {
            self.base_generator.sample_value(stream).filter(|value| self.satisfies_rule(value))
        });
        sampled_value.or_else(|| {
            self.find_solution(
                self.base_generator.sample_value(stream),
                sample_any_value,
                &mut DistanceEvaluator::new(&self.rule, MAX_SAMPLE_STEPS),
                stream,
            )
        })
    }

    fn make_sampling_error(&self) -> Error {
        match self.initial_solution.get() {
            Some(Err(error)) => error.clone(),
            _ => Error::new(format!(
                "found no further value that satisfies `{}` within {MAX_SAMPLE_STEPS} steps",
                self.rule
            ))
            .with_help(
                "restrict the partition to values closer to the `where` rule, or use `list`",
            ),
        }
    }

    fn find_simplest_value(&self) -> Option<Value> {
        Some(self.get_initial_solution()?.simplest_value.clone())
    }

    fn generate_simple_value(&self, nonce: u64) -> Option<Value> {
        if let Some(ranks) = &self.get_initial_solution()?.ranks {
            return self.base_generator.get_value_by_rank(
                ranks[((u128::from(nonce) + 1) % ranks.len() as u128) as usize],
            );
        }
        // Distant starting values rarely converge on the same solution.
        let mut stream = create_fixed_stream(nonce);
        self.find_simple_solution(sample_simple_value(&*self.base_generator, &mut stream), nonce)
            .or_else(|| self.sample_value(&mut stream))
    }

    fn list_boundary_values(&self) -> Vec<Value> {
        self.list_values_near_boundaries(0)
            .chain(self.list_values_near_boundaries(1))
            .chain(self.repair_values(self.base_generator.list_boundary_values()))
            .collect()
    }

    fn list_out_of_range_values(&self) -> Vec<Value> {
        let candidates = self
            .base_generator
            .list_boundary_values()
            .into_iter()
            .take(2)
            .chain(self.base_generator.find_simplest_value());
        self.list_values_near_boundaries(1)
            .chain(candidates)
            .chain(self.base_generator.list_out_of_range_values())
            .collect()
    }

    fn list_problem_values(&self) -> Vec<Value> {
        self.repair_values(self.base_generator.list_problem_values())
    }
}
