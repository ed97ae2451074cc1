//! The serving certificate, and the one that will follow it.
//!
//! Clients are told to trust both. So when the next one takes over, the API server and every running pod
//! already accept it.

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use serde::{Deserialize, Serialize};

const DAY: SignedDuration = SignedDuration::from_hours(24);
/// How long a certificate serves.
const TERM: SignedDuration = SignedDuration::from_hours(90 * 24);
/// One term of waiting and one of serving, and half a year to spare.
const VALIDITY: SignedDuration = SignedDuration::from_hours(365 * 24);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Certificates {
    host: String,
    pub serving: Certificate,
    next: Certificate,
}

/// In PEM. Its authority signs nothing else, so the authority's key is not kept.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Certificate {
    authority: String,
    pub leaf: String,
    pub key: String,
    made: Timestamp,
}

impl Certificates {
    /// What should be in use at `now`, given what is.
    pub fn renewed(current: Option<Self>, host: &str, now: Timestamp) -> Result<Self, rcgen::Error> {
        match current.filter(|it| it.host == host && now.duration_since(it.next.made) < VALIDITY - TERM) {
            Some(current) if now.duration_since(current.next.made) < TERM => Ok(current),
            Some(current) => current.rotated(now),
            None => {
                let (serving, next) = (Certificate::new(host, now)?, Certificate::new(host, now)?);
                Ok(Self { host: host.to_owned(), serving, next })
            }
        }
    }

    pub fn rotated(self, now: Timestamp) -> Result<Self, rcgen::Error> {
        Ok(Self { next: Certificate::new(&self.host, now)?, serving: self.next, host: self.host })
    }

    /// What a client must trust, in PEM.
    pub fn authorities(&self) -> String {
        format!("{}{}", self.serving.authority, self.next.authority)
    }
}

impl Certificate {
    fn new(host: &str, now: Timestamp) -> Result<Self, rcgen::Error> {
        let date = |time: Timestamp| rcgen::date_time_ymd(1970, 1, 1) + time.as_duration().unsigned_abs();
        let params = |name: String, hosts: Vec<String>| {
            let mut params = CertificateParams::new(hosts)?;
            params.distinguished_name.push(DnType::CommonName, name);
            // A client's clock may be behind.
            (params.not_before, params.not_after) = (date(now - DAY), date(now + VALIDITY));
            Ok::<_, rcgen::Error>(params)
        };

        let mut authority = params(format!("remit-{}", uuid::Uuid::new_v4()), Vec::new())?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut leaf = params("remit-operator".to_owned(), vec![host.to_owned()])?;
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let leaf = leaf.signed_by(&key, &authority)?;
        Ok(Self { authority: authority.pem(), leaf: leaf.pem(), key: key.serialize_pem(), made: now })
    }

    pub fn expires(&self) -> Timestamp {
        self.made + VALIDITY
    }
}

#[cfg(test)]
mod tests {
    use rustls::{
        RootCertStore,
        client::{WebPkiServerVerifier, danger::ServerCertVerifier as _},
        pki_types::{CertificateDer, UnixTime, pem::PemObject as _},
    };

    use super::*;

    const HOST: &str = "remit.remit-system.svc";

    fn day(number: i32) -> Timestamp {
        Timestamp::constant(1_800_000_000, 0) + DAY * number
    }

    /// Whether a client that was given `told` accepts what `server` serves.
    fn accepts(told: &Certificates, server: &Certificates, host: &str, now: Timestamp) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(told.authorities().as_bytes()).flatten());
        #[expect(deprecated, reason = "ring, the workspace's one provider, has no post-quantum key exchange")]
        let provider = rustls::crypto::ring::default_provider().into();
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build().unwrap();
        let leaf = CertificateDer::from_pem_slice(server.serving.leaf.as_bytes()).unwrap();
        let now = UnixTime::since_unix_epoch(now.as_duration().unsigned_abs());
        verifier.verify_server_cert(&leaf, &[], &host.try_into().unwrap(), &[], now).is_ok()
    }

    #[test]
    fn a_client_outlives_one_rotation_and_not_two() {
        let first = Certificates::renewed(None, HOST, day(0)).unwrap();
        assert!(accepts(&first, &first, HOST, day(0)));
        assert!(!accepts(&first, &first, "remit.other.svc", day(0)));
        assert!(Certificates::renewed(Some(first.clone()), HOST, day(89)).unwrap() == first);

        let second = Certificates::renewed(Some(first.clone()), HOST, day(90)).unwrap();
        assert_ne!(second.serving.leaf, first.serving.leaf);
        assert!(accepts(&first, &second, HOST, day(179)));

        let third = Certificates::renewed(Some(second.clone()), HOST, day(180)).unwrap();
        assert!(accepts(&second, &third, HOST, day(180)));
        assert!(!accepts(&first, &third, HOST, day(180)));
    }

    #[test]
    fn what_is_served_lasts_its_term_however_long_the_operator_was_down() {
        let first = Certificates::renewed(None, HOST, day(0)).unwrap();
        for down in [100, 274, 275, 364, 1000] {
            let renewed = Certificates::renewed(Some(first.clone()), HOST, day(down)).unwrap();
            assert!(accepts(&renewed, &renewed, HOST, day(down + 90)), "{down}");
        }
    }

    #[test]
    fn a_secret_restored_into_another_namespace_is_replaced() {
        let first = Certificates::renewed(None, HOST, day(0)).unwrap();
        let moved = Certificates::renewed(Some(first), "remit.other.svc", day(1)).unwrap();
        assert!(accepts(&moved, &moved, "remit.other.svc", day(1)));
    }
}
