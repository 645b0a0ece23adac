//! The thread that wakes a session's waiting calls when the server has something for them.

use std::time::Duration;

use redis::RedisResult;

use super::session::{GRACE, Shared};

pub(super) fn run(shared: &Shared) {
    let mut pause = Duration::from_millis(10);
    while listen(shared, &mut pause).is_err() && !shared.life.is_closed() {
        std::thread::sleep(pause);
        pause = (pause * 2).min(GRACE);
    }
}

fn listen(shared: &Shared, pause: &mut Duration) -> RedisResult<()> {
    let endpoint = &shared.endpoint;
    let mut connection = endpoint.connect(GRACE)?;
    let mut subscription = connection.as_pubsub();
    subscription.subscribe(format!("{}:{}", endpoint.keys[0], endpoint.session))?;
    *pause = Duration::from_millis(10);
    // Whatever was published before now is gone.
    shared.notify_all();
    while !shared.life.is_closed() {
        match subscription.get_message() {
            Ok(message) => shared.notify(message.get_payload_bytes()),
            Err(error) if error.is_timeout() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
