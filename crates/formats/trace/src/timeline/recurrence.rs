//! Tells the times that recur from those that came once, or only while the job warmed up.

/// More slow launches than this are no warm-up, but a larger problem that has the same geometry.
const MOST_COLD_LAUNCHES: u64 = 5;

/// Some times, by the quarter of the launches in which they fell.
#[derive(Clone, Copy, Debug, Default)]
struct Class {
    counts: [u64; 4],
    nanoseconds: [f64; 4],
}

impl Class {
    fn add(&mut self, other: &Self) {
        for quarter in 0..4 {
            self.counts[quarter] += other.counts[quarter];
            self.nanoseconds[quarter] += other.nanoseconds[quarter];
        }
    }

    fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    fn sum(&self) -> f64 {
        self.nanoseconds.iter().sum()
    }

    /// Warm-up can fill the first half of a run, and a hiccup or two can come anywhere.
    fn recurs(&self) -> bool {
        let quarters = self.counts.iter().filter(|&&count| count > 0).count();
        quarters >= 3 || (self.counts[3] > 0 && self.counts[2] + self.counts[3] >= 3)
    }
}

/// A time for each launch of some work, such as the gap before it. They are summed by their number of binary digits,
/// so that each class holds times twice as long as the one before.
#[derive(Clone, Debug, Default)]
pub struct Times {
    /// The classes that occur, the shortest first.
    classes: Vec<(u32, Class)>,
}

impl Times {
    pub fn add(&mut self, nanoseconds: u64, quarter: usize) {
        let class = self.class(u64::BITS - nanoseconds.leading_zeros());
        class.counts[quarter] += 1;
        class.nanoseconds[quarter] += nanoseconds as f64;
    }

    fn class(&mut self, digits: u32) -> &mut Class {
        let index = self.classes.partition_point(|&(own, _)| own < digits);
        if self.classes.get(index).is_none_or(|&(own, _)| own != digits) {
            self.classes.insert(index, (digits, Class::default()));
        }
        &mut self.classes[index].1
    }

    fn merged(&self, is_wanted: impl Fn(u32) -> bool) -> Class {
        let mut merged = Class::default();
        for (_, class) in self.classes.iter().filter(|&&(digits, _)| is_wanted(digits)) {
            merged.add(class);
        }
        merged
    }

    /// The first class that is too long to recur. The class below supports a class, since equal times can fall on
    /// both sides of a border.
    fn limit(&self) -> u32 {
        let mut classes = self.classes.iter().map(|&(digits, _)| digits);
        classes.find(|&digits| !self.merged(|other| other + 1 >= digits).recurs()).unwrap_or(u32::MAX)
    }

    /// The sum, with the mean of the times below `limit` in place of each other one.
    fn sum_below(&self, limit: u32) -> f64 {
        let kept = self.merged(|digits| digits < limit);
        kept.sum() / kept.count().max(1) as f64 * self.merged(|_| true).count() as f64
    }

    /// The sum of the gaps, with a typical one in place of each that does not recur.
    pub fn recurring_sum(&self) -> f64 {
        self.sum_below(self.limit())
    }

    /// Adds the gaps of `other` that do not recur there and came after its first quarter. A stall, such as a
    /// collection of garbage, can recur without ever hitting the same launch twice.
    pub fn add_strays(&mut self, other: &Self) {
        let limit = other.limit();
        for &(digits, mut class) in other.classes.iter().filter(|&&(digits, _)| digits >= limit) {
            (class.counts[0], class.nanoseconds[0]) = (0, 0.0);
            self.class(digits).add(&class);
        }
    }

    /// The sum of those of its stray gaps that recur among all `strays`, made up to four quarters.
    pub fn stray_sum(&self, strays: &Self) -> f64 {
        let lengths = self.limit()..strays.limit();
        self.merged(|digits| lengths.contains(&digits)).nanoseconds[1..].iter().sum::<f64>() * 4.0 / 3.0
    }

    /// The share of the durations that is left with a typical one in place of each cold one, which came in the first
    /// quarter and took over twice as long as any later one.
    pub fn warm_share(&self) -> f64 {
        let longest_later = self.classes.iter().rfind(|(_, class)| class.count() > class.counts[0]);
        let Some(limit) = longest_later.map(|&(digits, _)| digits + 2) else { return 1.0 };
        if (1..=MOST_COLD_LAUNCHES).contains(&self.merged(|digits| digits >= limit).count()) {
            self.sum_below(limit) / self.merged(|_| true).sum()
        } else {
            1.0
        }
    }
}
