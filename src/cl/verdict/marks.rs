//! Which commands wrote which bytes of an allocation, for as long as those bytes may be bad.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use super::findings;
use super::origin::Origin;

#[derive(Clone)]
struct Mark {
    bytes: Range<usize>,
    origin: Rc<Origin>,
}

/// An allocation and all its sub-buffers and images share one of these.
#[derive(Default)]
pub struct Marks {
    /// The marks ascend, and do not overlap.
    list: RefCell<Vec<Mark>>,
    /// The length of the list at which the marks of good bytes are next dropped.
    prune_at: Cell<usize>,
}

/// The positions of the marks that overlap `bytes`.
fn overlapping(list: &[Mark], bytes: &Range<usize>) -> Range<usize> {
    let start = list.partition_point(|mark| mark.bytes.end <= bytes.start);
    start..list.partition_point(|mark| mark.bytes.start < bytes.end)
}

impl Marks {
    pub fn clear(&self) {
        self.list.take();
    }

    /// Calls `visit` with the origin of each mark on `bytes` that may be bad.
    fn visit(&self, bytes: &Range<usize>, mut visit: impl FnMut(&Rc<Origin>)) {
        let list = self.list.borrow();
        for mark in list.get(overlapping(&list, bytes)).unwrap_or_default() {
            if !mark.origin.is_clear() {
                visit(&mark.origin);
            }
        }
    }

    /// Gives `bytes` to `origin`, or with `None` declares them good.
    fn assign(&self, bytes: &Range<usize>, origin: Option<&Rc<Origin>>) {
        let mut list = self.list.borrow_mut();
        let positions = overlapping(&list, bytes);
        let old = list.get_mut(positions.clone()).unwrap_or_default();
        match (&mut *old, origin) {
            ([], None) => return,
            ([same], Some(origin)) if same.bytes == *bytes => return same.origin.clone_from(origin),
            _ => {}
        }
        let part = |mark: &Mark, bytes: Range<usize>| {
            (!bytes.is_empty()).then(|| Mark { bytes, origin: mark.origin.clone() })
        };
        let before = old.first().and_then(|mark| part(mark, mark.bytes.start..bytes.start));
        let after = old.last().and_then(|mark| part(mark, bytes.end..mark.bytes.end));
        let new = origin.map(|origin| Mark { bytes: bytes.clone(), origin: origin.clone() });
        list.splice(positions, before.into_iter().chain(new).chain(after));
        if list.len() > self.prune_at.get() {
            list.retain(|mark| !mark.origin.is_clear());
            self.prune_at.set(2 * list.len() + 8);
        }
    }
}

/// What a command does with some bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Read,
    /// A kernel may read and write any of them. It is taken to repair the failures that have been reported.
    Update,
    /// The command writes some of them, or computes them from what they were.
    Amend,
    /// The command writes all of them.
    Replace,
}

#[derive(Clone)]
pub struct Access {
    pub marks: Rc<Marks>,
    pub bytes: Range<usize>,
    pub usage: Usage,
}

/// A mark that a read has met.
pub struct Sighting {
    access: Access,
    pub origin: Rc<Origin>,
}

impl Sighting {
    /// Removes the whole mark, unless a later command has replaced it.
    pub fn erase(&self) {
        let Access { marks, bytes, .. } = &self.access;
        marks.list.borrow_mut().retain(|mark| {
            !Rc::ptr_eq(&mark.origin, &self.origin)
                || mark.bytes.end <= bytes.start
                || bytes.end <= mark.bytes.start
        });
    }
}

/// All the memory that a command touches.
#[derive(Default)]
pub struct Footprint(SmallVec<[Access; 4]>);

impl FromIterator<Access> for Footprint {
    fn from_iter<T: IntoIterator<Item = Access>>(accesses: T) -> Self {
        Self(accesses.into_iter().filter(|access| !access.bytes.is_empty()).collect())
    }
}

impl Footprint {
    /// The origin of what the command is about to write. A command that cannot fail by itself needs none while its
    /// inputs are good.
    pub fn origin(&self, may_fail: bool) -> Option<Rc<Origin>> {
        let mut origin = may_fail.then(Rc::default);
        for Access { marks, bytes, usage } in self.0.iter().filter(|access| access.usage != Usage::Replace) {
            let forgets_before = if *usage == Usage::Update { findings::now() } else { 0 };
            marks.visit(bytes, |parent| parent.bequeath(origin.get_or_insert_default(), forgets_before));
        }
        origin
    }

    /// Leaves `origin` on the bytes that the command writes, once the command has been accepted.
    pub fn mark(&self, origin: Option<&Rc<Origin>>) {
        for access in self.0.iter().filter(|access| access.usage != Usage::Read) {
            access.marks.assign(&access.bytes, origin);
        }
    }

    /// The marks that a wait for all of these bytes depends on.
    pub fn sightings(&self) -> Vec<Sighting> {
        let mut sightings = Vec::new();
        for access in &self.0 {
            let note = |origin: &Rc<Origin>| {
                sightings.push(Sighting { access: access.clone(), origin: origin.clone() });
            };
            access.marks.visit(&access.bytes, note);
        }
        sightings
    }
}
