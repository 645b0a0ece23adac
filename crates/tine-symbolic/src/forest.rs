//! The store of decision-diagram nodes, with its cache of results and its collector.
//!
//! Diagrams are quasi-reduced: every path visits every level, and equal sets are one node. A node
//! lists only the local states that it has, so the unused states of a large component cost nothing.

use hashbrown::HashTable;
use tine_lts::{Budget, Limit, Meter, StateId, prefetch};

use crate::cache::{Cache, Key};
use crate::node::{Node, mix};

/// However small the diagrams, the cache may grow to this many results. Saturation repeats much
/// work if it forgets them.
const MIN_CACHE_LIMIT: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Branch {
    pub value: StateId,
    pub child: Node,
}

#[derive(Clone, Copy, Default)]
struct Header {
    start: u32,
    /// Zero in a free slot.
    len: u32,
    level: u32,
    hash: u32,
}

/// Spreads a stored hash over the bits that the table reads.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

pub(crate) struct Forest<'a> {
    pub meter: Meter<'a>,
    headers: Vec<Header>,
    branches: Vec<Branch>,
    free: Vec<Node>,
    unique: HashTable<Node>,
    cache: Cache,
    insertions: usize,
    /// The branches of the nodes being made, innermost last.
    pub pending: Vec<Branch>,
    /// The first detail of a key that no table has, and the first that a lasting table does not.
    next_detail: usize,
    lasting_details: usize,
    /// With this many branches stored, a collection is due.
    pub collect_at: usize,
}

impl<'a> Forest<'a> {
    pub fn new(budget: Budget<'a>) -> Self {
        Forest {
            meter: Meter::new(budget),
            headers: vec![Header::default(); Node::FIRST],
            branches: Vec::new(),
            free: Vec::new(),
            unique: HashTable::new(),
            cache: Cache::new(),
            insertions: 0,
            pending: Vec::new(),
            next_detail: 0,
            lasting_details: 0,
            collect_at: 1 << 24,
        }
    }

    #[inline]
    pub fn level(&self, node: Node) -> usize {
        self.headers[node.index()].level as usize
    }

    /// Sorted by value. No child is empty.
    #[inline]
    pub fn branches(&self, node: Node) -> &[Branch] {
        let Header { start, len, .. } = self.headers[node.index()];
        &self.branches[start as usize..][..len as usize]
    }

    #[inline]
    pub fn child(&self, node: Node, value: StateId) -> Node {
        if node == Node::ANY {
            return node;
        }
        let branches = self.branches(node);
        let found = branches.binary_search_by_key(&value, |branch| branch.value);
        found.map_or(Node::EMPTY, |at| branches[at].child)
    }

    #[inline]
    pub fn push(&mut self, value: StateId, child: Node) {
        if !child.is_empty() {
            self.pending.push(Branch { value, child });
        }
    }

    /// Makes the node of the branches pushed since `pending` had length `mark`, in order of value.
    pub fn make_node(&mut self, level: usize, mark: usize) -> Result<Node, Limit> {
        let new = &self.pending[mark..];
        self.meter.charge(1 + new.len() / 2)?;
        if new.is_empty() {
            return Ok(Node::EMPTY);
        }
        let word = |branch: &Branch| u64::from(branch.value.0) << 32 | u64::from(branch.child.0);
        let hash = new.iter().map(word).fold(0, mix) as u32;
        let same =
            |&node: &Node| self.headers[node.index()].hash == hash && self.branches(node) == new;
        let node = match self.unique.find(widen(hash), same) {
            Some(&node) => node,
            None => self.add(level, mark, hash)?,
        };
        self.pending.truncate(mark);
        Ok(node)
    }

    fn add(&mut self, level: usize, mark: usize, hash: u32) -> Result<Node, Limit> {
        let new = &self.pending[mark..];
        if self.branches.len() + new.len() >= u32::MAX as usize - Node::FIRST {
            return Err(Limit::Size("a decision diagram of over 4 billion branches".into()));
        }
        self.meter.reserve(&mut self.branches, new.len())?;
        self.meter.reserve(&mut self.headers, 1)?;
        if self.unique.len() == self.unique.capacity() {
            self.meter.budget.afford::<Node>(3 * self.unique.len())?;
        }
        let (start, len) = (self.branches.len() as u32, new.len() as u32);
        self.branches.extend_from_slice(new);
        let node = self.free.pop().unwrap_or_else(|| {
            self.headers.push(Header::default());
            Node(self.headers.len() as u32 - 1)
        });
        self.headers[node.index()] = Header { start, len, level: level as u32, hash };
        let rehash = |node: &Node| widen(self.headers[node.index()].hash);
        self.unique.insert_unique(widen(hash), node, rehash);
        Ok(node)
    }

    #[inline]
    pub fn cached(&self, key: Key) -> Option<Node> {
        self.cache.get(key)
    }

    /// Whether looking a result up usually means waiting for memory.
    #[inline]
    pub fn is_worth_prefetching(&self) -> bool {
        self.cache.capacity() >= 1 << 18
    }

    /// Starts loading what an operation will read first.
    #[inline]
    pub fn prefetch(&self, key: Key) {
        self.cache.prefetch(key);
        prefetch(&self.headers, key.first.index());
    }

    #[inline]
    pub fn cache_result(&mut self, key: Key, result: Node) -> Result<Node, Limit> {
        self.insertions += 1;
        if self.insertions > self.cache.capacity() / 2 {
            self.grow_cache()?;
        }
        self.cache.insert(key, result);
        Ok(result)
    }

    /// The first of `count` details that no cached key has. When they run out they are used again,
    /// so a table must be short-lived unless [`Self::keep_details`] was called after it was made.
    pub fn fresh_details(&mut self, count: usize) -> u32 {
        if self.next_detail + count >= Key::MAX_DETAIL {
            self.cache.clear();
            self.next_detail = self.lasting_details;
        }
        self.next_detail += count;
        (self.next_detail - count) as u32
    }

    pub fn keep_details(&mut self) {
        self.lasting_details = self.next_detail;
    }

    #[cold]
    fn grow_cache(&mut self) -> Result<(), Limit> {
        self.insertions = 0;
        let size = 2 * self.cache.capacity();
        if size > MIN_CACHE_LIMIT.max(2 * self.branches.len()) {
            return Ok(());
        }
        match self.meter.budget.afford::<(Key, Node)>(size) {
            Err(Limit::Memory) => {
                self.collect_at = self.collect_at.min(self.branches.len());
                return Ok(());
            }
            other => other?,
        }
        self.cache.double();
        self.insertions = size / 4;
        Ok(())
    }

    #[inline]
    pub fn needs_collection(&self) -> bool {
        self.branches.len() >= self.collect_at
    }

    /// Whether work that cannot collect should halt, to let its caller do so.
    pub fn is_overdue(&self) -> bool {
        self.branches.len() >= self.collect_at.max(1 << 20) / 2 * 3
    }

    /// Frees every node that `roots` do not reach. The others keep their numbers.
    pub fn collect(&mut self, mut roots: Vec<Node>) -> Result<(), Limit> {
        self.meter.charge(self.headers.len())?;
        let mut live = vec![false; self.headers.len()];
        live[..Node::FIRST].fill(true);
        let mut kept = Vec::new();
        while let Some(node) = roots.pop() {
            if !std::mem::replace(&mut live[node.index()], true) {
                kept.push(node);
                roots.extend(self.branches(node).iter().map(|branch| branch.child));
            }
        }
        kept.sort_unstable_by_key(|node| self.headers[node.index()].start);
        let mut end = 0;
        for node in kept {
            let header = &mut self.headers[node.index()];
            let start = std::mem::replace(&mut header.start, end as u32) as usize;
            self.branches.copy_within(start..start + header.len as usize, end);
            end += header.len as usize;
        }
        self.branches.truncate(end);
        let is_live = |node: Node| live[node.index()];
        self.unique.retain(|node| is_live(*node));
        self.free.clear();
        self.free.extend((0..live.len() as u32).rev().map(Node).filter(|&node| !is_live(node)));
        self.cache.retain(is_live);
        // A collection drops cached results, which must be recomputed, so the threshold rises each
        // time.
        self.collect_at = (self.collect_at + self.collect_at / 4 + 1).max(3 * end);
        Ok(())
    }
}
