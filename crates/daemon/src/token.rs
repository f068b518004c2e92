//! Who may call the daemon.
//!
//! The owner's token is the file `token` in the home folder. A user's token is derived from it, so
//! there is no list of tokens to keep safe. The price is that one cannot be revoked alone. Callers
//! hold a token, so their rate is not limited.

use std::path::PathBuf;

use nearlore_api::{Code, Result};
use nearlore_protocol::codec;
use nearlore_text::compose;

use crate::{Home, home};

/// The tokens of one home folder. The owner's is in a file and reaches every user; each user's is
/// derived from it and reaches only them.
#[derive(Debug, Clone)]
pub struct Tokens(PathBuf);

impl Tokens {
    /// The tokens of this home.
    pub fn of(home: &Home) -> Self {
        Self(home.folder().join("token"))
    }

    /// The owner's token, made if there is none. A file that others can read is refused.
    pub fn owner(&self) -> Result<String> {
        if !self.0.exists() {
            self.write(false)?;
        }
        let unusable = |why| {
            Code::Setup.because(format!(
                "the token file {} {why}; run `nearlore token --rotate`",
                self.0.display()
            ))
        };
        #[cfg(unix)]
        {
            let metadata = self.0.metadata().map_err(home::io_error(&self.0))?;
            if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 != 0 {
                return Err(unusable("is open to other accounts"));
            }
        }
        let token = home::read(&self.0)?.unwrap_or_default().trim().to_owned();
        if token.len() < 32 { Err(unusable("holds under 32 characters")) } else { Ok(token) }
    }

    /// A token for this user alone.
    pub fn user(&self, user: &str) -> Result<String> {
        Ok(derive(&self.owner()?, user))
    }

    /// Replaces the owner's token, and with it every user's. A running daemon follows at once.
    pub fn rotate(&self) -> Result<()> {
        self.write(true)
    }

    /// Admits `token` to `user`'s memory, or with no user to the daemon as a whole.
    pub(crate) fn admit(&self, token: Option<&str>, user: Option<&str>) -> Result<()> {
        let owner = self.owner()?;
        // Digests are compared, so that the time taken says nothing of the token.
        let is = |expected: &str| {
            token.is_some_and(|token| codec::digest::<32>([token]) == codec::digest([expected]))
        };
        if is(&owner) || user.is_some_and(|user| is(&derive(&owner, user))) {
            Ok(())
        } else if token.is_some_and(|token| token.starts_with(USER)) {
            Err(Code::Forbidden.because("this token is for another user, or has been rotated; `nearlore token` prints a user's"))
        } else {
            Err(Code::Unauthorized
                .because("send `Authorization: Bearer TOKEN`; `nearlore token` prints one"))
        }
    }

    fn write(&self, replace: bool) -> Result<()> {
        let mut secret = [0; 24];
        getrandom::fill(&mut secret).expect("the operating system has a random source");
        home::write_private(&self.0, &format!("owner-{}\n", hex::encode(secret)), replace)
    }
}

const USER: &str = "user-";

/// The digest is cut short and its parts carry their lengths, so it cannot be extended.
fn derive(owner: &str, user: &str) -> String {
    format!("{USER}{}", hex::encode(codec::digest::<20>([owner, &compose(user)])))
}
