//! The ways in which an operand can lie in memory.

use crate::call::View;
use crate::tensor::{Tensor, Window};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Contiguous,
    /// The last two axes are swapped in memory.
    Transposed,
    /// The first two axes are swapped in memory.
    Swapped,
    /// Axis 1 is innermost.
    ChannelsLast,
    /// Contiguous, but inside a longer buffer.
    Offset,
    /// The last axis is a part of a longer one.
    Narrowed,
    /// Every second element.
    Stepped,
    /// The first axis has a stride of zero.
    BroadcastFirst,
    /// The last axis has a stride of zero.
    BroadcastLast,
    /// This axis has a stride that takes offsets past 2^31.
    Spread(usize),
    /// This axis has a negative stride.
    Reversed(usize),
}

/// How a logical tensor is cut from its storage.
pub(crate) struct Placement {
    pub storage_shape: Vec<usize>,
    pub view: View,
    window: Window,
}

impl Layout {
    pub const VIEWS: [Self; 8] = [
        Self::Transposed,
        Self::Offset,
        Self::Swapped,
        Self::ChannelsLast,
        Self::Narrowed,
        Self::Stepped,
        Self::BroadcastFirst,
        Self::BroadcastLast,
    ];

    pub fn name(self) -> String {
        let name = match self {
            Self::Contiguous => "contiguous",
            Self::Transposed => "transposed",
            Self::Swapped => "swapped",
            Self::ChannelsLast => "channels-last",
            Self::Offset => "offset",
            Self::Narrowed => "narrowed",
            Self::Stepped => "stepped",
            Self::BroadcastFirst => "broadcast-first",
            Self::BroadcastLast => "broadcast-last",
            Self::Spread(axis) => return format!("spread-{axis}"),
            Self::Reversed(axis) => return format!("reversed-{axis}"),
        };
        name.to_owned()
    }

    /// The layout as words that follow "the operand is".
    pub fn description(self) -> String {
        let words = match self {
            Self::Contiguous => "contiguous",
            Self::Transposed => "a transposed view",
            Self::Swapped => "a view with axes 0 and 1 swapped",
            Self::ChannelsLast => "a channels-last view",
            Self::Offset => "a view that starts at index 1 of axis 0",
            Self::Narrowed => "a view that starts at index 1 of a longer last axis",
            Self::Stepped => "a view of every second element",
            Self::BroadcastFirst => "a view broadcast along axis 0",
            Self::BroadcastLast => "a view broadcast along its last axis",
            Self::Spread(axis) => {
                return format!("a view whose offsets along axis {axis} pass 2^31");
            }
            Self::Reversed(axis) => {
                return format!("a view with a negative stride along axis {axis}");
            }
        };
        words.to_owned()
    }

    /// Whether an operand of this rank can have the layout, and it is not the same there as another
    /// layout.
    pub fn suits(self, rank: usize) -> bool {
        rank >= match self {
            Self::Contiguous => 0,
            Self::Offset | Self::Stepped | Self::BroadcastFirst => 1,
            Self::Transposed | Self::Narrowed | Self::BroadcastLast => 2,
            Self::Swapped => 3,
            Self::ChannelsLast => 4,
            Self::Spread(axis) | Self::Reversed(axis) => axis + 1,
        }
    }

    /// Whether each row along the last axis lies in memory as it does in a dense tensor.
    pub fn keeps_rows(self, rank: usize) -> bool {
        self == Self::Contiguous || rank >= 2 && matches!(self, Self::Offset | Self::Swapped)
    }

    /// Whether the view shows some element of its storage more than once.
    pub fn repeats(self) -> bool {
        matches!(self, Self::BroadcastFirst | Self::BroadcastLast)
    }

    /// Whether an operand of this shape lies in row-major order, without gaps.
    pub fn is_contiguous(self, shape: &[usize]) -> bool {
        !self.is_copy()
            && self.placement(shape).is_none_or(|placement| placement.window.is_contiguous())
    }

    /// Whether the backend makes the layout by copying. Few can, and no gradient is taken through it.
    pub fn is_copy(self) -> bool {
        matches!(self, Self::Spread(_) | Self::Reversed(_))
    }

    /// The storage and the view that give an operand this layout. `None` for a tensor that is
    /// uploaded as it is.
    pub fn placement(self, shape: &[usize]) -> Option<Placement> {
        let last = shape.len().checked_sub(1)?;
        let mut storage_shape = shape.to_vec();
        let mut axes: Vec<usize> = (0..shape.len()).collect();
        let view = match self {
            Self::Contiguous => return None,
            Self::Transposed | Self::Swapped | Self::ChannelsLast => {
                match self {
                    Self::Transposed => axes.swap(last - 1, last),
                    Self::Swapped => axes.swap(0, 1),
                    _ => axes[1..].rotate_right(1),
                }
                axes.iter().zip(shape).for_each(|(&axis, &length)| storage_shape[axis] = length);
                View::Permute { axes: axes.clone() }
            }
            Self::Offset | Self::Narrowed => {
                let axis = if self == Self::Offset { 0 } else { last };
                storage_shape[axis] += 2;
                View::Narrow { axis, start: 1, len: shape[axis] }
            }
            Self::Stepped => {
                storage_shape.push(2);
                View::Select { axis: last + 1, index: 1 }
            }
            Self::BroadcastFirst | Self::BroadcastLast => {
                storage_shape[if self == Self::BroadcastFirst { 0 } else { last }] = 1;
                View::Broadcast { shape: shape.to_vec() }
            }
            Self::Spread(axis) => {
                // The stride itself fits 32 bits where it can, so that only its multiples do not.
                let gap = if shape[axis] > 2 { 1 << 30 } else { 1 << 31 };
                let dense = shape.iter().product::<usize>() / shape[axis].max(1);
                View::Spread { axis, stride: gap + dense.next_multiple_of(64) }
            }
            Self::Reversed(axis) => View::Reversed { axis },
        };
        Some(Placement { window: view.window(&storage_shape), storage_shape, view })
    }
}

impl Placement {
    /// The storage behind `logical`. The gaps hold other elements of it, which are valid values
    /// too, so that reading them gives a wrong answer and not a crash.
    pub fn storage(&self, logical: &Tensor) -> Tensor {
        let (length, count) = (self.storage_shape.iter().product::<usize>(), logical.len());
        if let View::Broadcast { .. } = self.view {
            let axes = self.storage_shape.iter().enumerate();
            let first = |window: Window, (axis, &length)| window.narrowed(axis, 0, length);
            return axes.fold(Window::whole(logical.shape()), first).read(logical);
        }
        let mut storage = match length > count {
            true => logical.pick_by(&self.storage_shape, |index| (length - index) % count),
            false => Tensor::zeroed(logical.dtype(), &self.storage_shape),
        };
        self.window.write(logical, &mut storage);
        storage
    }

    /// `logical` as the view shows it, which differs only where the view repeats elements.
    pub fn conformed(&self, logical: &Tensor) -> Tensor {
        self.window.read(&self.storage(logical))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transposed_operand_is_stored_column_by_column() {
        let logical = Tensor::new([2, 3], &[1u8, 2, 3, 4, 5, 6]).unwrap();
        let placement = Layout::Transposed.placement(logical.shape()).unwrap();
        assert_eq!(
            placement.storage(&logical),
            Tensor::new([3, 2], &[1u8, 4, 2, 5, 3, 6]).unwrap()
        );
    }

    #[test]
    fn only_broadcast_views_change_the_values() {
        let values: Vec<u8> = (0..120).collect();
        let logical = Tensor::new([2, 3, 4, 5], &values).unwrap();
        for layout in Layout::VIEWS {
            let seen = layout.placement(logical.shape()).unwrap().conformed(&logical);
            assert_eq!(seen == logical, !layout.repeats(), "{layout:?}");
        }
    }
}
