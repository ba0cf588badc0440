//! What is known about the command that wrote some bytes, and about all commands whose results went into them.
//!
//! News travels forward: an origin holds its heirs until nothing more can be learnt, and never holds its parents. So a
//! chain of any length comes apart from its old end, one link at a time.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::findings::{Finding, Ledger, Source};
use crate::cl::error::{Error, Result};

/// Only one of an origin's failures is ever shown, so it keeps no more than this many.
const MAX_FINDINGS: usize = 16;

struct Heir {
    origin: Rc<Origin>,
    /// The heir does not take the failures that were reported before this moment. With 0 it takes all.
    forgets_before: u64,
}

#[derive(Default)]
pub struct Origin {
    /// Whether a `Ticket` for its own command exists.
    is_running: Cell<bool>,
    /// How many of its parents may still bring news.
    open_parents: Cell<usize>,
    findings: RefCell<Vec<Finding>>,
    /// The failure of its own command, with that command's own error.
    own: OnceCell<Box<(Error, Finding)>>,
    heirs: RefCell<SmallVec<[Heir; 1]>>,
}

/// Keeps an origin open until its command's outcome is known, or until the command is dropped without having run.
pub struct Ticket(Rc<Origin>);

impl Ticket {
    pub fn new(origin: &Rc<Origin>) -> Self {
        origin.is_running.set(true);
        Self(origin.clone())
    }

    pub fn origin(&self) -> &Rc<Origin> {
        &self.0
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.is_running.set(false);
        let mut informed: SmallVec<[_; 4]> = smallvec![self.0.clone()];
        while let Some(origin) = informed.pop() {
            origin.tell_heirs(&mut informed);
        }
    }
}

impl Origin {
    fn is_settled(&self) -> bool {
        !self.is_running.get() && self.open_parents.get() == 0
    }

    /// Whether its bytes are known to be good.
    pub fn is_clear(&self) -> bool {
        self.is_settled() && self.findings.borrow().is_empty()
    }

    /// Whether one of its inputs comes from a refused command, of which no caller has heard yet.
    pub fn follows_refusal(&self) -> bool {
        self.findings.borrow().iter().any(|it| it.is_refusal() && !it.is_reported())
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.findings.borrow().clone()
    }

    /// Gives whether any of the findings was news.
    fn adopt(&self, findings: &[Finding], forgets_before: u64) -> bool {
        let mut has_news = false;
        for finding in findings.iter().filter(|it| !it.was_reported_before(forgets_before)) {
            let mut own = self.findings.borrow_mut();
            if let Some(is_news) = own.iter_mut().find_map(|known| known.absorb(finding)) {
                has_news |= is_news;
            } else if own.len() < MAX_FINDINGS {
                own.push(finding.clone());
                has_news = true;
            } else if let Some(stale) = own.iter_mut().find(|it| it.is_reported() && !finding.is_reported()) {
                *stale = finding.clone();
                has_news = true;
            }
        }
        has_news
    }

    /// Makes `heir` take on its failures, both the known ones and those that are still to be found.
    pub fn bequeath(&self, heir: &Rc<Self>, forgets_before: u64) {
        heir.adopt(&self.findings.borrow(), forgets_before);
        if self.is_settled() {
            return;
        }
        let mut heirs = self.heirs.borrow_mut();
        match heirs.last_mut() {
            Some(last) if Rc::ptr_eq(&last.origin, heir) => {
                last.forgets_before = last.forgets_before.min(forgets_before);
            }
            _ => {
                heir.open_parents.set(heir.open_parents.get() + 1);
                heirs.push(Heir { origin: heir.clone(), forgets_before });
            }
        }
    }

    /// Adds to `informed` the heirs that have to tell their own. One that is running does that when its ticket ends.
    fn tell_heirs(&self, informed: &mut SmallVec<[Rc<Self>; 4]>) {
        let is_settled = self.is_settled();
        let mut heirs = self.heirs.borrow_mut();
        for Heir { origin, forgets_before } in heirs.iter() {
            let has_news = origin.adopt(&self.findings.borrow(), *forgets_before);
            origin.open_parents.set(origin.open_parents.get() - usize::from(is_settled));
            if origin.is_settled() || (has_news && !origin.is_running.get()) {
                informed.push(origin.clone());
            }
        }
        if is_settled {
            *heirs = SmallVec::new();
        }
    }

    /// Notes that its own command has failed. Only the first failure counts, and only while the ticket exists.
    pub fn fail(&self, ledger: &Ledger, error: Error, source: Source, sequence: u64) {
        if self.is_running.get() {
            self.own.get_or_init(|| {
                let finding = ledger.add(error.clone(), source, sequence, &self.findings.borrow());
                self.adopt(std::slice::from_ref(&finding), 0);
                Box::new((error, finding))
            });
        }
    }

    pub fn has_failed(&self) -> bool {
        self.own.get().is_some()
    }

    /// Fails if its own command has, which then counts as reported.
    pub fn report_own(&self) -> Result<()> {
        let Some((error, finding)) = self.own.get().map(Box::as_ref) else { return Ok(()) };
        finding.note_reported();
        Err(error.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_reaches_the_end_of_a_long_chain_and_frees_it() {
        let first = Rc::new(Origin::default());
        let ticket = Ticket::new(&first);
        let chain: Vec<_> = (0..300_000)
            .scan(first.clone(), |last, _| {
                let next = Rc::new(Origin::default());
                last.bequeath(&next, 0);
                Some(std::mem::replace(last, next))
            })
            .collect();
        first.fail(&Ledger::default(), Error::Range("bad".into()), Source::Driver, 1);
        drop(ticket);
        assert!(chain.iter().all(|origin| origin.is_settled() && origin.findings().len() == 1));
        assert!(chain.iter().skip(1).all(|origin| Rc::strong_count(origin) == 1));
    }

    #[test]
    fn a_parent_that_never_ends_hides_no_failure_of_its_heir() {
        let [stuck, failing, heir] = [(); 3].map(|()| Rc::new(Origin::default()));
        let _never_ends = Ticket::new(&stuck);
        let ticket = Ticket::new(&failing);
        stuck.bequeath(&failing, 0);
        failing.bequeath(&heir, 0);
        failing.fail(&Ledger::default(), Error::Range("bad".into()), Source::Driver, 1);
        drop(ticket);
        assert_eq!(heir.findings().len(), 1);
    }
}
