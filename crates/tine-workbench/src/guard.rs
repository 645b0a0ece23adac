//! Access control. It refuses other sites in the user's browser, and other users of the machine.

use std::io;

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use subtle::ConstantTimeEq;
use tine_requests::{Refusal, RefusalKind};

const TOKEN_HEADER: &str = "x-tine-token";

pub(crate) struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> io::Result<Guard> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Guard { port, token: format!("{:032x}", u128::from_le_bytes(secret)) })
    }

    /// The token is in the fragment, which a browser sends to nobody. It is no cookie, because
    /// a cookie would go to every port of this machine.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/#{}", self.port, self.token)
    }

    /// `Host` reveals a foreign name that resolves to this machine, and `Origin` a foreign page.
    pub fn check_address(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let forbidden = |message| Err(Refusal::with(RefusalKind::Forbidden, message));
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !["127.0.0.1", "localhost"].contains(&name) || port != self.port.to_string() {
            return forbidden("the Host is not this workbench");
        }
        let own = format!("http://{host}");
        if headers.get_all(ORIGIN).iter().any(|origin| origin.as_bytes() != own.as_bytes()) {
            return forbidden("the Origin is not this workbench");
        }
        Ok(())
    }

    pub fn check_token(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let given = headers.get(TOKEN_HEADER).map_or(&[][..], |token| token.as_bytes());
        if given.ct_eq(self.token.as_bytes()).into() {
            return Ok(());
        }
        let message = "the token is missing or wrong: open the address that `tine ui` printed";
        Err(Refusal::with(RefusalKind::Forbidden, message))
    }
}
