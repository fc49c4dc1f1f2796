//! The types that need no gate, and the traits that each type has.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;

use opinfo::conventions::{
    Conventions, DivisionByZero, Halves, NanInMax, Overflow, Promotion, RemainderSign,
};
use opinfo::half::{bf16, f16};
use opinfo::ops::StandardOp;
use opinfo::{
    Attr, Attrs, Case, Constraint, DType, Device, Element, Family, Hardware, Host, Limit, Tensor,
    TensorError, Tolerance, UnknownName, View, Violation, Workaround, Worker,
};

macro_rules! assert_traits {
    ([$($bounds:tt)+]: $($type:ty),+) => {{
        fn has<T: $($bounds)+>() {}
        $(has::<$type>();)+
    }};
}

pub fn check() -> Result<(), Box<dyn Error>> {
    traits();
    dtypes();
    families();
    conventions();
    attrs();
    constraints();
    let Hardware { adapter, driver, software, .. } = Hardware::new("card", "driver 3");
    assert_eq!((&*adapter, &*driver, software), ("card", "driver 3", false));
    tensors()
}

fn traits() {
    assert_traits!([Clone + Debug + Send + Sync]: Case, Device, Host, Limit, Worker);
    assert_traits!([Clone + Debug + Send + Sync + PartialEq]: Attr, Workaround);
    assert_traits!([Clone + Debug + Send + Sync + PartialEq + Default]: Attrs);
    assert_traits!([Clone + Debug + Send + Sync + Eq]: Constraint, View);
    assert_traits!([Clone + Debug + Send + Sync + Eq + Default]: Hardware);
    assert_traits!([Clone + Debug + Send + Sync + Eq + Hash]: Tensor);
    assert_traits!([Clone + Error + Send + Sync + Eq]: TensorError, UnknownName, Violation);
    assert_traits!([Copy + Debug + Send + Sync]: StandardOp);
    assert_traits!([Copy + Debug + Send + Sync + PartialEq]: Conventions, Tolerance);
    assert_traits!([Copy + Debug + Send + Sync + Ord + Hash + Display]: DType, Family);
    assert_traits!([Copy + Debug + Send + Sync + Eq]:
        DivisionByZero, Halves, NanInMax, Overflow, Promotion, RemainderSign);
}

fn dtypes() {
    use DType::*;
    let ints = [U8, U16, U32, U64, I8, I16, I32, I64];
    let floats = [F16, BF16, F32, F64];
    assert_eq!((DType::INTS, DType::FLOATS), (&ints[..], &floats[..]));
    let all = [&[Bool][..], &ints, &[F8E4M3, F8E5M2], &floats, &[C64, C128]].concat();
    let names = "bool u8 u16 u32 u64 i8 i16 i32 i64 f8e4m3 f8e5m2 f16 bf16 f32 f64 c64 c128";
    assert!(all.is_sorted());
    for (dtype, name) in all.into_iter().zip(names.split(' ')) {
        assert_eq!((dtype.name(), name.parse()), (name, Ok(dtype)));
        assert!(DType::ALL.contains(&dtype));
    }
    assert_eq!(
        (BF16.size(), BF16.is_float(), C64.is_float(), C64.is_complex()),
        (2, true, false, true)
    );
    assert_eq!("torch.bfloat16".parse(), Ok(BF16));
    let _: UnknownName = "f33".parse::<DType>().unwrap_err();

    assert_eq!([u8::DTYPE, u16::DTYPE, u32::DTYPE, u64::DTYPE], ints[..4]);
    assert_eq!([i8::DTYPE, i16::DTYPE, i32::DTYPE, i64::DTYPE], ints[4..]);
    assert_eq!([f16::DTYPE, bf16::DTYPE, f32::DTYPE, f64::DTYPE], floats);
    assert_eq!(<bool as Element>::DTYPE, Bool);
}

fn families() {
    use Family::*;
    let all = [Basic, Exact, Shape, Layout, Long, Range, Special, Exhaustive, Invalid];
    let names = "basic exact shape layout long range special exhaustive invalid";
    for (family, name) in all.into_iter().zip(names.split(' ')) {
        assert_eq!((family.name(), name.parse()), (name, Ok(family)));
        assert!(Family::ALL.contains(&family));
    }
}

/// A backend that states no convention relies on each default.
fn conventions() {
    let usual = Conventions::default();
    assert_eq!((usual.indices, usual.comparisons), (DType::I64, DType::Bool));
    assert_eq!(
        [usual.integer_sums, usual.integer_division, usual.integer_functions],
        [DType::I64, DType::F32, DType::F32].map(Some)
    );
    assert_eq!((usual.f8_saturates, usual.float_to_int_saturates), (None, false));
    assert_eq!((usual.takes_empty, usual.refuses_by_panic), (true, false));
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

fn attrs() {
    assert_eq!([Attr::from(true), 0.5.into()], [Attr::Flag(true), Attr::Float(0.5)]);
    assert_eq!([Attr::from(3i32), 3i64.into(), 3usize.into()], [const { Attr::Int(3) }; 3]);
    for list in [Attr::from([2]), vec![2].into(), [2][..].into()] {
        assert_eq!(list, Attr::Sizes(vec![2]));
    }
    assert_eq!(Attr::from("sum"), Attr::Text("sum".into()));
    assert_eq!(Attr::from(DType::F16), Attr::DType(DType::F16));
    assert_eq!(Attr::Int(3).to_string(), "3");
}

fn constraints() {
    let dense = Constraint::contiguous("input");
    assert_eq!(dense.check_strided("x", &[2, 3], &[3, 1]), Ok(()));
    let violation: Violation = dense.check_strided("x", &[2, 3], &[1, 2]).unwrap_err();
    assert!(violation.to_string().contains("contiguous"));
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
