//! The trial of one op on one device, and that of `SUPPORT.md`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use libtest_mimic::{Completion, Failed, Trial};
use opinfo_core::probe::{Prober, Tried};
use opinfo_core::{Cell, Pass};
use rayon::prelude::*;

use super::devices::OpenDevice;
use super::expected::Expected;
use super::opinion::Inquiry;
use super::probers::prober;
use super::{Session, panics};
use crate::claims::bless::Stage;
use crate::claims::file::Claims;
use crate::claims::gate::Gate;
use crate::claims::support;
use crate::messages;
use crate::messages::Paragraph;
use crate::suite::catalog::CellKey;
use crate::sync::locked;
use crate::worker::Lease;
use opinfo_reports::files;

/// How often blessing mends the declarations of one trial. Each time can uncover more to mend.
const MOST_REDECLARATIONS: usize = 4;

/// The probing that one trial does.
pub struct Job {
    device: Arc<OpenDevice>,
    op: String,
    cells: Vec<CellKey>,
    /// Until the cells are probed. The recipes that it gathers take megabytes for each op.
    prober: Mutex<Option<Prober>>,
    /// The claims with the declarations that blessing gives this trial, if it changes any.
    redeclared: OnceLock<Claims>,
    measured: Mutex<Option<Measured>>,
    /// Whether the error that ends the run arose here.
    is_at_fault: AtomicBool,
}

/// What one trial found.
#[derive(Default)]
pub struct Measured {
    pub cells: Vec<Cell>,
    /// The cells in which no sample was selected.
    pub empty: Vec<CellKey>,
    /// The earlier measurements, each of which made blessing change a constraint or a workaround.
    pub superseded: Vec<Vec<Cell>>,
    /// Why it failed the gate.
    pub failures: Vec<Paragraph>,
}

/// The claims file as blessing would leave it if this trial were the only one.
struct Draft {
    text: String,
    claims: Claims,
    prober: Prober,
}

impl Job {
    pub fn new(session: &Session, device: Arc<OpenDevice>, op: &str) -> Result<Self, String> {
        let prober = Mutex::new(Some(prober(session, &session.claims, &device.settings, op)?));
        let cells = session.places(&device.settings.name, op).map(|place| place.key()).collect();
        let (redeclared, measured, is_at_fault) = Default::default();
        Ok(Self { device, op: op.to_owned(), cells, prober, redeclared, measured, is_at_fault })
    }

    pub fn size(&self) -> usize {
        self.cells.len()
    }

    /// Probes the cells, unless that was done. An error is left in the session.
    pub fn measure(&self, session: &Session, done_one: &(dyn Fn() + Sync)) {
        let mut slot = locked(&self.measured);
        if let Some(prober) = locked(&self.prober).take() {
            let probe = || self.probe_until_settled(session, &prober, done_one);
            *slot = self.device.threads.install(probe);
        }
    }

    /// When blessing changes what the samples are fitted to, the claims must follow the new ones.
    fn probe_until_settled(
        &self,
        session: &Session,
        prober: &Prober,
        done_one: &(dyn Fn() + Sync),
    ) -> Option<Measured> {
        let mut measured = self.probe_all(session, prober, done_one)?;
        let (mut draft, mut superseded) = (None, Vec::new());
        while superseded.len() < MOST_REDECLARATIONS
            && let Some(next) = self.redeclared(session, draft.as_ref(), &measured.cells)
        {
            let again = self.probe_all(session, &next.prober, &|| {})?;
            superseded.push(std::mem::replace(&mut measured, again).cells);
            draft = Some(next);
        }
        if let Some(draft) = draft {
            self.redeclared.get_or_init(|| draft.claims);
        }
        Some(Measured { superseded, ..measured })
    }

    /// `None` if blessing changes no declaration. One that it cannot make is left to the gate.
    fn redeclared(&self, session: &Session, last: Option<&Draft>, cells: &[Cell]) -> Option<Draft> {
        let (bless, Session { conditions, claims_path, .. }) = (session.settings.bless?, session);
        let (text, claims) =
            last.map_or((&session.claims_text, &session.claims), |last| (&last.text, &last.claims));
        if !(Gate { conditions, claims }).judge(cells).faults_declarations() {
            return None;
        }
        let text = bless.mend(Stage::Declarations, text, claims_path, conditions, cells).ok()??;
        let claims = Claims::read(&text, claims_path, &conditions.catalog).ok()?;
        let claims = claims.with_record(session.claims.record.clone(), &conditions.catalog);
        let prober = prober(session, &claims, &self.device.settings, &self.op).ok()?;
        Some(Draft { text, claims, prober })
    }

    /// `None` once the run has failed, here or elsewhere.
    fn probe_all(
        &self,
        session: &Session,
        prober: &Prober,
        done_one: &(dyn Fn() + Sync),
    ) -> Option<Measured> {
        let (device, op) = (&*self.device, &*self.op);
        let expected = &Expected::new(session, device, op);
        let probe = |key: &CellKey| {
            let inquiry = Inquiry { session, device, expected, prober, op, key };
            self.on_a_worker(session, key, |lease| inquiry.probe(lease)).inspect(|_| done_one())
        };
        let probed: Vec<_> =
            self.cells.par_iter().with_max_len(1).map(probe).collect::<Option<_>>()?;
        let mut measured = Measured::default();
        for (key, cell) in self.cells.iter().zip(probed) {
            match cell {
                Some(cell) => measured.cells.push(cell),
                None => measured.empty.push(key.clone()),
            }
        }

        let suggest = |cell: &Cell| {
            let key = &(cell.pass, cell.signature.clone());
            let inquiry = Inquiry { session, device, expected, prober, op, key };
            self.on_a_worker(session, key, |lease| {
                inquiry.suggest_cast(cell, &measured.cells, lease)
            })
        };
        let casts: Vec<_> = measured.cells.par_iter().map(suggest).collect::<Option<_>>()?;
        let (casts, tried): (Vec<_>, Vec<_>) = casts.into_iter().unzip();
        measured.cells.iter_mut().zip(casts).for_each(|(cell, cast)| cell.suggested_cast = cast);
        // Where some cell damages workers, a wrong answer may be that cell's doing.
        let is_trusted = device.pool.doubts().culprits.is_empty();
        for Tried { signature, findings } in tried.into_iter().flatten().filter(|_| is_trusted) {
            let is_its =
                |cell: &&mut Cell| cell.pass == Pass::Forward && cell.signature == signature;
            if let Some(cell) = measured.cells.iter_mut().find(is_its) {
                findings.into_iter().for_each(|finding| _ = cell.add_finding(finding));
            }
        }
        expected.advertised.check(&mut measured.cells);
        Some(measured)
    }

    fn on_a_worker<T>(
        &self,
        session: &Session,
        key: &CellKey,
        work: impl FnOnce(&mut Lease<'_>) -> Result<T, String>,
    ) -> Option<T> {
        if session.error.get().is_some() {
            return None;
        }
        let note = |error: String| {
            if session.error.set(messages::op_error(session, &self.op, Some(key), &error)).is_ok() {
                self.is_at_fault.store(true, Ordering::Relaxed);
            }
        };
        panics::quietly(|| work(&mut self.device.pool.lease())).map_err(note).ok()
    }

    pub fn run(&self, session: &Session) -> Result<Completion, Failed> {
        self.measure(session, &|| {});
        let mut measured = locked(&self.measured);
        let measured = match &mut *measured {
            None if self.is_at_fault.load(Ordering::Relaxed) => {
                return Err(messages::RUN_FAILED.into());
            }
            None => return Ok(Completion::ignored_with(messages::RUN_FAILED)),
            Some(m) if m.cells.is_empty() => {
                return Ok(Completion::ignored_with(messages::NO_SAMPLE));
            }
            Some(measured) => measured,
        };
        self.add_damage(&mut measured.cells);
        self.judge(session, measured).map_or(Ok(Completion::Completed), |text| Err(text.into()))
    }

    /// For after the last trial: a later one can find that a cell of this one damages its worker.
    /// Says so, and returns whether that fails the gate.
    pub fn fails_late(&self, session: &Session) -> bool {
        let mut measured = locked(&self.measured);
        let Some(measured) = measured.as_mut() else { return false };
        let text = self.add_damage(&mut measured.cells).then(|| self.judge(session, measured));
        let name = session.catalog().trial_name(&self.device.settings.name, &self.op);
        text.flatten().inspect(|text| session.say(&messages::late_failure(&name, text))).is_some()
    }

    /// Returns whether there was any that the cells did not have.
    fn add_damage(&self, cells: &mut [Cell]) -> bool {
        let mut is_new = false;
        let doubts = self.device.pool.doubts();
        for (visit, finding) in doubts.culprits.iter().filter(|(visit, _)| visit.op == self.op) {
            let is_its =
                |cell: &&mut Cell| (cell.pass, &cell.signature) == (visit.key.0, &visit.key.1);
            is_new |=
                cells.iter_mut().find(is_its).is_some_and(|cell| cell.add_finding(finding.clone()));
        }
        is_new
    }

    /// The text of the failure, if it is one.
    fn judge(&self, session: &Session, measured: &mut Measured) -> Option<String> {
        let Measured { cells, failures, .. } = measured;
        let claims = self.redeclared.get().unwrap_or(&session.claims);
        let mut verdict = Gate { claims, ..session.gate() }.judge(cells);
        if let Some(bless) = session.settings.bless {
            bless.discount(&mut verdict, claims);
        }
        if verdict.passes() {
            return None;
        }
        *failures = messages::failure(session, claims, cells, &verdict);
        let text = Vec::from_iter(failures.iter().map(|failure| &*failure.text)).join("\n\n");
        Some(session.for_console(&text))
    }

    pub fn take(&self) -> Option<Measured> {
        locked(&self.measured).take()
    }
}

pub fn support_name(session: &Session) -> String {
    format!("{}::{}", session.suite.backend, support::FILE_NAME)
}

/// The trial that fails when `SUPPORT.md` is out of date. Blessing rewrites the file after the
/// last trial, when the claims are final.
pub fn support(session: &Arc<Session>) -> Option<Trial> {
    let (blesses, session) = (session.conditions.blesses, Arc::clone(session));
    (blesses || session.conditions.keeps_support).then(|| {
        Trial::test(support_name(&session), move || {
            if blesses {
                return Ok(());
            }
            let Some(failure) = outdated_support(&session)? else { return Ok(()) };
            Err(session.outdated_support.get_or_init(|| failure).text.clone().into())
        })
    })
}

/// How `SUPPORT.md` differs from the claims, if it exists and does.
pub fn outdated_support(session: &Session) -> Result<Option<Paragraph>, String> {
    let path = session.support_path();
    let Some(text) = files::read(&path)? else { return Ok(None) };
    let wanted = support::render(&session.claims, session.catalog(), &session.claims_path);
    let difference = support::first_difference(&text, &wanted);
    Ok(difference.map(|difference| messages::outdated_support(&path, difference)))
}
