//! Collects the ops that a program registers, wherever they stand.

use std::any::{Any, TypeId};
use std::panic;

use opinfo_core::{Backend, OpInfo};
use opinfo_harness::Package;
use opinfo_harness::worker::panics::{self, Unwound};

/// Registers ops for a backend: its type, a colon, and any number of [`OpInfo`]s.
///
/// ```
/// use opinfo::{DType, Host, OpInfo};
///
/// opinfo::register! { Host:
///     OpInfo::new("copy")
///         .dtypes("cpu", DType::ALL)
///         .samples(|samples| {
///             samples.basic("matrix").operand("input", [3, 5]);
///         })
///         .run(|args| Ok(args["input"].clone())),
///     OpInfo::new("second")
///         .samples(|samples| {
///             samples.basic("pair").operand("a", [2]).operand("b", [3]);
///         })
///         .run(|args| Ok(args["b"].clone())),
/// }
/// ```
///
/// Within the braces, `OpInfo` means `OpInfo<Host>`, which is how closures know their argument.
/// In a function of your own, write `OpInfo::<Host>::new`, and mark the function `#[track_caller]`
/// for failures to point at the line that calls it.
///
/// Ops that come from a table are registered as `register! { Host: ..iterator_of_infos }`.
///
/// It may stand in any module, any number of times, and so next to the kernel in a library's own
/// `src`. The test must then name that library, if only by `use my_library as _;`, or the linker
/// leaves its registrations out.
#[macro_export]
macro_rules! register {
    ($backend:ty : .. $infos:expr $(,)?) => {
        const _: () = {
            // The alias below hides the caller's import of `OpInfo`, which would count as unused.
            // This `use` uses it, and resolves to the constant where there is no such import.
            #[allow(non_upper_case_globals, dead_code)]
            const OpInfo: () = ();
            #[allow(unused_imports)]
            use OpInfo as _;

            $crate::__private::inventory::submit! {
                $crate::__private::Registration {
                    backend: ::core::any::TypeId::of::<$backend>,
                    build: || {
                        #[allow(dead_code)]
                        type OpInfo = $crate::OpInfo<$backend>;
                        $crate::__private::erase::<$backend>(::std::iter::FromIterator::from_iter($infos))
                    },
                    place: (::core::file!(), ::core::line!()),
                    package: ::core::option_env!("CARGO_PKG_NAME"),
                    package_dir: ::core::option_env!("CARGO_MANIFEST_DIR"),
                }
            }
        };
    };
    ($backend:ty : $($info:expr),* $(,)?) => {
        $crate::register! { $backend: ..::std::vec![$($info),*] }
    };
}

/// One use of `register!`. inventory cannot collect a generic type, so the backend is erased.
pub struct Registration {
    /// The backend's type.
    pub backend: fn() -> TypeId,
    /// Gives what [`erase`] makes.
    pub build: fn() -> Box<dyn Any>,
    /// The macro's file and line.
    pub place: (&'static str, u32),
    /// The name of the package that it stands in.
    pub package: Option<&'static str>,
    /// That package's directory.
    pub package_dir: Option<&'static str>,
}

inventory::collect!(Registration);

/// Hides the backend's type.
pub fn erase<B: Backend>(infos: Vec<OpInfo<B>>) -> Box<dyn Any> {
    Box::new(infos)
}

/// In the order of the source, since inventory's own changes with the linker.
fn registrations<B: Backend>() -> Vec<&'static Registration> {
    let all = inventory::iter::<Registration>.into_iter();
    let mut own: Vec<_> = all.filter(|one| (one.backend)() == TypeId::of::<B>()).collect();
    own.sort_by_key(|one| (one.package, one.place));
    own
}

/// Builds every `OpInfo` of this backend.
pub(crate) fn infos<B: Backend>() -> Result<Vec<OpInfo<B>>, String> {
    let hook = panic::take_hook();
    panics::record();
    let built: Result<Vec<_>, _> = registrations::<B>().into_iter().map(build::<B>).collect();
    panic::set_hook(hook);
    Ok(built?.into_iter().flatten().collect())
}

fn build<B: Backend>(registration: &Registration) -> Result<Vec<OpInfo<B>>, String> {
    let (file, line) = registration.place;
    match panics::catch(registration.build) {
        Ok(infos) => Ok(*infos.downcast().expect("the macro names one backend")),
        Err(Unwound::Misuse(message)) => Err(format!("{message}\n  --> {file}:{line}")),
        Err(Unwound::Panic(panic)) => Err(format!(
            "building an OpInfo panicked at {}: {}\n  --> {file}:{line}",
            panic.location, panic.message
        )),
    }
}

/// The package that registers this backend's ops; the first by name if several do.
pub(crate) fn package<B: Backend>() -> Option<Package> {
    registrations::<B>()
        .iter()
        .find_map(|one| Some(Package { name: one.package?.into(), dir: one.package_dir?.into() }))
}
