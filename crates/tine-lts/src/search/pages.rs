//! A zeroed array that can grow to gigabytes without being copied or touched.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::{Budget, Limit};

const HUGE_PAGE: usize = 2 << 20;

#[derive(Debug)]
pub(super) enum Pages<T> {
    Heap(Vec<T>),
    /// A page costs nothing until a thread writes to it, and that thread pays for it.
    Mapped(MmapMut),
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Pages::Heap(Vec::new())
    }
}

impl<T: Pod> Pages<T> {
    /// Makes the array at least this long, doubling it or more.
    #[inline]
    pub fn reach(&mut self, len: usize, budget: Budget) -> Result<(), Limit> {
        if len <= self.len() { Ok(()) } else { self.grow(len.next_power_of_two(), budget) }
    }

    fn grow(&mut self, len: usize, budget: Budget) -> Result<(), Limit> {
        let bytes = len.checked_mul(size_of::<T>()).ok_or(Limit::Memory)?;
        match self {
            Pages::Heap(items) if bytes < HUGE_PAGE => items.resize(len, T::zeroed()),
            #[cfg(target_os = "linux")]
            #[allow(unsafe_code)]
            Pages::Mapped(map) => {
                let anywhere = memmap2::RemapOptions::new().may_move(true);
                // SAFETY: the hazard is a mapping longer than its file, and this one has no file.
                unsafe { map.remap(bytes, anywhere) }.map_err(|_| Limit::Memory)?;
            }
            _ => {
                budget.afford::<T>(self.len())?;
                let mut map = MmapMut::map_anon(bytes).map_err(|_| Limit::Memory)?;
                // A kernel without huge pages refuses, and all works the same, more slowly.
                #[cfg(target_os = "linux")]
                let _ = map.advise(memmap2::Advice::HugePage);
                map[..size_of_val(&self[..])].copy_from_slice(bytemuck::cast_slice(self));
                *self = Pages::Mapped(map);
            }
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
            Pages::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Pages::Heap(items) => items,
            Pages::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
