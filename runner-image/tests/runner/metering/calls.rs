//! The receipt lists each request for an answer.

use remit_api::{FailureClass, protocol::TokenCount};
use remit_tests::model::{CACHED_TOKENS, INPUT_TOKENS, Manner, OUTPUT_TOKENS, Reply};

use super::{APIS, Session};

#[tokio::test]
async fn each_call_is_listed_with_its_tokens_or_with_why_it_had_no_answer() {
    let (input, cached, output) = (INPUT_TOKENS + CACHED_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS);
    let count = Some(TokenCount { input, cached_input: cached, cache_write: 0, output });
    let answer = Reply::text("Hello.");
    for api in APIS {
        let broken = answer.clone().with(Manner::BreakingOff);
        let session =
            Session::start(api, [answer.clone(), answer.clone(), Reply::Error(401, "no".into()), broken]).await;
        for streamed in [false, true, false, true] {
            session.try_hear(session.usual_question(), streamed).await;
        }
        let calls = session.end().await.receipt.calls;
        let expected = [
            (false, count, None, None),
            (true, count, None, None),
            (false, None, Some(FailureClass::Permission), Some(401)),
            (true, None, Some(FailureClass::Environment), None),
        ];
        let listed: Vec<_> = calls.iter().map(|it| (it.streamed, it.tokens, it.failure, it.refused_with)).collect();
        assert_eq!(listed, expected, "{api:?}");
        assert!(calls.iter().all(|it| it.max_tokens > 0 && it.started_at <= it.finished_at));
    }
}
