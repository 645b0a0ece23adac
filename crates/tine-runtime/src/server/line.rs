//! One connection to the server, made again whenever it breaks.

use std::error::Error as StdError;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use redis::io::tcp::{TcpSettings, socket2};
use redis::{Connection, ErrorKind, IntoConnectionInfo, ProtocolVersion, RedisError, RedisResult};

use super::script::{Call, Reply, Script, pack_long, pack_number};
use crate::{Error, Result};

/// In the order in which `lua/session.lua` names them.
const KEYS: [&str; 12] = [
    "meta",
    "sessions",
    "graves",
    "tuples",
    "index",
    "held",
    "waiters",
    "waits",
    "grants",
    "trace",
    "locks",
    "lock-calls",
];

/// Where a space is, and who calls on it.
pub(super) struct Endpoint {
    client: redis::Client,
    pub keys: Vec<String>,
    /// Drawn when the space was created. Any other means that its data has been lost.
    pub epoch: String,
    /// Drawn for each session, so that two runs of one worker are never confused.
    pub session: String,
    pub lease: Duration,
}

impl Endpoint {
    pub fn new(url: &str, name: &str, lease: Duration) -> Result<Self> {
        // The URL itself is never shown, since it may hold a password.
        let invalid =
            |error| Error::Invalid(format!("a space's URL looks like redis://HOST:PORT ({error})"));
        let info = url.into_connection_info().map_err(invalid)?;
        let keepalive = socket2::TcpKeepalive::new().with_time(Duration::from_secs(15));
        let tcp = TcpSettings::default().set_nodelay(true).set_keepalive(keepalive);
        let settings = info.redis_settings().clone().set_protocol(ProtocolVersion::RESP2);
        let info = info.set_tcp_settings(tcp).set_redis_settings(settings.set_skip_set_lib_name());
        #[cfg(feature = "tls")]
        if matches!(info.addr(), redis::ConnectionAddr::TcpTls { .. }) {
            // This fails only if the program has already chosen a provider, which is as good.
            #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds fast")]
            let _ = rustls::crypto::ring::default_provider().install_default();
        }
        Ok(Self {
            client: redis::Client::open(info).map_err(invalid)?,
            keys: KEYS.iter().map(|key| format!("tine:{{{name}}}:{key}")).collect(),
            epoch: random_name()?,
            session: random_name()?,
            lease,
        })
    }

    pub fn connect(&self, timeout: Duration) -> RedisResult<Connection> {
        let connection = self.client.get_connection_with_timeout(timeout)?;
        set_timeout(&connection, timeout)?;
        Ok(connection)
    }

    pub fn describe(&self, error: &RedisError) -> String {
        let address = self.client.get_connection_info().addr();
        if error.is_timeout() {
            format!("{address}: no answer in time")
        } else {
            format!("{address}: {error}")
        }
    }

    /// The error for a fault that trying again would not cure.
    pub fn refusal(&self, error: &RedisError) -> Error {
        match error.code() {
            Some("OOM") => Error::Full,
            Some("TINELOST") => Error::DataLost,
            Some("TINEFORGOTTEN") => Error::OutcomeUnknown(self.describe(error)),
            Some("MOVED" | "ASK") => Error::Server(format!(
                "another node of the cluster has this space, and redirections are not followed \
                 ({})",
                self.describe(error)
            )),
            _ => Error::Server(format!("the server refused: {}", self.describe(error))),
        }
    }
}

fn set_timeout(connection: &Connection, timeout: Duration) -> RedisResult<()> {
    connection.set_read_timeout(Some(timeout))?;
    connection.set_write_timeout(Some(timeout))
}

fn random_name() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
}

pub(super) fn is_interruption(error: &RedisError) -> bool {
    let cause = error.source().and_then(|it| it.downcast_ref::<Arc<dyn StdError + Send + Sync>>());
    let cause = cause.and_then(|it| it.downcast_ref::<io::Error>());
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::Interrupted)
}

pub(super) fn is_passing(error: &RedisError) -> bool {
    error.is_io_error()
        || error.kind() == ErrorKind::Parse
        || matches!(error.code(), Some("LOADING" | "BUSY" | "TRYAGAIN" | "MASTERDOWN"))
}

/// Why one attempt at a call failed.
pub(super) enum Fault {
    /// Another attempt may succeed.
    Passing(String),
    Final(Error),
}

/// A connection, and the number of the last call on it. The server keeps its reply to that call,
/// so the same number can be sent again until a reply arrives.
pub(super) struct Line {
    index: usize,
    number: u64,
    /// Whether the current call may have reached the server.
    pub sent: bool,
    connection: Option<(Connection, Duration)>,
}

impl Line {
    pub fn new(index: usize) -> Self {
        Self { index, number: 0, sent: false, connection: None }
    }

    pub fn with_connection(self, connection: Connection) -> Self {
        Self { connection: Some((connection, Duration::ZERO)), ..self }
    }

    pub fn next_call(&mut self) {
        self.number += 1;
        self.sent = false;
    }

    /// Makes one attempt at the current call, by `script`.
    pub fn attempt(
        &mut self,
        endpoint: &Endpoint,
        script: &Script,
        call: &Call,
        timeout: Duration,
    ) -> Result<Reply, Fault> {
        match self.exchange(endpoint, script, call, timeout) {
            Ok(bytes) => Reply::parse(&bytes).map_err(Fault::Final),
            Err(error) if is_passing(&error) => {
                self.connection = None;
                Err(Fault::Passing(endpoint.describe(&error)))
            }
            Err(error) => Err(Fault::Final(endpoint.refusal(&error))),
        }
    }

    fn exchange(
        &mut self,
        endpoint: &Endpoint,
        script: &Script,
        call: &Call,
        timeout: Duration,
    ) -> RedisResult<Vec<u8>> {
        let mut header = Vec::with_capacity(96 + call.by.len());
        header.extend(endpoint.epoch.bytes().chain(endpoint.session.bytes()));
        header.extend([self.index / 10, self.index % 10].map(|digit| b'0' + digit as u8));
        header.extend(pack_number(self.number));
        header.push(self.sent.into());
        header.extend(pack_number(endpoint.lease.as_millis() as u64));
        pack_long(&mut header, call.by.as_bytes());
        let mut command = redis::cmd("EVALSHA");
        command.arg(script.get_hash()).arg(KEYS.len()).arg(&endpoint.keys).arg(header);
        command.arg(&call.args);

        let (connection, current_timeout) = match &mut self.connection {
            Some(open) => open,
            closed => closed.insert((endpoint.connect(timeout)?, timeout)),
        };
        if *current_timeout != timeout {
            set_timeout(connection, timeout)?;
            *current_timeout = timeout;
        }
        self.sent = true;
        match command.query(connection) {
            Err(error) if error.code() == Some("NOSCRIPT") => {
                script.load(connection)?;
                command.query(connection)
            }
            reply => reply,
        }
    }
}

#[test]
fn a_signal_is_told_from_a_broken_connection() {
    assert!(is_interruption(&io::Error::from(io::ErrorKind::Interrupted).into()));
    assert!(!is_interruption(&io::Error::from(io::ErrorKind::ConnectionRefused).into()));
}
