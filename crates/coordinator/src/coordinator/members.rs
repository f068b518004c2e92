//! The relays that take part in the open epoch.
//!
//! A relay is known by the random name of its sum. If it is given another invitation, it goes on
//! with that sum, which stays under the id that it first joined with.

use nearlore_protocol::{Token, TokenId};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::storage::Rows;
use crate::sums::Key;

/// One invitation that a relay has joined with.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Member {
    pub token: Token,
    /// The name of its sum.
    pub sum: [u8; 16],
    pub stage: Stage,
}

/// How far a relay's sum has come.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    Adding,
    /// The relay has given it up, and so can add no more.
    Done,
    /// The relay has come back with another sum, as after a restore.
    Lost,
    /// It was taken for lost and is not, so the other sum is a second relay's.
    Contested,
    /// It is the sum of the member with this id.
    Continues(TokenId),
}

impl Member {
    /// The member that holds the sum which the invitation with this id adds to.
    fn holder(rows: &mut dyn Rows, id: TokenId) -> Result<Option<Self>> {
        match rows.read(Key::Relay(id))? {
            Some(Self { stage: Stage::Continues(first), .. }) => rows.read(Key::Relay(first)),
            member => Ok(member),
        }
    }

    /// Notes that a relay has shown this token and this sum, and gives the member that holds its sum.
    /// A new sum is let in only if the epoch `is_open`.
    pub fn join(
        rows: &mut dyn Rows,
        token: Token,
        sum: [u8; 16],
        is_open: bool,
    ) -> Result<Option<Self>> {
        let known = rows.read::<Self>(Key::Relay(token.id))?;
        let member = match known {
            Some(known) if known.token.issued >= token.issued => known,
            Some(known) => Self { token, ..known },
            None => match relays(rows)?.iter().find(|relay| relay.holder.sum == sum) {
                Some(relay) => Self { token, sum, stage: Stage::Continues(relay.id()) },
                None if is_open => Self { token, sum, stage: Stage::Adding },
                None => return Ok(None),
            },
        };
        if known != Some(member) {
            member.save(rows)?;
        }
        let Some(holder) = Self::holder(rows, token.id)? else { return Ok(None) };
        let stage = match holder.stage {
            Stage::Adding if holder.sum != sum => Stage::Lost,
            Stage::Lost if holder.sum == sum => Stage::Contested,
            _ => return Ok(Some(holder)),
        };
        let holder = Self { stage, ..holder };
        holder.save(rows).map(|()| Some(holder))
    }

    pub fn save(&self, rows: &mut dyn Rows) -> Result<()> {
        rows.write(Key::Relay(self.token.id), self)
    }
}

/// One sum, and each token that has added to it.
pub(super) struct Joined {
    pub holder: Member,
    pub tokens: Vec<Token>,
}

impl Joined {
    /// The id that its sum is under.
    pub fn id(&self) -> TokenId {
        self.holder.token.id
    }
}

pub(super) fn relays(rows: &mut dyn Rows) -> Result<Vec<Joined>> {
    let members: Vec<Member> = rows.list(Key::RELAYS, u32::MAX)?;
    let holders = members.iter().filter(|it| !matches!(it.stage, Stage::Continues(_)));
    let joined = |&holder: &Member| {
        let own = members.iter().filter(|member| member.sum == holder.sum);
        Joined { holder, tokens: own.map(|member| member.token).collect() }
    };
    Ok(holders.map(joined).collect())
}
