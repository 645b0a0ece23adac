//! Internal to tine: the page's requests, answered in a web worker. `scripts/build-page` builds this
//! for `wasm32-unknown-unknown`, and `web/transport/worker.js` is its other half.

#[path = "../../tine/src/examples.rs"]
mod examples;
mod worker;

use std::alloc::System;
use std::sync::LazyLock;
use std::time::Duration;

use cap::Cap;
use tine_lts::{Budget, Limit, Monitor};
use tine_requests::{Answer, Environment, Requests, greeting};

/// Half of what WebAssembly can address, which leaves room for a list to grow and for gaps.
const MAX_MEMORY: usize = 2 << 30;

/// It only counts. The memory of a module never shrinks, so its size does not say what is in use.
#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);
static REQUESTS: LazyLock<Requests> = LazyLock::new(Requests::default);

struct Example {
    name: &'static str,
    summary: &'static str,
    text: &'static str,
}

/// Answers the request that the worker holds, whose name and body have these lengths.
#[allow(unsafe_code, reason = "no other symbol has this name")]
#[unsafe(no_mangle)]
pub extern "C" fn tine_answer(name_length: usize, body_length: usize) {
    std::panic::set_hook(Box::new(|panic| {
        worker::reply(500, &format!("a fault in tine: {panic}"))
    }));
    let request = worker::request(name_length + body_length);
    let (name, body) = request.split_at(name_length);
    let answer = match &*String::from_utf8_lossy(name) {
        "hello" => Ok(greeting(examples::EXAMPLES.iter().map(|it| [it.name, it.summary, it.text]))),
        name => REQUESTS.answer(name, body, &Browser),
    };
    match answer {
        Ok(value) => worker::reply(200, &value.to_string()),
        Err(refusal) => worker::reply(refusal.kind as u32, &refusal.message),
    }
}

struct Browser;

impl Environment for Browser {
    fn limited(&self, time: Option<Duration>, work: &mut dyn FnMut(Budget) -> Answer) -> Answer {
        let deadline = time.map_or(f64::INFINITY, |it| worker::now() + it.as_secs_f64() * 1000.0);
        work(Budget { monitor: &Limits { deadline }, ..Budget::UNLIMITED })
    }
}

struct Limits {
    /// In milliseconds.
    deadline: f64,
}

impl Monitor for Limits {
    fn permit(&self, bytes: usize) -> Result<(), Limit> {
        let now = worker::now();
        match () {
            _ if worker::is_stopped(now) => Err(Limit::Interrupted),
            _ if now > self.deadline => Err(Limit::Time),
            _ if ALLOCATOR.allocated().saturating_add(bytes) > MAX_MEMORY => Err(Limit::Memory),
            _ => Ok(()),
        }
    }

    fn progress(&self, states: u64) {
        worker::progress(states as f64);
    }
}
