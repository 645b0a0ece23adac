//! The thread that keeps a session alive, on a connection of its own, whatever its callers do.

use std::time::{Duration, Instant};

use super::line::{Fault, Line};
use super::script::{Call, Script, Unpacker, script};
use super::session::{Chore, GRACE, Shared};
use crate::Error;
use crate::space::waiting::{Mailbox, lock};

static HEARTBEAT: Script = script!(when_full "tuples" "offer" "leases" "forks" "heartbeat");
static LEAVE: Script = script!(when_full "tuples" "offer" "leases" "forks" "leave");

/// A session with a long lease still beats this often, to reap any with a short one.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAULT: Duration = Duration::from_millis(50);

pub(super) fn run(shared: &Shared, mut line: Line, mut pause: Duration) {
    let timeout = (shared.endpoint.lease / 3).max(GRACE);
    let never_rung = Mailbox::<()>::new();
    loop {
        never_rung.wait(&shared.life, Some(Instant::now() + pause));
        if shared.life.is_closed() {
            return;
        }
        pause = match beat(shared, &mut line, timeout) {
            Ok(pause) if do_chores(shared, &mut line, Instant::now() + pause) => pause,
            Ok(_) => Duration::ZERO,
            Err(fault) => {
                let is_lost = matches!(fault, Fault::Final(Error::DataLost));
                if is_lost {
                    *lock(&shared.renewed) = None;
                    do_chores(shared, &mut line, Instant::now() + GRACE);
                }
                // Each waiting call then tries the server itself, and fails by its own patience.
                shared.notify_all();
                if is_lost { LONGEST_PAUSE } else { PAUSE_AFTER_FAULT }
            }
        };
    }
}

/// Renews the session. Returns how long to pause before the next beat.
pub(super) fn beat(shared: &Shared, line: &mut Line, timeout: Duration) -> Result<Duration, Fault> {
    let sent = Instant::now();
    line.next_call();
    let reply = line.attempt(&shared.endpoint, &HEARTBEAT, &Call::new(&HEARTBEAT, ""), timeout)?;
    shared.note(&reply);
    *lock(&shared.renewed) = Some(sent);

    let mut items = reply.items.iter();
    let soonest = items.next().map_or(Ok(0), |item| Unpacker(item).number());
    let next_expiry = Duration::from_millis(soonest.map_err(Fault::Final)?.saturating_add(1));
    items.for_each(|ticket| shared.notify(ticket));
    let renewal = (shared.endpoint.lease / 3).saturating_sub(sent.elapsed());
    Ok(renewal.min(next_expiry).min(LONGEST_PAUSE))
}

/// Whether there were none to do. Stops after `until`, so that the next beat is not late.
fn do_chores(shared: &Shared, own_line: &mut Line, until: Instant) -> bool {
    let mut were_none = true;
    while were_none || Instant::now() < until {
        let Some(mut chore) = lock(&shared.chores).pop_front() else { break };
        were_none = false;
        let outcome = match &mut chore {
            Chore::Undo(line, call) => line.attempt(&shared.endpoint, call.undo, call, GRACE),
            Chore::Repeat(call) => {
                own_line.next_call();
                own_line.attempt(&shared.endpoint, call.script, call, GRACE)
            }
        };
        match (outcome, chore) {
            (Err(Fault::Passing(_)), chore) => {
                lock(&shared.chores).push_front(chore);
                break;
            }
            (_, Chore::Undo(line, _)) => shared.return_line(*line),
            (_, Chore::Repeat(_)) => {}
        }
    }
    were_none
}

/// Ends the session. If the server cannot be reached, the session expires instead.
pub(super) fn leave(shared: &Shared, line: &mut Line) {
    do_chores(shared, line, Instant::now() + GRACE);
    if lock(&shared.chores).is_empty() {
        line.next_call();
        let _ = line.attempt(&shared.endpoint, &LEAVE, &Call::new(&LEAVE, ""), GRACE);
    }
}
