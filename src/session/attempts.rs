//! The verdicts that one case has had in a session: the input of the retry and recheck policies.

use crate::model::observation::Verdict;

#[derive(Debug, Clone, Copy, Default)]
pub struct Attempts {
    pub count: u64,
    pub pass_count: u64,
    pub last_verdict: Option<Verdict>,
}

impl Attempts {
    pub fn add_verdict(&mut self, verdict: Verdict) {
        self.count += 1;
        self.pass_count += u64::from(verdict == Verdict::Pass);
        self.last_verdict = Some(verdict);
    }

    pub fn has_only_passes(self) -> bool {
        self.pass_count == self.count
    }
}

impl From<Verdict> for Attempts {
    fn from(verdict: Verdict) -> Self {
        let mut attempts = Self::default();
        attempts.add_verdict(verdict);
        attempts
    }
}
