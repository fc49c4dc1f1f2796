//! Index arithmetic for row-major and strided tensors.

/// Calls `visit` with every index of `shape`, in row-major order.
pub(crate) fn for_each_index(shape: &[usize], mut visit: impl FnMut(&[usize])) {
    let mut index = vec![0; shape.len()];
    for _ in 0..shape.iter().product() {
        visit(&index);
        for (coordinate, length) in index.iter_mut().zip(shape).rev() {
            *coordinate += 1;
            if *coordinate < *length {
                break;
            }
            *coordinate = 0;
        }
    }
}

/// The row-major strides of `shape`.
pub(crate) fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

/// The flat position of every index of `shape`, in row-major order.
pub(crate) fn strided_positions(shape: &[usize], strides: &[usize], offset: usize) -> Vec<usize> {
    shape.iter().zip(strides).fold(vec![offset], |starts, (&length, &stride)| {
        let mut positions = Vec::with_capacity(starts.len() * length);
        starts.iter().for_each(|start| {
            positions.extend((0..length).map(|coordinate| start + coordinate * stride))
        });
        positions
    })
}

/// The index of a flat position.
pub(crate) fn unravel(position: usize, shape: &[usize]) -> Vec<usize> {
    strides(shape).iter().zip(shape).map(|(stride, length)| position / stride % length).collect()
}
