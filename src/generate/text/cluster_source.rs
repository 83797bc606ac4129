//! Generates the character clusters of each text style.

use std::sync::LazyLock;

use icu_properties::CodePointMapData;
use icu_properties::props::BidiClass;

use super::alphabet::Alphabet;
use super::emoji::EmojiSequences;
use crate::generate::stream::RandomStream;
use crate::model::error::{Error, Result};
use crate::unicode::CharSet;

/// Maximum number of combining marks in 15 of 16 clusters.
const MAX_TYPICAL_MARKS: usize = 8;
/// Maximum number of combining marks in 1 of 16 clusters. It exceeds the limit of 30 for
/// stream-safe text (UAX #15).
const MAX_MARKS: usize = 40;
const MAX_RUN_LENGTH: usize = 5;

#[derive(Debug)]
pub(super) enum ClusterSource {
    Simple(Alphabet),
    Stacked { bases: Alphabet, marks: Alphabet },
    MixedDirection { alphabets: [Alphabet; 2], neutrals: Option<Alphabet> },
    Emoji(EmojiSequences),
}

/// Appends one cluster of related characters to the string. The `usize` argument is the remaining
/// length, which the cluster may exceed.
pub(super) type ClusterGenerator<'a> = Box<dyn FnMut(&mut RandomStream, usize, &mut String) + 'a>;

impl ClusterSource {
    /// Creates a source of base characters from `pools`, each followed by `marks`. Returns `None`
    /// if `pools` contain only combining marks.
    pub fn new_stacked(pools: &[CharSet], marks: &CharSet, all_marks: &CharSet) -> Option<Self> {
        let bases = Alphabet::new(pools.iter().map(|pool| pool.difference(all_marks)))?;
        Some(Self::Stacked { bases, marks: Alphabet::new([marks.clone()])? })
    }

    pub fn new_mixed_direction(pools: &[CharSet]) -> Result<Self> {
        static LEFT_TO_RIGHT: LazyLock<CharSet> = LazyLock::new(|| {
            CharSet::from_ranges(
                CodePointMapData::<BidiClass>::new().iter_ranges_for_value(BidiClass::LeftToRight),
            )
        });
        let build_alphabet =
            |set: &CharSet| Alphabet::new(pools.iter().map(|pool| pool.intersection(set)));
        let (left_to_right_chars, right_to_left_chars) =
            (&*LEFT_TO_RIGHT, CharSet::named("right-to-left")?);
        let alphabets =
            build_alphabet(left_to_right_chars).zip(build_alphabet(&right_to_left_chars)).ok_or_else(|| {
                Error::new("the style `mixed-direction` needs both left-to-right and right-to-left characters")
                    .with_help("select scripts of both directions, such as Latin and Hebrew")
            })?;
        let common_neutrals =
            CharSet::from_ranges([0x20..=0x7E, 0x200E..=0x200F, 0x202A..=0x202E, 0x2066..=0x2069]);
        Ok(Self::MixedDirection {
            alphabets: alphabets.into(),
            neutrals: build_alphabet(&common_neutrals.difference(left_to_right_chars)),
        })
    }

    /// Creates the cluster generator for one string.
    pub fn create_generator(&self) -> ClusterGenerator<'_> {
        match self {
            Self::Simple(alphabet) => {
                let mut sample_char = create_char_sampler(alphabet);
                Box::new(move |stream, _, cluster| cluster.push(sample_char(stream)))
            }
            Self::Stacked { bases, marks } => {
                let (mut sample_base, mut sample_mark) =
                    (create_char_sampler(bases), create_char_sampler(marks));
                Box::new(move |stream, _, cluster| {
                    cluster.push(sample_base(stream));
                    let max_mark_count =
                        if stream.sample_bernoulli(16) { MAX_MARKS } else { MAX_TYPICAL_MARKS };
                    cluster.extend(
                        (0..=stream.sample_index(max_mark_count)).map(|_| sample_mark(stream)),
                    );
                })
            }
            Self::MixedDirection { alphabets, neutrals } => {
                let (mut samplers, mut sample_neutral) = (
                    alphabets.each_ref().map(create_char_sampler),
                    neutrals.as_ref().map(create_char_sampler),
                );
                Box::new(move |stream, remaining_length, cluster| {
                    let first_direction_index = stream.sample_index(2);
                    for direction_index in [first_direction_index, 1 - first_direction_index]
                        .into_iter()
                        .take(remaining_length)
                    {
                        let run_length = 1 + stream
                            .sample_index((remaining_length / 2).clamp(1, MAX_RUN_LENGTH));
                        cluster.extend((0..run_length).map(|_| samplers[direction_index](stream)));
                        cluster.extend(
                            sample_neutral
                                .as_mut()
                                .filter(|_| stream.sample_bernoulli(3))
                                .map(|sample_char| sample_char(stream)),
                        );
                    }
                })
            }
            Self::Emoji(sequences) => Box::new(|stream, _, cluster| {
                sequences.push_sequence(stream, cluster);
            }),
        }
    }
}

fn create_char_sampler(alphabet: &Alphabet) -> impl FnMut(&mut RandomStream) -> char {
    let mut rotation = alphabet.start_rotation();
    move |stream| alphabet.sample_char(&mut rotation, stream)
}
