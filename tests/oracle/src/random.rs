//! Honest generators pass under many seeds, and the usual slips in them do not.

use std::cell::Cell as Counter;
use std::f64::consts::TAU;

use opinfo_core::ops::{self, StandardOp};
use opinfo_core::{Call, Cell, DType, Family, Status, Tensor};
use rayon::prelude::*;

use crate::kernels::Format;
use crate::setup::{Setup, returned};

/// The permuted congruential generator, which is not the one that the references use.
struct Generator(u64);

impl Generator {
    fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((((self.0 >> 18) ^ self.0) >> 27) as u32).rotate_right((self.0 >> 59) as u32)
    }

    fn share(&mut self) -> f64 {
        f64::from(self.bits()) / 2f64.powi(32)
    }
}

/// Draws one result, from the call and its element of `input` if it has that.
type Draw = fn(&mut Generator, &Call, f64) -> f64;

fn probe_seeded(op: StandardOp, dtype: DType, seed: impl Fn(&Call) -> u64, draw: Draw) -> Cell {
    let families = [Family::Basic, Family::Shape, Family::Long, Family::Special];
    Setup::standard(op).only(&families).probe(dtype, |_, call| {
        let input = match call.inputs.first() {
            Some(input) => input.as_seen(),
            None => {
                let shape = call.attrs.sizes("shape");
                Tensor::from_scalars(dtype, shape, vec![0.0; shape.iter().product()])
            }
        };
        let generator = &mut Generator(seed(call).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let values = input.to_f64().into_iter().map(|x| draw(generator, call, x));
        returned(vec![Tensor::from_scalars(dtype, input.shape(), values)])
    })
}

fn probe(op: StandardOp, dtype: DType, stream: u64, draw: Draw) -> Cell {
    probe_seeded(op, dtype, |call| call.attrs.int("seed") as u64 + (stream << 32), draw)
}

const ROUNDED_UNIFORM: Draw = |generator, call, _| {
    let [low, high] = ["low", "high"].map(|name| call.attrs.float(name));
    Format::of(call.dtype).round(low + generator.share() * (high - low)).0
};
const UNIFORM: Draw = |generator, call, x| {
    let draws = std::iter::repeat_with(|| ROUNDED_UNIFORM(generator, call, x));
    draws.into_iter().find(|&x| x < call.attrs.float("high")).unwrap()
};
const NORMAL: Draw = |generator, call, _| {
    let radius = (-2.0 * (1.0 - generator.share()).ln()).sqrt();
    call.attrs.float("mean") + call.attrs.float("std") * radius * (TAU * generator.share()).cos()
};

fn whole(call: &Call, bits: u32) -> f64 {
    let [low, high] = ["low", "high"].map(|name| call.attrs.int(name));
    (low + i64::from(bits) % (high - low)) as f64
}

fn dropped(generator: &mut Generator, call: &Call, kept: f64) -> f64 {
    if generator.share() < call.attrs.float("p") { 0.0 } else { kept }
}

#[test]
fn honest_generators_are_ok_under_many_seeds() {
    let kernels: [(StandardOp, Draw); 5] = [
        (ops::UNIFORM, UNIFORM),
        (ops::NORMAL, NORMAL),
        (ops::RANDINT, |generator, call, _| whole(call, generator.bits())),
        (ops::BERNOULLI, |generator, _, chance| (generator.share() < chance).into()),
        (ops::DROPOUT, |generator, call, x| {
            dropped(generator, call, x / (1.0 - call.attrs.float("p")))
        }),
    ];
    (0..8).into_par_iter().for_each(|stream| {
        let dtype = DType::FLOATS[stream as usize % DType::FLOATS.len()];
        for (op, draw) in kernels {
            let cell = probe(op, dtype, stream, draw);
            assert_eq!(cell.status, Status::Ok, "{} {dtype}: {:?}", cell.op, cell.findings);
        }
    });
}

#[test]
fn the_usual_slips_are_found() {
    let kernels: [(&str, StandardOp, DType, Draw); 7] = [
        ("rounding up to the limit", ops::UNIFORM, DType::BF16, ROUNDED_UNIFORM),
        ("a normal without tails", ops::NORMAL, DType::F32, |generator, call, x| {
            let [mean, std] = ["mean", "std"].map(|name| call.attrs.float(name));
            NORMAL(generator, call, x).clamp(mean - 3.0 * std, mean + 3.0 * std)
        }),
        ("a byte modulo the range", ops::RANDINT, DType::I32, |generator, call, _| {
            whole(call, generator.bits() >> 24)
        }),
        ("a chance that is 2% short", ops::BERNOULLI, DType::F32, |generator, _, chance| {
            (generator.share() < chance - 0.02 || chance == 1.0).into()
        }),
        ("no scaling", ops::DROPOUT, DType::F32, |generator, call, x| dropped(generator, call, x)),
        ("one draw for all", ops::BERNOULLI, DType::F32, |generator, _, chance| {
            (Generator(generator.0).share() < chance).into()
        }),
        ("a counter", ops::RANDINT, DType::I32, |generator, call, _| {
            generator.0 += 1;
            whole(call, generator.0 as u32 >> 1)
        }),
    ];
    for (fault, op, dtype, draw) in kernels {
        assert_ne!(probe(op, dtype, 0, draw).status, Status::Ok, "{fault}");
    }
}

#[test]
fn a_generator_that_does_not_follow_its_seed_is_wrong() {
    let calls = Counter::new(1);
    let running = probe_seeded(ops::NORMAL, DType::F32, |_| calls.replace(calls.get() + 1), NORMAL);
    let fixed = probe_seeded(ops::NORMAL, DType::F32, |_| 5, NORMAL);
    for (cell, text) in [(running, "same seed"), (fixed, "next seed")] {
        assert_eq!(cell.status, Status::Wrong);
        assert!(cell.findings[0].message.contains(text), "{}", cell.findings[0].message);
    }
}
