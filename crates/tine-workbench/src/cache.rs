//! A cache of the objects that the page refers to by number. Pages close without notice, so only
//! the most recently used are kept.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tine_requests::{Refusal, RefusalKind};

pub(crate) struct Cache<T> {
    capacity: usize,
    contents: Mutex<Contents<T>>,
}

struct Contents<T> {
    issued: u64,
    /// The least recently used comes first.
    items: VecDeque<(u64, Arc<T>)>,
}

impl<T> Cache<T> {
    pub fn new(capacity: usize) -> Cache<T> {
        Cache { capacity, contents: Mutex::new(Contents { issued: 0, items: VecDeque::new() }) }
    }

    pub fn put(&self, item: T) -> u64 {
        let Contents { issued, items } = &mut *self.contents.lock();
        if items.len() == self.capacity {
            items.pop_front();
        }
        *issued += 1;
        items.push_back((*issued, Arc::new(item)));
        *issued
    }

    pub fn get(&self, number: u64) -> Result<Arc<T>, Refusal> {
        let items = &mut self.contents.lock().items;
        let place = items.iter().position(|(own, _)| *own == number);
        let (_, item) = place.and_then(|place| items.remove(place)).ok_or_else(|| {
            Refusal::with(
                RefusalKind::Forgotten,
                "newer work has taken the place of this; run it again",
            )
        })?;
        items.push_back((number, item.clone()));
        Ok(item)
    }
}
