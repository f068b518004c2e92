//! Who may upload. The app's back end decides, and says so in a token that anyone can check.

use std::{fmt, str::FromStr};

use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};

use crate::codec::{DecodeError, Format};
use crate::keys::{Signed, random};
use crate::{PublicKeys, SecretKeys};

const ISSUER: Format<256> = Format::new("enrolment key", *b"NLek", 1);
const INVITATION: Format<256> = Format::new("invitation", *b"NLin", 1);
const CLAIM: Format<64> = Format::new("token", *b"NLto", 1);

/// Signs tokens. It belongs with the app's back end: neither a coordinator nor a relay needs it.
#[derive(Clone)]
pub struct Issuer {
    key: SigningKey,
    coordinator: PublicKeys,
}

/// All that one device or relay needs to take part: a token, and the coordinator's keys.
///
/// As text it is one line of hexadecimal. Whoever has it can upload in its holder's place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invitation {
    /// The coordinator's keys.
    pub keys: PublicKeys,
    /// The holder's token.
    pub token: Token,
}

/// The right to upload once an epoch, by one way in. A device cannot count twice by using two.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// Whose it is.
    pub id: TokenId,
    /// What its holder is.
    pub role: Role,
    /// The ingest node that takes its uploads, directly or through that node's relay. A
    /// coordinator on its own is node 0.
    pub node: u8,
    signature: Signed,
}

/// The name by which a token is counted and revoked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TokenId(pub [u8; 16]);

/// What the holder of a token is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// A device that uploads straight to the coordinator.
    Device,
    /// A device that uploads through a relay.
    RelayedDevice,
    /// A relay.
    Relay,
}

impl SecretKeys {
    /// New keys, and the issuer of the invitations that they will accept.
    pub fn generate() -> (Self, Issuer) {
        Self::derive(random(), random())
    }

    /// The keys and the issuer that follow from two secrets.
    pub fn derive(seed: [u8; 32], enrolment: [u8; 32]) -> (Self, Issuer) {
        let keys = Self::new(seed, SigningKey::from_bytes(&enrolment).verifying_key().to_bytes());
        let issuer = Issuer::new(enrolment, keys.public);
        (keys, issuer)
    }

    /// For simulations only: keys whose envelopes are **not encrypted**, and their issuer. This
    /// lasts only within the process, since neither keys nor invitations keep it when encoded.
    pub fn transparent() -> (Self, Issuer) {
        let enrolment = random();
        let (mut keys, _) = Self::derive(random(), enrolment);
        keys.public.transparent = true;
        let issuer = Issuer::new(enrolment, keys.public);
        (keys, issuer)
    }
}

impl Issuer {
    /// An invitation with a random id, for node 0.
    pub fn invite(&self, role: Role) -> Invitation {
        self.invite_as(TokenId(random()), role, 0)
    }

    /// An invitation for a holder whom the back end knows as `id`. Tokens with one id, role and
    /// node count as one, so a lost one can be issued again. Give an id only one role and node.
    pub fn invite_as(&self, id: TokenId, role: Role, node: u8) -> Invitation {
        let signature = Signed::of(&self.key, &CLAIM.encode(&(id, role, node)));
        Invitation { keys: self.coordinator, token: Token { id, role, node, signature } }
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        ISSUER.decode(bytes).map(|(seed, coordinator)| Self::new(seed, coordinator))
    }

    /// The issuer as it is stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        ISSUER.encode(&(self.key.to_bytes(), self.coordinator))
    }

    fn new(seed: [u8; 32], coordinator: PublicKeys) -> Self {
        Self { key: SigningKey::from_bytes(&seed), coordinator }
    }
}

impl Token {
    /// Whether the issuer that this coordinator trusts made it.
    pub fn is_genuine(&self, coordinator: &PublicKeys) -> bool {
        self.signature
            .is_by(&coordinator.enrolment, &CLAIM.encode(&(self.id, self.role, self.node)))
    }
}

/// Leaves out the signature, which is what makes it usable.
impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Token({:?} {} of node {})", self.role, self.id, self.node)
    }
}

impl fmt::Display for Invitation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(INVITATION.encode(self)))
    }
}

impl FromStr for Invitation {
    type Err = DecodeError;

    fn from_str(text: &str) -> Result<Self, DecodeError> {
        let bytes =
            hex::decode(text.trim()).map_err(|_| DecodeError::Foreign { format: "invitation" })?;
        let invitation: Self = INVITATION.decode(&bytes)?;
        invitation
            .token
            .is_genuine(&invitation.keys)
            .then_some(invitation)
            .ok_or(INVITATION.damaged())
    }
}

impl fmt::Display for TokenId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for TokenId {
    type Err = DecodeError;

    fn from_str(text: &str) -> Result<Self, DecodeError> {
        let bytes = hex::FromHex::from_hex(text.trim());
        bytes.map(Self).map_err(|_| DecodeError::Foreign { format: "token id" })
    }
}
