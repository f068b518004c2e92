use nearlore_core::TaskId;
use nearlore_core::privacy::Budget;
use nearlore_protocol::{Invitation, Role, TokenId, VerifiedStatus, Vocabulary, codec};

use crate::{Error, Result};

/// What may leave the device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Sharing {
    /// Nothing.
    #[default]
    Off,
    /// A few units between concepts. No item is named. With no relay, an upload is one part of one
    /// unit, which the device randomises.
    Concepts,
    /// A few recent items an epoch, in two secret shares, through an independent relay.
    /// Where the coordinator takes no items, this shares concepts.
    Items,
}

/// What the app and its user allow [`Device::sync`](crate::Device::sync) to do.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Consent {
    pub(super) sharing: Sharing,
    pub(crate) sensitive: Vec<String>,
    pub(super) task: Option<(TaskId, Vocabulary)>,
    invitation: Option<Invitation>,
    independent_relay: bool,
    /// `None` is the default, which depends on the store.
    pub(super) budget: Option<Budget>,
}

impl Consent {
    /// The default of [`Self::allowance`], which holds ten uploads at epsilon 4 through a relay.
    pub const DEFAULT_ALLOWANCE: f64 = 16.0;
    /// The [limit](Self::limit) that earlier releases had by default.
    pub const EARLIER_LIMIT: f64 = 16.0;

    /// Allows this much. Without an [invitation](Self::invitation) it can only be previewed.
    pub fn new(sharing: Sharing) -> Self {
        Self {
            sharing,
            sensitive: Vec::new(),
            task: None,
            invitation: None,
            independent_relay: false,
            budget: None,
        }
    }

    /// This device's invitation, from the app's back end. It names the coordinator, and says
    /// whether the device goes through a relay.
    pub fn invitation(self, invitation: Invitation) -> Self {
        Self { invitation: Some(invitation), ..self }
    }

    /// Declares that the relay is run by another party than the coordinator, which
    /// [`Sharing::Items`] requires. Together, the two could read this device's recent items.
    pub fn independent_relay(self) -> Self {
        Self { independent_relay: true, ..self }
    }

    /// The most total epsilon in any 52 weeks, by the device's clock. It replaces a limit.
    ///
    /// The default is [`Self::DEFAULT_ALLOWANCE`]. But the user of a store from an earlier release
    /// may have agreed to no more than [`Self::EARLIER_LIMIT`] in all, so that stays its default.
    /// Ask them, and then call this.
    pub fn allowance(self, epsilon: f64) -> Self {
        Self { budget: Some(Budget::Yearly(epsilon)), ..self }
    }

    /// The total epsilon, over the memory's whole life, past which the device stops contributing.
    /// It still downloads. This replaces the allowance. Only with `None`, which lifts every bound,
    /// does it contribute to a coordinator that adds no noise.
    pub fn limit(self, limit: Option<f64>) -> Self {
        Self { budget: Some(limit.map_or(Budget::Unlimited, Budget::Lifetime)), ..self }
    }

    /// Tags, in any case or accent, whose items shape nothing that leaves. Default: none.
    pub fn sensitive(self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { sensitive: tags.into_iter().map(Into::into).collect(), ..self }
    }

    /// Shares the stages of this task, as far as its public [vocabulary](crate::task::vocabulary)
    /// names them, in place of the catalogue's units. The invitation must be to a coordinator of
    /// that task. Both kinds of upload count towards one allowance.
    pub fn task(self, task: TaskId, vocabulary: Vocabulary) -> Self {
        Self { task: Some((task, vocabulary)), ..self }
    }

    /// The invitation, if this consent is complete enough to sync with. Nothing is sent if not.
    pub fn check(&self) -> Result<&Invitation> {
        let invitation = self.invitation.as_ref().filter(|held| held.token.role != Role::Relay);
        match self.sharing {
            Sharing::Off => Err(Error::SharingOff),
            _ if invitation.is_none() => Err(Error::NotInvited),
            Sharing::Items if !(self.is_relayed() && self.independent_relay) => Err(Error::NoRelay),
            _ => invitation.ok_or(Error::NotInvited),
        }
    }

    pub(super) fn is_relayed(&self) -> bool {
        self.invitation.as_ref().is_some_and(Invitation::is_relayed)
    }

    /// The same settings, with nothing allowed to leave.
    pub(crate) fn turned_off(self) -> Self {
        Self { sharing: Sharing::Off, ..self }
    }

    /// With no invitation it is neither this nor relayed.
    pub(crate) fn is_direct(&self) -> bool {
        self.invitation.as_ref().is_some_and(|held| held.token.role == Role::Device)
    }

    /// Whether the status is of the invitation's federation. With no invitation, any may be.
    pub(super) fn is_for(&self, status: &VerifiedStatus) -> bool {
        self.invitation.as_ref().is_none_or(|held| held.keys.is_same_federation(status.keys()))
    }

    pub(super) fn token(&self) -> Option<TokenId> {
        self.invitation.as_ref().map(|held| held.token.id)
    }

    /// Changes with anything that decides what an upload holds, so that nothing prepared under
    /// one consent leaves under another.
    pub(super) fn digest(&self) -> [u8; 16] {
        let is_unlimited = self.budget == Some(Budget::Unlimited);
        let choices = [self.sharing as u8, self.is_relayed().into(), is_unlimited.into()];
        let holder = self.token().map(|id| id.0).unwrap_or_default();
        let stages = self.task.as_ref().map(|(_, stages)| stages.id().0).unwrap_or_default();
        let sensitive = self.sensitive.iter().map(String::as_bytes);
        codec::digest([&choices[..], &holder, &stages].into_iter().chain(sensitive))
    }
}

impl Default for Consent {
    fn default() -> Self {
        Self::new(Sharing::Off)
    }
}

impl From<Sharing> for Consent {
    fn from(sharing: Sharing) -> Self {
        Self::new(sharing)
    }
}
