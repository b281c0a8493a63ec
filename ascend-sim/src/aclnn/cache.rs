//! CANN's cache of plans (opbase's `op_cache.cpp`). All that a program sees of it is that an
//! executor from the cache cannot be made repeatable.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashSet, FxHasher};

use super::parameter::{Decoded, Value};

/// The default of `ACLNN_CACHE_LIMIT`.
const LIMIT: usize = 10_000;

#[derive(Default)]
struct Cache {
    keys: FxHashSet<u64>,
    oldest_first: VecDeque<u64>,
}

thread_local! {
    /// Each planning thread has its own, though another may launch.
    static CACHE: Arc<Mutex<Cache>> = Arc::default();
}

/// A plan's place in its thread's cache.
#[derive(Clone)]
pub(super) struct Entry {
    cache: Arc<Mutex<Cache>>,
    key: u64,
}

impl Entry {
    /// The key has everything but the tensors' addresses.
    pub(super) fn of(operator: &str, arguments: &Decoded) -> Option<Self> {
        let hasher = &mut FxHasher::default();
        operator.hash(hasher);
        for value in &arguments.values {
            (std::mem::discriminant(value), value.tensors().len()).hash(hasher);
            for tensor in value.tensors() {
                (&tensor.dims, &tensor.strides, &tensor.storage_dims).hash(hasher);
                (tensor.dtype, tensor.offset, tensor.format).hash(hasher);
            }
            for scalar in value.scalars() {
                (scalar.dtype, scalar.to_bits()).hash(hasher);
            }
            match value {
                Value::Ints(all) => all.hash(hasher),
                Value::Floats(all) => bytemuck::cast_slice::<f32, u32>(all).hash(hasher),
                Value::Bools(all) => all.hash(hasher),
                Value::Text(text) => text.hash(hasher),
                Value::Plain(bits) => bits.hash(hasher),
                _ => {}
            }
        }
        // Which arguments are one descriptor. Comparing with the first few keeps a long list cheap.
        for slot in &arguments.slots {
            let mut first = arguments.slots.iter().take(64);
            first
                .position(|other| other.handle == slot.handle)
                .hash(hasher);
        }
        let (key, cache) = (hasher.finish(), CACHE.try_with(Arc::clone).ok()?);
        Some(Self { cache, key })
    }

    pub(super) fn is_cached(&self) -> bool {
        self.cache.lock().keys.contains(&self.key)
    }

    /// A plan enters the cache when it has run as a one-shot executor.
    pub(super) fn insert(&self) {
        let cache = &mut *self.cache.lock();
        if cache.keys.insert(self.key) {
            cache.oldest_first.push_back(self.key);
        }
        if cache.keys.len() > LIMIT
            && let Some(oldest) = cache.oldest_first.pop_front()
        {
            cache.keys.remove(&oldest);
        }
    }
}
