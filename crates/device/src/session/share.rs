//! Seeing and controlling what leaves the device.

mod settings;
mod wording;

use nearlore_api::{self as api, Code, Result};

use super::replies::count;
use super::{Session, parse};
use crate::{
    Budget, Consent, Epsilon, LedgerEntry, Loss, Outlook, SentShare, Share, Sharing, Transport,
    UploadOutcome, task,
};

impl Session {
    /// See [`api::ReadSharing`].
    pub fn sharing(&self, _: api::ReadSharing) -> Result<api::SharingStatus> {
        let record = self.apply_consent()?.unwrap_or_default();
        let (consent, ledger) = (self.device.consent(), self.device.ledger()?);
        let outlook = self.device.outlook()?;
        let sent = |SentShare { json, sentence }| api::SharedUnit {
            unit: serde_json::from_str(&json).unwrap_or_default(),
            sentence,
        };
        Ok(api::SharingStatus {
            mode: match self.device.sharing() {
                Sharing::Off => api::Sharing::Off,
                Sharing::Concepts => api::Sharing::Concepts,
                Sharing::Items => api::Sharing::Items,
            },
            coordinator: record.coordinator,
            visibility: wording::visibility(
                self.device.sharing(),
                consent.is_direct(),
                outlook.loss,
            ),
            sensitive: consent.sensitive,
            preview: self.units(&outlook.shares)?,
            withheld: outlook.withheld.map(|why| why.to_string()),
            sent: self.device.sent()?.into_iter().map(sent).collect(),
            budget: budget(&outlook),
            learned: self.device.knowledge()?.map(|known| api::Learned {
                epoch: known.epoch.number.into(),
                fingerprint: known.fingerprint.to_string(),
                trust: known.trust,
                branches: known.branches,
            }),
            ledger: ledger.iter().map(upload).collect(),
            total_epsilon: finite(Loss::total(ledger.iter().map(|entry| entry.loss))),
        })
    }

    /// See [`api::Share`].
    pub fn share(&self, request: api::Share) -> Result<api::SharingStatus> {
        // Held throughout, so that of two requests at once neither undoes the other's tags.
        let mut applied = self.consent.lock();
        // A record that cannot be read must not stop the user from replacing it.
        let earlier = self.host.consent().ok().flatten().unwrap_or_default();
        let given = request.sensitive.iter().flatten().chain(&request.add_sensitive);
        let is_new = |tag: &&String| !settings::has_tag(earlier.sensitive.iter().flatten(), tag);
        self.check_tags(given.filter(is_new))?;
        let is_off = request.coordinator.is_none();
        if is_off && (request.certificate.is_some() || request.invitation.is_some()) {
            let why = "turning sharing on needs the coordinator's address";
            return Err(Code::InvalidInput.because(why));
        }
        let mut request = settings::carry_over(request, earlier)?;
        let is_unset = request.limit.or(request.allowance).is_none();
        if !is_off && is_unset && request.unlimited != Some(true) && self.is_first_consent()? {
            request.allowance = Some(Consent::DEFAULT_ALLOWANCE);
        }
        match &request.coordinator {
            Some(address) => {
                if request.invitation.is_none() {
                    return Err(Code::InvalidInput.because("sharing needs an invitation"));
                }
                Consent::try_from(&request)?.check()?;
                self.host.connect(address, request.certificate.as_deref())?;
                self.host.set_consent(Some(request))?;
            }
            None => {
                let api::Share { sensitive, allowance, limit, .. } = request;
                let kept = api::Share { sensitive, allowance, limit, ..Default::default() };
                let _ = Consent::try_from(&kept)?;
                self.host.set_consent(Some(kept).filter(|kept| *kept != api::Share::default()))?
            }
        }
        // The app may have changed the device's consent itself, and this request outranks that.
        self.device.set_sharing(Sharing::Off);
        applied.take();
        drop(applied);
        self.sharing(api::ReadSharing {})
    }

    /// See [`api::Synchronize`].
    pub fn sync(&self, request: api::Synchronize) -> Result<api::SyncReport> {
        let consent = self.apply_consent()?.unwrap_or_default();
        let address =
            consent.coordinator.ok_or_else(|| Code::SharingOff.because("sharing is off"))?;
        let connect = || self.host.connect(&address, consent.certificate.as_deref());
        let uploads = self.device.ledger()?.len();
        let sync = || self.sync_through(&mut *connect()?, request);
        sync().map_err(|error: api::Error| {
            let cost = match self.device.ledger().is_ok_and(|ledger| ledger.len() == uploads) {
                true => "no privacy was spent",
                false => "the upload's privacy is spent, and a retry in this epoch costs no more",
            };
            error.code.because(format!("cannot sync with {address} ({cost}): {error}"))
        })
    }

    /// The same through the caller's own transport, under the device's consent as it stands.
    pub fn sync_through(
        &self,
        transport: &mut dyn Transport,
        request: api::Synchronize,
    ) -> Result<api::SyncReport> {
        let synced = match request.download_only {
            true => self.device.fetch(transport)?,
            false => self.device.sync(transport)?,
        };
        Ok(api::SyncReport {
            epoch: synced.epoch.number.into(),
            sent: self.units(&synced.sent)?,
            withheld: synced.withheld.map(|why| why.to_string()),
            received_epoch: synced.received.map(|epoch| epoch.number.into()),
            not_counted: synced.not_counted.iter().map(|epoch| epoch.number.into()).collect(),
        })
    }

    /// Whether the user, who has no limit on record, cannot have agreed to an earlier release's.
    fn is_first_consent(&self) -> Result<bool> {
        Ok(self.host.stores_consent() && self.device.ledger()?.is_empty())
    }

    /// Holds the device to the host's record of consent, if that has changed, and gives the record.
    fn apply_consent(&self) -> Result<Option<api::Share>> {
        let mut applied = self.consent.lock();
        let current = self.host.consent()?;
        if *applied != current {
            let consent = current.as_ref().map(Consent::try_from).transpose()?.unwrap_or_default();
            // While sharing is off, a preview still leaves out what the user holds back.
            let is_on = current.as_ref().is_some_and(|share| share.coordinator.is_some());
            self.device.set_sharing(if is_on { consent } else { consent.turned_off() });
            applied.clone_from(&current);
        }
        Ok(current)
    }

    /// A misspelt tag would protect nothing, and nobody would notice.
    fn check_tags<'a>(&self, mut new: impl Iterator<Item = &'a String>) -> Result<()> {
        let catalog = self.device.catalog()?;
        let tags = || catalog.items().iter().flat_map(|item| &item.tags);
        match new.find(|tag| !settings::has_tag(tags(), tag)) {
            Some(tag) => Err(Code::InvalidInput
                .quoting(format!("no item has the tag “{tag}”; check its spelling"))),
            None => Ok(()),
        }
    }

    fn units(&self, shares: &[Share]) -> Result<Vec<api::SharedUnit>> {
        let unit = |(share, sentence)| api::SharedUnit { unit: serde_json::json!(share), sentence };
        Ok(shares.iter().zip(self.device.describe(shares)?).map(unit).collect())
    }
}

impl TryFrom<&api::Share> for Consent {
    type Error = api::Error;

    fn try_from(share: &api::Share) -> Result<Self> {
        let is_set = |flag: Option<bool>| flag == Some(true);
        let mut consent =
            Self::new(if is_set(share.items) { Sharing::Items } else { Sharing::Concepts })
                .sensitive(share.sensitive.iter().flatten());
        let is_bad = |epsilon: f64| !(epsilon >= 0.0 && epsilon.is_finite());
        let refuse = |why| Err(Code::InvalidInput.because(why));
        consent = match (share.allowance, share.limit) {
            (_, Some(limit)) if is_bad(limit) => {
                return refuse("the limit must be a number of at least 0");
            }
            (Some(allowance), _) if is_bad(allowance) => {
                return refuse("the allowance must be a number of at least 0");
            }
            (Some(_), limit) if limit.is_some() || is_set(share.unlimited) => {
                return refuse("an allowance replaces a limit, so give only one of them");
            }
            _ if is_set(share.unlimited) => consent.limit(None),
            (Some(allowance), _) => consent.allowance(allowance),
            (None, Some(limit)) => consent.limit(Some(limit)),
            (None, None) => consent,
        };
        if let Some(invitation) = &share.invitation {
            let invitation = invitation.trim().parse();
            consent =
                consent.invitation(invitation.map_err(|error| Code::InvalidInput.because(error))?);
        }
        if let Some(task) = share.task.as_ref().map(parse).transpose()? {
            let vocabulary = task::vocabulary(&task, &share.stages)
                .ok_or_else(|| Code::InvalidInput.because("a task shares 1 to 2,800 stages"))?;
            consent = consent.task(task, vocabulary);
        }
        Ok(if is_set(share.independent_relay) { consent.independent_relay() } else { consent })
    }
}

fn budget(outlook: &Outlook) -> api::PrivacyBudget {
    api::PrivacyBudget {
        kind: match outlook.budget {
            Budget::Yearly(_) => api::BudgetKind::Yearly,
            Budget::Lifetime(_) => api::BudgetKind::Lifetime,
            Budget::Unlimited => api::BudgetKind::Unlimited,
        },
        epsilon: outlook.budget.epsilon().and_then(finite),
        spent: finite(outlook.spent),
        uploads_left: outlook.uploads_left,
        next_upload: outlook.next_upload.map(|at| api::Time(at.0)),
        earlier_default: outlook.is_earlier_default,
        sentence: wording::budget(outlook),
    }
}

fn upload(entry: &LedgerEntry) -> api::Upload {
    api::Upload {
        epoch: entry.epoch.number.into(),
        at: api::Time(entry.at.0),
        epsilon: entry.loss.epsilon().map(Epsilon::get),
        randomised: matches!(entry.loss, Loss::Pure(_)),
        units: count(entry.shares),
        acknowledged: matches!(entry.outcome, UploadOutcome::Received | UploadOutcome::Counted),
        outcome: match entry.outcome {
            UploadOutcome::Unconfirmed => api::UploadOutcome::Unconfirmed,
            UploadOutcome::Received => api::UploadOutcome::Received,
            UploadOutcome::Counted => api::UploadOutcome::Counted,
            UploadOutcome::NotCounted => api::UploadOutcome::NotCounted,
        },
    }
}

fn finite(epsilon: f64) -> Option<f64> {
    epsilon.is_finite().then_some(epsilon)
}
