//! Ed25519 keys, and the DSSE envelopes that they sign.

use std::{fmt, str::FromStr};

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use ring::{
    rand::SystemRandom,
    signature::{ED25519, Ed25519KeyPair, KeyPair as _, UnparsedPublicKey},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_with::{base64::Base64, serde_as};

use crate::{Digest, ParseError, clip};

/// Why a key or a signed message cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SigningError {
    /// The system gave no randomness.
    #[error("cannot generate a key")]
    Generate,
    /// The bytes are not a key.
    #[error("not a PKCS#8 Ed25519 key: {0}")]
    Key(String),
    /// The message is not what was expected.
    #[error("not a signed {0}")]
    Malformed(&'static str),
    /// The message has the expected type, and not its form. It may be a later release's.
    #[error("cannot read the signed {0}: {1}")]
    Unreadable(&'static str, String),
    /// The key did not sign this message.
    #[error("the signature does not verify")]
    Signature,
}

/// A private key.
pub struct SigningKey(Ed25519KeyPair);

impl SigningKey {
    /// A new key that lives only in memory.
    pub fn generate() -> Result<Self, SigningError> {
        Self::from_pkcs8(&Self::generate_pkcs8()?)
    }

    /// A new key, in the form in which it is kept.
    pub fn generate_pkcs8() -> Result<Vec<u8>, SigningError> {
        let document = Ed25519KeyPair::generate_pkcs8(&SystemRandom::new()).map_err(|_| SigningError::Generate)?;
        Ok(document.as_ref().to_vec())
    }

    /// Opens a kept key.
    pub fn from_pkcs8(der: &[u8]) -> Result<Self, SigningError> {
        Ed25519KeyPair::from_pkcs8_maybe_unchecked(der).map(Self).map_err(|error| SigningError::Key(error.to_string()))
    }

    /// The key that verifies this one's signatures.
    pub fn public_key(&self) -> PublicKey {
        let mut bytes = [0; 32];
        bytes.copy_from_slice(self.0.public_key().as_ref());
        PublicKey(bytes)
    }

    /// Signs a message alone, for one that travels apart from its signature.
    pub fn sign_detached<T: Signable>(&self, message: &T) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.0.sign(&pre_authentication(T::TYPE, Digest::of_json(message).as_bytes())))
    }
}

/// A public key, written `ed25519:HEX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PublicKey([u8; 32]);

written_as_text!(PublicKey, "^ed25519:[0-9a-f]{64}$");

impl PublicKey {
    /// Checks a signature from [`SigningKey::sign_detached`].
    pub fn verify_detached<T: Signable>(&self, message: &T, signature: &str) -> Result<(), SigningError> {
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).map_err(|_| SigningError::Signature)?;
        self.verify(T::TYPE, Digest::of_json(message).as_bytes(), &signature)
    }

    fn verify(&self, payload_type: &str, payload: &[u8], signature: &[u8]) -> Result<(), SigningError> {
        UnparsedPublicKey::new(&ED25519, self.0)
            .verify(&pre_authentication(payload_type, payload), signature)
            .map_err(|_| SigningError::Signature)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ed25519:{}", hex::encode(self.0))
    }
}

impl FromStr for PublicKey {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut bytes = [0; 32];
        text.strip_prefix("ed25519:")
            .and_then(|digits| hex::decode_to_slice(digits, &mut bytes).ok())
            .map(|()| Self(bytes))
            .ok_or_else(|| ParseError::new(text, "a public key: ed25519: and 64 hex digits"))
    }
}

/// A message that can be signed.
pub trait Signable: Serialize + DeserializeOwned {
    /// Its media type. The signature covers it, so one kind of message cannot pass for another.
    const TYPE: &'static str;
}

/// A DSSE envelope.
#[serde_as]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Signed {
    payload_type: String,
    #[serde_as(as = "Base64")]
    payload: Vec<u8>,
    signatures: Vec<Signature>,
}

#[serde_as]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Signature {
    keyid: PublicKey,
    #[serde_as(as = "Base64")]
    sig: Vec<u8>,
}

impl Signed {
    /// Signs `message`.
    pub fn new<T: Signable>(message: &T, key: &SigningKey) -> Self {
        let payload = serde_json::json!(message).to_string().into_bytes();
        Self { payload_type: T::TYPE.to_owned(), payload, signatures: Vec::new() }.countersign(key)
    }

    /// Adds a signature.
    pub fn countersign(mut self, key: &SigningKey) -> Self {
        let sig = key.0.sign(&pre_authentication(&self.payload_type, &self.payload)).as_ref().to_vec();
        self.signatures.push(Signature { keyid: key.public_key(), sig });
        self
    }

    /// Whose signatures it claims to have.
    pub fn signers(&self) -> impl Iterator<Item = PublicKey> {
        self.signatures.iter().map(|signature| signature.keyid)
    }

    /// The message, if `key` signed it.
    pub fn verify<T: Signable>(&self, key: &PublicKey) -> Result<T, SigningError> {
        let signature = self.signatures.iter().find(|it| it.keyid == *key).ok_or(SigningError::Signature)?;
        key.verify(&self.payload_type, &self.payload, &signature.sig)?;
        self.unverified()
    }

    /// The message, on nobody's word: only for finding out whose key must have signed it.
    pub fn unverified<T: Signable>(&self) -> Result<T, SigningError> {
        if self.payload_type != T::TYPE {
            return Err(SigningError::Malformed(T::TYPE));
        }
        serde_json::from_slice(&self.payload)
            .map_err(|error| SigningError::Unreadable(T::TYPE, clip(&error.to_string(), 256)))
    }

    /// The envelope as one word, for a header.
    pub fn to_token(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!(self).to_string())
    }

    /// Reads what [`Self::to_token`] wrote.
    pub fn from_token(token: &str) -> Result<Self, SigningError> {
        let json = BASE64_URL_SAFE_NO_PAD.decode(token).ok();
        json.and_then(|json| serde_json::from_slice(&json).ok()).ok_or(SigningError::Malformed("token"))
    }
}

/// DSSE's pre-authentication encoding: the bytes that are really signed.
fn pre_authentication(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len()).as_bytes(), payload].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Note(String);
    impl Signable for Note {
        const TYPE: &'static str = "note";
    }

    #[derive(Debug, Serialize, Deserialize)]
    struct Order(String);
    impl Signable for Order {
        const TYPE: &'static str = "order";
    }

    #[test]
    fn encodes_as_dsse_says() {
        assert_eq!(pre_authentication("text/plain", "é!".as_bytes()), "DSSEv1 10 text/plain 3 é!".as_bytes());
    }

    #[test]
    fn verifies_only_the_same_bytes_type_and_key() {
        let [author, witness, stranger] = [(); 3].map(|()| SigningKey::generate().unwrap());
        let signed = Signed::new(&Note("pay".into()), &author).countersign(&witness);
        let mut signed = Signed::from_token(&signed.to_token()).unwrap();

        assert_eq!(signed.verify::<Note>(&author.public_key()).unwrap(), Note("pay".into()));
        assert!(signed.verify::<Note>(&witness.public_key()).is_ok());
        assert!(signed.verify::<Note>(&stranger.public_key()).is_err());
        assert!(signed.verify::<Order>(&author.public_key()).is_err());
        signed.payload[1] = b'd';
        assert!(signed.verify::<Note>(&author.public_key()).is_err());
    }
}
