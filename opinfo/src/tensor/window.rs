//! The part of a row-major storage that a strided view shows.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::{Strided, Tensor, strides};

#[derive(Clone)]
pub(crate) struct Window {
    /// The length and the stride of each axis.
    pub axes: Vec<(usize, usize)>,
    pub offset: usize,
}

/// Calls a generic function with a type of the size of a tensor's elements.
macro_rules! by_size {
    ($tensor:expr, $function:ident($($argument:expr),+)) => {
        match $tensor.dtype().size() {
            1 => $function::<u8>($($argument),+),
            2 => $function::<u16>($($argument),+),
            4 => $function::<u32>($($argument),+),
            8 => $function::<u64>($($argument),+),
            _ => $function::<[u64; 2]>($($argument),+),
        }
    };
}

impl Window {
    /// All of a storage of this shape.
    pub fn whole(shape: &[usize]) -> Self {
        Self { axes: shape.iter().copied().zip(strides(shape)).collect(), offset: 0 }
    }

    pub fn narrowed(mut self, axis: usize, start: usize, length: usize) -> Self {
        self.offset += start * self.axes[axis].1;
        self.axes[axis].0 = length;
        self
    }

    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.0).collect()
    }

    /// The index in the storage of each element, in row-major order.
    pub fn positions(&self) -> Vec<usize> {
        self.strided().positions()
    }

    /// Whether the elements lie in row-major order, without gaps.
    pub fn is_contiguous(&self) -> bool {
        self.strided().is_contiguous()
    }

    /// A copy of the elements of `storage` that the window shows. They must be whole blocks.
    pub fn read(&self, storage: &Tensor) -> Tensor {
        fn read<T: Pod>(window: &Window, storage: &Tensor) -> Tensor {
            let from: &[T] = cast_slice(storage.bytes());
            Tensor::filled(storage.dtype(), &window.shape(), |to| window.strided().read(from, to))
        }
        if storage.dtype().is_packed() {
            return storage.pick(&self.shape(), &self.positions());
        }
        by_size!(storage, read(self, storage))
    }

    /// Copies `values`, which have the window's shape, into `storage`.
    pub fn write(&self, values: &Tensor, storage: &mut Tensor) {
        fn write<T: Pod>(window: &Window, values: &Tensor, storage: &mut Tensor) {
            let from: &[T] = cast_slice(values.bytes());
            let to: &mut [T] = cast_slice_mut(storage.bytes_mut());
            window.strided().write(from, to);
        }
        let dtype = storage.dtype();
        if let Some(format) = dtype.blocks() {
            let starts = self.positions().into_iter().step_by(format.len);
            for (start, block) in starts.zip(values.bytes().chunks(format.bytes)) {
                let to = &mut storage.bytes_mut()[start / format.len * format.bytes..];
                to[..format.bytes].copy_from_slice(block);
            }
        } else if dtype.is_packed() {
            let mut codes = storage.unpacked();
            write::<u8>(self, &values.unpacked(), &mut codes);
            *storage = codes.packed_as(dtype);
        } else {
            by_size!(storage, write(self, values, storage));
        }
    }

    fn strided(&self) -> Strided {
        Strided::new(self.axes.iter().copied(), self.offset)
    }
}

impl Tensor {
    /// A tensor of `shape` whose elements are those at the given flat positions of this one.
    pub(crate) fn pick(&self, shape: &[usize], positions: &[usize]) -> Self {
        assert_eq!(positions.len(), shape.iter().product(), "positions fill the shape");
        self.pick_by(shape, |index| positions[index])
    }

    /// As [`Self::pick`], with a function that gives the position for each flat index. In a block
    /// format, the first element of each block picks a whole block.
    #[doc(hidden)]
    pub fn pick_by(&self, shape: &[usize], position: impl Fn(usize) -> usize) -> Self {
        fn picked<T: Pod>(
            tensor: &Tensor,
            shape: &[usize],
            position: impl Fn(usize) -> usize,
        ) -> Tensor {
            let from: &[T] = cast_slice(tensor.bytes());
            Tensor::filled(tensor.dtype(), shape, |to: &mut [T]| {
                to.iter_mut().enumerate().for_each(|(index, to)| *to = from[position(index)]);
            })
        }
        match self.dtype().blocks() {
            Some(format) => Self::filled(self.dtype(), shape, |to: &mut [u8]| {
                for (index, block) in to.chunks_mut(format.bytes).enumerate() {
                    let start = position(index * format.len) / format.len * format.bytes;
                    block.copy_from_slice(&self.bytes()[start..][..format.bytes]);
                }
            }),
            None if self.dtype().is_packed() => {
                picked::<u8>(&self.unpacked(), shape, position).packed_as(self.dtype())
            }
            None => by_size!(self, picked(self, shape, position)),
        }
    }
}
