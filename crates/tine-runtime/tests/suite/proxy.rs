//! A loopback proxy that breaks the connections between a client and a test's server.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use crate::fixture::TestServer;

pub struct Proxy {
    address: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    messages: AtomicUsize,
    cut_at: AtomicUsize,
    severed: AtomicBool,
    deaf: AtomicBool,
    dropped: AtomicBool,
}

impl Proxy {
    pub fn to(server: &TestServer) -> Self {
        let target = server.url().replace("redis://", "");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let state = Arc::<State>::default();
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if shared.dropped.load(SeqCst) {
                    return;
                }
                let Ok(server) = TcpStream::connect(&target) else { continue };
                for (from, to, is_reply) in [(&client, &server, false), (&server, &client, true)] {
                    let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    let state = Arc::clone(&shared);
                    thread::spawn(move || relay(from, to, is_reply, &state));
                }
            }
        });
        Self { address, state }
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    /// Cuts the connection that carries the `count`th request or reply from now, in its place.
    pub fn cut_after(&self, count: usize) {
        self.state.cut_at.store(self.state.messages.load(SeqCst) + count, SeqCst);
    }

    pub fn has_cut(&self) -> bool {
        self.state.messages.load(SeqCst) >= self.state.cut_at.load(SeqCst)
    }

    /// While severed nothing gets through, so to the server the client is as good as dead.
    pub fn set_severed(&self, severed: bool) {
        self.state.severed.store(severed, SeqCst);
    }

    /// While deaf, requests get through and replies do not.
    pub fn set_deaf(&self, deaf: bool) {
        self.state.deaf.store(deaf, SeqCst);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state.dropped.store(true, SeqCst);
        let _ = TcpStream::connect(&self.address);
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream, is_reply: bool, state: &State) {
    let _ = to.set_nodelay(true);
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let is_cut = state.messages.fetch_add(1, SeqCst) + 1 == state.cut_at.load(SeqCst)
            || state.severed.load(SeqCst)
            || (is_reply && state.deaf.load(SeqCst));
        if is_cut || to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
}
