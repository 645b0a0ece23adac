//! A zeroed array that can grow to gigabytes without being copied or touched.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Pod;
use tine_lts::{Budget, Limit, Mapping};

/// Smaller arrays are on the heap.
const HUGE_PAGE: usize = 2 << 20;

pub(crate) enum Pages<T> {
    Heap(Vec<T>),
    /// The system allocates a page when it is first written, so that work is shared among the
    /// threads.
    Mapped(Mapped<T>),
}

pub(crate) struct Mapped<T> {
    mapping: Box<dyn Mapping>,
    /// The mapping's bytes, kept here because every probe reads them.
    items: NonNull<[T]>,
}

// SAFETY: it owns the mapping, which may be sent and shared, and `items` points only into that.
unsafe impl<T: Send> Send for Mapped<T> {}
// SAFETY: as for `Send`. A shared reference gives only shared access to the items.
unsafe impl<T: Sync> Sync for Mapped<T> {}

impl<T: Pod> Mapped<T> {
    fn new(mut mapping: Box<dyn Mapping>) -> Self {
        Mapped { items: items_of(&mut *mapping), mapping }
    }

    fn grow(&mut self, bytes: usize) -> bool {
        let has_grown = self.mapping.grow(bytes);
        self.items = items_of(&mut *self.mapping);
        has_grown
    }
}

fn items_of<T>(mapping: &mut dyn Mapping) -> NonNull<[T]> {
    let bytes = mapping.bytes();
    NonNull::slice_from_raw_parts(bytes.cast(), bytes.len() / size_of::<T>())
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Pages::Heap(Vec::new())
    }
}

impl<T: Pod> Pages<T> {
    /// Makes the array at least this long. It doubles, but mapped pages cost nothing until used.
    #[inline]
    pub fn reserve(&mut self, len: usize, budget: Budget) -> Result<(), Limit> {
        if len <= self.len() { Ok(()) } else { self.grow(len.next_power_of_two(), budget) }
    }

    fn grow(&mut self, len: usize, budget: Budget) -> Result<(), Limit> {
        let bytes = len.checked_mul(size_of::<T>()).ok_or(Limit::Memory)?;
        if let Pages::Mapped(mapped) = self
            && mapped.grow(bytes)
        {
            return Ok(());
        }
        let mapping = if bytes < HUGE_PAGE { None } else { budget.host.map(bytes)? };
        match (mapping, &mut *self) {
            (Some(mapping), _) => {
                budget.afford::<T>(self.len())?;
                let mut grown = Pages::Mapped(Mapped::new(mapping));
                grown[..self.len()].copy_from_slice(self);
                *self = grown;
            }
            (None, Pages::Heap(items)) => {
                items.try_reserve_exact(len - items.len()).map_err(|_| Limit::Memory)?;
                items.resize(len, T::zeroed());
            }
            (None, Pages::Mapped(_)) => return Err(Limit::Memory),
        }
        Ok(())
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Pages::Heap(items) => items,
            // SAFETY: the mapping keeps these bytes valid, initialised and aligned to a page, and
            // any bytes make a `Pod`.
            Pages::Mapped(mapped) => unsafe { mapped.items.as_ref() },
        }
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Pages::Heap(items) => items,
            // SAFETY: as for `deref`, and `self` is borrowed exclusively.
            Pages::Mapped(mapped) => unsafe { mapped.items.as_mut() },
        }
    }
}
