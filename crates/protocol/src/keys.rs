//! A coordinator's keys: Ed25519 for what it publishes, and HPKE (RFC 9180) for what it is sent.
//!
//! An invitation holds the coordinator's first keys and the enrolment key's public half. Later
//! keys come with the status, endorsed by the enrolment key. So a thief of the coordinator's
//! secret cannot name its successor, and devices follow a rotation by themselves.

use std::fmt;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use hpke::{Deserializable, Kem as _, OpModeR, OpModeS, Serializable};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::codec::{self, DecodeError, Format};
use crate::status::{STATUS, Status};

type Kem = hpke::kem::X25519HkdfSha256;
type Kdf = hpke::kdf::HkdfSha256;
type Aead = hpke::aead::ChaCha20Poly1305;

const SECRET_1: Format<256> = Format::new("coordinator key", *b"NLsk", 1);
const SECRET: Format<512> = Format::new("coordinator key", *b"NLsk", 2);
const ENDORSED: Format<256> = Format::new("endorsement", *b"NLke", 1);
const INFO: &[u8] = b"nearlore helper share 1";
/// The sender's one-time key, which comes before the ciphertext.
const KEY_BYTES: usize = 32;

/// What only the coordinator holds.
#[derive(Clone)]
pub struct SecretKeys {
    seed: [u8; 32],
    signing: SigningKey,
    opening: <Kem as hpke::Kem>::PrivateKey,
    public: PublicKeys,
    /// The first keys have none.
    pub(crate) endorsement: Option<Endorsement>,
}

/// The keys by which devices and relays know a coordinator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKeys {
    verifying: [u8; 32],
    sealing: [u8; 32],
    pub(crate) enrolment: [u8; 32],
}

/// The enrolment key's word that these are the coordinator's keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Endorsement {
    keys: PublicKeys,
    /// When they were made, in milliseconds since 1970. The newest keys outrank the others.
    pub rotated: u64,
    signature: Signed,
}

/// A [`Status`] under the coordinator's signature, which anyone can pass on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedStatus {
    status: ByteBuf,
    signature: Signed,
    endorsement: Option<Endorsement>,
}

/// A status whose signature has been checked, and the keys that made it. A device or a relay
/// stores the latest, to [check](Self::check_follows) the next against.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct VerifiedStatus {
    /// What was signed.
    pub status: Status,
    pub(crate) keys: PublicKeys,
    rotated: u64,
}

/// Why a status cannot come after another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Conflict {
    #[error("its status is older than one received before; try again later")]
    Stale,
    #[error("it has signed two versions of one epoch")]
    Equivocation,
}

/// An Ed25519 signature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Signed(#[serde(with = "serde_bytes")] [u8; 64]);

impl SecretKeys {
    /// Reads what [`Self::to_bytes`] wrote, in this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let first = SECRET_1.decode(bytes).map(|(seed, enrolment)| (seed, enrolment, None));
        let (seed, enrolment, endorsement) = first.or_else(|_| SECRET.decode(bytes))?;
        Ok(Self { endorsement, ..Self::new(seed, enrolment) })
    }

    /// The keys as they are stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        SECRET.encode(&(self.seed, self.public.enrolment, self.endorsement))
    }

    /// Their public halves.
    pub fn public(&self) -> &PublicKeys {
        &self.public
    }

    /// Vouches for a status, and so for the snapshot whose fingerprint it gives.
    pub fn sign(&self, status: &Status) -> SignedStatus {
        let status = STATUS.encode(status);
        let signature = Signed::of(&self.signing, &status);
        SignedStatus { status: status.into(), signature, endorsement: self.endorsement }
    }

    /// What was sealed to these keys along with `bound`.
    pub fn open(&self, sealed: &[u8], bound: &[u8]) -> Option<Vec<u8>> {
        let (key, sealed) = sealed.split_at_checked(KEY_BYTES)?;
        let key = <Kem as hpke::Kem>::EncappedKey::from_bytes(key).ok()?;
        let (mode, secret) = (OpModeR::Base, &self.opening);
        hpke::single_shot_open::<Aead, Kdf, Kem>(&mode, secret, &key, INFO, sealed, bound).ok()
    }

    pub(crate) fn new(seed: [u8; 32], enrolment: [u8; 32]) -> Self {
        let part = |name: &str| codec::digest::<32>([name.as_bytes(), &seed]);
        let signing = SigningKey::from_bytes(&part("signing"));
        let (opening, sealing) = Kem::derive_keypair(&part("sealing"));
        let (verifying, sealing) = (signing.verifying_key().to_bytes(), sealing.to_bytes().into());
        let public = PublicKeys { verifying, sealing, enrolment };
        Self { seed, signing, opening, public, endorsement: None }
    }
}

impl PublicKeys {
    /// The status, if these very keys signed it. Devices use
    /// [`Invitation::verify`](crate::Invitation::verify).
    pub fn verify(&self, signed: &SignedStatus) -> Option<Status> {
        let genuine = signed.signature.is_by(&self.verifying, &signed.status);
        let status: Status = STATUS.decode(&signed.status).ok()?;
        (genuine && status.terms.is_sound()).then_some(status)
    }

    /// Whether both take the same invitations.
    pub fn is_same_federation(&self, other: &Self) -> bool {
        self.enrolment == other.enrolment
    }

    /// Encrypts `plain`, so that it opens only along with `bound`. `None` if the keys are invalid.
    pub fn seal(&self, plain: &[u8], bound: &[u8]) -> Option<Vec<u8>> {
        let to = <Kem as hpke::Kem>::PublicKey::from_bytes(&self.sealing).ok()?;
        let sealed =
            hpke::single_shot_seal::<Aead, Kdf, Kem>(&OpModeS::Base, &to, INFO, plain, bound);
        sealed.ok().map(|(key, sealed)| [&key.to_bytes()[..], &sealed].concat())
    }
}

impl Endorsement {
    pub fn new(enrolment: &SigningKey, keys: PublicKeys, rotated: u64) -> Self {
        Self { keys, rotated, signature: Signed::of(enrolment, &ENDORSED.encode(&(keys, rotated))) }
    }

    fn is_by(&self, enrolment: &[u8; 32]) -> bool {
        self.signature.is_by(enrolment, &ENDORSED.encode(&(self.keys, self.rotated)))
    }
}

impl SignedStatus {
    /// `first` are the coordinator's first keys. Any from before `oldest` are refused.
    pub(crate) fn verify(&self, first: &PublicKeys, oldest: u64) -> Option<VerifiedStatus> {
        let (keys, rotated) = match self.endorsement {
            None => (*first, 0),
            Some(it) => it.is_by(&first.enrolment).then_some((it.keys, it.rotated))?,
        };
        let status = keys.verify(self).filter(|_| rotated >= oldest)?;
        Some(VerifiedStatus { status, keys, rotated })
    }
}

impl VerifiedStatus {
    /// The coordinator's keys, as of this status.
    pub fn keys(&self) -> &PublicKeys {
        &self.keys
    }

    /// One federation's epochs and keys only go forward, and each epoch has one status. Newer keys
    /// may name an earlier epoch, since a thief of the older ones could have signed any.
    pub fn check_follows(&self, held: &Self) -> Result<(), Conflict> {
        let (new, old) = (self.status.open, held.status.open);
        if !self.keys.is_same_federation(&held.keys) {
            Ok(())
        } else if (self.rotated, new.number) < (held.rotated, old.number) {
            Err(Conflict::Stale)
        } else if (new == old && self.status != held.status)
            || (new.coordinator != old.coordinator && self.rotated == held.rotated)
        {
            Err(Conflict::Equivocation)
        } else {
            Ok(())
        }
    }
}

impl Signed {
    pub fn of(key: &SigningKey, message: &[u8]) -> Self {
        Self(key.sign(message).to_bytes())
    }

    pub fn is_by(&self, key: &[u8; 32], message: &[u8]) -> bool {
        VerifyingKey::from_bytes(key)
            .is_ok_and(|key| key.verify_strict(message, &Signature::from_bytes(&self.0)).is_ok())
    }
}

impl fmt::Debug for SecretKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecretKeys").field("public", &self.public).finish_non_exhaustive()
    }
}
