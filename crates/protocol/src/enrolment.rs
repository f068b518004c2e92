//! Who may upload. The app's back end decides, and says so in a token that anyone can check.

use std::time::UNIX_EPOCH;
use std::{fmt, str::FromStr};

use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};

use crate::codec::{self, DecodeError, Format};
use crate::keys::{Endorsement, Signed};
use crate::{PublicKeys, SecretKeys, SignedStatus, VerifiedStatus};

const ISSUER_1: Format<256> = Format::new("enrolment key", *b"NLek", 1);
const ISSUER: Format<256> = Format::new("enrolment key", *b"NLek", 2);
const INVITATION_1: Format<256> = Format::new("invitation", *b"NLin", 1);
const INVITATION: Format<512> = Format::new("invitation", *b"NLin", 2);
const CLAIM_1: Format<64> = Format::new("token", *b"NLto", 1);
const CLAIM: Format<64> = Format::new("token", *b"NLto", 2);

/// Signs tokens, and endorses the coordinator's new keys. It belongs with the app's back end:
/// neither a coordinator nor a relay needs it to serve.
#[derive(Clone)]
pub struct Issuer {
    key: SigningKey,
    /// The coordinator's first keys.
    coordinator: PublicKeys,
    /// When those were last replaced, or 0.
    rotated: u64,
}

/// All that one device or relay needs to take part: a token, and the coordinator's keys.
///
/// As text it is one line of hexadecimal. Whoever has it can upload in its holder's place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invitation {
    /// The coordinator's first keys.
    pub keys: PublicKeys,
    /// The holder's token.
    pub token: Token,
    /// Keys that were made before this time had been replaced when it was issued.
    pub(crate) rotated: u64,
    /// Never encoded, so nothing that is read can make an upload readable.
    #[serde(skip)]
    pub(crate) transparent: bool,
}

/// The right to upload once an epoch.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// Whose it is.
    pub id: TokenId,
    /// What its holder is.
    pub role: Role,
    /// When it was made, in milliseconds since 1970. A revocation covers only earlier tokens.
    /// A token of version 1 has a one-byte number here, which is earlier than any revocation.
    pub issued: u64,
    signature: Signed,
}

/// The name by which a token is counted and revoked.
///
/// As text it is 32 hexadecimal digits and four check digits, so that a mistyped one is an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
        Self::derive(rand::random(), rand::random())
    }

    /// The keys and the issuer that follow from two secrets.
    pub fn derive(seed: [u8; 32], enrolment: [u8; 32]) -> (Self, Issuer) {
        let key = SigningKey::from_bytes(&enrolment);
        let keys = Self::new(seed, key.verifying_key().to_bytes());
        let issuer = Issuer { key, coordinator: *keys.public(), rotated: 0 };
        (keys, issuer)
    }
}

impl Issuer {
    /// An invitation with a random id.
    pub fn invite(&self, role: Role) -> Invitation {
        self.invite_as(TokenId(rand::random()), role)
    }

    /// An invitation for a holder whom the back end knows as `id`. Tokens with one id count as
    /// one, so a lost or a revoked one can be issued again.
    pub fn invite_as(&self, id: TokenId, role: Role) -> Invitation {
        self.invite_at(id, role, Token::now())
    }

    /// The same, as of this many milliseconds since 1970.
    pub fn invite_at(&self, id: TokenId, role: Role, issued: u64) -> Invitation {
        let signature = Signed::of(&self.key, &claim(id, role, issued));
        let token = Token { id, role, issued, signature };
        Invitation { keys: self.coordinator, token, rotated: self.rotated, transparent: false }
    }

    /// The id for a holder's name. It is keyed by the issuer's secret, so it does not give the
    /// name away.
    pub fn id_of(&self, name: &str) -> TokenId {
        let secret = ISSUER_1.encode(&(self.key.to_bytes(), self.coordinator));
        TokenId(codec::digest([&secret, name.as_bytes()]))
    }

    /// New keys to replace the coordinator's `current` ones, which every invitation accepts. Later
    /// invitations accept no older ones. `None` if `current` is another federation's.
    pub fn rotate(&mut self, current: &SecretKeys) -> Option<SecretKeys> {
        self.coordinator.is_same_federation(current.public()).then(|| {
            let last = current.endorsement.map_or(0, |it| it.rotated).max(self.rotated);
            self.rotated = Token::now().max(last + 1);
            let mut keys = SecretKeys::new(rand::random(), self.coordinator.enrolment);
            keys.endorsement = Some(Endorsement::new(&self.key, *keys.public(), self.rotated));
            keys
        })
    }

    /// Reads what [`Self::to_bytes`] wrote, in this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let first = ISSUER_1.decode(bytes).map(|(seed, coordinator)| (seed, coordinator, 0));
        let (seed, coordinator, rotated) = first.or_else(|_| ISSUER.decode(bytes))?;
        Ok(Self { key: SigningKey::from_bytes(&seed), coordinator, rotated })
    }

    /// The issuer as it is stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        ISSUER.encode(&(self.key.to_bytes(), self.coordinator, self.rotated))
    }
}

impl Invitation {
    /// The status, if this invitation's coordinator signed it, with keys no older than itself.
    pub fn verify(&self, signed: &SignedStatus) -> Option<VerifiedStatus> {
        signed.verify(&self.keys, self.rotated)
    }

    /// Whether its holder uploads through a relay.
    pub fn is_relayed(&self) -> bool {
        self.token.role == Role::RelayedDevice
    }

    /// For simulations only: its uploads to a relay are **readable**, and no real server takes
    /// them. This lasts only within the process, since an invitation does not keep it as text.
    #[must_use]
    pub fn transparent(self) -> Self {
        Self { transparent: true, ..self }
    }

    fn from_version_1(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (keys, id, role, node, signature): (_, _, _, u8, _) = INVITATION_1.decode(bytes)?;
        let token = Token { id, role, issued: node.into(), signature };
        Ok(Self { keys, token, rotated: 0, transparent: false })
    }
}

impl Token {
    /// The present, as [`Self::issued`] counts it.
    pub fn now() -> u64 {
        UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
    }

    /// Whether the issuer that this coordinator trusts made it.
    pub fn is_genuine(&self, coordinator: &PublicKeys) -> bool {
        self.signature.is_by(&coordinator.enrolment, &claim(self.id, self.role, self.issued))
    }
}

fn claim(id: TokenId, role: Role, issued: u64) -> Vec<u8> {
    match u8::try_from(issued) {
        Ok(node) => CLAIM_1.encode(&(id, role, node)),
        Err(_) => CLAIM.encode(&(id, role, issued)),
    }
}

/// Leaves out the signature, which is what makes it usable.
impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Token({:?} {})", self.role, self.id)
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
        let invitation = match Self::from_version_1(&bytes) {
            Err(DecodeError::Version { .. }) => INVITATION.decode(&bytes),
            read => read,
        }?;
        let is_genuine = invitation.token.is_genuine(&invitation.keys);
        is_genuine.then_some(invitation).ok_or(INVITATION.damaged())
    }
}

impl TokenId {
    /// Reads an id that has no check digits, as earlier releases printed it.
    pub fn from_unchecked(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text.trim()).map(Self).ok()
    }
}

impl fmt::Display for TokenId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", hex::encode(self.0), hex::encode(codec::digest::<2>([self.0])))
    }
}

impl FromStr for TokenId {
    type Err = DecodeError;

    fn from_str(text: &str) -> Result<Self, DecodeError> {
        let id = text.trim().get(..32).and_then(Self::from_unchecked);
        id.filter(|id| id.to_string().eq_ignore_ascii_case(text.trim()))
            .ok_or(DecodeError::Foreign { format: "token id" })
    }
}
