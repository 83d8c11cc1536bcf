//! A record's keys and values, in one piece of memory, as a large paste has a million of them.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

/// Keys are of any letter case, and come back in lower case.
#[derive(Clone, Default)]
pub struct Fields {
    /// Each key with its value after it. Those that were replaced stay behind.
    text: String,
    /// Of each key, to be searched before the keys themselves.
    hashes: Vec<u32>,
    /// Where each key begins, where its value does, and where that ends.
    places: Vec<[u32; 3]>,
}

fn hash(key: &str) -> u32 {
    let mix = |hash: u32, byte: u8| hash.rotate_left(5) ^ u32::from(byte | 0x20);
    key.bytes().fold(0, mix)
}

impl Fields {
    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    fn at(&self, index: usize) -> (&str, &str) {
        let [key, value, end] = self.places[index].map(|place| place as usize);
        (&self.text[key..value], &self.text[value..end])
    }

    fn find(&self, key: &str, hash: u32) -> Option<usize> {
        let mut hashes = self.hashes.iter().enumerate();
        let found = hashes
            .find(|(index, known)| **known == hash && self.at(*index).0.eq_ignore_ascii_case(key));
        found.map(|(index, _)| index)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.find(key, hash(key)).map(|index| self.at(index).1)
    }

    pub fn insert(&mut self, key: &str, value: &str) {
        let (hash, start) = (hash(key), self.text.len());
        let known = self.find(key, hash);
        self.text.push_str(key);
        self.text[start..].make_ascii_lowercase();
        self.text.push_str(value);
        let place = [start, start + key.len(), self.text.len()].map(|place| place as u32);
        match known {
            Some(index) => self.places[index] = place,
            None => {
                self.hashes.push(hash);
                self.places.push(place);
            }
        }
    }

    pub fn remove(&mut self, key: &str) {
        if let Some(index) = self.find(key, hash(key)) {
            self.hashes.remove(index);
            self.places.remove(index);
        }
    }

    /// Lengthens a value, in place if it is the last that was written.
    pub fn append(&mut self, key: &str, more: &str) {
        let known = self.find(key, hash(key));
        match known.filter(|index| self.places[*index][2] as usize == self.text.len()) {
            Some(index) => {
                self.text.push_str(more);
                self.places[index][2] = self.text.len() as u32;
            }
            None => self.insert(key, &[self.get(key).unwrap_or_default(), more].concat()),
        }
    }

    /// By key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut fields: Vec<_> = (0..self.len()).map(|index| self.at(index)).collect();
        fields.sort_unstable();
        fields.into_iter()
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
