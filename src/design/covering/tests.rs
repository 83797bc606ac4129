//! Tests array generation, coverage measurement and the solver against an independent brute-force
//! implementation.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::search_rng::SearchRng;
use super::*;

type Tuple = Vec<(usize, usize)>;

fn build_model(level_counts: &[usize], strength: usize) -> Model {
    let build_parameter = |(parameter_index, &level_count): (usize, &usize)| Parameter {
        name: format!("p{parameter_index}"),
        values: (0..level_count).map(|level_index| Level::new(level_index.to_string())).collect(),
    };
    Model {
        parameters: level_counts.iter().enumerate().map(build_parameter).collect(),
        strength,
        ..Model::default()
    }
}

fn add_constraint(model: &mut Model, text: &str, formula: Formula) {
    model.constraints.push(Constraint { text: text.into(), formula });
}

fn generate_rows(model: &Model) -> Vec<Vec<usize>> {
    generate_array(model, Effort::Normal, 0).unwrap().rows
}

fn count_negative_levels(model: &Model, cells: impl IntoIterator<Item = (usize, usize)>) -> usize {
    cells
        .into_iter()
        .filter(|&(parameter_index, level_index)| {
            model.parameters[parameter_index].values[level_index].is_negative
        })
        .count()
}

fn list_valid_rows(model: &Model) -> Vec<Vec<usize>> {
    (model.parameters.iter().map(|parameter| 0..parameter.values.len()).multi_cartesian_product())
        .filter(|row| {
            model.constraints.iter().all(|constraint| constraint.formula.is_satisfied_by(row))
        })
        .filter(|row| count_negative_levels(model, row.iter().copied().enumerate()) < 2)
        .collect()
}

/// Returns the tuples in `rows`. If `excludes_masked`, omits each tuple whose row has a negative
/// level outside the tuple.
fn collect_covered_tuples(
    model: &Model,
    rows: &[Vec<usize>],
    excludes_masked: bool,
) -> BTreeSet<Tuple> {
    let model_group =
        Group { parameters: (0..model.parameters.len()).collect(), strength: model.strength };
    let column_sets = ([&model_group].into_iter().chain(&model.groups).chain(&model.sub_models))
        .flat_map(|group| group.parameters.iter().copied().sorted().combinations(group.strength))
        .collect_vec();
    let mut tuples = BTreeSet::new();
    for (row, column_set) in rows.iter().cartesian_product(&column_sets) {
        let tuple = column_set
            .iter()
            .map(|&parameter_index| (parameter_index, row[parameter_index]))
            .collect_vec();
        let is_masked = count_negative_levels(model, tuple.clone())
            < count_negative_levels(model, row.iter().copied().enumerate());
        let is_absent = tuple.iter().any(|&(parameter_index, level_index)| {
            model.parameters[parameter_index].values[level_index].is_absent
        });
        if !(is_absent || excludes_masked && is_masked) {
            tuples.insert(tuple);
        }
    }
    tuples
}

fn collect_missing_tuples(
    model: &Model,
    valid_rows: &[Vec<usize>],
    rows: &[Vec<usize>],
) -> BTreeSet<Tuple> {
    let find_missing_tuples = |excludes_masked| {
        &collect_covered_tuples(model, valid_rows, excludes_masked)
            - &collect_covered_tuples(model, rows, excludes_masked)
    };
    &find_missing_tuples(true) | &find_missing_tuples(false)
}

fn generate_formula(level_counts: &[usize], depth: usize, rng: &mut SearchRng) -> Formula {
    if depth == 0 {
        let parameter_index = rng.next_below(level_counts.len());
        let values = (0..2).map(|_| rng.next_below(level_counts[parameter_index])).collect();
        return Formula::In { parameter_index, values };
    }
    let parts =
        (0..2).map(|_| generate_formula(level_counts, rng.next_below(depth), rng)).collect();
    match rng.next_below(4) {
        0 => !Formula::And(parts),
        1 if depth < 3 => Formula::And(parts),
        _ => Formula::Or(parts),
    }
}

/// Generates a small model with a random subset of the model features.
fn generate_model(seed: u64) -> Model {
    let rng = &mut SearchRng::new(seed);
    let level_counts = (0..4 + rng.next_below(2)).map(|_| 2 + rng.next_below(3)).collect_vec();
    let mut model = build_model(&level_counts, 1 + rng.next_below(3));
    for i in 0..rng.next_below(6) {
        add_constraint(&mut model, &format!("rule {i}"), generate_formula(&level_counts, 3, rng));
    }
    for level in model.parameters.iter_mut().flat_map(|parameter| &mut parameter.values) {
        level.is_negative = seed.is_multiple_of(3) && rng.next_below(5) == 0;
        level.weight = if seed.is_multiple_of(4) { 1 + rng.next_below(5) as u32 } else { 1 };
    }
    let build_group = |parameters| Group { parameters, strength: 3 };
    match rng.next_below(6) {
        0 => model.groups.push(build_group(vec![3, 0, 1, 2])),
        1 => model.sub_models = vec![build_group(vec![0, 1, 2]), build_group(vec![1, 2, 3])],
        2 => model.parameters[0].values.push(Level { is_absent: true, ..Level::new("") }),
        _ => {}
    }
    let valid_rows = list_valid_rows(&model);
    for _ in 0..rng.next_below(3).min(valid_rows.len()) {
        let row = valid_rows[rng.next_below(valid_rows.len())].iter().copied().enumerate();
        model.required_rows.push(row.filter(|_| rng.next_below(3) > 0).collect());
    }
    model
}

#[test]
fn arrays_of_random_models_are_valid_and_cover_every_feasible_tuple() {
    for seed in 0..120 {
        let model = generate_model(seed);
        let valid_rows = list_valid_rows(&model);
        let Ok(CoveringArray { rows, infeasible_levels }) =
            generate_array(&model, Effort::Normal, seed)
        else {
            assert!(valid_rows.is_empty(), "seed {seed}");
            continue;
        };
        assert!(rows.iter().all(|row| valid_rows.contains(row)), "seed {seed}");
        assert_eq!(
            collect_missing_tuples(&model, &valid_rows, &rows),
            BTreeSet::new(),
            "seed {seed}"
        );
        for (cells, row) in model.required_rows.iter().zip(&rows) {
            assert!(
                cells.iter().all(|&(parameter_index, level)| row[parameter_index] == level),
                "seed {seed}"
            );
        }
        let unused_levels =
            model.iter_levels().filter(|&((parameter_index, level_index), level)| {
                !level.is_absent && valid_rows.iter().all(|row| row[parameter_index] != level_index)
            });
        assert_eq!(
            infeasible_levels,
            unused_levels.map(|(cell, _)| cell).collect_vec(),
            "seed {seed}"
        );
    }
}

#[test]
fn measure_coverage_lists_missing_tuples_and_extend_array_covers_them() {
    for seed in 200..260 {
        let model = generate_model(seed);
        let valid_rows = list_valid_rows(&model);
        if valid_rows.is_empty() {
            continue;
        }
        let tests = valid_rows.iter().step_by(valid_rows.len() / 5 + 1).cloned().collect_vec();
        let coverage = measure_coverage(&model, &tests).unwrap();
        assert_eq!(
            coverage.feasible_count,
            collect_covered_tuples(&model, &valid_rows, false).len(),
            "seed {seed}"
        );
        assert_eq!(
            coverage.feasible_count - coverage.covered_count,
            coverage.missing_tuples.len(),
            "seed {seed}"
        );
        assert_eq!(
            BTreeSet::from_iter(coverage.missing_tuples),
            collect_missing_tuples(&model, &valid_rows, &tests),
            "seed {seed}"
        );
        let extended_rows =
            [extend_array(&model, &tests, Effort::Normal, 0).unwrap().rows, tests].concat();
        assert_eq!(
            collect_missing_tuples(&model, &valid_rows, &extended_rows),
            BTreeSet::new(),
            "seed {seed}"
        );
        assert!(
            extend_array(&model, &extended_rows, Effort::Normal, 0).unwrap().rows.is_empty(),
            "seed {seed}"
        );
    }
}

#[test]
fn find_nearest_row_follows_the_documented_preference_order() {
    for seed in 300..400 {
        let (model, rng) = (generate_model(seed), &mut SearchRng::new(seed));
        let Ok(solver) = Solver::new(&model) else { continue };
        let preferred_levels = model
            .parameters
            .iter()
            .map(|parameter| rng.next_below(parameter.values.len()))
            .collect_vec();
        let fixed_cell = (1, rng.next_below(2));
        let flag_changed_cells =
            |row: &[usize]| row.iter().zip(&preferred_levels).map(|(a, b)| a != b).collect_vec();
        let find_added_negative_level = |row: &[usize]| {
            let cells = row.iter().copied().enumerate();
            let changed_cells = cells.filter(|&(parameter_index, level_index)| {
                parameter_index != fixed_cell.0 && level_index != preferred_levels[parameter_index]
            });
            changed_cells
                .filter(|&cell| count_negative_levels(&model, [cell]) == 1)
                .map(std::cmp::Reverse)
                .next()
        };
        let expected = (list_valid_rows(&model)
            .into_iter()
            .filter(|row| row[fixed_cell.0] == fixed_cell.1))
        .min_by_key(|row| (find_added_negative_level(row), flag_changed_cells(row), row.clone()));
        assert_eq!(
            solver.find_nearest_row(&[fixed_cell], &preferred_levels),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn models_with_a_known_optimum_get_an_array_of_that_size() {
    for (level_counts, strength, min_row_count) in [
        (&[5, 8, 3][..], 2, 40),
        (&[3; 4], 2, 9),
        (&[6; 3], 2, 36),
        (&[8; 9], 2, 64),
        (&[4; 6], 3, 64),
        (&[2; 35], 2, 8),
        (&[2; 7], 6, 64),
        (&[2; 8], 8, 256),
    ] {
        let model = build_model(level_counts, strength);
        let rows = generate_rows(&model);
        let column_sets = level_counts.iter().combinations(strength);
        let tuple_count: usize =
            column_sets.map(|column_set| column_set.into_iter().product::<usize>()).sum();
        assert_eq!(
            (rows.len(), collect_covered_tuples(&model, &rows, true).len()),
            (min_row_count, tuple_count),
            "{level_counts:?}"
        );
    }
}

#[test]
fn a_layered_array_covers_more_columns_than_one_orthogonal_array() {
    let model = build_model(&[5; 10], 3);
    let rows = generate_rows(&model);
    assert_eq!(collect_covered_tuples(&model, &rows, true).len(), 120 * 125);
    assert!(rows.len() <= 2 * 125 - 5, "{}", rows.len());
}

#[test]
fn the_same_seed_generates_the_same_array() {
    let mut model = build_model(&[3, 2, 3, 2, 3], 2);
    add_constraint(&mut model, "", Formula::from_level(0, 1).implies(Formula::from_level(2, 0)));
    let format_array = |seed| {
        let rows = generate_array(&model, Effort::Normal, seed).unwrap().rows;
        rows.iter().map(|row| row.iter().join("")).join(" ")
    };
    assert_eq!(
        format_array(7),
        "00000 11011 20012 01101 21110 01202 20201 10000 01210 10012 20102"
    );
    assert_ne!(format_array(7), format_array(8));
}

#[test]
fn redundant_cells_are_sampled_by_level_weight() {
    let mut model = build_model(&[9, 9, 2], 2);
    model.parameters[2].values[1].weight = 50;
    assert!(generate_rows(&model).iter().filter(|row| row[2] == 1).count() > 60);
}

#[test]
fn a_sub_model_limits_the_distinct_combinations_of_its_parameters() {
    let mut model = build_model(&[3, 3, 3, 3, 2], 2);
    model.sub_models.push(Group { parameters: vec![0, 1, 2], strength: 2 });
    let rows = generate_rows(&model);
    assert_eq!((rows.iter().map(|row| &row[..3]).unique().count(), rows.len()), (9, 27));
}

#[test]
fn a_level_that_combines_only_with_absent_levels_is_covered() {
    let mut model = build_model(&[2, 3], 2);
    model.parameters[1].values[2].is_absent = true;
    add_constraint(&mut model, "", Formula::from_level(0, 0).implies(Formula::from_level(1, 2)));
    add_constraint(&mut model, "", Formula::from_level(1, 2).implies(Formula::from_level(0, 0)));
    assert_eq!(generate_rows(&model).into_iter().sorted().collect_vec(), [[0, 2], [1, 0], [1, 1]]);
}

#[test]
fn a_contradiction_error_lists_only_the_conflicting_constraints() {
    let mut model = build_model(&[2, 2, 2], 2);
    add_constraint(&mut model, "first", Formula::from_level(0, 0));
    add_constraint(
        &mut model,
        "harmless",
        Formula::from_level(2, 0).implies(Formula::from_level(1, 1)),
    );
    add_constraint(
        &mut model,
        "second",
        Formula::from_level(0, 0).implies(Formula::from_level(1, 0)),
    );
    add_constraint(&mut model, "third", Formula::from_level(1, 1));
    let error = Solver::new(&model).unwrap_err().to_string();
    assert!(error.ends_with("contradict each other:\n  first\n  second\n  third"), "{error}");
}

#[test]
fn a_model_that_exceeds_a_limit_is_rejected_before_the_search() {
    for (model, expected) in [
        (build_model(&[4; 400], 6), "too many combinations"),
        (build_model(&[2000, 2000], 2), "more rows than the limit"),
        (build_model(&[2; 9], 7), "out of range"),
        (build_model(&[2, 0], 2), "has 0 values"),
        (build_model(&[], 2), "no parameters to combine"),
    ] {
        let error = generate_array(&model, Effort::Normal, 0).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
