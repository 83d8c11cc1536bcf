//! A map for hot paths whose order nobody reads. It has a fixed seed, so runs stay alike.

pub type HashMap<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState>;
