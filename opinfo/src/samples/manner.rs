//! The ways to put a sample to a kernel that leave its answer as it is.

use super::Layout;
use crate::call::{Pass, View};
use crate::op::Case;
use crate::tensor::{Tensor, Window};

/// After how many elements the operands of a [`Manner::Periodic`] sample repeat. The tail that a
/// vector loop leaves holds a whole period.
pub(crate) const PERIOD: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Manner {
    Plain,
    /// The upstream gradient has this layout.
    Upstream(Layout),
    /// The operand `out` has this layout.
    Destination(Layout),
    /// The operand at this index lies in the memory that the kernel writes.
    Overlapping(usize, Overlap),
    NegativeAxes,
    NegativeIndices,
    /// The kernel is called once more, which must leave the first result alone.
    Twice,
    /// The operands repeat, so the results must too. They must also be those of one period alone.
    Periodic,
    /// The worker repeats the rows until there are over 2^31 elements.
    Repeated,
}

/// Which part of the destination an operand is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Overlap {
    Whole,
    /// The destination starts one index of axis 0 later.
    Shifted,
    FirstRow,
    FirstColumn,
}

impl Manner {
    pub fn suits(self, pass: Pass) -> bool {
        match self {
            Self::Upstream(_) => pass == Pass::Backward,
            Self::Destination(_) | Self::Overlapping(..) | Self::Twice | Self::Repeated => {
                pass == Pass::Forward
            }
            _ => true,
        }
    }

    /// The layout of the tensor that has the result's shape, if that is a view.
    pub fn result_layout(self) -> Option<Layout> {
        match self {
            Self::Upstream(layout) | Self::Destination(layout) => Some(layout),
            _ => None,
        }
    }

    /// What is special about the call, as a clause.
    pub fn description(self, case: &Case) -> Option<String> {
        Some(match self {
            Self::Plain | Self::Periodic => return None,
            Self::Upstream(layout) => format!("the upstream gradient is {}", layout.description()),
            Self::Destination(layout) => format!("out is {}", layout.description()),
            Self::Overlapping(index, overlap) => {
                format!("{} is {}", case.operands[index].operand.name, overlap.description())
            }
            Self::NegativeAxes => "axes are negative, and count from the end".to_owned(),
            Self::NegativeIndices => "indices are negative, and count from the end".to_owned(),
            Self::Twice => "a second call follows".to_owned(),
            Self::Repeated => "the rows are repeated past 2^31 elements".to_owned(),
        })
    }
}

impl Overlap {
    pub fn name(self) -> &'static str {
        match self {
            Self::Whole => "destination",
            Self::Shifted => "shifted",
            Self::FirstRow => "first-row",
            Self::FirstColumn => "first-column",
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Whole => "the destination itself",
            Self::Shifted => "x[:-1], and the destination is x[1:]",
            Self::FirstRow => "the destination's [:1]",
            Self::FirstColumn => "the destination's [..., :1]",
        }
    }

    /// The axis along which the operand has only the destination's first index.
    pub fn unit_axis(self, rank: usize) -> Option<usize> {
        match self {
            Self::Whole | Self::Shifted => None,
            Self::FirstRow => Some(0),
            Self::FirstColumn => Some(rank - 1),
        }
    }

    /// The values that the operand has if the destination has these.
    pub fn operand_values(self, destination: &Tensor) -> Tensor {
        let (shape, count) = (destination.shape(), destination.len());
        match self.unit_axis(shape.len()) {
            Some(axis) => Window::whole(shape).narrowed(axis, 0, 1).read(destination),
            None if self == Self::Whole => destination.clone(),
            None => destination.pick_by(shape, |at| (at + count - count / shape[0]) % count),
        }
    }

    /// The storage that both lie in, the operand's view of it, and the destination's. Only an operand
    /// with a unit axis needs the destination's values.
    pub fn storage(self, operand: &Tensor, destination: &Tensor) -> (Tensor, [View; 2]) {
        let mut shape = destination.shape().to_vec();
        let len = shape[0];
        let rows = |start| View::Narrow { axis: 0, start, len };
        match self.unit_axis(shape.len()) {
            Some(axis) => (destination.clone(), [View::Narrow { axis, start: 0, len: 1 }, rows(0)]),
            None if self == Self::Whole => (operand.clone(), [rows(0), rows(0)]),
            None => {
                shape[0] += 1;
                (operand.pick_by(&shape, |at| at % operand.len()), [rows(0), rows(1)])
            }
        }
    }
}
