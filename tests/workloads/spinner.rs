//! spinner SECONDS: burns CPU in a generic method, which uses the standard library's maps.
use std::collections::BTreeMap;
use std::time::Instant;

struct Cart<Item>(BTreeMap<u64, Item>);

impl<Item: From<u64>> Cart<Item> {
    #[inline(never)]
    fn fill(&mut self, mut seed: u64) -> u64 {
        for _ in 0..10_000 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            self.0.insert(seed >> 50, seed.into());
        }
        seed
    }
}

fn main() {
    let seconds: f64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let (mut cart, mut seed, start) = (Cart::<u64>(BTreeMap::new()), 1, Instant::now());
    while start.elapsed().as_secs_f64() < seconds {
        seed = cart.fill(seed);
    }
}
