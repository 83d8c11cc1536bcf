//! A job's `Reason`. Anyone may read it, and only this file writes it.

use alloc::rc::Rc;
use core::fmt;
use core::ops::Deref;

use crate::model::reason::Reason;

/// Reads as its [`Reason`].
#[derive(Clone, Debug, Default)]
pub struct JobReason {
    code: Reason,
    detail: Option<Rc<str>>,
}

impl JobReason {
    pub fn set(&mut self, code: Reason) {
        *self = Self { code, detail: None };
    }

    pub fn set_with_detail(&mut self, code: Reason, detail: impl Into<Rc<str>>) {
        let detail = Some(detail.into());
        *self = Self { code, detail };
    }

    /// For where Slurm goes on printing the detail of the reason before.
    pub fn set_under_detail(&mut self, code: Reason) {
        self.code = code;
    }

    /// From what Slurm printed.
    pub fn read(text: &str) -> Self {
        let (code, detail) = Reason::read(text);
        Self { code, detail }
    }

    /// Whether `set` would change nothing.
    pub fn is_just(&self, code: &Reason) -> bool {
        self.code == *code && self.detail.is_none()
    }

    pub fn code(&self) -> Reason {
        self.code.clone()
    }

    /// What Slurm prints in place of the code, if anything.
    pub fn detail(&self) -> Option<&Rc<str>> {
        self.detail.as_ref()
    }
}

impl Deref for JobReason {
    type Target = Reason;

    #[inline]
    fn deref(&self) -> &Reason {
        &self.code
    }
}

impl PartialEq<Reason> for JobReason {
    #[inline]
    fn eq(&self, other: &Reason) -> bool {
        self.code == *other
    }
}

/// The code alone.
impl fmt::Display for JobReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.code.fmt(f)
    }
}
