//! Jobs by id, in pages that clones share, with the revision in which each last changed.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::Job;
use crate::model::ids::JobId;

/// Rises with each access that could change a job. The default is before all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(u64);

/// Jobs are found by the bytes of their id: all but the last two, then each of those.
#[derive(Clone, Debug, Default)]
pub(super) struct Pages {
    books: Vec<Option<Rc<Page<Page<Job>>>>>,
    revision: Revision,
}

#[derive(Clone, Debug)]
struct Page<T> {
    lines: [Option<Rc<T>>; 256],
    changed: [Revision; 256],
    /// The latest of each sixteen lines.
    latest: [Revision; 16],
}

#[inline]
fn path(id: JobId) -> [usize; 3] {
    let id = id.0 as usize;
    [id >> 16, id >> 8 & 0xff, id & 0xff]
}

impl<T: Clone> Page<T> {
    #[cold]
    fn blank() -> Rc<Self> {
        Rc::new(Self {
            lines: [const { None }; 256],
            changed: [Revision(0); 256],
            latest: [Revision(0); 16],
        })
    }

    #[inline]
    fn line_mut(page: &mut Option<Rc<Self>>, line: usize, now: Revision) -> &mut Option<Rc<T>> {
        let page = Rc::make_mut(page.get_or_insert_with(Self::blank));
        (page.changed[line], page.latest[line / 16]) = (now, now);
        &mut page.lines[line]
    }

    #[inline]
    fn for_each_changed(&self, seen: Revision, mut visit: impl FnMut(usize)) {
        for first in (0..256)
            .step_by(16)
            .filter(|first| self.latest[first / 16] > seen)
        {
            (first..first + 16)
                .filter(|line| self.changed[*line] > seen)
                .for_each(&mut visit);
        }
    }
}

impl Pages {
    #[inline]
    pub fn get(&self, id: JobId) -> Option<&Job> {
        let [book, page, line] = path(id);
        self.books.get(book)?.as_ref()?.lines[page].as_ref()?.lines[line].as_deref()
    }

    #[inline]
    pub fn slot(&mut self, id: JobId) -> &mut Option<Rc<Job>> {
        let [book, page, line] = path(id);
        if self.books.len() <= book {
            self.books.resize(book + 1, None);
        }
        self.revision.0 += 1;
        let page = Page::line_mut(&mut self.books[book], page, self.revision);
        Page::line_mut(page, line, self.revision)
    }

    pub fn all(&self) -> impl Iterator<Item = &Job> {
        let pages = self.books.iter().flatten().flat_map(|book| &book.lines);
        let slots = pages.flatten().flat_map(|page| &page.lines);
        slots.filter_map(Option::as_deref)
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn changed_since(&self, seen: Revision) -> Vec<JobId> {
        let mut changed = Vec::new();
        let books = self.books.iter().enumerate();
        for (number, book) in books.take_while(|_| seen < self.revision) {
            let Some(book) = book else { continue };
            book.for_each_changed(seen, |page| {
                let id = |line| JobId((number << 16 | page << 8 | line) as u32);
                if let Some(lines) = &book.lines[page] {
                    lines.for_each_changed(seen, |line| changed.push(id(line)));
                }
            });
        }
        changed
    }
}
