//! NumPy's `RandomState(seed).permutation(len)`, by which old FrEIA drew what it did not save. The
//! generator is MT19937 (Matsumoto and Nishimura 1998).

use std::collections::VecDeque;

const STATE_WORDS: u32 = 624;
const MIDDLE_WORD: usize = 397;
const SEED_MULTIPLIER: u32 = 1_812_433_253;
const SEED_SHIFT: u32 = 30;
const TWIST: u32 = 0x9908_b0df;
const TOP_BIT: u32 = 1 << 31;
const TEMPERING_SHIFTS: [u32; 4] = [11, 7, 15, 18];
const TEMPERING_MASKS: [u32; 2] = [0x9d2c_5680, 0xefc6_0000];

pub(super) fn permutation(seed: u32, len: usize) -> Vec<usize> {
    let mut twister = Twister::new(seed);
    let mut picks: Vec<usize> = (0..len).collect();
    for last in (1..len).rev() {
        picks.swap(last, twister.at_most(last));
    }
    picks
}

/// The last words of its recurrence.
struct Twister(VecDeque<u32>);

impl Twister {
    fn new(seed: u32) -> Self {
        let mut words = VecDeque::new();
        let mut word = seed;
        for count in 1..=STATE_WORDS {
            words.push_back(word);
            word = (word ^ word >> SEED_SHIFT).wrapping_mul(SEED_MULTIPLIER).wrapping_add(count);
        }
        Self(words)
    }

    fn draw(&mut self) -> u32 {
        let words = &mut self.0;
        let joined = words[0] & TOP_BIT | words[1] & !TOP_BIT;
        let mut word = words[MIDDLE_WORD] ^ joined >> 1 ^ if joined & 1 == 1 { TWIST } else { 0 };
        words.pop_front();
        words.push_back(word);

        word ^= word >> TEMPERING_SHIFTS[0];
        word ^= word << TEMPERING_SHIFTS[1] & TEMPERING_MASKS[0];
        word ^= word << TEMPERING_SHIFTS[2] & TEMPERING_MASKS[1];
        word ^ word >> TEMPERING_SHIFTS[3]
    }

    fn at_most(&mut self, most: usize) -> usize {
        let mask = (most + 1).next_power_of_two() - 1;
        loop {
            let candidate = self.draw() as usize & mask;
            if candidate <= most {
                return candidate;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_numpy() {
        assert_eq!(permutation(0, 10), [2, 8, 4, 9, 1, 6, 7, 3, 0, 5]);
        // These are drawn last, after the whole state has been renewed.
        assert_eq!(permutation(42, 1000)[..5], [521, 737, 740, 660, 411]);
    }
}
