//! The `dispatch!` macro, which picks the element type of a generic kernel from a dtype.

/// Evaluates an expression with `T` as the [element type](crate::Element) of a dtype, and refuses a
/// dtype that is not in the list.
///
/// The expression must give a `Result` whose error type can be converted from
/// [`TensorError`](crate::TensorError). The error type of [`Host`](crate::Host) can.
///
/// ```standalone_crate
/// use opinfo::half::{bf16, f16};
/// use opinfo::{DType, Host, Tensor, dispatch, ops};
///
/// fn negate<T: Copy + std::ops::Neg<Output = T>>(values: &[T]) -> Vec<T> {
///     values.iter().map(|&x| -x).collect()
/// }
///
/// opinfo::register! { Host:
///     OpInfo::standard(ops::NEG).dtypes("cpu", DType::FLOATS).run(|args| {
///         let input = &args["input"];
///         dispatch!(input.dtype(), T in [f16, bf16, f32, f64] => {
///             Ok(Tensor::new(input.shape(), &negate::<T>(input.as_slice()?))?)
///         })
///     })
/// }
///
/// fn main() -> std::process::ExitCode {
/// #   unsafe { std::env::set_var("OPINFO_OUT", "target/doctests/dispatch") };
///     opinfo::main(Host::new("kernels", "1.0.0"))
/// }
/// ```
///
/// List every type that the kernel compiles for. A dtype that is left out is `refused`, so the gate
/// cannot ask you to claim it.
#[macro_export]
macro_rules! dispatch {
    ($dtype:expr, $T:ident in [$($element:ty),+ $(,)?] => $body:expr $(,)?) => {
        match $dtype {
            $(<$element as $crate::Element>::DTYPE => {
                type $T = $element;
                $body
            })+
            other => ::core::result::Result::Err(::core::convert::From::from(
                $crate::TensorError::unexpected(other, &[$(<$element as $crate::Element>::DTYPE),+]),
            )),
        }
    };
}
