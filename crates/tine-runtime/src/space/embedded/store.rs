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
const KEPT_CAPACITY: usize = 4096;

#[derive(Clone, Copy)]
struct Ref {
    id: u64,
    slot: usize,
}

#[derive(Default)]
struct Slab {
    slots: Vec<Option<Entry>>,
    vacant: Vec<usize>,
}

impl Slab {
    #[inline]
    fn get(&self, at: Ref) -> Option<&Entry> {
        self.slots[at.slot].as_ref().filter(|entry| entry.id == at.id)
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
            while self.refs.len() > self.live && slab.get(self.refs[0]).is_none() {
                self.refs.pop_front();
            }
        }
        if self.refs.len() > 2 * self.live + FEW {
            self.refs.retain(|&at| slab.get(at).is_some());
        }
    }

    fn iter(&self) -> Refs<'_> {
        let (front, back) = self.refs.as_slices();
        front.iter().chain(back)
    }
}

type Refs<'a> = std::iter::Chain<std::slice::Iter<'a, Ref>, std::slice::Iter<'a, Ref>>;

/// What an index files tuples under.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Field(usize),
    Types,
    Length,
}

/// The tuples whose keys have one hash. Matching tells any that collide apart.
enum Posting {
    One(Ref),
    Many(Box<Queue>),
}

impl Posting {
    fn len(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Many(queue) => queue.live,
        }
    }

    fn iter(&self) -> Refs<'_> {
        match self {
            Self::One(only) => std::slice::from_ref(only).iter().chain(&[]),
            Self::Many(queue) => queue.iter(),
        }
    }
}

struct Index {
    key: Key,
    hasher: RandomState,
    postings: HashTable<(u64, Posting)>,
}

impl Index {
    fn hash_types(&self, kinds: impl Iterator<Item = Kind>) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        kinds.for_each(|kind| kind.hash(&mut hasher));
        hasher.finish()
    }

    fn hash(&self, tuple: &Tuple) -> Option<u64> {
        let fields = tuple.fields();
        match self.key {
            Key::Field(position) => fields.get(position).map(|field| self.hasher.hash_one(field)),
            Key::Types => Some(self.hash_types(fields.iter().map(|field| field.kind()))),
            Key::Length => Some(self.hasher.hash_one(fields.len())),
        }
    }

    fn posting(&self, hash: u64) -> Option<&Posting> {
        self.postings.find(hash, |(other, _)| *other == hash).map(|(_, posting)| posting)
    }

    fn insert(&mut self, tuple: &Tuple, new: Ref) {
        let Some(hash) = self.hash(tuple) else { return };
        match self.postings.find_mut(hash, |(other, _)| *other == hash) {
            None => {
                self.postings.insert_unique(hash, (hash, Posting::One(new)), |(hash, _)| *hash);
            }
            Some((_, Posting::Many(queue))) => queue.insert(new),
            Some((_, posting)) => {
                let mut queue = Box::<Queue>::default();
                posting.iter().chain([&new]).for_each(|&at| queue.insert(at));
                *posting = Posting::Many(queue);
            }
        }
    }

    fn forget(&mut self, gone: &Entry, slab: &Slab) {
        let Some(hash) = self.hash(&gone.tuple) else { return };
        if let Ok(mut found) = self.postings.find_entry(hash, |(other, _)| *other == hash) {
            match &mut found.get_mut().1 {
                Posting::Many(queue) if queue.live > 1 => queue.forget(gone.id, slab),
                _ => drop(found.remove()),
            }
        }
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

    #[inline]
    pub fn insert(&mut self, entry: Entry) {
        let slot = self.slab.vacant.pop().unwrap_or_else(|| {
            self.slab.slots.push(None);
            self.slab.slots.len() - 1
        });
        let new = Ref { id: entry.id, slot };
        self.order.insert(new);
        for index in &mut self.indexes {
            index.insert(&entry.tuple, new);
        }
        self.slab.slots[slot] = Some(entry);
    }

    pub fn get(&self, slot: Slot) -> &Entry {
        self.slab.slots[slot].as_ref().expect("a slot that was found is filled")
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) -> Entry {
        let entry = self.slab.slots[slot].take().expect("a slot that was found is filled");
        self.slab.vacant.push(slot);
        self.order.forget(entry.id, &self.slab);
        for index in &mut self.indexes {
            index.forget(&entry, &self.slab);
        }
        if self.order.live == 0 && self.slab.slots.len() > KEPT_CAPACITY {
            *self = Self::default();
        }
        entry
    }

    /// The oldest match.
    #[inline]
    pub fn first(&mut self, template: &Template) -> Option<Slot> {
        let oldest = *self.order.refs.front()?;
        if template.matches_fields(&self.get(oldest.slot).tuple) {
            return Some(oldest.slot);
        }
        self.matches(template).next()
    }

    /// Every match, oldest first.
    pub fn matches(&mut self, template: &Template) -> impl Iterator<Item = Slot> {
        let lookups = if self.len() > FEW { self.lookups(template) } else { SmallVec::new() };
        let postings = lookups.iter().map(|&(index, hash)| self.indexes[index].posting(hash));
        let candidates = match postings.min_by_key(|posting| posting.map(Posting::len)) {
            None => self.order.iter(),
            Some(None) => [].iter().chain(&[]),
            Some(Some(shortest)) => shortest.iter(),
        };
        let slab = &self.slab;
        candidates
            .filter(move |&&at| slab.get(at).is_some_and(|it| template.matches_fields(&it.tuple)))
            .map(|at| at.slot)
    }

    /// The indexes that narrow the search, each with the hash to look up in it.
    fn lookups(&mut self, template: &Template) -> SmallVec<[(usize, u64); 2]> {
        let mut lookups = SmallVec::new();
        for (position, value) in template.given() {
            let index = self.index(Key::Field(position));
            lookups.push((index, self.indexes[index].hasher.hash_one(value)));
        }
        if lookups.is_empty() {
            let kinds = template.fields.iter().map(|wanted| wanted.kind());
            lookups.push(if kinds.clone().all(|kind| kind.is_some()) {
                let index = self.index(Key::Types);
                (index, self.indexes[index].hash_types(kinds.flatten()))
            } else {
                let index = self.index(Key::Length);
                (index, self.indexes[index].hasher.hash_one(template.fields.len()))
            });
        }
        lookups
    }

    fn index(&mut self, key: Key) -> usize {
        self.indexes.iter().position(|index| index.key == key).unwrap_or_else(|| {
            let mut index =
                Index { key, hasher: RandomState::default(), postings: HashTable::new() };
            for &at in &self.order.refs {
                if let Some(entry) = self.slab.get(at) {
                    index.insert(&entry.tuple, at);
                }
            }
            self.indexes.push(index);
            self.indexes.len() - 1
        })
    }
}
