//! A process's standing with a space on a server: calls that take effect once, a heartbeat that
//! keeps its leases, and tickets by which the server wakes its waiting threads.
//!
//! A session expires when it has not been renewed for one lease. It then loses its leases and
//! waits, and its next call revives it under a greater *incarnation*.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use redis::RedisResult;

use super::health::Health;
use super::line::{Endpoint, Fault, Line, is_interruption, is_passing};
use super::script::{Call, Reply, VOID};
use super::{ConnectOptions, Durability, heart, listener};
use crate::space::waiting::{Client, Mailbox, lock};
use crate::{Error, Result};

/// The version of docs/redis-layout.md.
const LAYOUT: &str = "1";
/// Calls in flight at once. No call blocks on the server. `forget_session` has the same number.
const LINES: usize = 16;
/// How long one attempt waits for the server before it connects afresh.
const ATTEMPT: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(1);
/// How long a caller that is in a hurry waits for the server.
pub(crate) const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    shared: Arc<Shared>,
    pub durability: Durability,
    listener: Mutex<Option<JoinHandle<()>>>,
}

/// What callers share with the heartbeat's and the listener's threads.
pub(super) struct Shared {
    pub endpoint: Endpoint,
    patience: Duration,
    idle_lines: Mutex<Vec<Line>>,
    line_returned: Condvar,
    incarnation: AtomicU64,
    /// When the last heartbeat that succeeded was sent. `None` once the space has been lost.
    pub renewed: Mutex<Option<Instant>>,
    pub chores: Mutex<VecDeque<Chore>>,
    tickets: Mutex<HashMap<u64, Arc<Mailbox<()>>>>,
    last_ticket: AtomicU64,
    /// Is closed when the session ends.
    pub life: Client,
}

/// Work that is owed to a server that could not be reached.
pub(super) enum Chore {
    /// A call that nobody awaits any more. Its line keeps the reply until it has been undone.
    Undo(Box<Line>, Call),
    Repeat(Call),
}

/// When to stop trying to reach the server, short of the session's patience.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hurry<'a> {
    pub deadline: Option<Instant>,
    /// Once this is closed, a call that has failed has [`GRACE`] left.
    pub client: Option<&'a Client>,
}

impl Session {
    pub fn open(options: &ConnectOptions) -> Result<Self> {
        options.validate()?;
        let mut endpoint = Endpoint::new(&options.url, &options.name, options.lease)?;
        let began = Instant::now();
        let (connection, durability, epoch) = loop {
            match greet(&endpoint, options.patience.clamp(GRACE, ATTEMPT)) {
                Ok(greeting) => break greeting?,
                // A socket that has a time-out is not read again after a signal.
                Err(error) if is_interruption(&error) => {}
                Err(error) if error.is_io_error() => {
                    return Err(Error::Unreachable(endpoint.describe(&error)));
                }
                Err(error) if is_passing(&error) && error.code().is_some() => {
                    if began.elapsed() > options.patience {
                        return Err(Error::Unreachable(endpoint.describe(&error)));
                    }
                    thread::sleep(Duration::from_millis(50));
                }
                Err(error) => return Err(endpoint.refusal(&error)),
            }
        };
        endpoint.epoch = epoch;

        let mut lines: Vec<Line> = (2..=LINES).rev().map(Line::new).collect();
        lines.push(Line::new(1).with_connection(connection));
        let shared = Arc::new(Shared {
            endpoint,
            patience: options.patience,
            idle_lines: Mutex::new(lines),
            line_returned: Condvar::new(),
            incarnation: AtomicU64::new(0),
            renewed: Mutex::new(Some(Instant::now())),
            chores: Mutex::default(),
            tickets: Mutex::default(),
            last_ticket: AtomicU64::new(0),
            life: Client::default(),
        });
        // The first beat comes before any other call, which so finds dead sessions reaped.
        let mut line = Line::new(0);
        let pause = heart::beat(&shared, &mut line, ATTEMPT).map_err(|fault| match fault {
            Fault::Passing(cause) => Error::Unreachable(cause),
            Fault::Final(error) => error,
        })?;
        let beating = Arc::clone(&shared);
        thread::Builder::new()
            .name("tine-heartbeat".into())
            .spawn(move || heart::run(&beating, line, pause))?;
        Ok(Self { shared, durability, listener: Mutex::default() })
    }

    pub fn lease(&self) -> Duration {
        self.shared.endpoint.lease
    }

    /// Whether what was granted in `incarnation` is gone, or must be taken to be.
    pub fn has_ended(&self, incarnation: u64) -> bool {
        let too_long = self.shared.patience.max(self.lease());
        self.shared.incarnation.load(Ordering::SeqCst) > incarnation
            || self.renewed().is_none_or(|renewed| renewed.elapsed() > too_long)
    }

    /// By this process's clock, the server keeps the session for at least one lease from this time.
    pub fn renewed(&self) -> Option<Instant> {
        *lock(&self.shared.renewed)
    }

    /// Runs a script once, however often the connection breaks.
    pub fn call(&self, call: Call, hurry: Hurry<'_>) -> Result<Reply> {
        let patience = Instant::now().checked_add(self.shared.patience.max(GRACE));
        let deadline = patience.into_iter().chain(hurry.deadline).min();
        let mut line = self.shared.take_line(deadline)?;
        line.next_call();
        let outcome = match self.shared.persist(&mut line, &call, Hurry { deadline, ..hurry }) {
            Ok(reply) => Ok(reply),
            Err(Fault::Final(error)) => Err(error),
            Err(Fault::Passing(cause)) if line.sent => {
                lock(&self.shared.chores).push_back(Chore::Undo(Box::new(line), call));
                return Err(Error::OutcomeUnknown(cause));
            }
            Err(Fault::Passing(cause)) => Err(Error::Unreachable(cause)),
        };
        self.shared.return_line(line);
        outcome
    }

    /// Runs a script that does no harm if repeated: now if the server answers, or else once it does.
    pub fn call_eventually(&self, call: Call) {
        let deadline = Some(Instant::now() + GRACE);
        if lock(&self.shared.chores).is_empty()
            && let Ok(mut line) = self.shared.take_line(deadline)
        {
            line.next_call();
            let outcome = self.shared.persist(&mut line, &call, Hurry { deadline, client: None });
            self.shared.return_line(line);
            if !matches!(outcome, Err(Fault::Passing(_))) {
                return;
            }
        }
        lock(&self.shared.chores).push_back(Chore::Repeat(call));
    }

    /// A name under which a script can `notify` one thread of this process.
    pub fn ticket(&self) -> Result<Ticket<'_>> {
        let mut listener = lock(&self.listener);
        if listener.is_none() {
            let shared = Arc::clone(&self.shared);
            let thread = thread::Builder::new().name("tine-listener".into());
            *listener = Some(thread.spawn(move || listener::run(&shared))?);
        }
        let number = self.shared.last_ticket.fetch_add(1, Ordering::Relaxed);
        let mailbox = Mailbox::new();
        lock(&self.shared.tickets).insert(number, Arc::clone(&mailbox));
        Ok(Ticket { shared: &self.shared, number, mailbox })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.shared.life.close();
        if let Ok(mut line) = self.shared.take_line(Some(Instant::now())) {
            heart::leave(&self.shared, &mut line);
        }
    }
}

/// Connects, and creates the space if it is new. Returns its epoch.
fn greet(
    endpoint: &Endpoint,
    timeout: Duration,
) -> RedisResult<Result<(redis::Connection, Durability, String)>> {
    let mut connection = endpoint.connect(timeout)?;
    let durability = match Health::ask(&mut connection)?.judge() {
        Ok(durability) => durability,
        Err(unfit) => return Ok(Err(unfit)),
    };
    let (layout, epoch): (String, String) = redis::cmd("EVAL")
        .arg(include_str!("lua/open.lua"))
        .arg((1, &endpoint.keys[0], LAYOUT, &endpoint.epoch))
        .query(&mut connection)?;
    if layout != LAYOUT {
        let why = format!("the space has layout {layout}, and this version of tine reads {LAYOUT}");
        return Ok(Err(Error::Server(why)));
    }
    Ok(Ok((connection, durability, epoch)))
}

impl Shared {
    fn take_line(&self, deadline: Option<Instant>) -> Result<Line> {
        let left =
            deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
        let waited = self
            .line_returned
            .wait_timeout_while(lock(&self.idle_lines), left, |lines| lines.is_empty());
        let line = waited.unwrap_or_else(PoisonError::into_inner).0.pop();
        line.ok_or_else(|| Error::Unreachable("earlier calls are still unanswered".into()))
    }

    pub fn return_line(&self, line: Line) {
        lock(&self.idle_lines).push(line);
        self.line_returned.notify_one();
    }

    fn persist(&self, line: &mut Line, call: &Call, hurry: Hurry<'_>) -> Result<Reply, Fault> {
        let mut deadline = hurry.deadline;
        let mut script = call.script;
        let mut pause = FIRST_PAUSE;
        loop {
            if hurry.client.is_some_and(Client::is_closed) && pause > FIRST_PAUSE {
                deadline = deadline.into_iter().chain([Instant::now() + GRACE]).min();
            }
            let left =
                || deadline.map_or(ATTEMPT, |it| it.saturating_duration_since(Instant::now()));
            let is_retry = line.sent;
            let timeout = left().clamp(Duration::from_millis(1), ATTEMPT);
            match line.attempt(&self.endpoint, script, call, timeout) {
                Ok(reply) if reply.status == b'v' => return Err(Fault::Final(Error::Full)),
                Ok(reply) => {
                    self.note(&reply);
                    return Ok(reply);
                }
                // An earlier attempt may be the very one that filled the server.
                Err(Fault::Final(Error::Full)) if is_retry && !std::ptr::eq(script, &VOID) => {
                    script = &VOID;
                }
                Err(Fault::Passing(_)) if left() > pause => {
                    thread::sleep(pause);
                    pause = (pause * 2).min(Duration::from_millis(100));
                }
                Err(fault) => return Err(fault),
            }
        }
    }

    /// Learns from a reply whether the session has expired, and with it every wait.
    pub fn note(&self, reply: &Reply) {
        if self.incarnation.fetch_max(reply.incarnation, Ordering::SeqCst) < reply.incarnation {
            self.notify_all();
        }
    }

    pub fn notify(&self, ticket: &[u8]) {
        let tickets = lock(&self.tickets);
        let number = ticket.try_into().map(u64::from_be_bytes).ok();
        number.and_then(|number| tickets.get(&number)).into_iter().for_each(ring);
    }

    pub fn notify_all(&self) {
        lock(&self.tickets).values().for_each(ring);
    }
}

fn ring(mailbox: &Arc<Mailbox<()>>) {
    if mailbox.deposit(()) {
        mailbox.wake();
    }
}

/// A waiting thread's address.
pub(crate) struct Ticket<'a> {
    shared: &'a Shared,
    number: u64,
    mailbox: Arc<Mailbox<()>>,
}

impl Ticket<'_> {
    pub fn name(&self) -> [u8; 8] {
        self.number.to_be_bytes()
    }

    /// Sleeps until there is reason to ask the server: a script notified this ticket, a
    /// notification may have been lost, the session expired, or the server has stopped answering.
    /// Also ends at `deadline`, or when `client` is closed.
    pub fn wait(&self, client: &Client, deadline: Option<Instant>) {
        self.mailbox.wait(client, deadline);
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        lock(&self.shared.tickets).remove(&self.number);
    }
}
