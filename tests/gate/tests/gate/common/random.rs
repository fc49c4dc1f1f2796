//! Seeded random choices, and random scripts for the mock library.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

pub const OPS: [&str; 4] = ["cast", "copy", "copy.fused", "twin"];

/// Skips all cells of `cast` but the four that a [random library](Random::library) uses.
pub const FEW_CASTS: &str = "
[[skip]]\nreason = 'sources'\nops = ['cast']\ndtypes = ['i8', 'i32', 'f32', 'f64']\n
[[skip]]\nreason = 'targets'\nops = ['cast']\ndtypes = ['u8', 'f16']
with = { to = ['bool', 'ints', 'f8', 'f16', 'bf16', 'c64', 'c128'] }\n";

pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.next_u32() as usize % end
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items = Vec::from_iter(items);
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
        items
    }

    /// A script for [`OPS`], in which each cell works, is refused or has a defect.
    pub fn library(&mut self) -> String {
        let mut op = |name: &str| {
            let cells: &[&str] = match name {
                "cast" => &["u8,to=f32", "u8,to=f64", "f16,to=f32", "f16,to=f64"],
                "copy" => &["+backward", "u8", "f16", "f32", "f64", "backward/f32"],
                _ => &["u8", "f16", "f32", "f64"],
            };
            let rule = |cell: &&str| match self.below(8) {
                _ if cell.starts_with('+') => cell.to_string(),
                0 | 1 => String::new(),
                2 => format!("{cell}:panic"),
                3 if name != "cast" => format!("{cell} {cell}:wrong@{}", self.pick(&["a", "b,c"])),
                _ => cell.to_string(),
            };
            format!("{name} {}", Vec::from_iter(cells.iter().map(rule)).join(" "))
        };
        OPS.map(&mut op).join("; ")
    }
}
