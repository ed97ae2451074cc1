//! When each request to a model began and ended, and what it used, for the receipt.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use remit_api::{
    FailureClass,
    protocol::{MAX_MODEL_CALLS, ModelCall, TokenCount},
};

use super::tokens::Tokens;

#[derive(Clone, Default)]
pub struct Calls(Arc<Mutex<Vec<Entry>>>);

struct Entry {
    call: ModelCall,
    is_over: bool,
}

/// A request under way. Unless it is told otherwise, it has broken off.
pub struct Call {
    calls: Calls,
    index: usize,
}

impl Calls {
    /// `None` past the most that a receipt holds.
    pub(super) fn begin(&self, max_tokens: u64, streamed: bool) -> Option<Call> {
        let (started_at, failure) = (Timestamp::now(), Some(FailureClass::Environment));
        let call = ModelCall { started_at, streamed, max_tokens, failure, ..ModelCall::default() };
        let mut entries = self.entries();
        let index = Some(entries.len()).filter(|&count| count < MAX_MODEL_CALLS)?;
        entries.push(Entry { call, is_over: false });
        Some(Call { calls: self.clone(), index })
    }

    /// Those that are still under way end now.
    pub fn all(&self) -> Vec<ModelCall> {
        let finished_at = Timestamp::now();
        self.entries()
            .iter()
            .map(|it| if it.is_over { it.call } else { ModelCall { finished_at, ..it.call } })
            .collect()
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Call {
    /// The answer is whole. Its count may follow in a later event.
    pub fn answered(&self, count: Option<Tokens>) {
        let tokens = count.map(|Tokens { input, cached, written, output, .. }| TokenCount {
            input,
            cached_input: cached,
            cache_write: written,
            output,
        });
        self.end(|call| (call.tokens, call.failure) = (tokens, None));
    }

    pub fn failed(self, class: FailureClass, refused_with: Option<u16>) {
        self.end(|call| (call.failure, call.refused_with) = (Some(class), refused_with));
    }

    fn end(&self, edit: impl FnOnce(&mut ModelCall)) {
        if let Some(Entry { call, is_over }) = self.calls.entries().get_mut(self.index) {
            (call.finished_at, *is_over) = (Timestamp::now(), true);
            edit(call);
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.end(|_| {});
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_is_dropped_or_still_under_way_has_failed_and_has_an_end() {
        let calls = Calls::default();
        calls.begin(1, false).unwrap().answered(Some(Tokens { input: 7, ..Tokens::default() }));
        drop(calls.begin(2, true));
        let _hanging = calls.begin(3, true);

        let all = calls.all();
        let outcomes: Vec<_> = all.iter().map(|it| (it.tokens.map(|tokens| tokens.input), it.failure)).collect();
        let broken = (None, Some(FailureClass::Environment));
        assert_eq!(outcomes, [(Some(7), None), broken, broken]);
        assert!(all.iter().all(|it| it.started_at <= it.finished_at));
    }

    #[test]
    fn keeps_no_more_than_a_receipt_holds() {
        let calls = Calls::default();
        assert_eq!((0..2 * MAX_MODEL_CALLS).filter_map(|_| calls.begin(1, false)).count(), MAX_MODEL_CALLS);
    }
}
