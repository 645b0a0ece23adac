//! Gives consecutive numbers to words, for [tree compression](super::tree).
//!
//! Threads only read a [`Dictionary`]. They put new words in its [`Additions`], which are taken in
//! when all have stopped.

use foldhash::HashMap;
use tine_lts::{Budget, Limit, prefetch};

use super::pages::Pages;
use super::table::LOOKAHEAD;
use crate::simd::{Instructions, Line, with_best_instructions};

const MAX_WORDS: usize = 1 << 28;
/// Of a line's sixteen slots, at most this many are used on average.
const MAX_LOAD: usize = 12;

/// The word 0 has the number 0, and no slot.
pub(super) struct Dictionary {
    words: Pages<u64>,
    len: usize,
    /// A slot has a word's number in its lower bits, and part of the word's hash as a tag. A line
    /// fills from the front, and a full one overflows into the next. Their number is a power of two.
    lines: Pages<Line>,
    tag: u32,
}

#[derive(Default)]
pub(super) struct Additions {
    words: Vec<u64>,
    numbers: HashMap<u64, u32>,
}

impl Additions {
    /// The number of a word that the dictionary lacks.
    pub fn number(&mut self, word: u64, dictionary: &Dictionary) -> Result<u32, Limit> {
        let next = dictionary.len + self.words.len();
        if next >= MAX_WORDS {
            return Err(Limit::Size(format!("more than {next} states of a part of the system")));
        }
        Ok(*self.numbers.entry(word).or_insert_with(|| {
            self.words.push(word);
            next as u32
        }))
    }
}

impl Dictionary {
    pub fn new(budget: Budget) -> Result<Dictionary, Limit> {
        let (words, lines) = Default::default();
        let mut dictionary = Dictionary { words, len: 1, lines, tag: 0 };
        dictionary.words.reserve(1, budget)?;
        dictionary.replace_lines(1, budget)?;
        Ok(dictionary)
    }

    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        &self.words[..self.len]
    }

    /// Replaces each word's entry in `numbers` by its number, if it has one, and else by `missing`.
    /// Short loops let the processor wait for many misses of the cache at once.
    #[inline(always)]
    pub fn look_up(
        &self,
        instructions: impl Instructions,
        wanted: &[u64],
        numbers: &mut [u32],
        missing: u32,
    ) {
        let (words, lines, tag) = (self.words(), &self.lines[..], self.tag);
        // Each entry is first the word's hash, then a guess at its number, and last the answer.
        let numbers = &mut numbers[..wanted.len()];
        numbers.iter_mut().zip(wanted).for_each(|(number, &word)| *number = hash(word));
        numbers.iter().take(LOOKAHEAD).for_each(|&hash| prefetch(lines, home(hash, lines)));
        for at in 0..numbers.len() {
            if let Some(&ahead) = numbers.get(at + LOOKAHEAD) {
                prefetch(lines, home(ahead, lines));
            }
            let line = &lines[home(numbers[at], lines)];
            let same_tag = instructions.matches_halves(line, tag, numbers[at] & tag);
            numbers[at] = u32::from_le(slots(line)[same_tag.trailing_zeros() as usize % 16]) & !tag;
        }
        for (guess, &word) in numbers.iter_mut().zip(wanted) {
            *guess = std::hint::select_unpredictable(word == 0, 0, *guess);
        }
        numbers.iter().take(LOOKAHEAD).for_each(|&guess| prefetch(words, guess as usize));
        for (at, &word) in wanted.iter().enumerate() {
            if let Some(&ahead) = numbers.get(at + LOOKAHEAD) {
                prefetch(words, ahead as usize);
            }
            if words[numbers[at] as usize] != word {
                numbers[at] = self.find(instructions, word).unwrap_or(missing);
            }
        }
    }

    #[inline(always)]
    fn find(&self, instructions: impl Instructions, word: u64) -> Option<u32> {
        let (hash, lines) = (hash(word), &self.lines[..]);
        let mut at = home(hash, lines);
        loop {
            let line = &lines[at];
            let mut same_tag = instructions.matches_halves(line, self.tag, hash & self.tag);
            while same_tag != 0 {
                let slot = slots(line)[same_tag.trailing_zeros() as usize % 16];
                let number = u32::from_le(slot) & !self.tag;
                if self.words[number as usize] == word {
                    return Some(number);
                }
                same_tag &= same_tag - 1;
            }
            if slots(line)[15] == 0 {
                return None;
            }
            at = (at + 1) & (lines.len() - 1);
        }
    }

    /// Takes in the additions, and empties them.
    pub fn absorb(&mut self, additions: &mut Additions, budget: Budget) -> Result<(), Limit> {
        if additions.words.is_empty() {
            return Ok(());
        }
        let (mut first, len) = (self.len, self.len + additions.words.len());
        if len > MAX_LOAD * self.lines.len() {
            budget.afford::<[u64; 2]>(len)?;
            self.replace_lines(len.div_ceil(MAX_LOAD), budget)?;
            first = 1;
        }
        self.words.reserve(len, budget)?;
        self.words[self.len..len].copy_from_slice(&additions.words);
        self.len = len;
        additions.words.clear();
        additions.numbers.clear();
        with_best_instructions!(|best| self.fill_slots(best, first));
        Ok(())
    }

    /// Frees the lines before it takes at least `count` empty ones.
    fn replace_lines(&mut self, count: usize, budget: Budget) -> Result<(), Limit> {
        self.lines = Pages::default();
        self.lines.reserve(count, budget)?;
        self.tag = !(16 * self.lines.len() - 1) as u32;
        Ok(())
    }

    /// Gives slots to the words from this number on.
    #[inline(always)]
    fn fill_slots(&mut self, instructions: impl Instructions, first: usize) {
        let (words, lines) = (&self.words[..self.len], &mut self.lines[..]);
        for (number, &word) in words.iter().enumerate().skip(first) {
            if let Some(&ahead) = words.get(number + LOOKAHEAD) {
                prefetch(lines, home(hash(ahead), lines));
            }
            let hash = hash(word);
            let mut at = home(hash, lines);
            while slots(&lines[at])[15] != 0 {
                at = (at + 1) & (lines.len() - 1);
            }
            let empty = instructions.matches_halves(&lines[at], !0, 0).trailing_zeros() as usize;
            let line: &mut [u32; 16] = bytemuck::cast_mut(&mut lines[at]);
            line[empty % 16] = (hash & self.tag | number as u32).to_le();
        }
    }
}

#[inline(always)]
fn slots(line: &Line) -> &[u32; 16] {
    bytemuck::cast_ref(line)
}

#[inline(always)]
fn hash(word: u64) -> u32 {
    (super::table::hash(&[word]) >> 32) as u32
}

/// It uses none of the bits of the tag.
#[inline(always)]
fn home(hash: u32, lines: &[Line]) -> usize {
    hash as usize & (lines.len() - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_numbers_words_as_a_plain_map_does() {
        let (rng, budget) = (&mut fastrand::Rng::with_seed(1), Budget::UNLIMITED);
        let (mut dictionary, mut additions) =
            (Dictionary::new(budget).unwrap(), Default::default());
        let mut plain = std::collections::HashMap::from([(0, 0)]);
        for round in 0..200 {
            let wanted: Vec<_> =
                (0..5 * round).map(|_| rng.u64(..40_000) << rng.u32(..3)).collect();
            let mut numbers = vec![0; wanted.len()];
            with_best_instructions!(|best| dictionary.look_up(best, &wanted, &mut numbers, !0));
            for (&word, mut number) in wanted.iter().zip(numbers) {
                if number == !0 {
                    number = Additions::number(&mut additions, word, &dictionary).unwrap();
                }
                let next = plain.len() as u32;
                assert_eq!(number, *plain.entry(word).or_insert(next));
            }
            dictionary.absorb(&mut additions, budget).unwrap();
        }
        assert!(plain.iter().all(|(word, &number)| dictionary.words()[number as usize] == *word));
    }
}
