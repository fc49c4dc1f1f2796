//! What a registration says of an op, apart from its kernel.

use super::{DeclaredConstraint, DeclaredWorkaround, Limit, Tolerance};
use crate::call::{Pass, Signature};
use crate::names::{UnknownName, named};
use crate::op::{Delivery, Op, RoleKind, Samples};
use crate::ops::{STANDARD, own};
use crate::tensor::DType;

/// Where an op's operands and cases come from: the constructor of its `OpInfo`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OpKind {
    /// It is a standard op.
    #[default]
    Standard,
    /// Elementwise, on `input`.
    Unary,
    /// Elementwise, on `input` and `other`.
    Binary,
    /// Each row gives one value.
    Reduction,
    /// Each row gives a row.
    Rowwise,
    /// It has only the cases that it lists.
    Custom,
}

named!(OpKind, "kind of op", {
    Standard => "standard", Unary => "unary", Binary => "binary", Reduction => "reduction",
    Rowwise => "rowwise", Custom => "custom",
});

impl OpKind {
    /// The op of this kind and name. If the kind takes a formula, the op has a placeholder that
    /// gives zeros.
    pub fn op(self, name: &str) -> Result<Op, UnknownName> {
        Ok(match self {
            Self::Standard => {
                let all = || STANDARD.iter().map(|op| op.definition());
                let unknown = || UnknownName::new("standard op", name, all().map(|op| op.name));
                all().find(|op| op.name == name).ok_or_else(unknown)?
            }
            Self::Unary => own::unary(name, |_| 0.0),
            Self::Binary => own::binary(name, |_, _| 0.0),
            Self::Reduction => own::reduction(name, |_| 0.0),
            Self::Rowwise => own::rowwise(name, |row| vec![0.0; row.len()]),
            Self::Custom => own::custom(name),
        })
    }
}

/// An `OpInfo` without its kernel: all that the parent process needs.
#[derive(Clone)]
pub struct Declaration {
    /// The op's operands, samples and reference.
    pub op: Op,
    /// The name of this implementation, where the library has several.
    pub variant: Option<String>,
    /// Where its operands and cases come from.
    pub kind: OpKind,
    /// `file:line`
    pub source: String,
    /// The claims that stand in the code.
    pub claims: Vec<CodeClaim>,
    /// The cells that are not probed.
    pub skips: Vec<CodeSkip>,
    /// Tolerances that replace the derived bound; later ones win.
    pub tolerances: Vec<StatedTolerance>,
    /// What the library's API cannot express.
    pub limits: Vec<Limit>,
    /// What its kernel needs of shapes and attributes.
    pub constraints: Vec<DeclaredConstraint>,
    /// The workarounds by which the op works in some dtypes.
    pub workarounds: Vec<DeclaredWorkaround>,
    /// The operands that the kernel says it takes.
    pub takes: Vec<String>,
    /// Whether it brings a backward kernel of its own.
    pub has_backward: bool,
    /// Whether the library can be asked if it supports a call.
    pub answers_support: bool,
    /// Whether its kernel compiles for each shape, and so gets few.
    pub few_shapes: bool,
    /// Whether its reference is a formula of the user's.
    pub has_formula: bool,
    /// The first thing that is wrong with the declaration itself. It is an error of the run.
    pub error: Option<DeclarationError>,
}

/// A mistake in the calls that built a declaration.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DeclarationError {
    /// `run` was never called.
    #[error("it has no kernel: add `.run(|args| ...)`")]
    NoKernel,
    /// A standard op, or one of a kind such as `unary`, was given a description.
    #[error(
        "it has its dimensions, operands, outputs and attributes already. To describe your own, start from `OpInfo::new`"
    )]
    AlreadyDescribed,
    /// `run_mut` names an operand that the description does not let the kernel write.
    #[error(
        "`run_mut` names {0:?}, which is not an operand with `Access::Write` or `Access::ReadWrite`"
    )]
    NotWritten(String),
    /// An op that writes operands was bound in place, or with a destination.
    #[error("it writes operands already, so it has no `{0}` form: bind it with `run_mut`")]
    WritesAlready(Delivery),
    /// `takes` names something that the op does not keep back.
    #[error(transparent)]
    UnknownName(UnknownName),
    /// Two roles have this name.
    #[error("it has the role {0:?} twice")]
    DuplicateRole(String),
    /// This name of a role is empty, or has a character that is not allowed.
    #[error("{0:?} cannot name a role: use a-z and _")]
    BadRoleName(String),
    /// The tolerance for this dtype is negative or not finite.
    #[error("the tolerance for {0} is negative or not finite")]
    BadTolerance(DType),
}

impl Declaration {
    /// A declaration without claims, limits or anything else.
    pub fn new(op: Op, kind: OpKind, source: String) -> Self {
        Self {
            op,
            variant: None,
            kind,
            source,
            claims: Vec::new(),
            skips: Vec::new(),
            tolerances: Vec::new(),
            limits: Vec::new(),
            constraints: Vec::new(),
            workarounds: Vec::new(),
            takes: Vec::new(),
            has_backward: false,
            answers_support: false,
            few_shapes: false,
            has_formula: false,
            error: None,
        }
    }

    /// Changes the description of an op of the user's own.
    pub(super) fn describe(&mut self, change: impl FnOnce(Op) -> Op) {
        match self.kind {
            OpKind::Custom => self.op = change(self.op.clone()),
            _ => self.reject(DeclarationError::AlreadyDescribed),
        }
    }

    /// Adds cases to those that the op has.
    pub fn add_cases(&mut self, cases: impl Fn(&mut Samples<'_>) + Send + Sync + 'static) {
        self.op = self.op.clone().cases(move |samples| {
            let listed = samples.cases.len();
            cases(samples);
            samples.cases[listed..].iter_mut().for_each(|case| case.is_from_user = true);
        });
    }

    /// Names operands that can have a float dtype of their own.
    pub fn add_role(&mut self, name: &str, operands: &[&str]) {
        if self.op.roles.iter().any(|role| role.name == name) {
            self.reject(DeclarationError::DuplicateRole(name.to_owned()));
        }
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_lowercase() || c == '_') {
            self.reject(DeclarationError::BadRoleName(name.to_owned()));
        }
        self.op = self.op.clone().role(name, RoleKind::Floats, operands);
    }

    /// Says where the kernel leaves its result.
    pub fn deliver(&mut self, delivery: Delivery) {
        if delivery != Delivery::Returned && self.op.interface.written().next().is_some() {
            self.reject(DeclarationError::WritesAlready(delivery));
        }
        self.op = self.op.clone().delivering(delivery);
    }

    /// Lets the kernel have those of these operands and attributes that the op keeps back from other
    /// bindings.
    pub fn take(&mut self, names: &[String]) {
        let op = &mut self.op;
        for (name, default) in
            op.untaken.extract_if(.., |kept| names.iter().any(|name| name == kept.0))
        {
            default.into_iter().for_each(|default| op.attrs.set(name, default));
        }
        self.takes.extend_from_slice(names);
    }

    /// Replaces the bound for one dtype.
    pub fn add_tolerance(&mut self, stated: StatedTolerance) {
        if !stated.tolerance.is_valid() {
            self.reject(DeclarationError::BadTolerance(stated.dtype));
        }
        self.tolerances.push(stated);
    }

    /// Records an error, unless there is one already. Builder methods have no way to return it.
    pub(super) fn reject(&mut self, error: DeclarationError) {
        self.error.get_or_insert(error);
    }

    /// The name in trials, claims and results: `softmax`, `softmax.fused` or `softmax.out`.
    pub fn name(&self) -> String {
        let delivery = (self.op.delivery != Delivery::Returned).then(|| self.op.delivery.name());
        let parts = [Some(&*self.op.name), self.variant.as_deref(), delivery];
        Vec::from_iter(parts.into_iter().flatten()).join(".")
    }

    /// The tolerance stated for this device and dtype. One for the device beats a general one.
    pub fn tolerance(&self, device: &str, dtype: DType) -> Option<Tolerance> {
        let stated = self.tolerances.iter();
        let fitting =
            stated.filter(|t| t.dtype == dtype && t.device.as_ref().is_none_or(|d| d == device));
        fitting.max_by_key(|t| t.device.is_some()).map(|t| t.tolerance)
    }
}

/// One call of `dtypes`, `mixed` or `backward`.
#[derive(Debug, Clone)]
pub struct CodeClaim {
    /// The device.
    pub device: String,
    /// The pass.
    pub pass: Pass,
    /// What is claimed. It may be nothing.
    pub signatures: Vec<Signature>,
    /// `file:line`
    pub source: String,
}

/// One call of `skip`.
#[derive(Debug, Clone)]
pub struct CodeSkip {
    /// The device.
    pub device: String,
    /// The dtypes whose cells are not probed.
    pub dtypes: Vec<DType>,
    /// Why they are not probed.
    pub reason: String,
    /// `file:line`
    pub source: String,
}

/// One call of `tolerance` or `tolerance_on`.
#[derive(Debug, Clone)]
pub struct StatedTolerance {
    /// The device; `None` is every device.
    pub device: Option<String>,
    /// The cell's dtype.
    pub dtype: DType,
    /// The tolerance.
    pub tolerance: Tolerance,
}
