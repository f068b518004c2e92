use nearlore_core::TaskId;
use nearlore_core::privacy::Form;
use nearlore_protocol::{Invitation, Role, Terms, Vocabulary, codec};

use crate::{Error, Result};

/// What may leave the device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Sharing {
    /// Nothing.
    #[default]
    Off,
    /// Up to eight units an epoch, each from one concept to another. No item is named.
    Concepts,
    /// A few recent items an epoch, each sealed on its own and sent through an independent relay.
    /// Where the coordinator takes no items, this shares concepts.
    Items,
}

/// What the app and its user allow [`Device::sync`](crate::Device::sync) to do.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Consent {
    pub(super) sharing: Sharing,
    pub(super) sensitive: Vec<String>,
    pub(super) prose: bool,
    pub(super) task: Option<(TaskId, Vocabulary)>,
    invitation: Option<Invitation>,
    independent_relay: bool,
    pub(super) limit: Option<f64>,
}

impl Consent {
    /// The default of [`Self::limit`]: ten epochs at epsilon 4.
    pub const DEFAULT_LIMIT: f64 = 16.0;

    /// Allows this much. Without an [invitation](Self::invitation) it can only be previewed.
    pub fn new(sharing: Sharing) -> Self {
        Self {
            sharing,
            sensitive: Vec::new(),
            prose: false,
            task: None,
            invitation: None,
            independent_relay: false,
            limit: Some(Self::DEFAULT_LIMIT),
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

    /// The total epsilon, over the store's whole life, past which the device stops contributing.
    /// It still downloads. Only with `None` does it contribute to a coordinator that adds no noise.
    pub fn limit(self, limit: Option<f64>) -> Self {
        Self { limit, ..self }
    }

    /// Tags, in any case or accent, whose items shape nothing that leaves. Default: none.
    pub fn sensitive(self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { sensitive: tags.into_iter().map(Into::into).collect(), ..self }
    }

    /// Also sends the clause that [`Device::reflect`](crate::Device::reflect) wrote, if the
    /// coordinator takes prose. It is outside the differential-privacy guarantee.
    pub fn prose(self) -> Self {
        Self { prose: true, ..self }
    }

    /// Shares the stages of this task, as far as its public [vocabulary](crate::task::vocabulary)
    /// names them, in place of the catalogue's units. The invitation must be to a coordinator of
    /// that vocabulary. Both kinds of upload count towards one limit.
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
        self.invitation.as_ref().is_some_and(|held| held.token.role == Role::RelayedDevice)
    }

    pub(super) fn form(&self, terms: &Terms) -> Form {
        match self.sharing {
            Sharing::Items if terms.items > 0 && self.task.is_none() => Form::Choices,
            _ if self.sharing == Sharing::Items || self.is_relayed() => Form::Steps,
            _ => Form::Units,
        }
    }

    /// Changes with anything that decides what an upload holds, so that nothing prepared under
    /// one consent leaves under another.
    pub(super) fn digest(&self) -> [u8; 16] {
        let choices = [self.sharing as u8, self.prose.into(), self.is_relayed().into()];
        let task = self.task.iter().map(|(task, _)| task.as_str().as_bytes());
        let sensitive = self.sensitive.iter().map(String::as_bytes);
        codec::digest([&choices[..]].into_iter().chain(sensitive).chain(task))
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
