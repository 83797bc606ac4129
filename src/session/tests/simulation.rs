//! Runs the real engine and store against targets that are just worse than the goal, and measures how
//! often their partition is reported as `met`.

use std::path::Path;
use std::rc::Rc;

use crate::evidence::PartitionState;
use crate::model::job::{Options, Task};
use crate::model::observation::Observed;
use crate::model::provenance::Origin;
use crate::plan::Plan;
use crate::session::Session;
use crate::session::hashing::compute_hash;
use crate::store::Store;

const TRIAL_COUNT: u64 = 500;

/// The number of trials that share a store, each under a distinct plan name. Creating a store and
/// preparing its statements is slower than a trial.
const TRIALS_PER_STORE: u64 = 25;

/// Independent draws, of which 10.1% fail: 4.6% of targets pass 29 of them.
const TEXT_PARTITION: &str = "{ text = { chars = '[a-z]', length = '10..12' } }";

/// A population of 200, of which 21 fail: 4.5% of targets pass the 27 draws that rule out 20.
const FINITE_PARTITION: &str = "{ number = { min = 1, max = 200 } }";

/// One simulated target.
struct Trial {
    plan: Plan,
    trial_number: u64,
}

impl Trial {
    fn new(partition: &str, trial_number: u64) -> Self {
        let text = format!(
            "name = 'trial {trial_number}'\n[goal]\nfailure_rate = 0.1\n[target]\nworker = ['none']\n\
             [fields.v.partitions]\nall = {partition}"
        );
        Self { plan: Plan::parse(&text, "simulation.toml", Path::new(".")).unwrap(), trial_number }
    }

    fn is_failing_value(&self, value: &str) -> bool {
        match value.parse::<u64>() {
            Ok(number) => number > 179,
            Err(_) => {
                value.bytes().any(|letter| letter != b'a')
                    && compute_hash(&[&self.trial_number, &value]) % 1000 < 101
            }
        }
    }

    fn start_session(&self, store: Store, seed: Option<u64>) -> Session {
        let options = Options {
            seed: seed.map(Into::into),
            build: Some("same".into()),
            origins: vec![Origin::Random],
            no_isolation: true,
            ..Options::default()
        };
        Session::start_session(store, self.plan.clone(), Task::Explore, options).unwrap()
    }

    /// Runs up to `max_case_count` cases of `session`. Returns whether the goal is met, and the
    /// store.
    fn run_cases(&self, mut session: Session, max_case_count: usize) -> (bool, Store) {
        for _ in 0..max_case_count {
            let Some(input) = session.take_next_input().unwrap() else { break };
            let value = input.values.get("v").unwrap().as_str().unwrap();
            let observed =
                if self.is_failing_value(value) { Observed::Broke } else { Observed::Accepted };
            session.submit_observation(observed.into()).unwrap();
        }
        session.context.commit_changes().unwrap();
        let is_met = session.load_partition_statuses().unwrap()[0].state == PartitionState::Met;
        drop(session.scheduler);
        (is_met, Rc::into_inner(session.context).unwrap().store)
    }
}

/// Asserts that `run_trial` reports the goal as met in at most 5% of trials, within three standard
/// errors. The rate must also be at least 1%, since a goal that is never met would satisfy the
/// upper bound too.
fn assert_goal_rarely_reached(run_trial: impl Fn(&Trial, Store) -> (bool, Store)) {
    for partition in [TEXT_PARTITION, FINITE_PARTITION] {
        let mut met_count = 0;
        for first_number in (0..TRIAL_COUNT).step_by(TRIALS_PER_STORE as usize) {
            let mut store = Store::create_in_memory_store().unwrap();
            for trial_number in first_number..first_number + TRIALS_PER_STORE {
                let is_met;
                (is_met, store) = run_trial(&Trial::new(partition, trial_number), store);
                met_count += u32::from(is_met);
            }
        }
        let met_rate = f64::from(met_count) / TRIAL_COUNT as f64;
        let max_rate = 0.05 + 3.0 * (0.05 * 0.95 / TRIAL_COUNT as f64).sqrt();
        assert!((0.01..=max_rate).contains(&met_rate), "{met_rate} met, for {partition}");
    }
}

#[test]
fn a_failure_rate_just_above_the_goal_rarely_passes() {
    assert_goal_rarely_reached(|trial, store| {
        trial.run_cases(trial.start_session(store, Some(trial.trial_number)), usize::MAX)
    });
}

#[test]
fn checking_the_status_between_resumes_does_not_raise_the_rate() {
    assert_goal_rarely_reached(|trial, store| {
        let session = trial.start_session(store, Some(trial.trial_number));
        let id = session.info().id.clone();
        let (mut is_met, mut store) = trial.run_cases(session, 9);
        while !is_met && store.get_session(&id).unwrap().end_reason.is_none() {
            (is_met, store) = trial.run_cases(Session::resume_session(store, &id).unwrap(), 11);
        }
        (is_met, store)
    });
}

#[test]
fn rerunning_until_the_goal_passes_does_not_raise_the_rate() {
    assert_goal_rarely_reached(|trial, mut store| {
        // Half a session, the same half again, its continuation, and another seed.
        let reruns = [
            (Some(trial.trial_number), 16),
            (Some(trial.trial_number), 16),
            (None, 16),
            (Some(!trial.trial_number), usize::MAX),
        ];
        for (seed, max_case_count) in reruns {
            let is_met;
            (is_met, store) = trial.run_cases(trial.start_session(store, seed), max_case_count);
            if is_met {
                return (true, store);
            }
        }
        (false, store)
    });
}
