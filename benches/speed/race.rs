//! Timing several pieces of work in turn, so that a busy moment hits them all alike.

use std::{collections::HashMap, time::Instant};

use crate::Result;

/// How long `work` takes, in milliseconds.
pub fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started = Instant::now();
    work()?;
    Ok(started.elapsed().as_secs_f64() * 1000.0)
}

/// Each runner gives the time of one attempt, which lets it prepare and tidy up untimed.
type Runner<'a> = Box<dyn FnMut() -> Result<f64> + 'a>;

/// A runner's name, and the size of its tree or 0.
type Key = (&'static str, usize);

#[derive(Default)]
pub struct Race<'a>(Vec<(Key, Runner<'a>)>);

impl<'a> Race<'a> {
    pub fn add(
        &mut self,
        name: &'static str,
        size: usize,
        runner: impl FnMut() -> Result<f64> + 'a,
    ) {
        self.0.push(((name, size), Box::new(runner)));
    }

    /// Runs one round to warm up, then `rounds` more, each in a new order.
    pub fn run(mut self, rounds: usize) -> Result<Medians> {
        let mut times: HashMap<Key, Vec<f64>> = HashMap::new();
        let mut order = fastrand::Rng::with_seed(1);
        for round in 0..=rounds {
            for (key, runner) in &mut self.0 {
                times.entry(*key).or_default().extend(Some(runner()?).filter(|_| round > 0));
            }
            order.shuffle(&mut self.0);
        }
        Ok(Medians(times.into_iter().map(|(key, times)| (key, median(times))).collect()))
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

pub struct Medians(HashMap<Key, f64>);

impl Medians {
    /// These together with those of another race.
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// Not a number for a runner that was skipped.
    pub fn of(&self, name: &'static str, size: usize) -> f64 {
        self.0.get(&(name, size)).copied().unwrap_or(f64::NAN)
    }
}
