//! What a request to share keeps of the settings before it.

use nearlore_api::{Code, Result, Share};
use nearlore_text::normalize;

use crate::{Consent, Invitation};

/// The request, with what it leaves out taken from `earlier`. Whatever lets more leave the device
/// is kept only for the servers that it was allowed for.
pub(super) fn carry_over(mut request: Share, earlier: Share) -> Result<Share> {
    request.sensitive = sensitive(&mut request, earlier.sensitive)?;
    let is_on = request.coordinator.is_some();
    if is_on {
        request.invitation = request.invitation.or_else(|| earlier.invitation.clone());
    }
    let [new, old] = [&request.invitation, &earlier.invitation]
        .map(|text| text.as_ref()?.trim().parse::<Invitation>().ok());
    let new = new.filter(|new| old.is_some_and(|old| old.keys.is_same_federation(&new.keys)));
    let (is_same_coordinator, is_same_address) =
        (new.is_some(), request.coordinator == earlier.coordinator);

    if request.limit.or(request.allowance).is_none() && request.unlimited != Some(true) {
        let most =
            if is_on && !is_same_coordinator { Consent::DEFAULT_ALLOWANCE } else { f64::MAX };
        [request.limit, request.allowance] =
            [earlier.limit, earlier.allowance].map(|bound| bound.map(|it| it.min(most)));
        request.unlimited = request.unlimited.or(earlier.unlimited.filter(|_| is_same_coordinator));
    }
    if is_same_address {
        request.certificate = request.certificate.or(earlier.certificate);
    }
    if is_same_coordinator && request.task.is_none() && request.stages.is_empty() {
        (request.task, request.stages) = (earlier.task, earlier.stages);
    }
    if new.is_some_and(|invitation| invitation.is_relayed()) {
        // Another address may be another party's relay.
        let declared = earlier.independent_relay.filter(|_| is_same_address);
        request.independent_relay = request.independent_relay.or(declared);
        let is_allowed = request.independent_relay == Some(true);
        request.items = request.items.or(earlier.items.filter(|_| is_allowed));
    }
    Ok(request)
}

/// The tags that hold after `request`, whose changes are taken out of it.
fn sensitive(request: &mut Share, earlier: Option<Vec<String>>) -> Result<Option<Vec<String>>> {
    let mut tags = request.sensitive.take().or(earlier).unwrap_or_default();
    let dropped = std::mem::take(&mut request.drop_sensitive);
    if let Some(tag) = dropped.iter().find(|tag| !has_tag(&tags, tag)) {
        let why = format!("the tag “{tag}” is not held back; check its spelling");
        return Err(Code::InvalidInput.quoting(why));
    }
    tags.retain(|tag| !has_tag(&dropped, tag));
    for tag in std::mem::take(&mut request.add_sensitive) {
        if !has_tag(&tags, &tag) {
            tags.push(tag);
        }
    }
    Ok(Some(tags).filter(|tags| !tags.is_empty()))
}

/// In any case or accent.
pub(super) fn has_tag<'a>(tags: impl IntoIterator<Item = &'a String>, tag: &str) -> bool {
    let tag = normalize(tag.trim());
    tags.into_iter().any(|other| normalize(other.trim()) == tag)
}
