//! The file of recorded answers, which a worker maps and does not parse.
//!
//! The file is made of 64-bit words. First come the answers, then an index of each answer's key and
//! offset, sorted by key, and last the number of answers. An answer starts with the number of its
//! tensors, which is zero for a refusal. Each tensor has its dtype, rank, shape and padded bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{BuildHasher, Hash, Hasher};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use bytemuck::cast_slice;
use foldhash::quality::FixedState;
use memmap2::Mmap;
use opinfo::{Attr, Attrs, DType, Tensor, View};

/// The hash by which the answer to a call is looked up.
pub fn key<'a>(
    op: &str,
    dtype: DType,
    operands: impl Iterator<Item = (&'a Tensor, Option<&'a View>)>,
    attrs: &Attrs,
) -> u64 {
    let hasher = &mut FixedState::default().build_hasher();
    (op, dtype).hash(hasher);
    for (tensor, view) in operands {
        (tensor, view.map(|view| format!("{view:?}"))).hash(hasher);
    }
    for (name, value) in attrs.iter() {
        match value {
            Attr::Flag(flag) => (name, flag).hash(hasher),
            Attr::Int(int) => (name, int).hash(hasher),
            Attr::Float(float) => (name, float.to_bits()).hash(hasher),
            Attr::Sizes(sizes) => (name, sizes).hash(hasher),
            _ => (name, attrs.text(name)).hash(hasher),
        }
    }
    hasher.finish()
}

pub struct Answers(Mmap);

impl Answers {
    pub fn open(path: &Path) -> io::Result<Self> {
        // SAFETY: the file is written whole before any run reads it.
        unsafe { Mmap::map(&File::open(path)?) }.map(Self)
    }

    pub fn get(&self, key: u64) -> Option<Vec<Tensor>> {
        let (&count, words) = cast_slice::<u8, u64>(&self.0).split_last()?;
        let index: &[[u64; 2]] = cast_slice(&words[words.len() - 2 * count as usize..]);
        let [_, place] = index[index.binary_search_by_key(&key, |entry| entry[0]).ok()?];
        let mut rest = &words[place as usize..];
        let mut take = |len: usize| rest.split_off(..len).expect("the answer is whole");
        let tensors = (0..take(1)[0]).map(|_| {
            let (dtype, rank) = (DType::ALL[take(1)[0] as usize], take(1)[0] as usize);
            let shape: Vec<usize> = take(rank).iter().map(|&axis| axis as usize).collect();
            let len = shape.iter().product::<usize>() * dtype.size();
            Tensor::from_bytes(dtype, shape, &cast_slice(take(len.div_ceil(8)))[..len]).ok()
        });
        tensors.collect()
    }
}

pub struct Writer {
    file: BufWriter<File>,
    written: u64,
    places: BTreeMap<u64, u64>,
}

impl Writer {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self { file: BufWriter::new(File::create(path)?), written: 0, places: BTreeMap::new() })
    }

    pub fn add(&mut self, key: u64, tensors: &[Tensor]) -> io::Result<()> {
        self.places.insert(key, self.written);
        self.words([tensors.len() as u64])?;
        for tensor in tensors {
            let dtype = DType::ALL.iter().take_while(|&&dtype| dtype != tensor.dtype()).count();
            let head =
                [dtype, tensor.shape().len()].into_iter().chain(tensor.shape().iter().copied());
            self.words(head.map(|number| number as u64))?;
            self.padded(tensor.bytes())?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        let places = std::mem::take(&mut self.places);
        self.words(places.iter().flat_map(|(&key, &place)| [key, place]))?;
        self.words([places.len() as u64])?;
        self.file.flush()
    }

    fn words(&mut self, words: impl IntoIterator<Item = u64>) -> io::Result<()> {
        words.into_iter().try_for_each(|word| self.padded(&word.to_ne_bytes()))
    }

    fn padded(&mut self, bytes: &[u8]) -> io::Result<()> {
        let words = bytes.len().div_ceil(8);
        self.written += words as u64;
        self.file.write_all(bytes)?;
        self.file.write_all(&[0; 8][..8 * words - bytes.len()])
    }
}
