//! Reading an array in another order: the one mechanism behind transposing, slicing and broadcasting.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::array::{RANK_LIMIT, SHARE, Tensor, strides_of};

/// An order in which to visit elements.
#[derive(Clone, Debug)]
pub struct Walk {
    offset: isize,
    /// Extent and stride, from the fastest axis, with axes joined where they can be.
    axes: Vec<(usize, isize)>,
}

impl Walk {
    /// Visits `offset + index · strides` for each index of `shape`.
    pub fn new(shape: &[usize], strides: &[isize], offset: isize) -> Self {
        let mut axes: Vec<(usize, isize)> = Vec::new();
        for (&extent, &stride) in shape.iter().zip(strides).rev().filter(|(extent, _)| **extent != 1) {
            match axes.last_mut() {
                Some((inner, step)) if *step * *inner as isize == stride => *inner *= extent,
                _ => axes.push((extent, stride)),
            }
        }
        if axes.is_empty() {
            axes.push((1, 1));
        }
        Self { offset, axes }
    }

    /// Visits `count` elements in their order.
    pub fn plain(count: usize) -> Self {
        Self::new(&[count], &[1], 0)
    }

    /// Visits an array of the shape `from` as NumPy stretches it to `to`, if it can be.
    pub fn broadcast(from: &[usize], to: &[usize]) -> Option<Self> {
        let from = &from[from.iter().take_while(|&&extent| extent == 1).count()..];
        let mut strides = vec![0; to.len().checked_sub(from.len())?];
        for (&extent, stride) in from.iter().zip(strides_of(from)) {
            strides.push(if extent == 1 { 0 } else { (extent == to[strides.len()]).then_some(stride)? });
        }
        Some(Self::new(to, &strides, 0))
    }

    /// Whether it visits the elements from the first on, in their order.
    fn is_plain(&self) -> bool {
        self.offset == 0 && matches!(self.axes[..], [(_, 1)])
    }

    /// Fills `to` with the elements of `size` bytes that it visits in `from`, from its step `start` on.
    pub fn copy(&self, size: usize, from: &[u8], start: usize, to: &mut [u8]) {
        match size {
            1 => self.copy_as::<u8>(from, start, to),
            2 => self.copy_as::<u16>(cast_slice(from), start, cast_slice_mut(to)),
            4 => self.copy_as::<u32>(cast_slice(from), start, cast_slice_mut(to)),
            8 => self.copy_as::<u64>(cast_slice(from), start, cast_slice_mut(to)),
            _ => self.copy_as::<[u64; 2]>(cast_slice(from), start, cast_slice_mut(to)),
        }
    }

    fn copy_as<T: Pod>(&self, from: &[T], start: usize, mut to: &mut [T]) {
        if to.is_empty() {
            return;
        }
        let mut index = [0; RANK_LIMIT * 2];
        let mut rest = start;
        let mut place = self.offset;
        for (at, &(extent, stride)) in index.iter_mut().zip(&self.axes) {
            *at = rest % extent;
            rest /= extent;
            place += *at as isize * stride;
        }
        let (length, step) = self.axes[0];
        while let Some(row) =
            to.split_off_mut(..to.len().min(length - index[0])).filter(|row| !row.is_empty())
        {
            match step {
                0 => row.fill(from[place as usize]),
                1 => row.copy_from_slice(&from[place as usize..][..row.len()]),
                _ => {
                    for (column, element) in row.iter_mut().enumerate() {
                        *element = from[(place + column as isize * step) as usize];
                    }
                }
            }
            place -= std::mem::take(&mut index[0]) as isize * step;
            for (at, &(extent, stride)) in index.iter_mut().zip(&self.axes).skip(1) {
                *at += 1;
                place += stride;
                if *at < extent {
                    break;
                }
                *at = 0;
                place -= extent as isize * stride;
            }
        }
    }
}

impl Tensor {
    /// The elements that `walk` visits, as an array of `shape`.
    pub fn walked(&self, walk: &Walk, shape: &[usize]) -> Self {
        let mut result = Self::zeros(self.dtype(), shape);
        let size = self.dtype().size();
        let shares = result.bytes_mut().par_chunks_mut(SHARE * size).enumerate();
        shares.for_each(|(share, to)| walk.copy(size, self.bytes(), share * SHARE, to));
        result
    }

    /// Fills `numbers` with the real ones that `walk` visits, from its step `start` on.
    pub fn read_along(&self, walk: &Walk, start: usize, numbers: &mut [f64]) {
        if walk.is_plain() {
            return self.read(start, numbers);
        }
        let mut words = [0_u64; 256];
        let size = self.dtype().size();
        for (chunk, numbers) in numbers.chunks_mut(words.len()).enumerate() {
            let bytes = &mut cast_slice_mut(&mut words)[..numbers.len() * size];
            walk.copy(size, self.bytes(), start + chunk * 256, bytes);
            self.dtype().decode(bytes, numbers);
        }
    }

    /// The array whose axis `i` is this one's axis `order[i]`.
    pub fn transposed(&self, order: &[usize]) -> Self {
        let own = strides_of(self.shape());
        let (shape, strides): (Vec<usize>, Vec<isize>) =
            order.iter().map(|&axis| (self.shape()[axis], own[axis])).unzip();
        self.walked(&Walk::new(&shape, &strides, 0), &shape)
    }
}
