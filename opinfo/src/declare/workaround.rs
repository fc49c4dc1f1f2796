//! Workarounds: ways to make an op work in a dtype that its kernel does not take.

use crate::call::Signature;
use crate::tensor::DType;

/// A way to make an op work in dtypes that its kernel does not take: a cast, or a switch to another
/// path. opinfo probes with and without it, and fails once it is no longer needed.
///
/// One workaround serves many ops: clone it into each `OpInfo::workaround`.
///
/// ```
/// use opinfo::{DType::*, Workaround};
///
/// let through_bf16 = Workaround::cast("bf16-only", [F32], BF16)
///     .reason("the pooling unit takes only bf16")
///     .accept_loss();
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Workaround {
    /// The name by which it is turned off, and by which an adapter reads a switch.
    #[doc(hidden)]
    pub name: String,
    /// Why it exists.
    #[doc(hidden)]
    pub reason: String,
    /// The dtypes of the cells that it covers.
    #[doc(hidden)]
    pub dtypes: Vec<DType>,
    /// For the op `cast`, the target dtypes that the workaround covers. `None` is all.
    #[doc(hidden)]
    pub targets: Option<Vec<DType>>,
    /// The dtype that operands are cast to; `None` makes it a switch.
    #[doc(hidden)]
    pub cast: Option<DType>,
    /// The roles that are cast; `None` is all data.
    #[doc(hidden)]
    pub roles: Option<Vec<String>>,
    /// Whether results may be less exact than the dtype allows.
    #[doc(hidden)]
    pub accepts_loss: bool,
}

impl Workaround {
    /// In these dtypes, the operands are cast to `to`, and the result is cast back. opinfo does the
    /// casts, so the kernel sees only `to`.
    pub fn cast(name: &str, dtypes: impl AsRef<[DType]>, to: DType) -> Self {
        Self { cast: Some(to), ..Self::switch(name, dtypes) }
    }

    /// In these dtypes, the adapter takes another path while `args.switch(name)` is true.
    ///
    /// ```
    /// use opinfo::{DType::F32, Host, OpInfo, Workaround, ops};
    ///
    /// let exp = OpInfo::<Host>::standard(ops::EXP)
    ///     .workaround("npu", Workaround::switch("on-host", [F32]).reason("the npu has no exp"))
    ///     .run(|args| match args.switch("on-host") {
    ///         true => Ok(args["input"].map(f32::exp)?),
    ///         false => Err("the npu has no exp".into()),
    ///     });
    /// ```
    pub fn switch(name: &str, dtypes: impl AsRef<[DType]>) -> Self {
        let (name, dtypes) = (name.to_owned(), dtypes.as_ref().to_vec());
        Self {
            name,
            reason: String::new(),
            dtypes,
            targets: None,
            cast: None,
            roles: None,
            accepts_loss: false,
        }
    }

    /// Says why it exists. Every workaround needs a reason.
    pub fn reason(mut self, reason: &str) -> Self {
        reason.clone_into(&mut self.reason);
        self
    }

    /// Casts only these roles. `input` is the data that no other role names.
    ///
    /// ```
    /// use opinfo::{DType::*, Workaround};
    ///
    /// let narrow = Workaround::cast("narrow-indices", [F32], I32)
    ///     .roles(&["index"])
    ///     .reason("the kernel takes only i32 indices");
    /// ```
    pub fn roles(mut self, roles: &[&str]) -> Self {
        self.roles = Some(roles.iter().map(|&role| role.to_owned()).collect());
        self
    }

    /// For the op `cast`: covers only these targets.
    pub fn targets(mut self, targets: impl AsRef<[DType]>) -> Self {
        self.targets = Some(targets.as_ref().to_vec());
        self
    }

    /// Accepts results that are less exact than the dtype allows. Reports still show the loss.
    pub fn accept_loss(mut self) -> Self {
        self.accepts_loss = true;
        self
    }

    /// Whether the workaround covers the forward cell of this signature. It covers no mixed
    /// signature but those of the op `cast`.
    #[doc(hidden)]
    pub fn covers(&self, signature: &Signature) -> bool {
        let target = signature.with.get("to").filter(|_| signature.with.len() == 1);
        let is_target =
            |target| self.targets.as_ref().is_none_or(|targets| targets.contains(target));
        self.dtypes.contains(&signature.dtype)
            && (signature.with.is_empty() || target.is_some_and(is_target))
    }
}

/// A workaround as one op declares it, in the code or in the claims file.
#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredWorkaround {
    /// The device.
    pub device: String,
    /// What it does.
    pub workaround: Workaround,
    /// `file:line`
    pub source: String,
}
