//! Storage in PostgreSQL, for any number of processes.
//!
//! Advisory locks make writers take turns. A process holds one only to add what it has already
//! verified, many uploads at a time, and loses it when its connection ends.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use postgres::config::{Host, SslMode};
use postgres::types::Type;
use postgres::{Config, GenericClient, IsolationLevel, Transaction};
use r2d2_postgres::PostgresConnectionManager;
use r2d2_postgres::r2d2::{Pool, PooledConnection};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Owner, Records, Rows, Storage};
use crate::{Error, Result};

type Manager = PostgresConnectionManager<MakeRustlsConnect>;

const CONNECTIONS: u32 = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection outlives its process by a moment. This is how long, and how often, to wait for it.
const LINGER: Duration = Duration::from_millis(100);
const LINGER_TRIES: u32 = 30;
const STAMP: &str = "stamp";

pub(super) struct Postgres {
    pool: Pool<Manager>,
    /// What its tables' names begin with.
    prefix: &'static str,
    /// Work under the lock on the records needs a second connection, so those who wait for that
    /// lock must not hold them all.
    turn: Mutex<()>,
}

/// A transaction on the records, or on the rows of an epoch.
struct Changes<'a, 'b> {
    transaction: &'a mut Transaction<'b>,
    prefix: &'static str,
    epoch: i64,
}

impl Postgres {
    pub fn connect(url: &str, owner: Owner) -> Result<Self> {
        let prefix = match owner {
            Owner::Coordinator => "nearlore_coordinator",
            Owner::Relay => "nearlore_relay",
        };
        let (mut config, tls) = (config(url)?, tls()?);
        // By this name, other processes can tell that this one is connected.
        config.application_name(&format!("{prefix} {:016x}", rand::random::<u64>()));
        let mut client = config.connect(tls.clone()).map_err(failure)?;
        // Shares are random, so compressing them would only waste time.
        let tables = format!(
            "SELECT pg_advisory_xact_lock(hashtext('{prefix}_tables'));
             DO $$ BEGIN IF to_regclass('{prefix}_records') IS NULL THEN
                 CREATE TABLE {prefix}_records (name text PRIMARY KEY, value bytea NOT NULL);
                 CREATE TABLE {prefix}_epochs (
                     epoch bigint, key bytea, value bytea NOT NULL, PRIMARY KEY (epoch, key));
                 ALTER TABLE {prefix}_epochs ALTER value SET STORAGE EXTERNAL;
             END IF; END $$"
        );
        client.batch_execute(&tables).map_err(failure)?;
        let pool = Pool::builder().max_size(CONNECTIONS).min_idle(Some(2));
        let pool = pool.connection_timeout(CONNECT_TIMEOUT).build(Manager::new(config, tls));
        Ok(Self { pool: pool.map_err(failure)?, prefix, turn: Mutex::default() })
    }

    fn client(&self) -> Result<PooledConnection<Manager>> {
        self.pool.get().map_err(failure)
    }

    fn in_turn(
        &self,
        lock: &str,
        epoch: u32,
        work: impl FnOnce(&mut Changes) -> Result<()>,
    ) -> Result<()> {
        let (mut client, prefix) = (self.client()?, self.prefix);
        // At this level, each statement sees what the last holder of the lock wrote.
        let transaction = client.build_transaction().isolation_level(IsolationLevel::ReadCommitted);
        let mut transaction = transaction.start().map_err(failure)?;
        // An acknowledgement needs a durable commit, and a frozen process must not keep the lock.
        let begin = format!(
            "SELECT set_config('synchronous_commit', 'on', true)
                 WHERE current_setting('synchronous_commit') = 'off';
             SET LOCAL idle_in_transaction_session_timeout = '2min';
             SELECT pg_advisory_xact_lock(hashtext('{prefix}_{lock}'))"
        );
        transaction.batch_execute(&begin).map_err(failure)?;
        work(&mut Changes { transaction: &mut transaction, prefix, epoch: epoch.into() })?;
        transaction.commit().map_err(failure)
    }
}

impl Storage for Postgres {
    fn stamp(&self) -> Result<Vec<u8>> {
        record(&mut *self.client()?, self.prefix, STAMP)
    }

    fn lock(&self, work: &mut dyn FnMut(&mut dyn Records) -> Result<()>) -> Result<()> {
        let _turn = self.turn.lock();
        self.in_turn("records", 0, |changes| work(changes))
    }

    fn transact(
        &self,
        epoch: u32,
        _: bool,
        work: &mut dyn FnMut(&mut dyn Rows) -> Result<()>,
    ) -> Result<()> {
        self.in_turn(&epoch.to_string(), epoch, |changes| work(changes))
    }

    fn row(&self, epoch: u32, key: &[u8]) -> Result<Option<Vec<u8>>> {
        row(&mut *self.client()?, self.prefix, epoch.into(), key)
    }

    fn epochs(&self) -> Result<Vec<u32>> {
        let query = format!("SELECT DISTINCT epoch FROM {}_epochs", self.prefix);
        let rows = self.client()?.query_typed(&query, &[]).map_err(failure)?;
        rows.iter().map(|row| Ok(row.try_get::<_, i64>(0).map_err(failure)? as u32)).collect()
    }

    fn discard(&self, epoch: u32) -> Result<()> {
        self.in_turn(&epoch.to_string(), epoch, |changes| {
            let query = format!("DELETE FROM {}_epochs WHERE epoch = {epoch}", self.prefix);
            changes.transaction.batch_execute(&query).map_err(failure)
        })
    }

    fn check_stopped(&self) -> Result<()> {
        let others = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
            AND starts_with(application_name, $1)
            AND application_name <> current_setting('application_name')";
        for _ in 0..LINGER_TRIES {
            let found = self.client()?.query_typed(others, &[(&self.prefix, Type::TEXT)]);
            if found.map_err(failure)?.is_empty() {
                return Ok(());
            }
            std::thread::sleep(LINGER);
        }
        Err(Error::Running)
    }
}

impl Records for Changes<'_, '_> {
    fn get(&mut self, name: &str) -> Result<Vec<u8>> {
        record(self.transaction, self.prefix, name)
    }

    fn put(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let query = format!(
            "INSERT INTO {}_records VALUES ($1, $2)
             ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            self.prefix
        );
        for (name, bytes) in [(name, bytes), (STAMP, &rand::random::<[u8; 16]>())] {
            let put =
                self.transaction.query_typed(&query, &[(&name, Type::TEXT), (&bytes, Type::BYTEA)]);
            put.map_err(failure)?;
        }
        Ok(())
    }
}

impl Rows for Changes<'_, '_> {
    fn get(&mut self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        row(self.transaction, self.prefix, self.epoch, key)
    }

    fn put(&mut self, key: &[u8], bytes: &[u8]) -> Result<()> {
        let Self { transaction, prefix, epoch } = self;
        let query = format!(
            "INSERT INTO {prefix}_epochs VALUES ({epoch}, $1, $2)
             ON CONFLICT (epoch, key) DO UPDATE SET value = excluded.value"
        );
        let put = transaction.query_typed(&query, &[(&key, Type::BYTEA), (&bytes, Type::BYTEA)]);
        put.map(drop).map_err(failure)
    }

    fn delete(&mut self, key: &[u8]) -> Result<()> {
        let Self { transaction, prefix, epoch } = self;
        let query = format!("DELETE FROM {prefix}_epochs WHERE epoch = {epoch} AND key = $1");
        transaction.query_typed(&query, &[(&key, Type::BYTEA)]).map(drop).map_err(failure)
    }

    fn range(&mut self, start: &[u8], end: &[u8], most: u32) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let Self { transaction, prefix, epoch } = self;
        let query = format!(
            "SELECT key, value FROM {prefix}_epochs
             WHERE epoch = {epoch} AND key >= $1 AND key < $2 ORDER BY key LIMIT {most}"
        );
        let rows = transaction.query_typed(&query, &[(&start, Type::BYTEA), (&end, Type::BYTEA)]);
        let pair = |row: &postgres::Row| Ok((row.try_get(0)?, row.try_get(1)?));
        rows.and_then(|rows| rows.iter().map(pair).collect()).map_err(failure)
    }
}

fn record(client: &mut impl GenericClient, prefix: &str, name: &str) -> Result<Vec<u8>> {
    let query = format!("SELECT value FROM {prefix}_records WHERE name = $1");
    Ok(value(client.query_typed(&query, &[(&name, Type::TEXT)]))?.unwrap_or_default())
}

fn row(
    client: &mut impl GenericClient,
    prefix: &str,
    epoch: i64,
    key: &[u8],
) -> Result<Option<Vec<u8>>> {
    let query = format!("SELECT value FROM {prefix}_epochs WHERE epoch = {epoch} AND key = $1");
    value(client.query_typed(&query, &[(&key, Type::BYTEA)]))
}

fn value(rows: Result<Vec<postgres::Row>, postgres::Error>) -> Result<Option<Vec<u8>>> {
    rows.and_then(|rows| rows.first().map(|row| row.try_get(0)).transpose()).map_err(failure)
}

/// The database holds secrets. So where the URL leaves it open, another machine must speak TLS.
fn config(url: &str) -> Result<Config> {
    let unreadable = |error| {
        let cause = describe(&error);
        Error::Database(format!("its URL is not like postgres://USER@HOST/NAME ({cause})"))
    };
    let mut config: Config = url.parse().map_err(unreadable)?;
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    if config.get_ssl_mode() == SslMode::Prefer {
        let is_local = config.get_hosts().iter().all(is_local)
            && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        config.ssl_mode(if is_local { SslMode::Disable } else { SslMode::Require });
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    Ok(config)
}

/// Trusts the system's certificate authorities, or those in `SSL_CERT_FILE`.
fn tls() -> Result<MakeRustlsConnect> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let builder = rustls::ClientConfig::builder_with_provider(Arc::new(crate::identity::ring()));
    let builder = builder.with_safe_default_protocol_versions().map_err(failure)?;
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
}

fn failure(error: impl std::error::Error) -> Error {
    Error::Database(describe(&error))
}

/// On one line, with its causes.
fn describe(error: &impl std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    let text = causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"));
    text.replace('\n', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_machine_must_speak_tls_unless_the_url_says_otherwise() {
        let mode = |url| config(url).unwrap().get_ssl_mode();
        assert_eq!(mode("postgres://db.example/shop"), SslMode::Require);
        assert_eq!(mode("postgres://localhost,db.example/shop"), SslMode::Require);
        assert_eq!(mode("postgres://db.example/shop?sslmode=disable"), SslMode::Disable);
        assert_eq!(mode("postgres://[::1]/shop"), SslMode::Disable);
        assert_eq!(mode("postgres://127.0.0.1/shop?sslmode=require"), SslMode::Require);
    }
}
