//! A partition of strings, defined by a character set, a length range and a style.

mod alphabet;
mod boundaries;
mod builder;
mod counterstring;
mod emoji;
mod form;

mod char_sources;
mod cluster_source;
mod padder;
mod pairs;
mod pools;
mod problem_values;

use itertools::Itertools;

use super::generator::{Shape, ValueGenerator};
use super::length::Length;
use super::population::Population;
use super::spec::{Form, Mix, Style, TextSpec};
use super::stream::RandomStream;
use crate::model::error::{Error, Result};
use crate::model::value::Value;
use crate::unicode::{CharSet, Unit};
pub(super) use boundaries::list_adjacent_chars;
use builder::TextBuilder;
use char_sources::{CharacterSources, SourceGroup};
use cluster_source::ClusterSource;
use counterstring::CounterstringGenerator;
pub(super) use padder::{
    iter_chars_simplest_first, list_simplest_char_per_width, select_nonce_digits,
};

/// Number of consecutive rejected clusters after which a padding character is appended instead.
const MAX_CLUSTER_ATTEMPTS: u32 = 48;

#[derive(Debug)]
pub(super) struct TextGenerator {
    sources: CharacterSources,
    /// The range from the minimum to the maximum member length, which may be narrower than the
    /// requested range.
    length: Length,
    unit: Unit,
    mix: Mix,
    style: Option<Style>,
    form: Option<Form>,
}

/// Builds the generator for `spec`.
pub(super) fn build_generator(spec: &TextSpec) -> Result<Box<dyn ValueGenerator>> {
    reject_conflicting_keys(spec)?;
    Ok(match spec.style {
        Some(Style::Counterstring) => {
            Box::new(CounterstringGenerator::new(spec.length.unwrap_or(Length::DEFAULT)))
        }
        _ => Box::new(TextGenerator::new(spec)?),
    })
}

fn reject_conflicting_keys(spec: &TextSpec) -> Result<()> {
    let Some(style) = spec.style else { return Ok(()) };
    let has_fixed_char_set = matches!(style, Style::Emoji | Style::Counterstring);
    let conflicts = [
        ("`scripts`", has_fixed_char_set && !spec.scripts.is_empty()),
        ("`chars`", has_fixed_char_set && spec.chars.is_some()),
        ("`mix`", (has_fixed_char_set || style == Style::Every) && spec.mix.is_some()),
        ("the mix `single`", style == Style::MixedDirection && spec.mix == Some(Mix::Single)),
        ("`length`", style == Style::Every && spec.length.is_some()),
        ("`unit`", style == Style::Every && spec.unit.is_some()),
        ("`form`", (has_fixed_char_set || style == Style::Every) && spec.form.is_some()),
        ("`combining = false`", style == Style::Stacked && spec.combining == Some(false)),
        (
            "`netbios = false`, which excludes `*`",
            style == Style::Counterstring && spec.netbios == Some(false),
        ),
    ];
    match conflicts.iter().find(|(_, is_conflict)| *is_conflict) {
        Some((key, _)) => Err(Error::new(format!("the style `{style}` conflicts with {key}"))
            .with_help("remove one of the two settings")),
        None => Ok(()),
    }
}

impl TextGenerator {
    pub fn new(spec: &TextSpec) -> Result<Self> {
        let unit = spec.unit.unwrap_or_default();
        let (mut sources, mix) = CharacterSources::new(spec)?;
        let requested_length = match spec.style {
            Some(Style::Every) => Length::new(1, sources.chars.len() as usize)?,
            _ => spec.length.unwrap_or(Length::DEFAULT),
        };
        sources.groups.retain(|group| {
            group.padder.list_fillable_lengths(requested_length.to_range()).next().is_some()
        });
        let min_length = sources
            .padder
            .list_fillable_lengths(requested_length.to_range())
            .next()
            .filter(|_| !sources.groups.is_empty());
        let (min_length, max_length) = min_length
            .zip(sources.padder.list_fillable_lengths(requested_length.to_range()).next_back())
            .ok_or_else(|| {
                Error::new(format!(
                    "no string of these characters has a length of {requested_length} in {unit}"
                ))
                .with_help("widen the `length` range, or add narrower or non-combining characters")
            })?;
        Ok(Self {
            sources,
            length: Length::new(min_length, max_length)?,
            unit,
            mix,
            style: spec.style,
            form: spec.form,
        })
    }

    pub fn get_chars(&self) -> &CharSet {
        &self.sources.chars
    }

    /// Generates a string of exactly `length`, or returns `None` if no such string exists.
    pub fn generate_text(&self, length: usize, stream: &mut RandomStream) -> Option<Vec<u8>> {
        let group =
            self.sources.groups.iter().find(|group| group.padder.can_fill_length(length))?;
        self.generate_text_from_group(group, length, stream)
    }

    fn generate_text_from_group(
        &self,
        group: &SourceGroup,
        length: usize,
        stream: &mut RandomStream,
    ) -> Option<Vec<u8>> {
        if let (ClusterSource::Simple(alphabet), Unit::CodePoints, None) =
            (&group.source, self.unit, self.form)
        {
            return Some(alphabet.sample_utf8(length, stream));
        }
        let mut builder = TextBuilder::new(length, self.unit, self.form, &group.padder);
        let (mut generate_cluster, mut cluster, mut failure_count) =
            (group.source.create_generator(), String::new(), 0);
        while builder.remaining_length() > 0 {
            cluster.clear();
            generate_cluster(stream, builder.remaining_length(), &mut cluster);
            let normalized_text =
                self.form.map_or(cluster.as_str().into(), |form| form.normalize_text(&cluster));
            let is_appended = self.has_only_allowed_chars(&normalized_text)
                && builder.try_push_cluster(&normalized_text);
            failure_count = if is_appended { 0 } else { failure_count + 1 };
            if failure_count >= MAX_CLUSTER_ATTEMPTS {
                builder.push_padding_char()?;
            }
        }
        Some(builder.into_string().into())
    }

    fn has_only_allowed_chars(&self, text: &str) -> bool {
        text.chars().all(|c| self.sources.chars.contains(c))
    }

    fn shuffle_all_chars(&self, stream: &mut RandomStream) -> Value {
        let mut chars: Vec<char> = self.sources.chars.iter().collect();
        stream.shuffle_items(&mut chars);
        Value::text(String::from_iter(chars))
    }

    /// Returns the length of the simplest member, which is 0 only if the empty string is the only
    /// member.
    fn compute_simplest_length(&self) -> usize {
        self.sources
            .padder
            .list_fillable_lengths(self.length.min().max(1)..=self.length.max())
            .next()
            .unwrap_or(0)
    }
}

impl ValueGenerator for TextGenerator {
    fn format_definition(&self) -> String {
        let Self { sources, length, unit, mix, style, form } = self;
        let variants = style.iter().map(Style::to_string).chain(form.iter().map(Form::to_string));
        let variants: String = variants.map(|variant| format!(" {variant}")).collect();
        format!("text {length} {unit} {mix}{variants} {}", sources.digest)
    }

    fn compute_population(&self) -> Population {
        if self.style == Some(Style::Every) {
            let permutation_count = (1..=self.length.max() as u128).try_fold(1, u128::checked_mul);
            let exponent: f64 = (1..=self.length.max()).map(|n| (n as f64).log10()).sum();
            return permutation_count
                .map_or(Population::PowerOfTen(exponent.round() as u64), Population::Exact);
        }
        let char_population = Population::Exact(self.sources.chars.len().into());
        let string_population =
            char_population.count_sequences(self.length.min(), self.length.max());
        match (self.unit, self.style, self.form) {
            (Unit::Graphemes, ..) => char_population
                .count_sequences(self.length.min(), self.length.max() * builder::MAX_GRAPHEME_BYTES)
                .to_upper_bound(),
            (Unit::CodePoints, None, None) if self.mix == Mix::Uniform => string_population,
            (Unit::CodePoints, ..) => string_population.to_upper_bound(),
            _ => char_population
                .count_sequences(self.length.min().div_ceil(4), self.length.max())
                .to_upper_bound(),
        }
    }

    fn get_shape(&self) -> Shape<'_> {
        Shape::Text { chars: &self.sources.chars, length: self.length.to_range(), unit: self.unit }
    }

    fn contains(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|text| {
            self.has_only_allowed_chars(text)
                && self.length.to_range().contains(&self.unit.measure(text.as_bytes()))
                && self.form.is_none_or(|form| form.is_normalized(text))
                && self.sources.groups.first().is_none_or(|group| match &group.source {
                    ClusterSource::Emoji(sequences) => sequences.is_well_formed(text),
                    _ => true,
                })
        })
    }

    fn count_members(&self) -> Option<u128> {
        let is_uniform = (self.unit, self.mix, self.style, self.form)
            == (Unit::CodePoints, Mix::Uniform, None, None);
        (is_uniform && self.length.to_range() == (1..=1)).then(|| self.sources.chars.len().into())
    }

    fn get_value_by_rank(&self, rank: u128) -> Option<Value> {
        self.count_members()?;
        Some(Value::text(self.sources.chars.nth(rank.try_into().ok()?)?.to_string()))
    }

    fn find_rank(&self, value: &Value) -> Option<u128> {
        self.count_members()?;
        self.sources.chars.find_rank(value.as_str()?.chars().exactly_one().ok()?).map(u128::from)
    }

    fn sample_value(&self, stream: &mut RandomStream) -> Option<Value> {
        if self.style == Some(Style::Every) {
            return Some(self.shuffle_all_chars(stream));
        }
        let group = match self.sources.groups.as_slice() {
            [only_group] => only_group,
            groups => stream.choose_item(groups)?,
        };
        let length = std::iter::repeat_with(|| self.length.sample_length(stream))
            .find(|&length| group.padder.can_fill_length(length))?;
        self.generate_text_from_group(group, length, stream).map(Value::text)
    }

    fn find_simplest_value(&self) -> Option<Value> {
        self.build_simplest_text(self.compute_simplest_length())
    }

    /// Encodes `nonce + 1`, least significant digit first, with simple characters as the digits.
    fn generate_simple_value(&self, nonce: u64) -> Option<Value> {
        let digits = self.sources.get_nonce_digits();
        let (mut remainder, mut text) = (u128::from(nonce) + 1, String::new());
        while remainder > 0 && digits.len() > 1 {
            text.push(digits[(remainder % digits.len() as u128) as usize]);
            remainder /= digits.len() as u128;
        }
        while !text.is_empty() {
            if let Some(value) = self.pad_fragment(&text, 0, 0) {
                return Some(value);
            }
            text.pop();
        }
        let length_count = (self.length.max() - self.compute_simplest_length()) as u128 + 1;
        self.build_simplest_text(
            self.compute_simplest_length() + ((u128::from(nonce) + 1) % length_count) as usize,
        )
        .or_else(|| self.find_simplest_value())
    }

    fn list_boundary_values(&self) -> Vec<Value> {
        self.build_boundary_values()
    }

    fn list_out_of_range_values(&self) -> Vec<Value> {
        self.build_out_of_range_values()
    }

    fn list_problem_values(&self) -> Vec<Value> {
        self.build_problem_values()
    }
}
