//! Algebraic constructions for columns with similar level counts, used as initial rows for IPOG.
//!
//! A construction may miss tuples or violate rules: `build_initial_array` validates and completes
//! it.

use itertools::Itertools;

use super::finite_field::FiniteField;
use super::problem::{Problem, Row};
use super::rules::{Cell, FREE};
use super::search_rng::SearchRng;

/// Rows of symbols for the first columns of a block.
type SymbolTable = Vec<Vec<usize>>;

/// Returns the applicable constructions that have fewer than `best_row_count` rows.
pub(super) fn build_initial_arrays(
    problem: &Problem,
    best_row_count: usize,
    rng: &mut SearchRng,
) -> Vec<Vec<Row>> {
    let level_counts = &problem.checker.rules.level_counts;
    let [block] = &problem.tuples.blocks[..] else { return Vec::new() };
    let (strength, max_level_count) = (block.strength, level_counts[block.columns[0]]);
    let column_count =
        block.columns.iter().take_while(|&&c| 4 * level_counts[c] >= 3 * max_level_count).count();
    // If the similar columns are a minority and have few levels, local search produces equally
    // small arrays.
    if max_level_count < 6 && 2 * column_count < block.columns.len() {
        return Vec::new();
    }
    let is_smaller_than_best = |symbol_count: usize| {
        symbol_count.checked_pow(strength as u32).is_some_and(|n| n < best_row_count)
    };
    if !problem.seed_rows.is_empty()
        || strength < 2
        || column_count <= strength
        || !is_smaller_than_best(max_level_count)
    {
        return Vec::new();
    }
    let field = FiniteField::with_min_order(max_level_count);
    let mut tables = Vec::new();
    if (max_level_count, strength) == (2, 2) {
        tables.push(build_binary_pairwise_array(column_count));
    } else if column_count == strength + 1 {
        tables.push(build_zero_sum_array(max_level_count, strength));
    } else if is_smaller_than_best(field.order) && max_level_count > 2 {
        // An orthogonal array has `order + 1` columns, so it covers no tuple if `strength` is
        // larger.
        tables.extend(
            (field.order + 1 >= strength)
                .then(|| build_orthogonal_array(&field, strength, column_count)),
        );
        tables.extend(build_layered_array(&field, strength, column_count, best_row_count, rng));
    }
    let build_row = |symbols: Vec<usize>| {
        let mut row = vec![FREE; level_counts.len()];
        for (&column_index, symbol) in block.columns.iter().zip(symbols) {
            row[column_index] =
                if symbol < level_counts[column_index] { symbol as Cell } else { FREE };
        }
        row
    };
    tables.into_iter().map(|table| table.into_iter().map(build_row).collect()).collect()
}

fn enumerate_words(symbol_count: usize, length: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..length).map(|_| 0..symbol_count).multi_cartesian_product()
}

/// Builds the optimal pairwise array for binary columns (Kleitman and Spencer; Katona, 1973). The
/// first row is all zeros, and each column has its ones in a distinct subset of half the rows.
fn build_binary_pairwise_array(column_count: usize) -> SymbolTable {
    let list_subsets = |row_count: usize| {
        (1..row_count).combinations(row_count.div_ceil(2)).take(column_count).collect_vec()
    };
    let mut row_count = 4;
    while list_subsets(row_count).len() < column_count {
        row_count += 1;
    }
    let subsets = list_subsets(row_count);
    (0..row_count)
        .map(|row_index| subsets.iter().map(|subset| subset.contains(&row_index).into()).collect())
        .collect()
}

/// Builds every word of length `strength`, with its sum modulo `symbol_count` as an extra column.
fn build_zero_sum_array(symbol_count: usize, strength: usize) -> SymbolTable {
    let append_sum = |mut word: Vec<usize>| {
        word.push(word.iter().sum::<usize>() % symbol_count);
        word
    };
    enumerate_words(symbol_count, strength).map(append_sum).collect()
}

/// Builds Bush's orthogonal array (1952): each row is a polynomial, and each column is an
/// evaluation point.
fn build_orthogonal_array(
    field: &FiniteField,
    strength: usize,
    column_count: usize,
) -> SymbolTable {
    let iter_powers =
        |x| std::iter::successors(Some(1), move |&power| Some(field.multiply_elements(power, x)));
    let build_unit_vector = |i| (0..strength).map(|j| usize::from(i == j)).collect_vec();
    let nucleus = (strength == 3 && field.order.is_multiple_of(2)).then(|| build_unit_vector(1));
    let points = (0..field.order).map(|x| iter_powers(x).take(strength).collect_vec());
    let vectors = points
        .chain([build_unit_vector(strength - 1)])
        .chain(nucleus)
        .take(column_count)
        .collect_vec();
    enumerate_words(field.order, strength)
        .map(|word| compute_dot_products(field, &word, &vectors))
        .collect()
}

fn compute_dot_products(field: &FiniteField, word: &[usize], vectors: &[Vec<usize>]) -> Vec<usize> {
    vectors.iter().map(|vector| field.compute_dot_product(word, vector)).collect()
}

/// Builds an array from a covering perfect hash family (Sherwood, Martirosyan and Colbourn, 2006).
/// Each layer assigns a vector to each column, and every set of `strength` columns is linearly
/// independent in some layer. All vectors start with 1, so the layers share their constant rows.
fn build_layered_array(
    field: &FiniteField,
    strength: usize,
    column_count: usize,
    best_row_count: usize,
    rng: &mut SearchRng,
) -> Option<SymbolTable> {
    /// The search is skipped if more column sets than this are expected to be dependent in every
    /// layer for a random last column.
    const MAX_EXPECTED_FAILURES: usize = 12;
    let order = field.order;
    let max_layer_count = (best_row_count - order - 1) / (order.pow(strength as u32) - order);
    let set_count =
        (1..strength).fold(1usize, |set_count, i| set_count.saturating_mul(column_count - i) / i);
    let layers = (2..=max_layer_count)
        .take_while(|_| column_count > order + 1)
        .filter(|&layer_count| {
            set_count / order.saturating_pow(layer_count as u32) <= MAX_EXPECTED_FAILURES
        })
        .find_map(|layer_count| {
            build_hash_family(field, strength, column_count, layer_count, rng)
        })?;
    let rows = layers.iter().enumerate().flat_map(|(layer_index, vectors)| {
        enumerate_words(order, strength)
            .filter(move |word| layer_index == 0 || word[1..].iter().any(|&symbol| symbol != 0))
            .map(|word| compute_dot_products(field, &word, vectors))
    });
    Some(rows.collect())
}

/// Builds the family one column at a time. Returns `None` if a column fails `MAX_ATTEMPTS` times.
fn build_hash_family(
    field: &FiniteField,
    strength: usize,
    column_count: usize,
    layer_count: usize,
    rng: &mut SearchRng,
) -> Option<Vec<SymbolTable>> {
    const MAX_ATTEMPTS: usize = 6;
    let build_initial_vector =
        |column_index| (0..strength).map(|i| usize::from(i == 0 || i == column_index)).collect();
    let mut family: Vec<SymbolTable> =
        vec![(0..strength).map(build_initial_vector).collect(); layer_count];
    for _ in strength..column_count {
        let vectors = (0..MAX_ATTEMPTS).find_map(|_| {
            family.rotate_left(1);
            find_next_column(field, strength, &family, rng)
        })?;
        family.iter_mut().zip(vectors).for_each(|(layer, vector)| layer.push(vector));
    }
    Some(family)
}

/// Returns one vector per layer for a new column. Each is the sampled candidate that is independent
/// of the most column sets that the previous layers left dependent. Returns `None` if a set stays
/// dependent.
fn find_next_column(
    field: &FiniteField,
    strength: usize,
    family: &[SymbolTable],
    rng: &mut SearchRng,
) -> Option<SymbolTable> {
    const CANDIDATE_COUNT: usize = 32;
    let mut column_sets = (0..family[0].len()).combinations(strength - 1).collect_vec();
    let mut column_vectors = Vec::new();
    for layer in family {
        let select_vectors = |column_set: &[usize]| {
            column_set
                .iter()
                .map(|&other_column_index| &layer[other_column_index][..])
                .collect_vec()
        };
        let normals = column_sets
            .iter()
            .map(|column_set| field.find_normal_vector(&select_vectors(column_set)))
            .collect_vec();
        let mut sample_symbol = |i| if i == 0 { 1 } else { rng.next_below(field.order) };
        let candidates =
            (0..CANDIDATE_COUNT).map(|_| (0..strength).map(&mut sample_symbol).collect_vec());
        let count_failures = |candidate_vector: &Vec<usize>| {
            normals.iter().filter(|n| field.compute_dot_product(n, candidate_vector) == 0).count()
        };
        let vector =
            candidates.min_by_key(|vector| (count_failures(vector), layer.contains(vector)))?;
        let mut failure_flags =
            normals.iter().map(|normal| field.compute_dot_product(normal, &vector) == 0);
        column_sets.retain(|_| failure_flags.next() == Some(true));
        column_vectors.push(vector);
    }
    column_sets.is_empty().then_some(column_vectors)
}
