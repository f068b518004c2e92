//! Prio3's one round of verification: the relay starts it, the coordinator decides, and each is
//! left with its share of the vector.

use nearlore_protocol::vdaf::{self, Vdaf};
use nearlore_protocol::{Refusal, SecretKeys, Status, Upload};
use prio::codec::{Encode, ParameterizedDecode};
use prio::field::Field64;
use prio::vdaf::prio3::{Prio3VerifierShare, Prio3VerifyState};
use prio::vdaf::{Aggregator, VerifyTransition};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

const LEADER: usize = 0;
const HELPER: usize = 1;

pub(crate) type VerifyState = Prio3VerifyState<Field64, 32>;

/// Verifies the uploads of one epoch.
pub(crate) struct Verifier {
    vdaf: Vdaf,
    key: [u8; 32],
    context: [u8; 32],
}

/// All that the coordinator needs to make its share of a valid upload: under 100 bytes.
#[derive(Serialize, Deserialize)]
pub(crate) struct HelperState {
    state: ByteBuf,
    pub message: ByteBuf,
}

impl Verifier {
    pub fn new(status: &Status, key: [u8; 32]) -> Result<Self, Refusal> {
        let vdaf = vdaf::new(&status.terms).ok_or(Refusal::Unavailable)?;
        Ok(Self { vdaf, key, context: status.digest() })
    }

    /// The relay's first step: its state, and the upload as the coordinator is to get it.
    pub fn lead(&self, upload: Upload) -> Result<(VerifyState, Upload), Refusal> {
        let (state, verifier_share) = self.start(LEADER, &upload, &upload.leader_share)?;
        Ok((state, Upload { leader_share: encode(&verifier_share)?, ..upload }))
    }

    /// The coordinator's step, on what [`Self::lead`] gave.
    pub fn help(&self, keys: &SecretKeys, upload: &Upload) -> Result<HelperState, Refusal> {
        let share = keys.open(&upload.helper_share, &upload.binding()).ok_or(Refusal::Invalid)?;
        let (state, own) = self.start(HELPER, upload, &share)?;
        let both = [decode(&state, &upload.leader_share)?, own];
        let message = self.vdaf.verifier_shares_to_message(&self.context, &(), both);
        let message = encode(&message.or(Err(Refusal::Invalid))?)?;
        let waiting = HelperState { state: encode(&state)?, message };
        // The last step can fail too, and must not do so once the device has its answer.
        self.finish(state, &waiting.message).map(|_| waiting)
    }

    /// The last step, which gives a server its share.
    pub fn finish(&self, state: VerifyState, message: &[u8]) -> Result<Vec<Field64>, Refusal> {
        let message = decode(&state, message)?;
        match self.vdaf.verify_next(&self.context, state, message) {
            Ok(VerifyTransition::Finish(share)) => Ok(share.as_ref().to_vec()),
            _ => Err(Refusal::Invalid),
        }
    }

    pub fn helper_share(&self, waiting: &HelperState) -> Result<Vec<Field64>, Refusal> {
        self.finish(decode(&(&self.vdaf, HELPER), &waiting.state)?, &waiting.message)
    }

    fn start(
        &self,
        server: usize,
        upload: &Upload,
        share: &[u8],
    ) -> Result<(VerifyState, Prio3VerifierShare<Field64, 32>), Refusal> {
        let Self { vdaf, key, context } = self;
        let (public, share) =
            (decode(vdaf, &upload.public_share)?, decode(&(vdaf, server), share)?);
        let started = vdaf.verify_init(key, context, server, &(), &upload.nonce, &public, &share);
        started.or(Err(Refusal::Invalid))
    }
}

fn encode(value: &impl Encode) -> Result<ByteBuf, Refusal> {
    value.get_encoded().map(Into::into).or(Err(Refusal::Invalid))
}

fn decode<P, T: ParameterizedDecode<P>>(parameter: &P, bytes: &[u8]) -> Result<T, Refusal> {
    T::get_decoded_with_param(parameter, bytes).or(Err(Refusal::Invalid))
}
