//! A standard op's operands and attributes as text, for those who bind it outside Rust.

use std::sync::Arc;

use super::StandardOp;
use crate::call::Family;
use crate::op::{Case, Content, Operand, Samples};

impl StandardOp {
    /// Lists the op's operands and attributes, with the shapes and values of its first sample.
    #[doc(hidden)]
    pub fn usage(self) -> String {
        let op = self.definition();
        let mut samples = Samples::new(&op);
        (op.cases)(&mut samples);
        let valid: Vec<&Case> =
            samples.cases.iter().filter(|case| case.family != Family::Invalid).collect();
        let operand = |operand: &Arc<Operand>| {
            let Operand { name, content, is_optional, .. } = &**operand;
            let optional = if *is_optional { "?" } else { "" };
            let kind = match content {
                Content::Data => "",
                Content::Mask => "mask ",
                _ => "indices ",
            };
            let shape = valid.iter().find_map(|case| case.slot(name)).map(|slot| &slot.shape[..]);
            format!("{name}{optional}: {kind}{:?}", shape.unwrap_or_default())
        };
        let attrs = valid[0].attrs.iter().map(|(name, value)| format!("{name}={value}"));
        let targets = op.roles.iter().filter(|role| role.operands.is_empty());
        let targets = targets.map(|role| format!("{}=DTYPE", role.name));
        let all: Vec<_> =
            op.interface.operands.iter().map(operand).chain(attrs).chain(targets).collect();
        format!("{}({})", op.name, all.join(", "))
    }
}
