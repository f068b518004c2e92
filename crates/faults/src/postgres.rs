//! A real PostgreSQL on loopback, which can be made to crash.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;

/// A server with one empty database. Dropping it stops it, and deletes its files.
pub struct Postgres {
    folder: TempDir,
    port: u16,
}

impl Postgres {
    /// Panics if PostgreSQL is not installed.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let mut server = Self { folder, port: 0 };
        server.run("initdb", &["--no-sync", "--no-locale", "--auth=trust", "--username=nearlore"]);
        // Chosen last, so that no other test has time to take it.
        server.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        server.resume();
        server
    }

    /// The database's URL.
    pub fn url(&self) -> String {
        format!("postgres://nearlore@127.0.0.1:{}/postgres", self.port)
    }

    /// Stops it with no checkpoint, so that it must recover from its log.
    pub fn crash(&self) {
        self.run("pg_ctl", &["stop", "--mode=immediate"]);
    }

    /// Starts it again, on the same port.
    pub fn resume(&self) {
        let options = format!("-p {} -h 127.0.0.1 -c unix_socket_directories=", self.port);
        self.run("pg_ctl", &["start", "--wait", "--log=log", "-o", &options]);
    }

    /// Runs one of PostgreSQL's programs, such as `pg_dump`, in the server's folder.
    pub fn run(&self, program: &str, arguments: &[&str]) {
        let output = self.output(program, arguments);
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn output(&self, program: &str, arguments: &[&str]) -> Output {
        let (mut command, folder) = (Command::new(locate(program)), self.folder.path());
        if folder.metadata().unwrap().uid() == NOBODY {
            command.uid(NOBODY).gid(NOBODY);
        }
        let output = command.args(arguments).current_dir(folder).env("PGDATA", "data").output();
        output.unwrap_or_else(|error| panic!("cannot run {program}; install PostgreSQL: {error}"))
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.output("pg_ctl", &["stop", "--mode=immediate"]);
    }
}

/// Debian keeps the server's programs off the `PATH`.
fn locate(program: &str) -> PathBuf {
    let versions = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten();
    let servers =
        versions.map(|it| it.path().join("bin")).filter(|bin| bin.join("initdb").exists());
    servers.max().map_or(program.into(), |bin| bin.join(program))
}
