//! Sorting with one copy of the algorithm. The standard library compiles 7 kB for each place that sorts, or that
//! collects into a B-tree, and the library must stay small.

use std::cmp::Ordering;

/// Stable.
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let swaps = swaps_to_sort(items.len(), &|first, second| compare(&items[first], &items[second]));
    swaps.into_iter().enumerate().for_each(|(place, index)| items.swap(place, index));
}

/// Stable, and computes each key once.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    let keys = Vec::from_iter(items.iter().map(key));
    let swaps = swaps_to_sort(items.len(), &|first, second| keys[first].cmp(&keys[second]));
    swaps.into_iter().enumerate().for_each(|(place, index)| items.swap(place, index));
}

/// As `collect`, for a `BTreeSet` or a `BTreeMap`.
pub fn inserted<T, Tree: Default + Extend<T>>(items: impl IntoIterator<Item = T>) -> Tree {
    let mut tree = Tree::default();
    tree.extend(items);
    tree
}

/// For each place in turn, the index to swap it with.
#[inline(never)]
fn swaps_to_sort(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    order.sort_by(|first, second| compare(*first, *second));
    for place in 0..count {
        // An earlier swap has moved the item that was there.
        while order[place] < place {
            order[place] = order[order[place]];
        }
    }
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_sorts_as_the_standard_library_does() {
        for count in 0..200u64 {
            let mut items = Vec::from_iter((0..count).map(|index| ((index + count).pow(3) % 23, index)));
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::sort_by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
