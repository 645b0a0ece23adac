//! Why a request gets no answer, in words for the user.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use tine_compile::Failure;
use tine_lts::Limit;

pub type Answer = Result<serde_json::Value, Refusal>;

#[derive(Debug)]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
}

/// Each has the number of its HTTP status, which the page is given by either transport.
#[derive(Clone, Copy, Debug)]
pub enum RefusalKind {
    Forbidden = 403,
    NotFound = 404,
    /// What the request names has been forgotten, and can be made again.
    Forgotten = 410,
    TooLarge = 413,
    Impossible = 422,
    Internal = 500,
}

impl Refusal {
    pub fn new(message: impl Display) -> Refusal {
        Refusal::with(RefusalKind::Impossible, message)
    }

    pub fn with(kind: RefusalKind, message: impl Display) -> Refusal {
        Refusal { kind, message: message.to_string() }
    }

    pub fn not_found() -> Refusal {
        Refusal::with(RefusalKind::NotFound, "there is no such page")
    }

    pub fn too_large(what: &str, max_bytes: usize) -> Refusal {
        let message = format!("{what} is larger than the limit of {} MiB", max_bytes >> 20);
        Refusal::with(RefusalKind::TooLarge, message)
    }
}

impl From<Limit> for Refusal {
    fn from(limit: Limit) -> Refusal {
        Refusal::new(format!("not finished: {limit}"))
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Refusal {
        match failure {
            Failure::Model(faults) => {
                let first = faults.iter().find(|fault| fault.is_error());
                let message = first.map_or("", |fault| &fault.message);
                Refusal::new(format!("the model has an error: {message}"))
            }
            Failure::Usage(message) => Refusal::new(message),
            Failure::Limit(limit) => limit.into(),
        }
    }
}

pub fn within<T: PartialOrd + Display>(
    what: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, Refusal> {
    match range.contains(&value) {
        true => Ok(value),
        false => {
            Err(Refusal::new(format!("{what} must be from {} to {}", range.start(), range.end())))
        }
    }
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body).map_err(|error| Refusal::new(format!("bad request: {error}")))
}
