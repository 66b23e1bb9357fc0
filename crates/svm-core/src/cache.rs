//! A store of kernel rows, bounded in bytes.

use al_simd::Block;

const ABSENT: u32 = u32::MAX;

/// Equally long rows, found by a small integer key, in a ring that overwrites the oldest.
///
/// A ring lets a batch of rows be computed straight into one slice.
#[derive(Clone, Debug, Default)]
pub struct RowCache {
    blocks: Vec<Block>,
    row_blocks: usize,
    capacity: usize,
    slot_of_key: Vec<u32>,
    key_of_slot: Vec<u32>,
    next_slot: usize,
}

impl RowCache {
    /// How many rows of `row_blocks` blocks fit into `bytes`.
    pub fn rows_within(bytes: usize, row_blocks: usize) -> usize {
        bytes / (row_blocks.max(1) * size_of::<Block>())
    }

    /// Forgets all rows, and makes room for `capacity` of `n_keys` new ones.
    pub fn reset(&mut self, n_keys: usize, row_blocks: usize, capacity: usize) {
        self.capacity = capacity.min(n_keys);
        self.row_blocks = row_blocks;
        let n_blocks = self.capacity * row_blocks;
        if self.blocks.capacity() < n_blocks {
            // Reserved memory costs nothing until it is written, whereas growing would copy.
            // The extra quarter lets a problem grow for a while before it needs fresh pages.
            self.blocks = Vec::new();
            self.blocks.reserve_exact(n_blocks + n_blocks / 4);
        }
        self.slot_of_key.clear();
        self.slot_of_key.resize(n_keys, ABSENT);
        self.key_of_slot.clear();
        self.next_slot = 0;
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    pub fn slot(&self, key: usize) -> Option<u32> {
        Some(self.slot_of_key[key]).filter(|&slot| slot != ABSENT)
    }

    #[inline]
    pub fn contains(&self, key: usize) -> bool {
        self.slot_of_key[key] != ABSENT
    }

    /// The row of `key`, which is present.
    #[inline]
    pub fn row(&self, key: usize) -> &[Block] {
        &self.blocks[self.slot_of_key[key] as usize * self.row_blocks..][..self.row_blocks]
    }

    /// All slots, end to end.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Forgets the rows whose keys fail `keep`. The cache must have room for every key.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        for slot in (0..self.key_of_slot.len()).rev() {
            let key = self.key_of_slot[slot] as usize;
            if !keep(key) {
                let last = self.key_of_slot.len() - 1;
                self.slot_of_key[self.key_of_slot[last] as usize] = slot as u32;
                self.slot_of_key[key] = ABSENT;
                self.key_of_slot.swap_remove(slot);
                let last_row = last * self.row_blocks..(last + 1) * self.row_blocks;
                self.blocks.copy_within(last_row, slot * self.row_blocks);
            }
        }
        self.next_slot = self.key_of_slot.len();
    }

    /// Adds a key with no row, and a column with each row's `value`. Later keys and columns move up
    /// by one, into the rows' padding.
    pub fn insert_column(&mut self, column: usize, value: impl Fn(usize) -> f32) {
        self.capacity += 1;
        self.slot_of_key.insert(column, ABSENT);
        for (key, row) in self
            .key_of_slot
            .iter_mut()
            .zip(self.blocks.chunks_mut(self.row_blocks))
        {
            *key += u32::from(*key as usize >= column);
            let row = Block::flatten_mut(row);
            row.copy_within(column..row.len() - 1, column + 1);
            row[column] = value(*key as usize);
        }
    }

    /// Room for the rows of `keys`, which are distinct and absent, for the caller to fill.
    pub fn insert(&mut self, keys: &[usize]) -> &mut [Block] {
        assert!(keys.len() <= self.capacity, "a batch fits the cache");
        if self.next_slot + keys.len() > self.capacity {
            self.next_slot = 0;
        }
        let slots = self.next_slot..self.next_slot + keys.len();
        self.next_slot = slots.end;
        for (slot, &key) in slots.clone().zip(keys) {
            match self.key_of_slot.get_mut(slot) {
                Some(held) => {
                    self.slot_of_key[std::mem::replace(held, key as u32) as usize] = ABSENT
                }
                None => self.key_of_slot.push(key as u32),
            }
            self.slot_of_key[key] = slot as u32;
        }
        let blocks = slots.start * self.row_blocks..slots.end * self.row_blocks;
        if self.blocks.len() < blocks.end {
            self.blocks.resize(blocks.end, Block::ZERO);
        }
        &mut self.blocks[blocks]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_rows_make_way_and_the_rest_keep_their_values() {
        let mut cache = RowCache::default();
        cache.reset(10, 1, 4);
        for keys in [&[7, 2][..], &[5], &[0, 9]] {
            for (block, &key) in cache.insert(keys).iter_mut().zip(keys) {
                block.0[0] = key as f32;
            }
        }
        let held: Vec<_> = (0..10)
            .filter(|&key| cache.contains(key))
            .map(|key| (key, cache.row(key)[0].0[0]))
            .collect();
        assert_eq!(held, [(0, 0.0), (5, 5.0), (9, 9.0)]);
        assert!(cache.blocks().len() <= 4);
    }
}
