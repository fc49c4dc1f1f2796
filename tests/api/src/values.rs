//! The types that can be checked without running a gate.

use std::error::Error;
use std::fmt::Debug;

use opinfo::conventions::{
    Choice, Conventions, DivisionByZero, Halves, NanInMax, NanInSort, Overflow, Preset, Promotion,
    RemainderSign, Rule,
};
use opinfo::half::{bf16, f16};
use opinfo::{Constraint, DType, Element, Family, Hardware, Tensor, TensorError};

pub fn check() -> Result<(), Box<dyn Error>> {
    dtypes();
    families();
    conventions();
    constraints();
    let Hardware { adapter, driver, software, .. } = Hardware::new("card", "driver 3");
    assert_eq!((&*adapter, &*driver, software), ("card", "driver 3", false));
    tensors()
}

fn dtypes() {
    use DType::*;
    let ints = [U8, U16, U32, U64, I8, I16, I32, I64];
    let floats = [F16, BF16, F32, F64];
    assert_eq!((DType::INTS, DType::FLOATS), (&ints[..], &floats[..]));
    let all = [&[Bool][..], &ints, &[F8E4M3, F8E5M2], &floats, &[C64, C128]].concat();
    let names = "bool u8 u16 u32 u64 i8 i16 i32 i64 f8e4m3 f8e5m2 f16 bf16 f32 f64 c64 c128";
    for (dtype, name) in all.into_iter().zip(names.split(' ')) {
        assert_eq!((dtype.name(), name.parse()), (name, Ok(dtype)));
        assert!(DType::ALL.contains(&dtype));
    }
    assert_eq!([F4E2M1, Q4_0, Q4K].map(DType::name), ["f4e2m1", "q4_0", "q4_k"]);
    let _ = opinfo::Device::new("cpu").extra_dtypes([Q4_0]);
    let _ = opinfo::OpInfo::<opinfo::Host>::standard(opinfo::ops::NEG)
        .samples(opinfo::saved_sample("{}"))
        .supports(|_| Ok(true));
    assert_eq!(BF16.size(), 2);
    assert_eq!("torch.bfloat16".parse(), Ok(BF16));
    assert!("f33".parse::<DType>().is_err());

    assert_eq!([u8::DTYPE, u16::DTYPE, u32::DTYPE, u64::DTYPE], ints[..4]);
    assert_eq!([i8::DTYPE, i16::DTYPE, i32::DTYPE, i64::DTYPE], ints[4..]);
    assert_eq!([f16::DTYPE, bf16::DTYPE, f32::DTYPE, f64::DTYPE], floats);
    assert_eq!(<bool as Element>::DTYPE, Bool);
}

fn families() {
    use Family::*;
    let all = [Basic, Exact, Shape, Layout, Long, Range, Special, Exhaustive, Invalid, Huge];
    let names = "basic exact shape layout long range special exhaustive invalid huge";
    for (family, name) in all.into_iter().zip(names.split(' ')) {
        assert_eq!((family.name(), name.parse()), (name, Ok(family)));
        assert!(Family::ALL.contains(&family));
    }
}

/// Rules that leave the other parts of this program as they are.
pub fn rules() -> Vec<Rule> {
    let presets = [Preset::NumPy, Preset::Jax, Preset::ArrayApi, Preset::PyTorch];
    let elsewhere = Rule::new([Choice::NanInSort(NanInSort::Last), Choice::Result(DType::F32)]);
    vec![Rule::new(presets.map(Choice::Preset)), elsewhere.ops(["argsort"]).dtypes([DType::C64])]
}

/// A backend that states no convention relies on each default.
fn conventions() {
    let usual = Conventions::default();
    assert_eq!((usual.nan_in_sort, usual.nearest_by_centres), (NanInSort::Greatest, false));
    assert_eq!((usual.indices, usual.comparisons), (DType::I64, DType::Bool));
    assert_eq!(
        [usual.integer_sums, usual.integer_division, usual.integer_functions],
        [DType::I64, DType::F32, DType::F32].map(Some)
    );
    assert_eq!((usual.f8_saturates, usual.float_to_int_saturates), (None, false));
    assert_eq!((usual.takes_empty, usual.refuses_by_panic), (true, false));
    assert_eq!((usual.counts_from_end, usual.causal_from_end), (false, false));
    is_first(usual.halves, &[Halves::ToEven, Halves::AwayFromZero]);
    is_first(usual.remainder, &[RemainderSign::Divisor, RemainderSign::Dividend]);
    is_first(usual.integer_overflow, &[Overflow::Wraps, Overflow::Saturates, Overflow::Undefined]);
    is_first(
        usual.division_by_zero,
        &[DivisionByZero::Undefined, DivisionByZero::Refused, DivisionByZero::Zero],
    );
    is_first(usual.nan_in_max, &[NanInMax::Wins, NanInMax::Loses, NanInMax::Undefined]);
    is_first(
        usual.promotion,
        &[Promotion::PyTorch, Promotion::None, Promotion::ArrayApi, Promotion::First],
    );
}

#[track_caller]
fn is_first<T: PartialEq + Debug>(usual: T, choices: &[T]) {
    assert_eq!(usual, choices[0]);
}

fn constraints() {
    let dense = Constraint::contiguous("input");
    assert_eq!(dense.check_strided("x", &[2, 3], &[3, 1]), Ok(()));
    let violation = dense.check_strided("x", &[2, 3], &[1, 2]).unwrap_err();
    assert!(violation.to_string().contains("contiguous"));
    let doubled = Constraint::power_of_two("input", -1);
    assert_eq!(doubled.check_strided("x", &[3, 8], &[8, 1]), Ok(()));
    assert!(doubled.check_strided("x", &[8, 6], &[6, 1]).is_err());
}

fn tensors() -> Result<(), Box<dyn Error>> {
    let tensor = Tensor::new([1, 2], &[1u16, 258])?;
    assert_eq!((tensor.dtype(), tensor.shape()), (DType::U16, &[1, 2][..]));
    assert_eq!((tensor.len(), tensor.is_empty()), (2, false));
    assert_eq!((tensor.bytes(), tensor.as_slice()?), (&[1, 0, 2, 1][..], &[1u16, 258][..]));
    assert_eq!(Tensor::from_bytes(DType::U16, [1, 2], tensor.bytes())?, tensor);
    assert_eq!(Tensor::from_f64(DType::U16, [1, 2], &tensor.to_f64())?, tensor);
    assert_eq!(tensor.map(|x: u16| x > 1)?, Tensor::new([1, 2], &[false, true])?);
    let _: TensorError = Tensor::new([3], &[0u8]).unwrap_err();
    let size =
        |dtype| opinfo::dispatch!(dtype, T in [u8, f64] => Ok::<_, TensorError>(size_of::<T>()));
    assert_eq!([size(DType::U8)?, size(DType::F64)?], [1, 8]);
    assert!(size(DType::F32).is_err());
    Ok(())
}
