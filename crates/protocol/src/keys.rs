//! A coordinator's keys: Ed25519 for what it publishes, and HPKE (RFC 9180) for what it is sent.

use std::fmt;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use hpke::{Deserializable, Kem as _, OpModeR, OpModeS, Serializable};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::codec::{self, DecodeError, Format};
use crate::{Epoch, Share, Slot, Status};

type Kem = hpke::kem::X25519HkdfSha256;
type Kdf = hpke::kdf::HkdfSha256;
type Aead = hpke::aead::ChaCha20Poly1305;

const SECRET: Format<256> = Format::new("coordinator key", *b"NLsk", 1);
const STATUS: Format<1024> = Format::new("status", *b"NLss", 1);
const INFO: &[u8] = b"nearlore envelope 1";
/// The sender's one-time key, before the ciphertext, and the tag after it.
const KEY_BYTES: usize = 32;
const TAG_BYTES: usize = 16;

/// What only the coordinator holds.
#[derive(Clone)]
pub struct SecretKeys {
    seed: [u8; 32],
    signing: SigningKey,
    opening: <Kem as hpke::Kem>::PrivateKey,
    pub(crate) public: PublicKeys,
}

/// The keys by which devices and relays know a coordinator. They come with the app, in an
/// [`Invitation`](crate::Invitation), and never from the network.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKeys {
    verifying: [u8; 32],
    sealing: [u8; 32],
    pub(crate) enrolment: [u8; 32],
    /// Never encoded, so nothing that is read can turn sealing off.
    #[serde(skip)]
    pub(crate) transparent: bool,
}

/// A share or a dummy, padded to its slot's one size and sealed to the coordinator.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    /// Its place in the upload.
    pub slot: Slot,
    bytes: ByteBuf,
}

/// A [`Status`] under the coordinator's signature, which anyone can pass on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedStatus {
    status: ByteBuf,
    signature: Signed,
}

/// An Ed25519 signature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Signed(#[serde(with = "serde_bytes")] [u8; 64]);

impl SecretKeys {
    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        SECRET.decode(bytes).map(|(seed, enrolment)| Self::new(seed, enrolment))
    }

    /// The keys as they are stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        SECRET.encode(&(self.seed, self.public.enrolment))
    }

    /// Their public halves.
    pub fn public(&self) -> &PublicKeys {
        &self.public
    }

    /// Vouches for a status, and so for the snapshot whose fingerprint it gives.
    pub fn sign(&self, status: &Status) -> SignedStatus {
        let status = STATUS.encode(status);
        SignedStatus { signature: Signed::of(&self.signing, &status), status: status.into() }
    }

    /// What the envelope holds: `None` for a dummy. Fails unless it was sealed to these keys, for
    /// this epoch and its own slot.
    pub fn open(&self, epoch: Epoch, envelope: &Envelope) -> Result<Option<Share>, DecodeError> {
        let damaged = DecodeError::Damaged { format: "envelope" };
        if !envelope.is_whole() {
            return Err(damaged);
        }
        let (key, sealed) = envelope.bytes.split_at(KEY_BYTES);
        if self.public.transparent {
            return codec::unpad(sealed).ok_or(damaged);
        }
        let open = || {
            let key = <Kem as hpke::Kem>::EncappedKey::from_bytes(key).ok()?;
            let (mode, bound) = (OpModeR::Base, binding(epoch, envelope.slot));
            hpke::single_shot_open::<Aead, Kdf, Kem>(
                &mode,
                &self.opening,
                &key,
                INFO,
                sealed,
                &bound,
            )
            .ok()
        };
        open().and_then(|plain| codec::unpad(&plain)).ok_or(damaged)
    }

    pub(crate) fn new(seed: [u8; 32], enrolment: [u8; 32]) -> Self {
        let part = |name: &str| codec::digest::<32>([name.as_bytes(), &seed]);
        let signing = SigningKey::from_bytes(&part("signing"));
        let (opening, sealing) = Kem::derive_keypair(&part("sealing"));
        let (verifying, sealing) = (signing.verifying_key().to_bytes(), sealing.to_bytes().into());
        let public = PublicKeys { verifying, sealing, enrolment, transparent: false };
        Self { seed, signing, opening, public }
    }
}

impl PublicKeys {
    /// The status, if this coordinator signed it.
    pub fn verify(&self, signed: &SignedStatus) -> Option<Status> {
        let genuine = signed.signature.is_by(&self.verifying, &signed.status);
        STATUS.decode(&signed.status).ok().filter(|_| genuine)
    }

    /// Seals a share, or with `None` a dummy that nobody but the coordinator can tell from one.
    /// `None` if the share is too large for the slot, or these keys are not valid ones.
    pub fn seal(&self, epoch: Epoch, slot: Slot, share: Option<&Share>) -> Option<Envelope> {
        let plain = codec::pad(&share, padded_size(slot))?;
        let bytes = if self.transparent {
            let key = if share.is_some() { random() } else { [0; KEY_BYTES] };
            [&key, &plain[..], &[0; TAG_BYTES]].concat()
        } else {
            let to = <Kem as hpke::Kem>::PublicKey::from_bytes(&self.sealing).ok()?;
            let (mode, bound) = (OpModeS::Base, binding(epoch, slot));
            let (key, sealed) =
                hpke::single_shot_seal::<Aead, Kdf, Kem>(&mode, &to, INFO, &plain, &bound).ok()?;
            [&key.to_bytes()[..], &sealed].concat()
        };
        Some(Envelope { slot, bytes: bytes.into() })
    }
}

impl Envelope {
    /// Whether it has the one size that its slot allows.
    pub fn is_whole(&self) -> bool {
        self.bytes.len() == KEY_BYTES + padded_size(self.slot) + TAG_BYTES
    }

    /// Tells a copy of an envelope from another that holds the same: the start of its one-time
    /// key, which cannot be changed without breaking the seal.
    pub fn serial(&self) -> u64 {
        self.bytes.first_chunk().map_or(0, |start| u64::from_le_bytes(*start))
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

fn padded_size(slot: Slot) -> usize {
    if slot == Slot::PROSE { 112 } else { 16 }
}

fn binding(epoch: Epoch, slot: Slot) -> Vec<u8> {
    [&epoch.coordinator[..], &epoch.number.to_le_bytes(), &[slot.0]].concat()
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
