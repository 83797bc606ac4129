//! Convenience functions that generate one string from a given or a random seed.

use super::domain::Domain;
use super::spec::{Spec, TextSpec};
use crate::model::error::Result;
use crate::model::seed::Seed;

/// The name of the only field when text is generated without a plan.
pub(crate) const DEFAULT_FIELD_NAME: &str = "value";
/// The partition name of the `DEFAULT_FIELD_NAME` field. The library, `gen` and `run` all use this
/// name, so they generate the same strings for a seed.
pub(crate) const DEFAULT_PARTITION_NAME: &str = "value.text";

/// Generates 1 to 64 printable characters from all scripts. The result equals the output of `sortie
/// gen --seed` for `seed`.
///
/// ```
/// let text = sortie::generate::text(7)?;
/// assert_eq!(text, sortie::generate::text(7)?);
/// assert!((1..=64).contains(&text.chars().count()));
/// # Ok::<(), sortie::Error>(())
/// ```
pub fn text(seed: u64) -> Result<String> {
    TextSpec::default().string(seed)
}

/// Generates a string as [`text()`] does, from a random seed, and returns both. Log the seed to
/// reproduce a failure.
///
/// ```
/// let (text, seed) = sortie::generate::fresh_text()?;
/// assert_eq!(text, sortie::generate::text(seed)?);
/// # Ok::<(), sortie::Error>(())
/// ```
pub fn fresh_text() -> Result<(String, u64)> {
    TextSpec::default().generate_with_random_seed()
}

impl TextSpec {
    /// Generates the string for `seed`.
    ///
    /// ```
    /// use sortie::generate::TextSpec;
    ///
    /// let scripts = vec!["Greek".into(), "Han".into()];
    /// let spec = TextSpec { scripts, length: Some("20".parse()?), ..TextSpec::default() };
    /// assert_eq!(spec.string(7)?.chars().count(), 20);
    /// # Ok::<(), sortie::Error>(())
    /// ```
    pub fn string(&self, seed: u64) -> Result<String> {
        let draw = self.domain()?.dealer(seed, DEFAULT_PARTITION_NAME).draw(0)?;
        Ok(draw.value.as_str().unwrap_or_default().to_owned())
    }

    /// Generates a string from a random seed, and returns both.
    pub fn generate_with_random_seed(&self) -> Result<(String, u64)> {
        let seed = Seed::generate_random()?.key;
        Ok((self.string(seed)?, seed))
    }

    /// Builds the [`Domain`] of all strings that this spec describes.
    pub fn domain(&self) -> Result<Domain> {
        Domain::new(&Spec::Text(self.clone()), None)
    }
}
