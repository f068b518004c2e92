//! The terms of sharing in plain words.

use crate::{Budget, Loss, Outlook, Sharing, write_time};

/// Who could see what of an upload that costs `loss`.
pub(super) fn visibility(sharing: Sharing, is_direct: bool, loss: Loss) -> Vec<String> {
    let (content, part) = match (is_direct, loss) {
        _ if sharing == Sharing::Off => return Vec::new(),
        (true, Loss::Unbounded) => (
            "With no limit set, a coordinator that adds no noise can read any upload. No upload names an item.",
            "It also sees this device's address and invitation, and when it takes part.",
        ),
        (true, _) => (
            "This device randomises each upload, so the coordinator cannot be sure what it holds. No upload names an item.",
            "The coordinator sees this device's address and invitation, and when it takes part.",
        ),
        (false, _) => (
            "Each upload is split between the relay and the coordinator. Neither can read it alone, but the two together could.",
            "Both see this device's invitation and when it takes part, and the relay sees its address.",
        ),
    };
    let others = match loss {
        Loss::Unbounded => {
            "Other devices see only totals. With no noise, those have no formal guarantee."
        }
        _ => "Other devices see only totals with noise added.",
    };
    [content, part, others].map(str::to_owned).into()
}

/// The bound on the privacy loss, and what remains of it.
pub(super) fn budget(outlook: &Outlook) -> String {
    let bound = match outlook.budget {
        Budget::Unlimited => return "The privacy loss has no limit.".to_owned(),
        Budget::Yearly(epsilon) => format!("The allowance is epsilon {epsilon} in any 52 weeks"),
        Budget::Lifetime(epsilon) => format!("The limit is epsilon {epsilon} in all"),
    };
    let spent = match outlook.spent {
        spent if spent.is_finite() => format!("{spent:.1} is spent"),
        _ => "an upload with no noise has used all".to_owned(),
    };
    let left = match outlook.uploads_left.unwrap_or_default() {
        0 => "no more uploads".to_owned(),
        1 => "1 more upload".to_owned(),
        count => format!("{count} more uploads"),
    };
    let wait = outlook.next_upload.map(write_time).map(|time| {
        format!(" The next can go on {}.", time.split_once('T').map_or(&*time, |(day, _)| day))
    });
    format!("{bound}, of which {spent}. That leaves room for {left}.{}", wait.unwrap_or_default())
}
