//! Runs an `async fn` step by step, with no runtime: the caller resumes it after each observation.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use crate::model::error::Error;
use crate::model::session::EndReason;

/// The reason why a coroutine returns before its last case.
#[derive(Debug)]
pub enum EarlyExit {
    Ended(EndReason),
    Error(Error),
}

impl From<Error> for EarlyExit {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// The result of one step of a coroutine.
pub type StepResult<T> = Result<T, EarlyExit>;

/// A future that is polled by its owner. The default coroutine is already finished.
#[derive(Default)]
pub struct Coroutine {
    future: Option<Pin<Box<dyn Future<Output = StepResult<()>>>>>,
}

impl Coroutine {
    pub fn new(future: impl Future<Output = StepResult<()>> + 'static) -> Self {
        Self { future: Some(Box::pin(future)) }
    }

    pub fn is_finished(&self) -> bool {
        self.future.is_none()
    }

    /// Polls the future once. Returns its result if it finished during this call.
    pub fn poll_future(&mut self) -> Option<StepResult<()>> {
        let future = self.future.as_mut()?;
        match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Pending => None,
            Poll::Ready(result) => {
                self.future = None;
                Some(result)
            }
        }
    }
}
