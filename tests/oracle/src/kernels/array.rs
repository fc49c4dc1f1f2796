//! The tensors that kernels compute on.

use super::Number;
use crate::tensors::{broadcast, spread, strided_positions, strides};

#[derive(Clone)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<Number>,
}

impl Array {
    pub fn new(shape: &[usize], values: impl IntoIterator<Item = Number>) -> Self {
        Self { shape: shape.to_vec(), values: values.into_iter().collect() }
    }

    pub fn reshaped(&self, shape: &[usize]) -> Self {
        Self::new(shape, self.values.iter().copied())
    }

    pub fn map(&self, function: impl Fn(Number) -> Number) -> Self {
        Self::new(&self.shape, self.values.iter().copied().map(function))
    }

    pub fn zip(&self, other: &Self, function: impl Fn(Number, Number) -> Number) -> Self {
        let shape = broadcast(&self.shape, &other.shape);
        let positions = spread(&self.shape, &shape).into_iter().zip(spread(&other.shape, &shape));
        Self::new(&shape, positions.map(|(a, b)| function(self.values[a], other.values[b])))
    }

    /// With the last two axes swapped.
    pub fn transposed(&self) -> Self {
        let (mut shape, mut steps) = (self.shape.clone(), strides(&self.shape));
        let last = shape.len() - 1;
        shape.swap(last - 1, last);
        steps.swap(last - 1, last);
        Self::new(&shape, self.at(&strided_positions(&shape, &steps, 0)))
    }

    pub fn at(&self, positions: &[usize]) -> Vec<Number> {
        positions.iter().map(|&index| self.values[index]).collect()
    }

    /// The shape with `axes` cut to 1.
    pub fn collapsed(&self, axes: &[usize]) -> Vec<usize> {
        let length = |(axis, &length)| if axes.contains(&axis) { 1 } else { length };
        self.shape.iter().enumerate().map(length).collect()
    }

    /// For each element of `shape`, the positions in this array that it broadcasts to.
    fn rows(&self, shape: &[usize]) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); shape.iter().product()];
        for (index, row) in spread(shape, &self.shape).into_iter().enumerate() {
            rows[row].push(index);
        }
        rows
    }

    pub fn reduce_to(&self, shape: &[usize], function: impl Fn(&[Number]) -> Number) -> Self {
        Self::new(shape, self.rows(shape).iter().map(|row| function(&self.at(row))))
    }

    /// Reduces over `axes`, which stay in the result with length 1.
    pub fn reduce(&self, axes: &[usize], function: impl Fn(&[Number]) -> Number) -> Self {
        self.reduce_to(&self.collapsed(axes), function)
    }

    pub fn without(mut self, axes: &[usize]) -> Self {
        let kept = (0..self.shape.len()).filter(|axis| !axes.contains(axis));
        self.shape = kept.map(|axis| self.shape[axis]).collect();
        self
    }

    pub fn map_rows(&self, axes: &[usize], function: impl Fn(&[Number]) -> Vec<Number>) -> Self {
        let mut result = self.clone();
        for row in self.rows(&self.collapsed(axes)) {
            row.iter().zip(function(&self.at(&row))).for_each(|(&at, y)| result.values[at] = y);
        }
        result
    }
}
