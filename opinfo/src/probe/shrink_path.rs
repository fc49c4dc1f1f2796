//! The path that the shrinker took from a failing sample to its smallest input, as a short code.
//!
//! The shrinker is deterministic, so the list of the steps that it kept is enough to build the same
//! input again without calling the kernel. A code is `CHECK-END-BITS` in hexadecimal. `CHECK` ties
//! it to the failing sample that it was found for, and `END` to the input that it led to. So a code
//! is ignored if it was edited, or if the samples or the shrinker have changed.

use crate::samples::Sample;

/// What one search for a smallest input came to.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct ShrinkPath {
    /// For each step that the shrinker tried, whether it was kept. Missing steps were not.
    pub kept: Vec<bool>,
    /// Whether the budget was enough to try every step.
    pub is_complete: bool,
    /// Whether the original sample may explain the failure better than the smallest input does.
    pub explains_by_original: bool,
    /// What [`end_of`] gave for the smallest input.
    pub end: u16,
}

impl ShrinkPath {
    pub fn changes_sample(&self) -> bool {
        self.kept.contains(&true)
    }

    /// `start` identifies the failing sample.
    pub fn encode(&self, start: Fingerprint) -> String {
        let bits = [&[self.is_complete, self.explains_by_original], &self.kept[..]].concat();
        let digit = |bits: &[bool]| bits.iter().rev().fold(0, |sum, &bit| 2 * sum + u8::from(bit));
        let digits: String = bits.chunks(4).map(|bits| format!("{:x}", digit(bits))).collect();
        let checked = format!("{:04x}-{}", self.end, digits.trim_end_matches('0'));
        format!("{}-{checked}", start.check_of(&checked))
    }

    /// `None` unless [`Self::encode`] made the code with the same `start`.
    pub fn decode(code: &str, start: Fingerprint) -> Option<Self> {
        let (check, checked) = code.split_once('-')?;
        let (end, digits) = checked.split_once('-').filter(|_| check == start.check_of(checked))?;
        let digits: Vec<u32> = digits.chars().map(|c| c.to_digit(16)).collect::<Option<_>>()?;
        let mut bits = digits.iter().flat_map(|digit| (0..4).map(move |at| digit >> at & 1 == 1));
        Some(Self {
            is_complete: bits.next().unwrap_or(false),
            explains_by_original: bits.next().unwrap_or(false),
            kept: bits.collect(),
            end: u16::from_str_radix(end, 16).ok()?,
        })
    }
}

/// Identifies a smallest input, and how many steps the shrinker tried on the way to it.
pub(super) fn end_of(smallest: &Sample, steps: usize) -> u16 {
    Fingerprint::of(smallest).and(steps.to_string()).folded() as u16
}

/// A hash that is the same on every machine. It is FNV-1a.
#[derive(Clone, Copy)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub fn of(sample: &Sample) -> Self {
        let mut hash = Self::EMPTY;
        for (_, tensor, layout) in sample.operands() {
            let form = format!("{} {:?} {}", tensor.dtype(), tensor.shape(), layout.name());
            hash = hash.and(form).and(tensor.bytes());
        }
        let attrs = sample.case.attrs.iter();
        attrs.fold(hash, |hash, (name, value)| hash.and(name).and(value.to_string()))
    }

    pub fn and(self, part: impl AsRef<[u8]>) -> Self {
        let bytes = part.as_ref().iter().chain(&[0]);
        Self(
            bytes
                .fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)),
        )
    }

    /// The low bits of FNV are mixed poorly, so the high ones are folded into them.
    fn folded(self) -> u64 {
        self.0 ^ self.0 >> 32
    }

    fn check_of(self, text: &str) -> String {
        format!("{:06x}", self.and(text).folded() & 0xff_ffff)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_read_back_only_unchanged_and_for_the_same_sample() {
        let start = Fingerprint::EMPTY.and("ones");
        let kept = vec![false, true, true, false, false, true];
        let path = ShrinkPath { kept, is_complete: true, explains_by_original: false, end: 0xbe };
        let code = path.encode(start);
        assert!(code.ends_with("-00be-99"), "{code}");
        assert_eq!(ShrinkPath::decode(&code, start), Some(path));

        assert_eq!(ShrinkPath::decode(&code, Fingerprint::EMPTY.and("zeros")), None);
        for at in 0..code.len() {
            let (before, after) = (&code[..at], &code[at + 1..]);
            for edited in
                [before.to_owned(), format!("{before}é{after}"), before.to_owned() + after]
            {
                assert_eq!(ShrinkPath::decode(&edited, start), None, "{edited}");
            }
        }
    }

    #[test]
    fn a_path_that_keeps_no_step_has_a_code_too() {
        let (path, start) = (ShrinkPath::default(), Fingerprint::EMPTY);
        assert_eq!(ShrinkPath::decode(&path.encode(start), start), Some(path));
    }
}
