//! A limit on how often something may happen, for each address or client and for all together.

use std::{
    collections::HashMap,
    hash::Hash,
    net::IpAddr,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

/// All addresses together get this many times the allowance of one.
const CROWD: u32 = 4;

pub(super) struct Throttle<Key = IpAddr> {
    burst: u32,
    interval: Duration,
    /// When each address, and under `None` the crowd, will have its whole allowance again.
    recovered: Mutex<HashMap<Option<Key>, Instant>>,
}

impl<Key: Clone + Eq + Hash> Throttle<Key> {
    /// An address may go `burst` times at once, and then once each `interval`.
    pub fn new(burst: u32, interval: Duration) -> Self {
        Self { burst, interval, recovered: Mutex::default() }
    }

    /// Takes one turn, if there is one to take.
    pub fn take(&self, who: Key, now: Instant) -> bool {
        let mut recovered = self.recovered.lock().unwrap_or_else(PoisonError::into_inner);
        recovered.retain(|_, at| *at > now);
        let after = self.costs(who).map(|(key, cost)| {
            let at = *recovered.get(&key).unwrap_or(&now) + cost;
            (key, at)
        });
        let is_allowed = after.iter().all(|(_, at)| *at <= now + self.interval * self.burst);
        if is_allowed {
            recovered.extend(after);
        }
        is_allowed
    }

    /// Returns a turn that was used well.
    pub fn give_back(&self, who: Key) {
        let mut recovered = self.recovered.lock().unwrap_or_else(PoisonError::into_inner);
        for (key, cost) in self.costs(who) {
            recovered.entry(key).and_modify(|at| *at = at.checked_sub(cost).unwrap_or(*at));
        }
    }

    fn costs(&self, who: Key) -> [(Option<Key>, Duration); 2] {
        [(Some(who), self.interval), (None, self.interval / CROWD)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_a_steady_rate() {
        let throttle = Throttle::new(3, Duration::from_secs(4));
        let now = Instant::now();
        let ip = IpAddr::from([10, 0, 0, 1]);
        assert_eq!((0..9).filter(|_| throttle.take(ip, now)).count(), 3);
        assert_eq!((0..9).filter(|_| throttle.take(ip, now + Duration::from_secs(4))).count(), 1);
        throttle.give_back(ip);
        assert!(throttle.take(ip, now + Duration::from_secs(4)));
    }

    #[test]
    fn many_addresses_share_one_allowance() {
        let throttle = Throttle::new(3, Duration::from_secs(4));
        let now = Instant::now();
        let allowed = (0..100).filter(|n| throttle.take(IpAddr::from([10, 0, 0, *n]), now));
        assert_eq!(allowed.count(), 12);
    }
}
