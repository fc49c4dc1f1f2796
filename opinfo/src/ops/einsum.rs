//! `einsum` gives each axis a letter, and sums over the letters that the result lacks.

use std::collections::BTreeMap;

use super::StandardOp;
use super::linear::product;
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::{Dimension, Operand, Output};
use crate::reference::{Array, reject, require};
use crate::tensor::{Strided, strides};

/// The letters of the two operands and of the result, and the length of each letter.
struct Equation<'a> {
    terms: [&'a str; 3],
    lengths: BTreeMap<char, usize>,
}

impl<'a> Equation<'a> {
    fn new(text: &'a str, shapes: [&[usize]; 2]) -> Self {
        let split = || Some((text.split_once("->")?.0.split_once(',')?, text.split_once("->")?.1));
        let ((left, right), result) =
            split().unwrap_or_else(|| reject("the equation is not like ij,jk->ik"));
        let mut lengths = BTreeMap::new();
        for (term, shape) in [left, right].into_iter().zip(shapes) {
            require(term.len() == shape.len(), "the equation does not have a letter for each axis");
            for (letter, &length) in term.chars().zip(shape) {
                require(
                    *lengths.entry(letter).or_insert(length) == length,
                    "a letter has two lengths",
                );
            }
        }
        require(
            result.chars().all(|letter| lengths.contains_key(&letter)),
            "no operand has a letter of the result",
        );
        Self { terms: [left, right, result], lengths }
    }

    fn shape(&self, letters: impl IntoIterator<Item = char>) -> Vec<usize> {
        letters.into_iter().map(|letter| self.lengths[&letter]).collect()
    }

    /// An operand with one axis for each group of letters. It repeats along a letter that it lacks.
    fn arranged(&self, operand: &Array, term: &str, groups: [&[char]; 3]) -> Array {
        let steps = strides(operand.shape());
        let step = |letter: char| {
            term.chars().zip(&steps).filter(|axis| axis.0 == letter).map(|axis| axis.1).sum()
        };
        let axes = groups.concat().into_iter().map(|letter| (self.lengths[&letter], step(letter)));
        let shape = groups.map(|group| self.shape(group.iter().copied()).iter().product());
        operand.flatten().take(0, &Strided::new(axes, 0).positions()).reshape(shape)
    }

    fn evaluate(&self, input: &Array, other: &Array) -> Array {
        let [left, right, result] = self.terms;
        let kept = |is_in: [bool; 2]| {
            Vec::from_iter(
                result
                    .chars()
                    .filter(|&letter| [left, right].map(|term| term.contains(letter)) == is_in),
            )
        };
        let [batch, rows, columns] = [[true, true], [true, false], [false, true]].map(kept);
        let summed =
            Vec::from_iter(self.lengths.keys().copied().filter(|&letter| !result.contains(letter)));
        let products = self.arranged(input, left, [&batch, &rows, &summed]).matmul(&self.arranged(
            other,
            right,
            [&batch, &summed, &columns],
        ));
        let letters = [batch, rows, columns].concat();
        let order =
            result.chars().filter_map(|letter| letters.iter().position(|&own| own == letter));
        products.reshape(self.shape(letters.iter().copied())).permute(Vec::from_iter(order))
    }
}

/// The sum of the products of `input` and `other` that `equation` describes.
///
/// Operands: `input`, `other`. Attributes: text `equation` (bhqd,bhkd->bhqk, ii,ij->j, ij,jk->ik, ijk,kl->li).
pub const EINSUM: StandardOp = StandardOp(|| {
    let shape = Output::shaped_by(|lengths| {
        let equation = Equation::new(
            lengths.text("equation"),
            ["input", "other"].map(|name| lengths.shape(name)),
        );
        equation.shape(equation.terms[2].chars())
    });
    product("einsum", &["input", "other"])
        .dimensions(["input_axes", "other_axes"].map(Dimension::reduced))
        .operand(Operand::new("input", "input_axes.."))
        .operand(Operand::new("other", "other_axes.."))
        .output(shape.shown_as("letters.."))
        .attr("equation", "ij,jk->ik")
        .cases(|samples| {
            let mut add = |family, name, equation: &str, shapes: [&[usize]; 2]| {
                samples.case(family, name, &shapes).attr("equation", equation);
            };
            add(Basic, "matrices", "ij,jk->ik", [&[3, 5], &[5, 7]]);
            add(Basic, "scores", "bhqd,bhkd->bhqk", [&[2, 3, 4, 5], &[2, 3, 6, 5]]);
            add(Basic, "own-sum", "ijk,kl->li", [&[2, 3, 4], &[4, 5]]);
            add(Basic, "diagonal", "ii,ij->j", [&[4, 4], &[4, 3]]);
            add(Shape, "outer", "i,j->ji", [&[3], &[5]]);
            add(Shape, "to-scalar", "ij,ji->", [&[3, 5], &[5, 3]]);
            add(Shape, "no-sum", "ij,j->ij", [&[3, 5], &[5]]);
            add(Long, "deep", "ij,kj->ik", [&[2, 4100], &[3, 4100]]);
            add(Invalid, "mismatch", "ij,jk->ik", [&[3, 5], &[4, 7]]);
            add(Invalid, "too-few-letters", "i,jk->ik", [&[3, 5], &[5, 7]]);
        })
        .reference(|args| {
            let (input, other) = (&args["input"], &args["other"]);
            Equation::new(args.text("equation"), [input.shape(), other.shape()])
                .evaluate(input, other)
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    EINSUM,
];
