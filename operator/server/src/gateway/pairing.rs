//! Whether a code pairs a machine.

use jiff::Timestamp;
use remit_api::{Digest, RunnerBindingSpec, RunnerBindingStatus, protocol::machine::PairingRequest};

/// Only someone who has had the code learns more than [`Self::Wrong`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadCode {
    #[error("the code is wrong or has been replaced, or the namespace has no such binding")]
    Wrong,
    #[error("the code has been used; get another with `remit runner pair`")]
    Used,
    #[error("the code has expired; get another with `remit runner pair`")]
    Expired,
    #[error("it is a pool, which cannot be paired")]
    Pool,
}

/// The status with the machine paired, in place of any other. A request that is repeated changes nothing.
pub fn redeem(
    request: &PairingRequest,
    spec: &RunnerBindingSpec,
    status: RunnerBindingStatus,
    now: Timestamp,
) -> Result<RunnerBindingStatus, BadCode> {
    // Digests are compared, so the time that it takes tells nothing of a code.
    let code = Digest::of(request.code.as_bytes());
    if status.paired_with == Some(code) {
        return if status.key == Some(request.key) { Ok(status) } else { Err(BadCode::Used) };
    }
    match spec.pairing.as_ref().filter(|pairing| pairing.code_digest == code) {
        None => Err(BadCode::Wrong),
        Some(_) if spec.pool.is_some() => Err(BadCode::Pool),
        Some(pairing) if pairing.expires <= now => Err(BadCode::Expired),
        Some(_) => Ok(RunnerBindingStatus {
            key: Some(request.key),
            key_since: Some(now),
            paired_with: Some(code),
            machine: None,
            ..status
        }),
    }
}

#[cfg(test)]
mod tests {
    use remit_api::{Machine, Pairing, Pool, signing::SigningKey};

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn request(code: &str) -> PairingRequest {
        let key = SigningKey::generate().unwrap().public_key();
        PairingRequest { namespace: "team".into(), name: "laptop".into(), code: code.into(), key }
    }

    fn offering(code: &str) -> RunnerBindingSpec {
        let pairing = Some(Pairing { code_digest: Digest::of(code.as_bytes()), expires: at(60) });
        RunnerBindingSpec { pairing, ..RunnerBindingSpec::default() }
    }

    #[test]
    fn a_code_pairs_one_machine_until_it_expires() {
        let (first, spec, unpaired) = (request("right"), offering("right"), RunnerBindingStatus::default);
        assert_eq!(redeem(&request("wrong"), &spec, unpaired(), at(0)), Err(BadCode::Wrong));
        assert_eq!(redeem(&request("wrong"), &spec, unpaired(), at(60)), Err(BadCode::Wrong));
        assert_eq!(redeem(&first, &spec, unpaired(), at(60)), Err(BadCode::Expired));
        let pool = RunnerBindingSpec { pool: Some(Pool::default()), ..spec.clone() };
        assert_eq!(redeem(&first, &pool, unpaired(), at(0)), Err(BadCode::Pool));

        let paired = redeem(&first, &spec, unpaired(), at(59)).unwrap();
        assert_eq!(paired.key, Some(first.key));
        assert_eq!(redeem(&first, &spec, paired.clone(), at(99)), Ok(paired.clone()));
        assert_eq!(redeem(&request("right"), &spec, paired.clone(), at(59)), Err(BadCode::Used));

        let (second, connected) =
            (request("next"), RunnerBindingStatus { machine: Some(Machine::default()), ..paired });
        let replaced = redeem(&second, &offering("next"), connected, at(0)).unwrap();
        assert_eq!((replaced.key, replaced.machine), (Some(second.key), None));
    }
}
