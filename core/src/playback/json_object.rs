//! A JSON object as it is written. Building a `Value` for each would take most of a long replay.

use alloc::string::{String, ToString};

use crate::model::ids::JobLabel;

pub struct Object<'a> {
    text: &'a mut String,
    is_empty: bool,
}

impl<'a> Object<'a> {
    pub fn new(text: &'a mut String) -> Self {
        text.push('{');
        Self {
            text,
            is_empty: true,
        }
    }

    #[inline]
    pub fn json(&mut self, key: &'static str, json: impl AsRef<str>) {
        self.plain(key).push_str(json.as_ref());
    }

    #[inline]
    pub fn number(&mut self, key: &'static str, number: impl itoa::Integer) {
        self.json(key, itoa::Buffer::new().format(number));
    }

    pub fn text(&mut self, key: &'static str, text: impl AsRef<str>) {
        self.json(key, quoted(text.as_ref()));
    }

    pub fn object(&mut self, key: &'static str) -> Object<'_> {
        Object::new(self.plain(key))
    }

    /// Gives the place for this job's value.
    pub fn job(&mut self, label: JobLabel) -> &mut String {
        match label {
            JobLabel::Plain(id) => self.plain(itoa::Buffer::new().format(id.0)),
            _ => self.plain(&label.to_string()),
        }
    }

    /// The same for a user's word.
    pub fn named(&mut self, key: &str) -> &mut String {
        self.separate();
        self.text.push_str(&quoted(key));
        self.text.push(':');
        self.text
    }

    pub fn close(self) {
        self.text.push('}');
    }

    /// `key` needs no escapes.
    #[inline]
    fn plain(&mut self, key: &str) -> &mut String {
        self.separate();
        self.text.push('"');
        self.text.push_str(key);
        self.text.push_str("\":");
        self.text
    }

    #[inline]
    fn separate(&mut self) {
        if !core::mem::take(&mut self.is_empty) {
            self.text.push(',');
        }
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}
