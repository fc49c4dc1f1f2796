//! The three answers to whether a call meets a constraint or a limit.

pub enum Compliance<Detail> {
    Met,
    /// The model leaves open the shape or the attribute that would decide.
    Undetermined,
    Broken(Detail),
}

impl<Detail> Compliance<Detail> {
    /// `is_met` is `None` if the model does not decide it.
    pub fn new(is_met: Option<bool>, detail: impl FnOnce() -> Detail) -> Self {
        match is_met {
            Some(true) => Self::Met,
            Some(false) => Self::Broken(detail()),
            None => Self::Undetermined,
        }
    }

    /// The first answer that is `Broken`, or else `Undetermined` if any is, or else `Met`.
    pub fn all(answers: impl Iterator<Item = Self>) -> Self {
        answers.fold(Self::Met, |so_far, next| match (so_far, next) {
            (worse @ Self::Broken(_), _) | (worse, Self::Met) | (_, worse) => worse,
        })
    }
}
