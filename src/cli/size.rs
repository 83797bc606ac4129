//! `sortie size`: computes the sample size for a goal.

use serde_json::json;

use super::{Exit, Globals, output};
use crate::evidence::{
    compute_inclusion_probability, compute_sample_size_for_margin, compute_sample_size_for_rate,
};
use crate::model::error::{Error, Result};
use crate::report::format::{format_count, format_integer, format_percent};

/// Compute the number of samples that a goal requires
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie size --rate 1
  sortie size --population 3273 --confidence 95 --margin 5")]
#[group(skip)]
#[command(group = clap::ArgGroup::new("aim").required(true))]
pub struct Args {
    /// The population size, such as 3275, 1e12 or 2^64 [default: unlimited]
    #[arg(long, value_name = "N", value_parser = parse_population)]
    population: Option<u128>,
    /// The confidence, in percent
    #[arg(long, value_name = "PERCENT", default_value = "95", value_parser = parse_percentage)]
    confidence: f64,
    /// Estimate the failure rate to within this margin of error, in percent
    #[arg(long, value_name = "PERCENT", group = "aim", value_parser = parse_percentage)]
    margin: Option<f64>,
    /// Show that the failure rate is below this percentage, if all samples pass
    #[arg(long, value_name = "PERCENT", group = "aim", value_parser = parse_percentage)]
    rate: Option<f64>,
}

/// Parses a population size. It saturates at `u128::MAX`, because a larger population does not
/// change any sample size.
fn parse_population(text: &str) -> Result<u128> {
    let digits = text.replace([',', '_'], "");
    let size = match digits.split_once('^') {
        Some((base, exponent)) => base
            .parse::<u128>()
            .ok()
            .zip(exponent.parse().ok())
            .map(|(base, exponent)| base.saturating_pow(exponent)),
        None => digits.parse().ok().or_else(|| {
            digits.parse().ok().filter(|size: &f64| size.trunc() == *size).map(|size| size as u128)
        }),
    };
    size.filter(|&size| size > 0).ok_or_else(|| Error::new("expected a positive integer"))
}

fn parse_percentage(text: &str) -> Result<f64> {
    let percent =
        text.trim_end_matches('%').parse().ok().filter(|percent| (1e-6..100.0).contains(percent));
    percent
        .map(|percent: f64| percent / 100.0)
        .ok_or_else(|| Error::new("expected a percentage of at least 0.000001 and less than 100"))
}

pub fn run_command(
    Args { population, confidence, margin, rate }: Args,
    globals: &Globals,
) -> Result<Exit> {
    if confidence < 0.5 {
        return Err(Error::new(format!(
            "a confidence of {} is below the minimum of 50%",
            format_percent(confidence)
        ))
        .with_help("--confidence is in percent: write 95, not 0.95"));
    }
    let (sample_count, claim) = match (margin, rate) {
        (Some(margin), _) => (
            compute_sample_size_for_margin(margin, population, confidence),
            format!("estimate the failure rate to within {}", format_percent(margin)),
        ),
        (None, rate) => {
            let rate = rate.unwrap_or_default();
            (
                compute_sample_size_for_rate(rate, population, confidence),
                format!("with no failure show that under {} of values fail", format_percent(rate)),
            )
        }
    };
    let probability =
        population.map(|population| compute_inclusion_probability(sample_count, population));
    let caveat = match population.zip(probability) {
        Some((_, 1.0)) => "That is every value, though only one at a time and on one build.".into(),
        Some((population, probability)) if probability > 1e-9 => format!(
            "Samples can miss a single failing value: of {} values, they include a given one {} of the time.",
            format_integer(population),
            format_percent(probability)
        ),
        _ => "Samples can miss a single failing value: use boundaries and a sweep to find one."
            .into(),
    };
    if globals.json {
        output::print_json(
            &json!({ "samples": sample_count, "chance_to_meet_one_value": probability, "limit": caveat }),
        )?;
    } else {
        output::print_stdout(format_args!(
            "{} {claim}, at {} confidence.\n{caveat}",
            format_count(sample_count, "sample"),
            format_percent(confidence)
        ))?;
    }
    Ok(Exit::Success)
}
