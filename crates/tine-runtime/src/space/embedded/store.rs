//! The tuples of one tag, oldest first, with indexes that are built when first needed.
//!
//! Tuples lie in a slab. The order and each index hold references to them, sorted by id. Removal
//! leaves a reference behind, stale, so it touches no neighbour; stale ones are swept in bulk.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;

use crate::space::request::Entry;
use crate::space::tuple::Kind;
use crate::space::{Template, Tuple};

/// Up to this many tuples are searched in order, with no index.
const FEW: usize = 16;
/// An empty store gives its memory back if it had room for more than this many.
const KEPT_CAPACITY: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Ref {
    id: u64,
    slot: usize,
}

#[derive(Default)]
struct Slab {
    slots: Vec<Option<Entry>>,
    /// The id in each slot, or 0. Apart from the tuples, so that a sweep stays in the cache.
    ids: Vec<u64>,
    vacant: Vec<usize>,
}

impl Slab {
    #[inline]
    fn holds(&self, at: Ref) -> bool {
        self.ids[at.slot] == at.id
    }

    #[inline]
    fn entry(&self, slot: Slot) -> &Entry {
        self.slots[slot].as_ref().expect("a slot that is referred to is filled")
    }
}

/// References in order of id. The first is never stale.
#[derive(Default)]
struct Queue {
    refs: VecDeque<Ref>,
    live: usize,
}

impl Queue {
    #[inline]
    fn insert(&mut self, new: Ref) {
        self.live += 1;
        if self.refs.back().is_none_or(|last| last.id < new.id) {
            return self.refs.push_back(new);
        }
        match self.refs.binary_search_by_key(&new.id, |at| at.id) {
            Ok(stale) => self.refs[stale] = new,
            Err(place) => self.refs.insert(place, new),
        }
    }

    /// Notes that the tuple `id` has left the slab.
    #[inline]
    fn forget(&mut self, id: u64, slab: &Slab) {
        self.live -= 1;
        if self.refs.front().is_some_and(|first| first.id == id) {
            self.refs.pop_front();
            while self.refs.len() > self.live && !slab.holds(self.refs[0]) {
                self.refs.pop_front();
            }
        }
        if self.refs.len() > 2 * self.live + FEW {
            self.refs.retain(|&at| slab.holds(at));
        }
    }

    fn slots<'a>(&'a self, slab: &'a Slab) -> impl Iterator<Item = Slot> + 'a {
        self.refs.iter().filter(|&&at| slab.holds(at)).map(|at| at.slot)
    }
}

/// What an index files tuples under.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Field(usize),
    Types,
    Length,
}

/// The tuples whose keys have one hash. Matching tells any that collide apart.
///
/// It is kept to eight bytes, so that the index of a large store still fits in a cache.
#[derive(Clone, Copy)]
struct Posting {
    hash: u32,
    /// The slot of the only such tuple; or, if negative, the complement of a place in `queues`.
    target: i32,
}

impl Posting {
    fn queue(self) -> Option<usize> {
        usize::try_from(!self.target).ok()
    }
}

/// The table looks at both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn target(place: usize) -> i32 {
    i32::try_from(place).expect("an index holds fewer than two billion tuples")
}

struct Index {
    key: Key,
    hasher: RandomState,
    postings: HashTable<Posting>,
    queues: Vec<Queue>,
    vacant_queues: Vec<usize>,
}

impl Index {
    fn hash_of(&self, value: impl Hash) -> u32 {
        self.hasher.hash_one(value) as u32
    }

    fn hash_types(&self, kinds: impl Iterator<Item = Kind>) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        kinds.for_each(|kind| kind.hash(&mut hasher));
        hasher.finish() as u32
    }

    fn hash(&self, tuple: &Tuple) -> Option<u32> {
        let fields = tuple.fields();
        match self.key {
            Key::Field(position) => fields.get(position).map(|field| self.hash_of(field)),
            Key::Types => Some(self.hash_types(fields.iter().map(|field| field.kind()))),
            Key::Length => Some(self.hash_of(fields.len())),
        }
    }

    fn candidates(&self, hash: u32) -> Candidates<'_> {
        match self.postings.find(widen(hash), |posting| posting.hash == hash) {
            None => Candidates::None,
            Some(posting) => match posting.queue() {
                Some(queue) => Candidates::Many(&self.queues[queue]),
                None => Candidates::One(posting.target as usize),
            },
        }
    }

    fn insert(&mut self, new: Ref, slab: &Slab) {
        let Some(hash) = self.hash(&slab.entry(new.slot).tuple) else { return };
        let Some(posting) = self.postings.find_mut(widen(hash), |it| it.hash == hash) else {
            let only = Posting { hash, target: target(new.slot) };
            self.postings.insert_unique(widen(hash), only, |it| widen(it.hash));
            return;
        };
        let queue = posting.queue().unwrap_or_else(|| {
            let queue = self.vacant_queues.pop().unwrap_or_else(|| {
                self.queues.push(Queue::default());
                self.queues.len() - 1
            });
            let slot = std::mem::replace(&mut posting.target, !target(queue)) as usize;
            self.queues[queue].insert(Ref { id: slab.ids[slot], slot });
            queue
        });
        self.queues[queue].insert(new);
    }

    fn forget(&mut self, gone: &Entry, slab: &Slab) {
        let Some(hash) = self.hash(&gone.tuple) else { return };
        let Ok(found) = self.postings.find_entry(widen(hash), |it| it.hash == hash) else { return };
        if let Some(queue) = found.get().queue() {
            if self.queues[queue].live > 1 {
                return self.queues[queue].forget(gone.id, slab);
            }
            self.queues[queue] = Queue::default();
            self.vacant_queues.push(queue);
        }
        found.remove();
    }
}

/// Tuples that may match.
#[derive(Clone, Copy)]
enum Candidates<'a> {
    None,
    One(Slot),
    Many(&'a Queue),
}

impl<'a> Candidates<'a> {
    fn len(&self) -> usize {
        match self {
            Self::None => 0,
            Self::One(_) => 1,
            Self::Many(queue) => queue.live,
        }
    }

    fn slots(self, slab: &'a Slab) -> impl Iterator<Item = Slot> + 'a {
        let (one, many) = match self {
            Self::None => (None, None),
            Self::One(slot) => (Some(slot), None),
            Self::Many(queue) => (None, Some(queue)),
        };
        one.into_iter().chain(many.into_iter().flat_map(|queue| queue.slots(slab)))
    }
}

/// Where a tuple lies, until it is removed.
pub(super) type Slot = usize;

#[derive(Default)]
pub(super) struct Store {
    slab: Slab,
    order: Queue,
    indexes: Vec<Index>,
}

impl Store {
    pub fn len(&self) -> usize {
        self.order.live
    }

    #[inline(always)]
    pub fn insert(&mut self, entry: Entry) {
        let slot = self.slab.vacant.pop().unwrap_or_else(|| {
            self.slab.slots.push(None);
            self.slab.ids.push(0);
            self.slab.slots.len() - 1
        });
        let new = Ref { id: entry.id, slot };
        self.slab.slots[slot] = Some(entry);
        self.slab.ids[slot] = new.id;
        self.order.insert(new);
        for index in &mut self.indexes {
            index.insert(new, &self.slab);
        }
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> &Entry {
        self.slab.entry(slot)
    }

    pub fn remove(&mut self, slot: Slot) -> Entry {
        self.remove_with(slot, |entry| Entry { tuple: entry.tuple.take(), ..*entry })
    }

    /// Lets `salvage` have what it wants of the tuple where it lies, which saves moving it.
    #[inline(always)]
    pub fn remove_with<R>(&mut self, slot: Slot, salvage: impl FnOnce(&mut Entry) -> R) -> R {
        self.slab.ids[slot] = 0;
        self.slab.vacant.push(slot);
        let entry = self.slab.entry(slot);
        self.order.forget(entry.id, &self.slab);
        for index in &mut self.indexes {
            index.forget(entry, &self.slab);
        }
        let salvaged = salvage(self.slab.slots[slot].as_mut().expect("it was just looked at"));
        self.slab.slots[slot] = None;
        if self.order.live == 0 && self.slab.slots.len() > KEPT_CAPACITY {
            self.clear();
        }
        salvaged
    }

    #[cold]
    fn clear(&mut self) {
        *self = Self::default();
    }

    /// The oldest match.
    #[inline]
    pub fn first(&mut self, template: &Template) -> Option<Slot> {
        let oldest = *self.order.refs.front()?;
        if template.matches_fields(&self.get(oldest.slot).tuple) {
            return Some(oldest.slot);
        }
        self.search(template)
    }

    #[inline(never)]
    fn search(&mut self, template: &Template) -> Option<Slot> {
        self.matches(template).next()
    }

    /// Every match, oldest first.
    pub fn matches(&mut self, template: &Template) -> impl Iterator<Item = Slot> {
        let lookups = if self.len() > FEW { self.lookups(template) } else { SmallVec::new() };
        let narrowed = lookups.iter().map(|&(index, hash)| self.indexes[index].candidates(hash));
        let fewest = narrowed.min_by_key(Candidates::len).unwrap_or(Candidates::Many(&self.order));
        let slab = &self.slab;
        fewest.slots(slab).filter(move |&slot| template.matches_fields(&slab.entry(slot).tuple))
    }

    /// The indexes that narrow the search, each with the hash to look up in it.
    fn lookups(&mut self, template: &Template) -> SmallVec<[(usize, u32); 2]> {
        let mut lookups = SmallVec::new();
        for (position, value) in template.given() {
            let index = self.index(Key::Field(position));
            lookups.push((index, self.indexes[index].hash_of(value)));
        }
        if lookups.is_empty() {
            let kinds = template.fields.iter().map(|wanted| wanted.kind());
            lookups.push(if kinds.clone().all(|kind| kind.is_some()) {
                let index = self.index(Key::Types);
                (index, self.indexes[index].hash_types(kinds.flatten()))
            } else {
                let index = self.index(Key::Length);
                (index, self.indexes[index].hash_of(template.fields.len()))
            });
        }
        lookups
    }

    fn index(&mut self, key: Key) -> usize {
        self.indexes.iter().position(|index| index.key == key).unwrap_or_else(|| {
            let (hasher, postings) = (RandomState::default(), HashTable::new());
            let mut index =
                Index { key, hasher, postings, queues: Vec::new(), vacant_queues: Vec::new() };
            for &at in self.order.refs.iter().filter(|&&at| self.slab.holds(at)) {
                index.insert(at, &self.slab);
            }
            self.indexes.push(index);
            self.indexes.len() - 1
        })
    }
}
