//! An array, and the ways to make and read one.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rayon::prelude::*;
use rustix::mm::{Advice, madvise};

use crate::dtype::DType;

/// How many numbers are converted at a time: few enough for the first-level cache.
pub const CHUNK: usize = 1024;
/// How many numbers a thread takes at a time.
pub const SHARE: usize = 32 * CHUNK;
/// The most axes that a shape may have.
pub const RANK_LIMIT: usize = 32;

/// An array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    dtype: DType,
    shape: Vec<usize>,
    /// The elements, stored as words so that the bytes are aligned for every type.
    words: Vec<u64>,
}

/// The bytes that an array takes, unless that number or the rank is beyond reason.
pub fn size_of(dtype: DType, shape: &[usize]) -> Option<usize> {
    // An extent of 0 counts as 1 in the check, since strides are products of some of the extents.
    let bound = shape.iter().try_fold(dtype.size(), |size, &extent| size.checked_mul(extent.max(1)))?;
    (bound < 1 << 50 && shape.len() <= RANK_LIMIT).then(|| dtype.size() * shape.iter().product::<usize>())
}

impl Tensor {
    /// An array of zeros. The caller has checked [`size_of`].
    pub fn zeros(dtype: DType, shape: &[usize]) -> Self {
        let size = dtype.size() * shape.iter().product::<usize>();
        let mut words = vec![0; size.div_ceil(8)];
        prefer_huge_pages(&mut words);
        Self { dtype, shape: shape.to_vec(), words }
    }

    /// An array of the numbers that `fill` makes, a chunk at a time and in parallel, given the place of the
    /// chunk's first. A complex element is two numbers.
    pub fn from_chunks(dtype: DType, shape: &[usize], fill: impl Fn(usize, &mut [f64]) + Sync) -> Self {
        Self::random(dtype, shape, 0, |_, start, numbers| fill(start, numbers))
    }

    /// Like [`Tensor::from_chunks`], with random numbers that depend on `seed` and not on the threads.
    pub fn random(
        dtype: DType,
        shape: &[usize],
        seed: u64,
        fill: impl Fn(&mut SmallRng, usize, &mut [f64]) + Sync,
    ) -> Self {
        let mut tensor = Self::zeros(dtype, shape);
        let lane = dtype.lane();
        tensor.bytes_mut().par_chunks_mut(SHARE * lane.size()).enumerate().for_each(|(share, bytes)| {
            let mut random = SmallRng::seed_from_u64(mix(seed, share as u64));
            let mut numbers = [0.0; CHUNK];
            for (chunk, bytes) in bytes.chunks_mut(CHUNK * lane.size()).enumerate() {
                let numbers = &mut numbers[..bytes.len() / lane.size()];
                fill(&mut random, share * SHARE + chunk * CHUNK, numbers);
                lane.encode(numbers, bytes);
            }
        });
        tensor
    }

    /// An array of these numbers, of which there is one for each element or half of a complex one.
    pub fn from_numbers(dtype: DType, shape: &[usize], all: &[f64]) -> Self {
        Self::from_chunks(dtype, shape, |start, numbers| {
            numbers.copy_from_slice(&all[start..][..numbers.len()])
        })
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The extents, from the slowest axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The elements as a device holds them.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.count() * self.dtype.size()]
    }

    /// The elements as a device holds them, for writing.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let size = self.count() * self.dtype.size();
        &mut bytemuck::cast_slice_mut(&mut self.words)[..size]
    }

    /// The same elements under another shape, if it has as many.
    pub fn reshaped(self, shape: &[usize]) -> Option<Self> {
        (shape.iter().product::<usize>() == self.count()).then(|| Self { shape: shape.to_vec(), ..self })
    }

    /// The same bytes as another type or shape, which must take as many.
    pub fn recast(self, dtype: DType, shape: &[usize]) -> Self {
        Self { dtype, shape: shape.to_vec(), ..self }
    }

    /// How many numbers `holds` is true of.
    pub fn count_where(&self, holds: impl Fn(f64) -> bool + Sync) -> usize {
        let lane = self.dtype.lane();
        let count = |numbers: &mut Vec<f64>, bytes: &[u8]| {
            numbers.resize(bytes.len() / lane.size(), 0.0);
            lane.decode(bytes, numbers);
            numbers.iter().filter(|&&number| holds(number)).count()
        };
        self.bytes().par_chunks(CHUNK * lane.size()).map_init(Vec::new, count).sum()
    }

    /// Fills `numbers` from the place `start` on.
    pub fn read(&self, start: usize, numbers: &mut [f64]) {
        let lane = self.dtype.lane();
        lane.decode(&self.bytes()[start * lane.size()..], numbers);
    }

    /// The number at one place.
    pub fn number(&self, place: usize) -> f64 {
        let mut number = [0.0];
        self.read(place, &mut number);
        number[0]
    }

    /// All numbers.
    pub fn numbers(&self) -> Vec<f64> {
        let mut numbers = vec![0.0; self.count() * self.dtype.lanes()];
        self.read(0, &mut numbers);
        numbers
    }

    /// The elements as another type, as C converts them. Complex and real types do not mix.
    pub fn cast(&self, dtype: DType) -> Option<Self> {
        if self.dtype.is_float() || dtype.is_float() {
            let is_alike = self.dtype.lanes() == dtype.lanes();
            return is_alike
                .then(|| Self::from_chunks(dtype, &self.shape, |start, numbers| self.read(start, numbers)));
        }
        let mut result = Self::zeros(dtype, &self.shape);
        let sources = self.bytes().par_chunks(CHUNK * self.dtype.size());
        result.bytes_mut().par_chunks_mut(CHUNK * dtype.size()).zip(sources).for_each(|(to, from)| {
            let integers = &mut [0; CHUNK][..to.len() / dtype.size()];
            self.dtype.decode_integers(from, integers);
            dtype.encode_integers(integers, to);
        });
        Some(result)
    }

    /// The median size of the finite numbers other than 0, from a sample; 0 if there are none.
    pub fn typical_size(&self) -> f64 {
        let count = self.count() * self.dtype.lanes();
        const SAMPLE_SIZE: usize = 4096;
        let sample = (0..count.min(SAMPLE_SIZE))
            .map(|draw| if count > SAMPLE_SIZE { mix(1, draw as u64) as usize % count } else { draw });
        let mut sizes: Vec<f64> =
            sample.map(|place| self.number(place).abs()).filter(|size| size.is_normal()).collect();
        sizes.sort_by(f64::total_cmp);
        sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
    }

    /// The index of the element that holds the number at `place`.
    pub fn index_of(&self, place: usize) -> Vec<usize> {
        let element = place / self.dtype.lanes();
        strides_of(&self.shape)
            .iter()
            .zip(&self.shape)
            .map(|(&stride, extent)| element / stride as usize % extent)
            .collect()
    }

    /// The number at `place`, with the digits that its type has.
    pub fn spell(&self, place: usize) -> String {
        let lane = self.dtype.lane();
        let mut integer = [0];
        lane.decode_integers(&self.bytes()[place * lane.size()..], &mut integer);
        match lane {
            DType::F64 => format!("{:?}", self.number(place)),
            DType::U64 => integer[0].cast_unsigned().to_string(),
            _ if lane.is_float() => format!("{:?}", self.number(place) as f32),
            _ => integer[0].to_string(),
        }
    }
}

/// Asks for huge pages, since touching a large array's small pages for the first time takes longer than
/// computing its numbers.
#[allow(unsafe_code, reason = "a system call")]
fn prefer_huge_pages(words: &mut [u64]) {
    const HUGE_PAGE: usize = 2 << 20;
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(words);
    let start = bytes.as_ptr().align_offset(HUGE_PAGE);
    if let Some(pages) = bytes.get_mut(start..).filter(|pages| pages.len() >= HUGE_PAGE) {
        // SAFETY: the range is ours, and this advice changes no content.
        let _ = unsafe {
            madvise(pages.as_mut_ptr().cast(), pages.len() / HUGE_PAGE * HUGE_PAGE, Advice::LinuxHugepage)
        };
    }
}

/// A seed for the numbered `stream` of `seed`, by SplitMix64's finaliser.
pub fn mix(seed: u64, stream: u64) -> u64 {
    let scramble = |mut word: u64| {
        word = (word ^ word >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        word = (word ^ word >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        word ^ word >> 31
    };
    scramble(scramble(seed).wrapping_add(stream.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15)))
}

/// How many elements apart the neighbours along each axis of a dense array are.
pub fn strides_of(shape: &[usize]) -> Vec<isize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize).collect()
}
