//! Shares what was seen of the file system among requests that were already waiting.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

/// Observations with their times. One that began after a request was made cannot have missed any change
/// that the request's author made beforehand, so it is as good as a new one.
pub struct Memo<K, V>(Mutex<HashMap<K, (Instant, V)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn since<E>(&self, asked: Instant, key: K, observe: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = known().get(&key).filter(|(seen, _)| *seen > asked) {
            return Ok(value.clone());
        }
        let seen = Instant::now();
        let value = observe()?;
        let mut known = known();
        if known.len() >= 4096 {
            known.clear();
        }
        known.insert(key, (seen, value.clone()));
        Ok(value)
    }
}
