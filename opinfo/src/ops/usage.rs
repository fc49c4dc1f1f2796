//! A standard op's operands, attributes and outputs as text, for `opinfo ops` and the manual.

use std::sync::Arc;

use super::StandardOp;
use crate::call::Family;
use crate::op::{Content, Operand, Output, Samples, Yields};

impl StandardOp {
    /// The op as one line. Its attributes have the values of its first sample.
    #[doc(hidden)]
    pub fn usage(self) -> String {
        let op = self.definition();
        let mut samples = Samples::new(&op);
        (op.cases)(&mut samples);
        let first = samples.cases.iter().find(|case| case.family != Family::Invalid);
        let attrs = first.into_iter().flat_map(|case| case.attrs.iter());
        let targets = op.roles.iter().filter(|role| role.operands.is_empty());
        let mut arguments = self.operands_text();
        arguments.extend(attrs.map(|(name, value)| format!("{name}={value}")));
        arguments.extend(targets.map(|role| format!("{}=DTYPE", role.name)));
        format!("{}({}) -> {}", op.name, arguments.join(", "), self.outputs_text().join(", "))
    }

    /// Each operand with its axes, such as `bias?: [out]`.
    #[doc(hidden)]
    pub fn operands_text(self) -> Vec<String> {
        let text = |operand: &Arc<Operand>| {
            let optional = if operand.is_optional { "?" } else { "" };
            let kind = match operand.content {
                Content::Data => "",
                Content::Mask => "mask ",
                _ => "indices ",
            };
            let forms = Vec::from_iter(operand.axes.iter().map(ToString::to_string));
            format!("{}{optional}: {kind}{}", operand.name, forms.join(" or "))
        };
        self.definition().interface.operands.iter().map(text).collect()
    }

    /// The axes of each output, such as `indices [outer.., k, inner..]`.
    #[doc(hidden)]
    pub fn outputs_text(self) -> Vec<String> {
        let text = |output: &Output| {
            let kind = match output.yields {
                Yields::Bool => "mask ",
                Yields::Index => "indices ",
                _ => "",
            };
            format!("{kind}[{}]", output.axes_text())
        };
        self.definition().interface.outputs.iter().map(text).collect()
    }
}
