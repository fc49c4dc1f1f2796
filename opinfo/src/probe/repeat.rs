//! Repeats the smallest input of a finding, since evidence holds only if that input fails by itself.

use super::{CallRunner, OpProber, ProbeError};
use crate::call::{Outcome, Pass, Signature};
use crate::judge::Verdict;
use crate::result::{Finding, Status};

/// What a finding says in place of its evidence, if its input was right when it was repeated.
pub(super) const RIGHT_WHEN_REPEATED: &str = "the same call was right when it was repeated";
const RIGHT_AS_FIRST_CALL: &str = "the same call was right as the first of a fresh worker";

impl Finding {
    /// Whether the finding has evidence that was drawn from its smallest input.
    pub fn has_evidence_to_confirm(&self) -> bool {
        self.smallest_call.is_some()
            && self.evidence.first().is_some_and(|first| first != RIGHT_WHEN_REPEATED)
    }

    /// Replaces the cause and the evidence, which the smallest input has not borne out.
    pub(super) fn withdraw_evidence(&mut self, pass: Pass, reason: &str) {
        let prefix = if pass == Pass::Backward { "backward: " } else { "" };
        self.cause = format!("{prefix}depends on earlier calls, or on chance");
        self.evidence = vec![reason.to_owned()];
        // Without a path, a later run searches again, and so comes to the same words.
        self.shrink_path = None;
    }
}

impl OpProber {
    /// Runs a finding's smallest input on a runner that has run nothing else, and withdraws the
    /// finding's evidence if the result is right.
    pub fn confirm_as_first_call(
        &self,
        pass: Pass,
        signature: &Signature,
        finding: &mut Finding,
        fresh: &mut dyn CallRunner,
    ) -> Result<(), ProbeError> {
        let Some((call, earlier)) = finding.smallest_call.as_deref() else { return Ok(()) };
        let outcome = fresh.run(call)?.outcome;
        if let Outcome::Returned(outputs) = &outcome
            && outcome != *earlier
            && finding.status != Status::Imprecise
            && let Ok(Verdict::Right(_)) = self.judge(pass, signature).judge_outputs(call, outputs)
        {
            finding.withdraw_evidence(pass, RIGHT_AS_FIRST_CALL);
        }
        Ok(())
    }
}
