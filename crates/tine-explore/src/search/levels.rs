//! The levels of a breadth-first search, and what their widths foretell.

use std::ops::Range;

/// A wrong forecast may waste this many slots, however few the states.
const CHEAP_SLOTS: f64 = 12e6;

pub(super) struct Levels {
    /// The numbers of the states at the current depth.
    pub current: Range<usize>,
    /// Of each level so far, and of the current one.
    widths: Vec<f32>,
}

impl Levels {
    pub fn new() -> Levels {
        Levels { current: 0..1, widths: vec![1.0] }
    }

    pub fn depth(&self) -> usize {
        self.widths.len() - 1
    }

    /// The width of the current level over that of the one before.
    pub fn growth(&self) -> f64 {
        self.widths.last_chunk().map_or(1.0, |[before, now]| f64::from(now / before))
    }

    /// The mean growth of the last levels, which evens out their ups and downs.
    fn trend(&self) -> f64 {
        let levels = self.depth() / 32 + 1;
        let [before, now] = [levels, 0].map(|back| self.widths[self.depth().saturating_sub(back)]);
        f64::from(now / before).powf(1.0 / levels as f64)
    }

    /// Goes on to the next level, which ends with the last of this many states.
    pub fn advance(&mut self, stored: usize) {
        self.current = self.current.end..stored;
        self.widths.push(self.current.len() as f32);
    }

    /// How many states there will be, up to `max`, if the widths go on along a bell curve.
    pub fn forecast(&self, max: f64) -> f64 {
        let (depth, stride) = (self.depth(), self.depth() / 8 + 1);
        let log_width =
            |back: usize| f64::from(self.widths[depth.saturating_sub(back * stride)]).ln();
        let [recent, earlier] = [0, 1].map(|back| log_width(back) - log_width(back + 1));
        let bend = (earlier - recent).max(0.0);
        let (mut total, mut width) = (self.current.end as f64, log_width(0).exp());
        for step in 1.. {
            let next = width * (recent - bend * f64::from(step)).exp();
            total += stride as f64 * (width * next).sqrt();
            width = next;
            if total >= max || width < 1.0 {
                break;
            }
        }
        total.min(max)
    }

    /// How many slots a table should grow to, if it should grow now. Each growth costs a pass over
    /// the table, and the last one sets the memory, so it aims at the size that will be needed.
    pub fn slots_wanted(&self, stored: usize, slots: usize) -> Option<usize> {
        if stored < slots - slots / 8 {
            return None;
        }
        let (stored, slots) = (stored as f64, slots as f64);
        if stored < CHEAP_SLOTS / 64.0 {
            return Some(4 * stored as usize);
        }
        // Levels of equal width say nothing about when they will end, so any step may be the last.
        let factor = match self.trend() > 1.02 {
            true => 2.2,
            false if self.forecast(4.0 * stored) >= 4.0 * stored => 1.4,
            false => 1.6,
        };
        let max = (stored * factor).max(CHEAP_SLOTS.min(stored * factor * factor * 1.5));
        let expected = self.forecast(max).max(stored);
        let is_needed = expected > slots * 1.02;
        is_needed.then_some((expected * 1.2).clamp(stored * 1.35, max) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bell_curve_is_forecast_from_its_first_tenth() {
        let width = |depth: i32| (1e6 * (-f64::from(depth - 40).powi(2) / 128.0).exp()) as usize;
        let (mut levels, all) = (Levels::new(), (1..80).map(width).sum::<usize>() as f64);
        (1..30).for_each(|depth| levels.advance(levels.current.end + width(depth)));
        assert!((levels.current.end as f64) < all / 10.0);
        assert!((levels.forecast(f64::MAX) / all - 1.0).abs() < 0.05);
    }

    #[test]
    fn levels_that_only_go_up_and_down_do_not_double_the_table() {
        let mut levels = Levels::new();
        for depth in 0..4000 {
            levels.advance(levels.current.end + [4000, 6000][depth % 2]);
        }
        let stored = levels.current.end;
        assert!(levels.slots_wanted(stored, stored).unwrap() <= stored * 8 / 5);
    }
}
