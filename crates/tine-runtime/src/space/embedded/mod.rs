//! The space inside one process: tags are spread over shards, each under its own lock.
//!
//! Invariant: no stored tuple matches a waiter. A new or returned tuple is copied to every
//! matching reader and handed to the oldest matching taker, under the same lock that a waiter
//! needs to give up. So a waiter that gives up has either been handed a tuple or never will be.

mod lock;
mod store;

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use compact_str::CompactString;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;

use super::sync::MutexGuard;
use super::waiting::{Client, Mailbox};
use crate::space::recording::{Observer, Step};
use crate::space::request::{Census, Change, Entry, Grant, Grants, Mode, Request, Wait};
use crate::space::{Template, Tuple};
use crate::{Error, Result};
use lock::ShardLock;
use store::{Slot, Store};

const SHARDS: usize = 32;

#[derive(Default)]
pub(super) struct Embedded {
    shards: [ShardLock<Buckets>; SHARDS],
    hasher: RandomState,
    last_token: AtomicU64,
    observer: OnceLock<Arc<Observer>>,
}

#[derive(Default)]
struct Buckets {
    table: HashTable<Bucket>,
    /// Most shards have one busy tag, which is found here without a search.
    last_used: usize,
}

/// All that concerns one tag. What a hand-off writes comes first, in one cache line.
#[derive(Default)]
#[repr(C, align(64))]
struct Bucket {
    takers: VecDeque<Waiter>,
    last_id: u64,
    leased: usize,
    store: Store,
    readers: VecDeque<Waiter>,
    tag: CompactString,
    hash: u64,
}

struct Waiter {
    template: Template,
    mode: Mode,
    /// The client's name.
    by: CompactString,
    mailbox: Arc<Mailbox<Grant>>,
}

/// Waiters that were given a tuple in their sleep. Dropped after the locks, it wakes them.
#[derive(Default)]
struct Sleepers(Vec<Arc<Mailbox<Grant>>>);

impl Sleepers {
    fn deliver(&mut self, mailbox: &Arc<Mailbox<Grant>>, grant: Grant) {
        if mailbox.deposit(grant) {
            self.0.push(Arc::clone(mailbox));
        }
    }
}

impl Drop for Sleepers {
    #[inline]
    fn drop(&mut self) {
        self.0.iter().for_each(|mailbox| mailbox.wake());
    }
}

impl Buckets {
    #[inline(always)]
    fn bucket(&mut self, hash: u64, tag: &str) -> &mut Bucket {
        if !self.table.get_bucket(self.last_used).is_some_and(|it| it.has_tag(hash, tag)) {
            self.last_used = self.find(hash, tag);
        }
        self.table.get_bucket_mut(self.last_used).expect("the bucket was just found")
    }

    #[inline(never)]
    fn find(&mut self, hash: u64, tag: &str) -> usize {
        let found = self.table.find_bucket_index(hash, |bucket| bucket.has_tag(hash, tag));
        found.unwrap_or_else(|| self.add(hash, tag))
    }

    #[cold]
    fn add(&mut self, hash: u64, tag: &str) -> usize {
        // Unused buckets are kept for their tag's next tuple until their room is needed.
        if self.table.len() == self.table.capacity() {
            self.table.retain(|bucket| bucket.census() != Census::default());
            self.table.reserve(self.table.len(), |bucket| bucket.hash);
        }
        let bucket = Bucket { tag: tag.into(), hash, ..Bucket::default() };
        self.table.insert_unique(hash, bucket, |bucket| bucket.hash).bucket_index()
    }
}

impl Bucket {
    /// Tags are short, and a loop over one is quicker than a call of `memcmp`.
    #[inline]
    fn has_tag(&self, hash: u64, tag: &str) -> bool {
        let (own, other) = (self.tag.as_bytes(), tag.as_bytes());
        self.hash == hash && own.len() == other.len() && own.iter().zip(other).all(|(a, b)| a == b)
    }

    fn census(&self) -> Census {
        Census {
            tuples: self.store.len() as u64,
            leased: self.leased as u64,
            waiters: (self.readers.len() + self.takers.len()) as u64,
        }
    }

    /// Whether the waiter was still there.
    fn withdraw(&mut self, mode: Mode, mailbox: &Arc<Mailbox<Grant>>) -> bool {
        let queue = self.queue(mode);
        let place = queue.iter().position(|waiter| Arc::ptr_eq(&waiter.mailbox, mailbox));
        place.and_then(|place| queue.remove(place)).is_some()
    }

    fn queue(&mut self, mode: Mode) -> &mut VecDeque<Waiter> {
        if mode == Mode::Read { &mut self.readers } else { &mut self.takers }
    }
}

/// The table uses the lowest and the highest bits of a hash, so this takes others.
fn shard_of(hash: u64) -> usize {
    (hash >> 40) as usize % SHARDS
}

impl Embedded {
    #[inline(always)]
    pub fn out(&self, by: &str, tuple: Tuple) {
        let mut sleepers = Sleepers::default();
        let (hash, mut buckets) = self.lock(tuple.tag());
        self.put(buckets.bucket(hash, tuple.tag()), by, tuple, &mut sleepers);
    }

    pub fn commit(&self, by: &str, change: Change<'_>) {
        let finished = change.finish.iter().map(|held| held.grant.entry.tuple.tag());
        let tags = finished
            .chain(change.put.iter().map(Tuple::tag))
            .chain(change.unless.iter().map(|template| template.tag.as_str()));
        let mut needed = [false; SHARDS];
        tags.for_each(|tag| needed[shard_of(self.hasher.hash_one(tag))] = true);

        let mut sleepers = Sleepers::default();
        // Always in the same order, so two changes cannot deadlock.
        let guards = std::array::from_fn(|at| needed[at].then(|| self.shards[at].lock()));
        let mut locked = Locked { hasher: &self.hasher, guards };
        if let Some(unless) = &change.unless
            && locked.bucket(&unless.tag).store.first(unless).is_some()
        {
            return;
        }
        for held in change.finish {
            locked.bucket(held.grant.entry.tuple.tag()).leased -= 1;
            self.tell(held.by, Step::Finish, &held.grant.entry.tuple);
        }
        for tuple in change.put {
            self.put(locked.bucket(tuple.tag()), by, tuple, &mut sleepers);
        }
    }

    /// As [`get`](Self::get) for a plain take, without moving the tuple about.
    #[inline(always)]
    pub fn take<R>(
        &self,
        client: &Client,
        template: &Template,
        wait: Wait,
        output: impl FnOnce(&mut Tuple) -> R,
    ) -> Result<Option<R>> {
        let (hash, mut buckets) = self.lock(&template.tag);
        let store = &mut buckets.bucket(hash, &template.tag).store;
        let Some(slot) = store.first(template) else {
            let grant = self.missed(buckets, hash, client, template.clone(), Mode::Take, wait)?;
            return Ok(grant.map(|mut grant| output(&mut grant.entry.tuple)));
        };
        self.tell(&client.name, Step::hit(Mode::Take, wait), &store.get(slot).tuple);
        Ok(Some(store.remove_with(slot, |entry| output(&mut entry.tuple))))
    }

    /// The oldest match, or `None` if there is none in time.
    pub fn get(
        &self,
        client: &Client,
        template: Template,
        mode: Mode,
        wait: Wait,
    ) -> Result<Option<Grant>> {
        let (hash, mut buckets) = self.lock(&template.tag);
        let bucket = buckets.bucket(hash, &template.tag);
        match bucket.store.first(&template) {
            Some(slot) => Ok(Some(self.hand_over(bucket, slot, &client.name, mode, wait))),
            None => self.missed(buckets, hash, client, template, mode, wait),
        }
    }

    pub fn get_many(&self, client: &Client, template: Template, ask: Request) -> Result<Grants> {
        let Request { mode, max, wait } = ask;
        let (hash, mut buckets) = self.lock(&template.tag);
        let bucket = buckets.bucket(hash, &template.tag);
        let slots: SmallVec<[Slot; 8]> = bucket.store.matches(&template).take(max).collect();
        if slots.is_empty() {
            let grant = self.missed(buckets, hash, client, template, mode, wait)?;
            return Ok(grant.into_iter().collect());
        }
        let hand_over = |slot| self.hand_over(bucket, slot, &client.name, mode, wait);
        Ok(slots.into_iter().map(hand_over).collect())
    }

    /// Ends a lease with no result. If its holder `died`, that is counted as an expiry.
    pub fn release(&self, by: &str, grant: Grant, died: bool) {
        let Grant { mut entry, started, .. } = grant;
        entry.expiries = entry.expiries.saturating_add(died.into());
        entry.deaths = entry.deaths.saturating_add((died && started).into());
        let mut sleepers = Sleepers::default();
        let (hash, mut buckets) = self.lock(entry.tuple.tag());
        let bucket = buckets.bucket(hash, entry.tuple.tag());
        bucket.leased -= 1;
        self.tell(by, if died { Step::Expire } else { Step::Release }, &entry.tuple);
        self.offer(bucket, entry, &mut sleepers);
    }

    pub fn census(&self, tag: &str) -> Census {
        let (hash, mut buckets) = self.lock(tag);
        buckets.bucket(hash, tag).census()
    }

    /// Whether there was no observer yet.
    pub fn observe(&self, observer: Arc<Observer>) -> bool {
        self.observer.set(observer).is_ok()
    }

    #[inline]
    pub fn tell(&self, by: &str, step: Step, tuple: &Tuple) {
        if let Some(observer) = self.observer.get() {
            observer.tell(by, step, tuple);
        }
    }

    #[inline]
    fn lock(&self, tag: &str) -> (u64, MutexGuard<'_, Buckets>) {
        let hash = self.hasher.hash_one(tag);
        (hash, self.shards[shard_of(hash)].lock())
    }

    #[inline(always)]
    fn put(&self, bucket: &mut Bucket, by: &str, tuple: Tuple, sleepers: &mut Sleepers) {
        self.tell(by, Step::Out, &tuple);
        bucket.last_id += 1;
        let id = bucket.last_id;
        let entry = || Entry { id, expiries: 0, deaths: 0, tuple };
        if bucket.readers.is_empty() && bucket.takers.is_empty() {
            bucket.store.insert(entry());
        } else {
            self.offer(bucket, entry(), sleepers);
        }
    }

    #[inline(never)]
    fn offer(&self, bucket: &mut Bucket, entry: Entry, sleepers: &mut Sleepers) {
        bucket.readers.retain(|reader| {
            let served = reader.template.matches_fields(&entry.tuple);
            if served {
                let copy = self.grant(entry.clone(), &reader.by, Mode::Read, Wait::Forever);
                sleepers.deliver(&reader.mailbox, copy);
            }
            !served
        });
        let oldest = bucket.takers.iter().position(|it| it.template.matches_fields(&entry.tuple));
        match oldest.and_then(|place| bucket.takers.remove(place)) {
            Some(taker) => {
                bucket.leased += usize::from(taker.mode != Mode::Take);
                let grant = self.grant(entry, &taker.by, taker.mode, Wait::Forever);
                sleepers.deliver(&taker.mailbox, grant);
            }
            None => bucket.store.insert(entry),
        }
    }

    #[inline]
    fn hand_over(&self, bucket: &mut Bucket, at: Slot, by: &str, mode: Mode, wait: Wait) -> Grant {
        let entry = match mode {
            Mode::Read => bucket.store.get(at).clone(),
            Mode::Take => bucket.store.remove(at),
            Mode::Lease(_) => {
                bucket.leased += 1;
                bucket.store.remove(at)
            }
        };
        self.grant(entry, by, mode, wait)
    }

    #[inline]
    fn grant(&self, entry: Entry, by: &str, mode: Mode, wait: Wait) -> Grant {
        self.tell(by, Step::hit(mode, wait), &entry.tuple);
        let (token, started) = match mode {
            Mode::Lease(start) => {
                (self.last_token.fetch_add(1, Ordering::Relaxed) + 1, start.applies_to(&entry))
            }
            Mode::Read | Mode::Take => (0, false),
        };
        if started {
            self.tell(by, Step::Start, &entry.tuple);
        }
        Grant { entry, token, incarnation: 0, started }
    }

    /// Goes on from a search that found nothing, under the same lock.
    #[inline(never)]
    fn missed(
        &self,
        mut buckets: MutexGuard<'_, Buckets>,
        hash: u64,
        client: &Client,
        template: Template,
        mode: Mode,
        wait: Wait,
    ) -> Result<Option<Grant>> {
        let tag = template.tag.clone();
        if wait == Wait::No {
            self.tell(&client.name, Step::miss(mode), &Tuple::new(&tag, []));
            return Ok(None);
        }
        let mailbox = Mailbox::new();
        let by = client.name.as_str().into();
        let waiter = Waiter { template, mode, by, mailbox: Arc::clone(&mailbox) };
        buckets.bucket(hash, &tag).queue(mode).push_back(waiter);
        self.shards[shard_of(hash)].note_wait();
        drop(buckets);

        if let Some(grant) = mailbox.spin_then_wait(client, wait.deadline()) {
            return Ok(Some(grant));
        }
        if !self.lock(&tag).1.bucket(hash, &tag).withdraw(mode, &mailbox) {
            return Ok(mailbox.collect());
        }
        if client.is_closed() { Err(Error::Closed) } else { Ok(None) }
    }
}

/// The shards that one change needs.
struct Locked<'a> {
    hasher: &'a RandomState,
    guards: [Option<MutexGuard<'a, Buckets>>; SHARDS],
}

impl Locked<'_> {
    fn bucket(&mut self, tag: &str) -> &mut Bucket {
        let hash = self.hasher.hash_one(tag);
        self.guards[shard_of(hash)].as_mut().expect("every tag's shard is locked").bucket(hash, tag)
    }
}
